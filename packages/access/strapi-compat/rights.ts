// These functions give the rights under which a role or token can do in Mortise what it could do in Strapi, and no more.
import { MCP_USE, SUPER_ADMIN_ONLY } from '../caller.ts';
import { isLocalized, type Catalog } from '../catalog.ts';
import { draftsScope } from '../content-api-scopes.ts';
import { describePermission, parsePermissions, type Permission } from '../permissions.ts';

export interface StrapiPermission {
  action: string;
  actionParameters?: object | null;
  subject: string | null;
  properties: { fields?: string[] | null; locales?: string[] | null } | null;
  conditions: string[] | null;
}

/** Records one way in which a role or token differs from what it was in Strapi. */
export type OnDifference = (difference: string, item: string) => void;

const ABSENT = 'lost what this site does not have';

function translate(catalog: Catalog, given: StrapiPermission, differs: OnDifference): Permission | undefined {
  const { action, subject } = given;
  // A wildcard, or one of Mortise's own actions, meant nothing in Strapi.
  const known = [MCP_USE, SUPER_ADMIN_ONLY].includes(action) ? undefined : catalog.actions.get(action);
  const permission: Permission = { action, subject: subject ?? null, properties: {}, conditions: [] };
  const name = describePermission(permission);
  function drop(item: string, why: string = ABSENT): undefined {
    differs(why, item);
  }
  if (!known) return drop(action);
  if (known.subjects ? !known.subjects.includes(subject ?? '') : subject != null) return drop(name);
  if (Object.keys(given.actionParameters ?? {}).length > 0) return drop(`${name} with parameters`);

  const { fields, locales = [] } = given.properties ?? {};
  const isByLocale = subject != null && isLocalized(catalog.schemas, subject) && locales !== null;
  if (fields?.length === 0) return undefined;
  if (isByLocale && locales.length === 0)
    return drop(name, 'lost permissions that name no locale, and so allowed nothing in Strapi');

  const conditions = (given.conditions ?? []).filter((id) => {
    if (!catalog.conditions.has(id)) differs(ABSENT, `the condition ${id}`);
    return catalog.conditions.has(id);
  });
  if (conditions.length === 0 && given.conditions?.length) return drop(`${name} under that condition`);
  return { ...permission, properties: { ...(fields && { fields }), ...(isByLocale && { locales }) }, conditions };
}

export const adminPermissionsOf = (
  catalog: Catalog,
  permissions: readonly StrapiPermission[],
  differs: OnDifference,
): Permission[] => parsePermissions(permissions.flatMap((given) => translate(catalog, given, differs) ?? []));

/** In Strapi, a custom token that can use a type's routes can also read its drafts. */
export function customScopesOf(actions: readonly string[], known: readonly string[], differs: OnDifference): string[] {
  const scopes = actions.filter((action) => known.includes(action) && !action.endsWith(draftsScope('')));
  for (const action of actions) if (!scopes.includes(action)) differs(ABSENT, action);
  const drafts = scopes.map((scope) => draftsScope(scope.slice(0, scope.lastIndexOf('.'))));
  const added = [...new Set(drafts)].filter((scope) => known.includes(scope));
  for (const scope of added) differs('got these grants, so that it reads drafts as it did in Strapi', scope);
  return [...new Set([...scopes, ...added])];
}

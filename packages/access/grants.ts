import { remember } from '../utils/index.ts';
import type { Action } from './actions.ts';
import { isGrantedByNameOnly, isLocalized, type Catalog } from './catalog.ts';
import { ANY, type Permission } from './permissions.ts';

/** CASL uses this subject for a rule that is not about one type. */
export const ALL = 'all';

/** A grant has one action and one subject. The subject `*` stands for types that do not exist yet. */
export interface Grant {
  action: string;
  subject: string;
  fields: readonly string[] | undefined;
  locales: readonly string[] | undefined;
  /** Each of these source permissions must have a condition that holds. */
  conditional: readonly Permission[];
}

/** A path covers itself and what is inside it. */
export const coversPath = (paths: readonly string[], path: string): boolean =>
  paths.some((outer) => path === outer || (path.startsWith(outer) && path[outer.length] === '.'));

function subjectsOf(
  { subjects }: Action,
  { action, subject }: Permission,
  isCovered: (uid: string) => boolean,
): readonly string[] {
  const isEvery = subject === ANY || (subject === null && action === ANY);
  if (subjects) return isEvery ? [...subjects.filter(isCovered), ANY] : subjects.filter((uid) => uid === subject);
  if (isEvery || subject === null) return [ALL];
  return action === ANY ? [] : [subject];
}

const allowsSomething = ({ fields, locales }: Grant): boolean => fields?.length !== 0 && locales?.length !== 0;

/** What is not registered, such as the action of a plugin that was removed, grants nothing. */
export function expand(
  { actions, schemas }: Catalog,
  permissions: readonly Permission[],
  isSuperAdmin: boolean = false,
): Grant[] {
  const isCovered = (uid: string): boolean => isSuperAdmin || !isGrantedByNameOnly(schemas, uid);
  return permissions
    .flatMap((permission) => {
      const { fields, locales } = permission.properties;
      const named = permission.action === ANY ? actions.values() : (actions.get(permission.action) ?? []);
      return [named].flat().flatMap((action) =>
        subjectsOf(action, permission, isCovered).map((subject) => ({
          action: action.actionId,
          subject,
          fields: fields ?? undefined,
          locales: subject === ANY || isLocalized(schemas, subject) ? (locales ?? undefined) : undefined,
          conditional: permission.conditions.length > 0 ? [permission] : [],
        })),
      );
    })
    .filter(allowsSomething);
}

type Paths = readonly string[] | undefined;

function commonPaths(first: Paths, second: Paths): Paths {
  if (!first || !second) return first ?? second;
  const inBoth = [...first, ...second].filter((path) => coversPath(first, path) && coversPath(second, path));
  return [...new Set(inBoth)];
}

export function intersect(first: readonly Grant[], second: readonly Grant[]): Grant[] {
  const byAction = new Map<string, Grant[]>();
  for (const grant of second) remember(byAction, grant.action, () => []).push(grant);
  return first
    .flatMap((one) =>
      (byAction.get(one.action) ?? [])
        .filter(({ subject }) => subject === one.subject || subject === ALL || one.subject === ALL)
        .map((other) => ({
          action: one.action,
          subject: one.subject === ALL ? other.subject : one.subject,
          fields: commonPaths(one.fields, other.fields),
          locales: commonPaths(one.locales, other.locales),
          conditional: [...one.conditional, ...other.conditional],
        })),
    )
    .filter(allowsSomething);
}

const conditionsCover = (held: Grant, wanted: Grant): boolean =>
  held.conditional.every((outer) =>
    wanted.conditional.some((inner) => inner.conditions.every((id) => outer.conditions.includes(id))),
  );

const pathCovered = (held: Paths, path: string | undefined): boolean =>
  !held || (path !== undefined && coversPath(held, path));

/** Checks that `held` allows each field and locale of `wanted`, under conditions that are no stricter. */
export function covers(held: readonly Grant[], wanted: Grant): boolean {
  const candidates = held.filter(
    (grant) =>
      grant.action === wanted.action && [wanted.subject, ALL].includes(grant.subject) && conditionsCover(grant, wanted),
  );
  return (wanted.fields ?? [undefined]).every((field) =>
    (wanted.locales ?? [undefined]).every((locale) =>
      candidates.some(({ fields, locales }) => pathCovered(fields, field) && pathCovered(locales, locale)),
    ),
  );
}

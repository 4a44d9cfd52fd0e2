// The one place that turns what a Content API caller holds into guards for the content engine.
import {
  pathName,
  pathsTo,
  typeOfBranch,
  type Action,
  type Field,
  type Guard,
  type Model,
  type MorphField,
  type Status,
} from '../content/index.ts';
import type { AuthState } from '../kernel/index.ts';
import { remember } from '../utils/index.ts';
import type { Host } from './host.ts';
import { callerOf } from './strategies.ts';

/**
 * Gives one caller's guard for a read or write of the given status. A route may serve its own type to a caller who
 * cannot list it. Pass that type as `routeModel` to allow reading it, though not through a relation that leads back.
 */
export type Guards = (status: Status, routeModel?: Model) => Guard;

type HasScope = (scope: string) => boolean;

/** The last part of the scope that allows each action. Whoever may update a type may also publish it. */
const SCOPES: Record<Action, string> = {
  read: 'find',
  create: 'create',
  update: 'update',
  publish: 'update',
  delete: 'delete',
};

function createGuard(hasScope: HasScope, status: Status, routeModel: Model | undefined): Guard {
  const leadsBack = (field: Field): boolean => field.kind === 'relation' && field.target === routeModel && !field.media;
  return {
    hidesPrivate: true,
    grants(action, model) {
      const isAllowed = hasScope(`${model.uid}.${SCOPES[action]}`);
      if (action !== 'read') return isAllowed ? [{}] : [];
      if (!isAllowed && model !== routeModel) return [];
      if (status === 'draft' && model.draftAndPublish && !hasScope(`${model.uid}.readDrafts`)) return [];
      return [{ deniedFields: routeModel && pathsTo(model, leadsBack).map(pathName) }];
    },
  };
}

/** The engine compiles each guard once, so the same object is returned for the same arguments. */
function createGuards(hasScope: HasScope): Guards {
  const known = { draft: new Map<Model | undefined, Guard>(), published: new Map<Model | undefined, Guard>() };
  return (status, routeModel) => {
    const unlisted = routeModel && !hasScope(`${routeModel.uid}.find`) ? routeModel : undefined;
    return remember(known[status], unlisted, () => createGuard(hasScope, status, unlisted));
  };
}

/** An app's own strategy is asked only for the scopes that are needed beyond the route's, so the others are denied. */
async function askStrategy(strapi: Host, auth: AuthState): Promise<HasScope> {
  const granted = new Set<string>();
  for (const { uid } of strapi.content.contentTypes())
    for (const scope of [`${uid}.find`, `${uid}.readDrafts`, `${uid}.update`])
      await strapi.auth.verify(auth, { scope: [scope] }).then(
        () => granted.add(scope),
        () => undefined,
      );
  return (scope) => granted.has(scope);
}

/** A preview key adds scopes to those of the caller, for one request. */
type PreviewAuth = Partial<AuthState> & { addedScopes?: ReadonlySet<string> };

const UNRESTRICTED = createGuards(() => true);
const cache = new WeakMap<object, Guards>();

/** As in Strapi, only private fields are hidden when `auth` is left out. An empty one stands for an anonymous caller. */
export async function guardsOf(strapi: Host, auth: PreviewAuth | undefined): Promise<Guards> {
  if (!auth) return UNRESTRICTED;
  const caller = auth.strategy ? callerOf(auth as AuthState) : await strapi.access.contentApi.authenticate();
  const { addedScopes } = auth;
  if (caller && !addedScopes) return remember(cache, caller, () => createGuards((scope) => caller.can(scope)));
  if (!cache.has(auth)) {
    const hasScope: HasScope = caller ? (scope) => caller.can(scope) : await askStrategy(strapi, auth as AuthState);
    cache.set(
      auth,
      createGuards((scope) => hasScope(scope) || addedScopes?.has(scope) === true),
    );
  }
  return cache.get(auth)!;
}

export const allows = (guard: Guard, action: Action, model: Model): boolean => guard.grants(action, model).length > 0;

export const canReadDrafts = (guards: Guards, model: Model): boolean =>
  !model.draftAndPublish || allows(guards('draft', model), 'read', model);

/** Whether the guard may read what a field leads to. An attached file is part of its document and needs no grant. */
export function canFollow(guard: Guard, field: Field): boolean {
  if (field.kind === 'localizations') return allows(guard, 'read', field.parent);
  return field.kind !== 'relation' || field.media || allows(guard, 'read', field.target);
}

/** Gives the types that a polymorphic relation may show. A component has no grant of its own, so it is never one. */
export const readableTypes = (guard: Guard, { branches }: MorphField): Map<string, Model> =>
  new Map(
    [...branches.values()]
      .map(typeOfBranch)
      .filter((model) => model.kind !== 'component' && allows(guard, 'read', model))
      .map((model) => [model.uid, model]),
  );

export const canReadField = (guard: Guard, field: Field): boolean =>
  !field.private && field.attribute.type !== 'password' && canFollow(guard, field);

/** A private field can be written, as in Strapi. A link needs the grant to find what it leads to. */
export function canWriteField(guard: Guard, field: Field): boolean {
  if (field.system) return field.parent.kind === 'component';
  const isLocked = 'writable' in field.attribute && field.attribute.writable === false;
  return !isLocked && canFollow(guard, field);
}

import {
  errors,
  FILE_UID,
  remember,
  suggest,
  type Content,
  type Core,
  type McpHandlerContext,
} from 'mortise-cms/internal';
import { managedTypes } from '../../../shared/content-types.ts';
import { Desk } from './desk.ts';

type Caller = Pick<McpHandlerContext, 'userAbility' | 'user'>;

export const ACTIONS: readonly Content.Action[] = ['read', 'create', 'update', 'delete', 'publish'];

export interface DesksService {
  open(caller: Caller, uid: string): Desk;
  /** The managed types on which the caller may take any of the actions. */
  all(caller: Caller, actions: readonly Content.Action[]): Desk[];
  /** One of those, or the media library, by any of its names. */
  named(caller: Caller, name: string, actions: readonly Content.Action[]): Desk;
}

export function desksService({ strapi }: { strapi: Core.Strapi }): DesksService {
  const byGuard = new WeakMap<Content.Guard, Map<string, Desk>>();

  function open({ userAbility, user }: Caller, uid: string): Desk {
    const guard = strapi.content.guardFor(userAbility, user.id);
    const desks = remember(byGuard, guard, () => new Map());
    return remember(desks, uid, () => new Desk(strapi, uid, guard));
  }

  const managed = (): string[] => managedTypes(strapi).map(({ uid }) => uid);
  const usable = (caller: Caller, uids: string[], actions: readonly Content.Action[]): Desk[] =>
    uids.map((uid) => open(caller, uid)).filter((desk) => actions.some((action) => desk.access(action).allowed));

  return {
    open,
    all: (caller, actions) => usable(caller, managed(), actions),
    named(caller, name, actions) {
      const desks = usable(caller, [...managed(), FILE_UID], actions);
      const typed = name.trim().toLowerCase();
      const exact = desks.filter(({ slug, model }) => typed === slug || typed === model.uid);
      const loose = desks.filter(({ model }) =>
        [model.schema.info?.singularName, model.schema.info?.pluralName].includes(typed),
      );
      const found = exact[0] ?? (loose.length === 1 ? loose[0] : undefined);
      if (found) return found;
      const slugs = desks.map(({ slug }) => slug);
      throw new errors.ValidationError(`There is no type "${name.slice(0, 100)}". ${suggest(name, slugs)}`);
    },
  };
}

export const desksOf = (strapi: Core.Strapi): DesksService =>
  strapi.plugin('content-manager').service<DesksService>('desks');

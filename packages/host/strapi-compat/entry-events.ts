import {
  FILE_UID,
  populateEverything,
  type Change,
  type ChangeAction,
  type Document,
  type Guard,
} from '../../content/index.ts';
import type { Strapi } from '../strapi.ts';

/** Strapi gives `entry.*` events the first shape, and `media.*` events the second. */
export type EntryEvent = { model: string; uid: string; entry: Document } | { media: Document };

const EVERYTHING = [{}];
/** Events leave the server through webhooks, so they hold what the Content API could show. */
const PUBLIC_FIELDS: Guard = { hidesPrivate: true, isForApp: true, grants: () => EVERYTHING };
const VERBS: Partial<Record<ChangeAction, string>> = { discard: 'draft-discard' };

/** Names the event for a change. Imports and hidden content types have none. */
export function entryEventName({ model, action, before }: Change): string | undefined {
  if (action === 'import') return undefined;
  const verb = action === 'restore' ? (before ? 'update' : 'create') : (VERBS[action] ?? action);
  if (model.uid === FILE_UID) return `media.${verb}`;
  const contentManager = model.schema.pluginOptions?.['content-manager'] as { visible?: boolean } | undefined;
  return contentManager?.visible === false ? undefined : `entry.${verb}`;
}

export async function entryEventPayload(strapi: Strapi, { model, before, after }: Change): Promise<EntryEvent> {
  const populate = populateEverything(strapi.content.view(model.uid, PUBLIC_FIELDS), (field) =>
    // The inverse side can be any size, and a change to it is an event of each owner.
    field.kind === 'relation' && field.owningField && field.many ? { count: true } : true,
  );
  const entry = await strapi.content.present(model, (after ?? before)!, { populate }, PUBLIC_FIELDS);
  if (model.uid === FILE_UID) return { media: entry };
  return { model: strapi.contentTypes[model.uid]!.modelName, uid: model.uid, entry };
}

export function emitEntryEvent(strapi: Strapi, change: Change): void {
  const name = entryEventName(change);
  if (name && strapi.eventHub.hasListeners(name))
    strapi.db.afterCommit(async () => strapi.eventHub.emit(name, await entryEventPayload(strapi, change)));
}

import {
  FILE_UID,
  isSilentWrite,
  LIMITS,
  populateEverything,
  type Change,
  type ChangeAction,
  type Document,
  type Guard,
  type Model,
  type StoredRow,
} from '../../content/index.ts';
import { errors } from '../../utils/index.ts';
import type { Strapi } from '../strapi.ts';

/** Strapi gives `entry.*` events the first shape, and `media.*` events the second. */
export type EntryEvent = { model: string; uid: string; entry: Document } | { media: Document };

const EVERYTHING = [{}];
/** Events leave the server through webhooks, so they hold what the Content API could show. */
const PUBLIC_FIELDS: Guard = { hidesPrivate: true, isForApp: true, grants: () => EVERYTHING };
/** This one reads within the size limit of a caller's result, rather than the larger one of app code. */
const LIMITED_FIELDS: Guard = { hidesPrivate: true, grants: () => EVERYTHING };
const VERBS: Partial<Record<ChangeAction, string>> = { discard: 'draft-discard' };

/** Names the event for a change. Imports, hidden content types and the writes of `strapi.db.query` have none. */
export function entryEventName({ model, action, before }: Change): string | undefined {
  if (action === 'import' || isSilentWrite()) return undefined;
  const verb = action === 'restore' ? (before ? 'update' : 'create') : (VERBS[action] ?? action);
  if (model.uid === FILE_UID) return `media.${verb}`;
  const contentManager = model.schema.pluginOptions?.['content-manager'] as { visible?: boolean } | undefined;
  return contentManager?.visible === false ? undefined : `entry.${verb}`;
}

/** Replaces the count of an inverse side with its documents, unless they are too many or too large. */
async function listInverseSide(
  strapi: Strapi,
  model: Model,
  row: StoredRow,
  entry: Document,
  name: string,
): Promise<void> {
  const { count } = entry[name] as { count: number };
  if (count === 0) entry[name] = [];
  if (count === 0 || count > LIMITS.listedInverse) return;
  try {
    const listed = await strapi.content.present(model, row, { fields: 'id', populate: [name] }, LIMITED_FIELDS);
    // Work outside a request has no limit of its own.
    if (JSON.stringify(listed[name]).length <= LIMITS.resultBytes) entry[name] = listed[name];
  } catch (error) {
    if (!(error instanceof errors.ValidationError)) throw error;
  }
}

export async function entryEventPayload(strapi: Strapi, { model, before, after }: Change): Promise<EntryEvent> {
  const row = (after ?? before)!;
  const inverseSides: string[] = [];
  const populate = populateEverything(strapi.content.view(model.uid, PUBLIC_FIELDS), (field) => {
    if (field.kind !== 'relation' || !field.owningField || !field.many) return true;
    inverseSides.push(field.name);
    return { count: true };
  });
  const entry = await strapi.content.present(model, row, { populate }, PUBLIC_FIELDS);
  for (const name of inverseSides) await listInverseSide(strapi, model, row, entry, name);
  if (model.uid === FILE_UID) return { media: entry };
  return { model: strapi.contentTypes[model.uid]!.modelName, uid: model.uid, entry };
}

export function emitEntryEvent(strapi: Strapi, change: Change): void {
  const name = entryEventName(change);
  if (name && strapi.eventHub.hasListeners(name))
    strapi.db.afterCommit(async () => strapi.eventHub.emit(name, await entryEventPayload(strapi, change)));
}

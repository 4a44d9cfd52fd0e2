import {
  currentActor,
  FILE_UID,
  foldCase,
  FOLDER_UID,
  type Content,
  type Core,
  type Database,
} from 'mortise-cms/internal';
import { cutoffOf } from './tables.ts';

const SPARE_IDS = 1_000_000_000;

export interface TrashEntry {
  id: number;
  type: string;
  itemId: number;
  documentId: string;
  /** The documentId of the folder that it was in. */
  folder: string | null;
  callId: string | null;
}

export function indexTrash(db: Database, { model, before, after }: Content.Change): void {
  if ((before && after) || (model.uid !== FILE_UID && model.uid !== FOLDER_UID)) return;
  const { id, documentId, name, folder, parent } = (before ?? after)!;
  db.queue('delete from mortise_media_trash where document_id = ?', [documentId]);
  // An import can give the id of a deleted item to another, and the deleted one is then listed under a spare id.
  db.queue(`update mortise_media_trash set item_id = id + ${SPARE_IDS} where type = ? and item_id = ?`, [
    model.uid,
    id,
  ]);
  if (after) return;
  const [home = null] = (folder ?? parent ?? []) as string[];
  db.queue(
    `insert into mortise_media_trash (type, item_id, document_id, name, folder, call_id, deleted_at)
     values (?, ?, ?, ?, ?, ?, ?)`,
    [model.uid, id, documentId, foldCase(String(name)), home, currentActor().callId ?? null, Date.now()],
  );
}

/** Newest first, and only within the retention period. */
export function selectTrash(
  strapi: Core.Strapi,
  where: string,
  values: (string | number | null)[],
  limit: number = Number.MAX_SAFE_INTEGER,
): Promise<TrashEntry[]> {
  return strapi.db.select<TrashEntry>(
    `select id, type, item_id as "itemId", document_id as "documentId", folder, call_id as "callId"
     from mortise_media_trash where deleted_at >= ? and ${where} order by id desc limit ?`,
    [cutoffOf(strapi), ...values, limit],
  );
}

import {
  errors,
  FILE_UID,
  foldCase,
  FOLDER_UID,
  currentActor,
  currentChangeSet,
  type Content,
  type Core,
  type Database,
} from 'mortise-cms/internal';
import { documentsFor, type CallOptions } from '../access.ts';
import type { MediaFile } from '../files/media-file.ts';
import {
  freePathId,
  findFolder,
  freeName,
  lockTree,
  pathBelow,
  placement,
  updatePaths,
  type Folder,
} from '../folders/tree.ts';
import { serviceOf } from '../services.ts';
import { retentionCutoff } from './tables.ts';

const SPARE_IDS = 1_000_000_000;

interface TrashEntry {
  id: number;
  type: string;
  itemId: number;
  documentId: string;
  /** The item was in the folder with this documentId. */
  folder: string | null;
  callId: string | null;
  /** Entries of a set or from older releases have none, and mean the latest deletion. */
  revisionId: number | null;
}

/** What a set has deleted is listed under a type that starts with the set's id, so only that set finds it. */
const typeIn = (changeSet: number | undefined, uid: string): string => (changeSet ? `${changeSet}:${uid}` : uid);

export function indexTrash(db: Database, { model, before, after, changeSet }: Content.Change): void {
  const type = typeIn(changeSet, model.uid);
  // An entry outlasts a change that was dropped from its set, so any later change in the set has to remove it.
  if (before && after && !changeSet) return;
  const { id, documentId, name, folder, parent, hash, ext } = (before ?? after)!;
  // A file that comes back with other bytes, as in an import, leaves its old ones in the trash.
  const storedAs = JSON.stringify([hash, ext]);
  db.queue(
    'delete from mortise_media_trash where document_id = ? and type = ? and (stored_as is null or stored_as = ?)',
    [documentId, type, storedAs],
  );
  // An import can give the id of a deleted item to another, and the deleted one is then listed under a spare id.
  db.queue(`update mortise_media_trash set item_id = id + ${SPARE_IDS} where type = ? and item_id = ?`, [type, id]);
  if (after) return;
  const [home = null] = (folder ?? parent ?? []) as string[];
  db.queue(
    `insert into mortise_media_trash (type, item_id, document_id, name, folder, call_id, deleted_at, stored_as, revision_id)
     values (?, ?, ?, ?, ?, ?, ?, ?, (select max(id) from mortise_revisions where document_id = ? and type = ?))`,
    [
      type,
      id,
      documentId,
      foldCase(String(name)),
      home,
      currentActor().callId ?? null,
      Date.now(),
      changeSet ? null : storedAs,
      documentId,
      type,
    ],
  );
}

/** Gives the trash as the live site or the current set sees it. A set's own entries replace those of its documents. */
function trashSource(): string {
  const changeSet = currentChangeSet()?.id;
  const columns = 'id, item_id, document_id, name, folder, call_id, deleted_at, revision_id';
  const parts = [FILE_UID, FOLDER_UID].map((uid) => {
    const isInSet = `exists (select 1 from mortise_change_set_documents d
      where d.change_set = ${changeSet} and d.type = '${uid}' and d.document_id = t.document_id)`;
    return `type = ${changeSet ? `case when ${isInSet} then '${typeIn(changeSet, uid)}' else '${uid}' end` : `'${uid}'`}`;
  });
  const type = changeSet ? `replace(type, '${changeSet}:', '')` : 'type';
  return `(select ${columns}, ${type} as type from mortise_media_trash t where ${parts.join(' or ')}) trash`;
}

/** Lists entries within the retention period, newest first. */
function selectTrash(
  strapi: Core.Strapi,
  where: string,
  values: (string | number | null)[],
  limit: number = Number.MAX_SAFE_INTEGER,
): Promise<TrashEntry[]> {
  return strapi.db.select<TrashEntry>(
    `select id, type, item_id as "itemId", document_id as "documentId", folder, call_id as "callId", revision_id as "revisionId"
     from ${trashSource()} where deleted_at >= ? and ${where} order by id desc limit ?`,
    [retentionCutoff(strapi), ...values, limit],
  );
}

export interface DeletedItem {
  kind: 'asset' | 'folder';
  id: number;
  name: string;
  mime?: string;
  deletedAt: string;
}

export interface TrashQuery {
  /** This matches part of the name, in any letter case. */
  name?: string;
  /** Pass the `next` of the page before. */
  cursor?: number;
  limit?: number;
}

export interface Restored {
  files: MediaFile[];
  folders: Folder[];
}

/** The trash holds deleted files and folders for as long as revisions are kept. */
export interface TrashService {
  list(query?: TrashQuery, options?: CallOptions): Promise<{ results: DeletedItem[]; next?: number }>;
  /** Restores all or nothing. A folder brings what was deleted with it, and any item brings the folders above it. */
  restore(ids: { fileIds?: number[]; folderIds?: number[] }, options?: CallOptions): Promise<Restored>;
  documentIdOfFile(id: number): Promise<string | undefined>;
  prune(cutoff: number): Promise<void>;
}

export function trashService({ strapi }: { strapi: Core.Strapi }): TrashService {
  const { revisions } = strapi.content;

  /** Gives undefined when the caller may not read the item. */
  async function deletionOf(
    { type, documentId, revisionId }: TrashEntry,
    { guard }: CallOptions,
  ): ReturnType<typeof revisions.get> {
    const id =
      revisionId ?? (await revisions.list({ type, documentId, action: 'delete', limit: 1 }, guard))[0]?.revisionId;
    return id ? revisions.get(id, {}, guard) : undefined;
  }

  async function describe(entry: TrashEntry, options: CallOptions): Promise<DeletedItem | undefined> {
    const revision = await deletionOf(entry, options);
    if (!revision) return undefined;
    const { name, mime } = revision.document as MediaFile;
    return {
      kind: entry.type === FILE_UID ? 'asset' : 'folder',
      id: entry.itemId,
      name,
      mime,
      deletedAt: revision.createdAt,
    };
  }

  /** Its folder may have moved or expired since, and a new sibling may have its name. */
  async function fixPlacement(entry: TrashEntry, row: Content.Document): Promise<void> {
    const folder = entry.folder && (await strapi.documents(FOLDER_UID).findOne({ documentId: entry.folder }));
    const { folder: parent, folderPath } = await placement(strapi, folder ? folder.id : null, {});
    const wanted: Content.Values =
      entry.type === FILE_UID
        ? { folderPath }
        : {
            path: pathBelow(folderPath, row.pathId as number),
            name: await freeName(strapi, row.name as string, parent, row.id),
          };
    if (Object.entries(wanted).some(([field, value]) => row[field] !== value))
      Object.assign(row, await strapi.content.query(entry.type).update({ where: { id: row.id }, data: wanted }));
    if (entry.type === FOLDER_UID) await updatePaths(strapi, await findFolder(strapi, row.id, {}));
  }

  async function restoreEntry(entry: TrashEntry, options: CallOptions, restored: Restored): Promise<boolean> {
    const { revisionId } = (await deletionOf(entry, options)) ?? {};
    if (!revisionId) return false;
    const [folderEntry] = await selectTrash(strapi, 'document_id = ?', [entry.folder]);
    if (folderEntry) await restoreEntry(folderEntry, options, restored);
    if (entry.type === FOLDER_UID)
      await freePathId(strapi, (await revisions.get(revisionId))!.document.pathId as number);
    const { documentId } = entry;
    const documents = documentsFor(strapi, entry.type, options);
    // The file that an import put in its place goes to the trash in turn.
    if (await strapi.documents(entry.type).count({ filters: { documentId } })) await documents.delete({ documentId });
    const row = await documents.restore({ documentId, revisionId });
    await fixPlacement(entry, row);
    if (entry.type === FILE_UID) restored.files.push(row as MediaFile);
    else restored.folders.push(row as Folder);
    return true;
  }

  async function restoreContents(folder: TrashEntry, options: CallOptions, restored: Restored): Promise<void> {
    for (const entry of await selectTrash(strapi, 'folder = ? and call_id = ?', [folder.documentId, folder.callId]))
      if ((await restoreEntry(entry, options, restored)) && entry.type === FOLDER_UID)
        await restoreContents(entry, options, restored);
  }

  async function restoreAll(named: (readonly [string, number])[], options: CallOptions): Promise<Restored> {
    lockTree(strapi);
    const entries: TrashEntry[] = [];
    for (const [type, id] of named) {
      const [entry] = await selectTrash(strapi, 'type = ? and item_id = ?', [type, id]);
      if (!entry || !(await deletionOf(entry, options)))
        throw new errors.NotFoundError(
          `No deleted ${type === FILE_UID ? 'file' : 'folder'} with the id ${id} is kept. Nothing was restored.`,
        );
      entries.push(entry);
    }
    const restored: Restored = { files: [], folders: [] };
    for (const entry of entries) {
      // An earlier one may have brought it back.
      if ((await selectTrash(strapi, 'id = ?', [entry.id])).length > 0) await restoreEntry(entry, options, restored);
      if (entry.type === FOLDER_UID) await restoreContents(entry, options, restored);
    }
    return restored;
  }

  return {
    async list({ name = '', cursor = Number.MAX_SAFE_INTEGER, limit = 25 } = {}, options = {}) {
      const pattern = `%${foldCase(name).replace(/[!%_]/g, '!$&')}%`;
      const results: DeletedItem[] = [];
      for (let before = cursor, next = cursor; ;) {
        const entries = await selectTrash(strapi, "id < ? and name like ? escape '!'", [before, pattern], limit + 1);
        if (entries.length === 0) return { results };
        for (const entry of entries) {
          before = entry.id;
          const item = await describe(entry, options);
          if (!item) continue;
          if (results.length === limit) return { results, next };
          results.push(item);
          next = entry.id;
        }
      }
    },
    async restore({ fileIds = [], folderIds = [] }, options = {}) {
      const named = [
        ...folderIds.map((id) => [FOLDER_UID, id] as const),
        ...fileIds.map((id) => [FILE_UID, id] as const),
      ];
      const restored = await strapi.db.transaction(() => restoreAll(named, options));
      await serviceOf(strapi, 'retention').settle(restored.files.map(({ hash }) => hash));
      // Moving the bytes may have given them another URL.
      const filters = { id: { $in: restored.files.map(({ id }) => id) } };
      return { ...restored, files: await serviceOf(strapi, 'upload').findMany({ filters }, options) };
    },
    documentIdOfFile: async (id) =>
      (await selectTrash(strapi, 'type = ? and item_id = ?', [FILE_UID, id]))[0]?.documentId,
    async prune(cutoff) {
      // Ids rise with time, so the first row tells whether a sweep has anything to do.
      const [oldest] = await strapi.db.select<{ deleted_at: number }>(
        'select deleted_at from mortise_media_trash order by id limit 1',
      );
      if (oldest && oldest.deleted_at < cutoff)
        await strapi.db.write('delete from mortise_media_trash where deleted_at < ?', [cutoff]);
    },
  };
}

import { errors, FILE_UID, foldCase, FOLDER_UID, type Content, type Core } from 'mortise-cms/internal';
import { documentsFor, type CallOptions } from '../access.ts';
import type { MediaFile } from '../files/media-file.ts';
import { vacatePathId } from '../folders/path-ids.ts';
import { findFolder, freeName, lockTree, pathBelow, placement, updatePaths, type Folder } from '../folders/tree.ts';
import { serviceOf } from '../services.ts';
import { selectTrash, type TrashEntry } from './trash-index.ts';

export interface DeletedItem {
  kind: 'asset' | 'folder';
  id: number;
  name: string;
  mime?: string;
  deletedAt: string;
}

export interface TrashQuery {
  /** Part of the name, in any letter case. */
  name?: string;
  /** The `next` of the page before. */
  cursor?: number;
  limit?: number;
}

export interface Restored {
  files: MediaFile[];
  folders: Folder[];
}

/** `strapi.plugin('upload').service('trash')`: deleted files and folders, for as long as revisions are kept. */
export interface TrashService {
  list(query?: TrashQuery, options?: CallOptions): Promise<{ results: DeletedItem[]; next?: number }>;
  /** All or nothing. A folder comes back with what was deleted with it, and anything with the folders above it. */
  restore(ids: { fileIds?: number[]; folderIds?: number[] }, options?: CallOptions): Promise<Restored>;
  prune(cutoff: number): Promise<void>;
}

export function trashService({ strapi }: { strapi: Core.Strapi }): TrashService {
  /** Undefined when the caller may not read it. */
  async function deletionOf({ type, documentId }: TrashEntry, { guard }: CallOptions): Promise<number | undefined> {
    const [latest] = await strapi.content.revisions.list({ type, documentId, action: 'delete', limit: 1 }, guard);
    return latest?.revisionId;
  }

  async function describe(entry: TrashEntry, options: CallOptions): Promise<DeletedItem | undefined> {
    const revisionId = await deletionOf(entry, options);
    const revision = revisionId && (await strapi.content.revisions.get(revisionId, {}, options.guard));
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
  async function refile(entry: TrashEntry, row: Content.Document): Promise<void> {
    const home = entry.folder && (await strapi.documents(FOLDER_UID).findOne({ documentId: entry.folder }));
    const { folder: parent, folderPath } = await placement(strapi, home ? home.id : null, {});
    const wanted: Content.Values =
      entry.type === FILE_UID
        ? { folderPath }
        : {
            path: pathBelow(folderPath, row.pathId as number),
            name: await freeName(strapi, row.name as string, parent, row.id),
          };
    if (Object.entries(wanted).some(([field, value]) => row[field] !== value))
      Object.assign(row, await strapi.db.query(entry.type).update({ where: { id: row.id }, data: wanted }));
    if (entry.type === FOLDER_UID) await updatePaths(strapi, await findFolder(strapi, row.id, {}));
  }

  async function revive(entry: TrashEntry, options: CallOptions, restored: Restored): Promise<boolean> {
    const revisionId = await deletionOf(entry, options);
    if (!revisionId) return false;
    const [home] = await selectTrash(strapi, 'document_id = ?', [entry.folder]);
    if (home) await revive(home, options, restored);
    if (entry.type === FOLDER_UID)
      await vacatePathId(strapi, (await strapi.content.revisions.get(revisionId))!.document.pathId as number);
    const row = await documentsFor(strapi, entry.type, options).restore({ documentId: entry.documentId, revisionId });
    await refile(entry, row);
    if (entry.type === FILE_UID) restored.files.push(row as MediaFile);
    else restored.folders.push(row as Folder);
    return true;
  }

  async function reviveContents(folder: TrashEntry, options: CallOptions, restored: Restored): Promise<void> {
    for (const entry of await selectTrash(strapi, 'folder = ? and call_id = ?', [folder.documentId, folder.callId]))
      if ((await revive(entry, options, restored)) && entry.type === FOLDER_UID)
        await reviveContents(entry, options, restored);
  }

  async function reviveAll(named: (readonly [string, number])[], options: CallOptions): Promise<Restored> {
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
      if ((await selectTrash(strapi, 'id = ?', [entry.id])).length > 0) await revive(entry, options, restored);
      if (entry.type === FOLDER_UID) await reviveContents(entry, options, restored);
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
      const restored = await strapi.db.transaction(() => reviveAll(named, options));
      await serviceOf(strapi, 'retention').settle(restored.files.map(({ hash }) => hash));
      // Moving the bytes may have given them another URL.
      const filters = { id: { $in: restored.files.map(({ id }) => id) } };
      return { ...restored, files: await serviceOf(strapi, 'upload').findMany({ filters }, options) };
    },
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

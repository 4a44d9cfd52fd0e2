import { errors, FILE_UID, FOLDER_UID, type Content, type Core } from 'mortise-cms/internal';
import {
  findFolder,
  isNameTaken,
  lockTree,
  pathBelow,
  placement,
  updatePaths,
  withDescendants,
} from '../folders/tree.ts';

/** A set and the live site can each make changes that are fine alone, but break the tree together. */
export async function onFolderMerged(strapi: Core.Strapi, { before, after }: Content.Change): Promise<void> {
  const emit = (event: string, payload: object): void =>
    strapi.db.afterCommit(() => strapi.eventHub.emit(event, payload));
  if (!after)
    return emit('media-folder.delete', { folders: [{ id: before!.id, name: before!.name, path: before!.path }] });
  const isMoved = String(before?.parent) !== String(after.parent);
  const isRenamed = before?.name !== after.name;
  if (!isRenamed && !isMoved && before?.path === after.path) return;
  lockTree(strapi);
  const folder = await findFolder(strapi, after.id, {});
  const parent = folder.parent?.id ?? null;
  if (await isNameTaken(strapi, folder.name, parent, folder.id))
    throw new errors.ConflictError(`Another folder named "${folder.name}" is there now. Rename one of the two.`);
  if (before && isMoved && (await withDescendants(strapi, [folder])).some(({ id }) => id === parent))
    throw new errors.ConflictError(`The folder "${folder.name}" would be inside itself. Move it somewhere else.`);
  const path = pathBelow((await placement(strapi, parent, {})).folderPath, folder.pathId);
  if (path !== folder.path) await strapi.db.query(FOLDER_UID).update({ where: { id: folder.id }, data: { path } });
  await updatePaths(strapi, { ...folder, path });
  if (isRenamed || isMoved)
    emit(before ? 'media-folder.update' : 'media-folder.create', { folder: { ...folder, path } });
}

/** The folder that a set put a file in may have been moved or deleted since. */
export async function onFileMerged(strapi: Core.Strapi, { before, after }: Content.Change): Promise<void> {
  if (!after || (String(before?.folder) === String(after.folder) && before?.folderPath === after.folderPath)) return;
  lockTree(strapi);
  const [files, where] = [strapi.db.query(FILE_UID), { id: after.id }];
  const file = (await files.findOne({ where, select: 'folderPath', populate: { folder: { select: 'path' } } }))!;
  const folderPath = (file.folder as { path: string } | null)?.path ?? '/';
  if (folderPath !== file.folderPath) await files.update({ where, data: { folderPath } });
}

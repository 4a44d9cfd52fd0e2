import { errors, FILE_UID, FOLDER_UID, type Content, type Core } from 'mortise-cms/internal';
import {
  findFolder,
  freeName,
  inFolder,
  isNameTaken,
  lockTree,
  pathBelow,
  placement,
  updatePaths,
  withDescendants,
  type Folder,
} from '../folders/tree.ts';

/** What was put into a deleted folder outside the set goes to the root. It keeps its link, so a revert puts it back. */
async function moveLeftoversToRoot(strapi: Core.Strapi, deletedPath: string): Promise<void> {
  lockTree(strapi);
  const where = { folder: inFolder(null), folderPath: deletedPath };
  await strapi.content.query(FILE_UID).updateMany({ where, data: { folderPath: '/' } });
  const folders = strapi.db.query(FOLDER_UID);
  const below = { parent: inFolder(null), path: { $startsWith: `${deletedPath}/` } };
  for (const folder of (await folders.findMany({ where: below })) as Folder[]) {
    const data = { path: pathBelow('/', folder.pathId), name: await freeName(strapi, folder.name, null, folder.id) };
    await folders.update({ where: { id: folder.id }, data });
    await updatePaths(strapi, { ...folder, ...data });
  }
}

/** A set and the live site can each make changes that are fine alone, but break the tree together. */
export async function onFolderMerged(strapi: Core.Strapi, { before, after }: Content.Change): Promise<void> {
  const emit = (event: string, payload: object): void =>
    strapi.db.afterCommit(() => strapi.eventHub.emit(event, payload));
  if (!after) {
    await moveLeftoversToRoot(strapi, before!.path as string);
    return emit('media-folder.delete', { folders: [{ id: before!.id, name: before!.name, path: before!.path }] });
  }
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

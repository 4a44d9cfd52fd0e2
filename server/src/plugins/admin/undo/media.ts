// Files and folders are documents too, and an undo must keep their tree whole.
import { errors, FILE_UID, FOLDER_UID, type Content, type Core } from 'mortise-cms/internal';
import { isNameTaken, lockTree, pathBelow, updatePaths, type Folder } from '../../upload/folders/tree.ts';

export const isMedia = ({ uid }: Content.Model): boolean => uid === FILE_UID || uid === FOLDER_UID;

export async function assertRemovable(strapi: Core.Strapi, { uid }: Content.Model, documentId: string): Promise<void> {
  if (uid !== FOLDER_UID) return;
  lockTree(strapi);
  const files = await strapi.documents(FILE_UID).count({ filters: { folder: { documentId } } });
  const folders = await strapi.documents(FOLDER_UID).count({ filters: { parent: { documentId } } });
  if (files + folders > 0) throw new errors.ConflictError('This folder is not empty.');
}

export async function assertInPlace(strapi: Core.Strapi, model: Content.Model, documentId: string): Promise<void> {
  if (!isMedia(model)) return;
  lockTree(strapi);
  const isFile = model.uid === FILE_UID;
  const link = isFile ? 'folder' : 'parent';
  const item = (await strapi.documents(model.uid).findOne({ documentId, populate: link }))!;
  const home = item[link] as Folder | null;
  const homePath = home?.path ?? '/';
  if (isFile ? item.folderPath !== homePath : item.path !== pathBelow(homePath, item.pathId as number))
    throw new errors.ConflictError('The folder that held it has been moved or deleted.');
  if (isFile) return;
  if (await isNameTaken(strapi, item.name as string, home?.id ?? null, item.id))
    throw new errors.ConflictError('Another folder has taken its name.');
  await updatePaths(strapi, item as Folder);
}

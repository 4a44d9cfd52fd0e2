import { errors, type Content, type Core } from 'mortise-cms/internal';
import { findFolder, isNameTaken, lockTree, withDescendants } from '../folders/tree.ts';

/** A set and the live site can each make changes that are fine alone, but break the tree together. */
export async function onFolderMerged(strapi: Core.Strapi, { before, after }: Content.Change): Promise<void> {
  const emit = (event: string, payload: object): void =>
    strapi.db.afterCommit(() => strapi.eventHub.emit(event, payload));
  if (!after)
    return emit('media-folder.delete', { folders: [{ id: before!.id, name: before!.name, path: before!.path }] });
  const isMoved = String(before?.parent) !== String(after.parent);
  if (before?.name === after.name && !isMoved) return;
  lockTree(strapi);
  const folder = await findFolder(strapi, after.id, {});
  const parent = folder.parent?.id ?? null;
  if (await isNameTaken(strapi, folder.name, parent, folder.id))
    throw new errors.ConflictError(`Another folder named "${folder.name}" is there now. Rename one of the two.`);
  if (before && isMoved && (await withDescendants(strapi, [folder])).some(({ id }) => id === parent))
    throw new errors.ConflictError(`The folder "${folder.name}" would be inside itself. Move it somewhere else.`);
  emit(before ? 'media-folder.update' : 'media-folder.create', { folder });
}

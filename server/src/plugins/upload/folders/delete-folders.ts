import {
  currentActor,
  errors,
  FILE_UID,
  FOLDER_UID,
  newCallId,
  runAs,
  type Content,
  type Core,
} from 'mortise-cms/internal';
import { usedBy, type UsedBy } from '../../../shared/used-by.ts';
import { asUpdater, documentsFor, type CallOptions } from '../access.ts';
import { serviceOf } from '../services.ts';
import { reservePathIds } from './path-ids.ts';
import { lockTree, WITH_PARENT, withDescendants, type Folder } from './tree.ts';

export interface FolderDeletion {
  folders: Folder[];
  /** These count what is inside, at any depth. */
  totalFolderNumber: number;
  totalFileNumber: number;
  /** In a dry run, the documents that use those files. */
  usedBy?: UsedBy;
}

interface Doomed {
  roots: Folder[];
  folders: Folder[];
  files: Content.Document[];
}

async function findDoomed(strapi: Core.Strapi, ids: number[], options: CallOptions): Promise<Doomed> {
  const named = { filters: { id: { $in: ids } }, populate: WITH_PARENT };
  const roots = (await documentsFor(strapi, FOLDER_UID, options).findMany(named)) as Folder[];
  const folders = await withDescendants(strapi, roots);
  const among = { id: { $in: folders.map(({ id }) => id) } };
  const files = await strapi.db.query(FILE_UID).findMany({ where: { folder: among }, select: ['hash', 'documentId'] });
  for (const as of options.guard ? [options, asUpdater(options)] : []) {
    const allowedFolders = await documentsFor(strapi, FOLDER_UID, as).count({ filters: among });
    const allowedFiles = await documentsFor(strapi, FILE_UID, as).count({ filters: { folder: among } });
    if (allowedFolders < folders.length || allowedFiles < files.length)
      throw new errors.ForbiddenError('You may not delete everything in these folders. Nothing was deleted.');
  }
  return { roots, folders, files };
}

/** Deletes the folders with all that is in them, or nothing. An id that names no folder is passed over. */
export async function deleteFolders(
  strapi: Core.Strapi,
  ids: number[],
  options: CallOptions & { dryRun?: boolean },
): Promise<FolderDeletion> {
  async function remove(): Promise<Doomed> {
    lockTree(strapi);
    const doomed = await findDoomed(strapi, ids, options);
    await reservePathIds(strapi);
    for (const { documentId } of doomed.files) await documentsFor(strapi, FILE_UID, options).delete({ documentId });
    for (const { documentId } of doomed.folders.toReversed())
      await documentsFor(strapi, FOLDER_UID, options).delete({ documentId });
    strapi.db.afterCommit(() => strapi.eventHub.emit('media-folder.delete', { folders: doomed.roots }));
    return doomed;
  }

  // Restoring a folder brings back what went in the same call.
  const actor = { ...currentActor(), callId: currentActor().callId ?? newCallId() };
  const { roots, folders, files } = options.dryRun
    ? await findDoomed(strapi, ids, options)
    : await runAs(actor, () => strapi.db.transaction(remove));
  const deletion = { folders: roots, totalFolderNumber: folders.length, totalFileNumber: files.length };
  if (options.dryRun) {
    const documentIds = files.map(({ documentId }) => documentId);
    return { ...deletion, usedBy: await usedBy(strapi, { uid: FILE_UID, documentIds }, options.guard) };
  }
  await serviceOf(strapi, 'retention').settle(files.map(({ hash }) => hash as string));
  return deletion;
}

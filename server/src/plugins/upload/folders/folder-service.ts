import {
  errors,
  FOLDER_UID,
  z,
  currentActor,
  currentChangeSet,
  FILE_UID,
  newCallId,
  runAs,
  type Content,
  type Core,
} from 'mortise-cms/internal';
import { createdBy, documentsFor, editedBy, asUpdater, type CallOptions } from '../access.ts';
import { parseInput, rowId } from '../processing/input.ts';
import { serviceOf } from '../services.ts';
import { usedBy, type UsedBy } from '../../../shared/used-by.ts';
import {
  highestPathId,
  findFolder,
  folderName,
  isNameTaken,
  lockTree,
  pathBelow,
  placement,
  updatePaths,
  WITH_PARENT,
  withDescendants,
  inFolder,
  reservePathIds,
  type Folder,
} from './tree.ts';

const folderSchema = z.object({ name: folderName.transform((name) => name.normalize()), parent: rowId.nullish() });

export interface FolderNode {
  id: number;
  name: string;
  children: FolderNode[];
}

/** A `parent` of null is the root. */
export interface FolderService {
  create(folder: { name: string; parent?: number | null }, options?: CallOptions): Promise<Folder>;
  update(id: number, changes: { name?: string; parent?: number | null }, options?: CallOptions): Promise<Folder>;
  deleteByIds(ids: number[], options?: CallOptions & { dryRun?: boolean }): Promise<FolderDeletion>;
  exists(where?: Content.Filters): Promise<boolean>;
  getStructure(options?: CallOptions): Promise<FolderNode[]>;
}

export function folderService({ strapi }: { strapi: Core.Strapi }): FolderService {
  const folders = (options: CallOptions): Content.DocumentService => documentsFor(strapi, FOLDER_UID, options);

  async function refuseTakenName(name: string, parent: number | null, id?: number): Promise<void> {
    if (await isNameTaken(strapi, name, parent, id))
      throw new errors.ValidationError(`A folder named "${name}" is there already. Use it, or choose another name.`);
  }

  function change(event: string, write: () => Promise<Content.Document>): Promise<Folder> {
    return strapi.db.transaction(async () => {
      lockTree(strapi);
      const folder = (await write()) as Folder;
      strapi.db.afterCommit(() => strapi.eventHub.emit(event, { folder }));
      return folder;
    });
  }

  async function create(input: unknown, options: CallOptions): Promise<Content.Document> {
    const { name, parent = null } = parseInput('folder', folderSchema, input);
    const { folderPath } = await placement(strapi, parent, options);
    await refuseTakenName(name, parent);
    const pathId = (await highestPathId(strapi)) + 1;
    const data = { name, parent, pathId, path: pathBelow(folderPath, pathId), ...createdBy(options) };
    const folder = await folders(options).create({ data, populate: parent ? WITH_PARENT : undefined });
    if (currentChangeSet()) await reservePathIds(strapi);
    return { name, ...folder };
  }

  async function move(folder: Folder, parent: number | null, options: CallOptions): Promise<Content.Values> {
    const { folderPath } = await placement(strapi, parent, options);
    if ((await withDescendants(strapi, [folder])).some(({ id }) => id === parent))
      throw new errors.ValidationError('A folder cannot be moved into itself, or into a folder inside it.');
    return { parent, path: pathBelow(folderPath, folder.pathId) };
  }

  async function update(id: number, input: unknown, options: CallOptions): Promise<Folder> {
    const folder = await findFolder(strapi, id, options);
    const { name = folder.name, parent } = parseInput('folder', folderSchema.partial(), input);
    const moved = parent === undefined ? undefined : await move(folder, parent, options);
    // The caller may not see the parent that it has now.
    const home = parent === undefined ? (await findFolder(strapi, id, {})).parent?.id : parent;
    await refuseTakenName(name, home ?? null, folder.id);
    await folders(options).update({ documentId: folder.documentId, data: { name, ...moved, ...editedBy(options) } });
    const updated = await findFolder(strapi, id, options);
    if (moved) await updatePaths(strapi, updated);
    return updated;
  }

  return {
    create: (input, options = {}) => change('media-folder.create', () => create(input, options)),
    update: (id, input, options = {}) => change('media-folder.update', () => update(id, input, options)),
    deleteByIds: (ids, options = {}) => deleteFolders(strapi, ids, options),
    exists: async (where) => (await strapi.db.query(FOLDER_UID).count({ where })) > 0,
    async getStructure(options = {}) {
      const all = (await folders(options).findMany({
        fields: 'name',
        populate: WITH_PARENT,
        sort: 'name',
      })) as Folder[];
      const nodes = new Map<number, FolderNode>(all.map(({ id, name }) => [id, { id, name, children: [] }]));
      const top: FolderNode[] = [];
      for (const { id, parent } of all) (nodes.get(parent?.id ?? 0)?.children ?? top).push(nodes.get(id)!);
      return top;
    },
  };
}

const NAME = 'API Uploads';

export interface ApiFolderService {
  /** Gives the folder for the Content API's uploads. It is made on first use, and may be renamed or moved. */
  getAPIUploadFolder(): Promise<Folder>;
}

export function apiFolderService({ strapi }: { strapi: Core.Strapi }): ApiFolderService {
  const setting = strapi.store({ type: 'plugin', name: 'upload', key: 'api-folder' });

  async function remembered(): Promise<Folder | null> {
    const stored = await setting.get<{ id: number }>();
    return stored && ((await strapi.db.query(FOLDER_UID).findOne({ where: { id: stored.id } })) as Folder | null);
  }

  async function choose(): Promise<Folder> {
    lockTree(strapi);
    const folder =
      (await remembered()) ??
      (await strapi.db.query(FOLDER_UID).findOne({ where: { name: NAME, parent: inFolder(null) } })) ??
      (await serviceOf(strapi, 'folder').create({ name: NAME }));
    await setting.set({ value: { id: folder.id } });
    return folder as Folder;
  }

  return { getAPIUploadFolder: async () => (await remembered()) ?? strapi.db.transaction(choose) };
}

export interface FolderDeletion {
  folders: Folder[];
  /** These count what is inside, at any depth. */
  totalFolderNumber: number;
  totalFileNumber: number;
  /** A dry run lists the documents that use those files. */
  usedBy?: UsedBy;
}

interface FolderContents {
  roots: Folder[];
  folders: Folder[];
  files: Content.Document[];
}

async function findContents(strapi: Core.Strapi, ids: number[], options: CallOptions): Promise<FolderContents> {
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
  async function remove(): Promise<FolderContents> {
    lockTree(strapi);
    const contents = await findContents(strapi, ids, options);
    await reservePathIds(strapi);
    for (const { documentId } of contents.files) await documentsFor(strapi, FILE_UID, options).delete({ documentId });
    for (const { documentId } of contents.folders.toReversed())
      await documentsFor(strapi, FOLDER_UID, options).delete({ documentId });
    strapi.db.afterCommit(() => strapi.eventHub.emit('media-folder.delete', { folders: contents.roots }));
    return contents;
  }

  // Restoring a folder brings back what went in the same call.
  const actor = { ...currentActor(), callId: currentActor().callId ?? newCallId() };
  const { roots, folders, files } = options.dryRun
    ? await findContents(strapi, ids, options)
    : await runAs(actor, () => strapi.db.transaction(remove));
  const deletion = { folders: roots, totalFolderNumber: folders.length, totalFileNumber: files.length };
  if (options.dryRun) {
    const documentIds = files.map(({ documentId }) => documentId);
    return { ...deletion, usedBy: await usedBy(strapi, { uid: FILE_UID, documentIds }, options.guard) };
  }
  await serviceOf(strapi, 'retention').settle(files.map(({ hash }) => hash as string));
  return deletion;
}

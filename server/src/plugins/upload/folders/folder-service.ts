import { errors, FOLDER_UID, z, type Content, type Core } from 'mortise-cms/internal';
import { createdBy, documentsFor, editedBy, type CallOptions } from '../access.ts';
import { parseInput, rowId } from '../processing/input.ts';
import { deleteFolders, type FolderDeletion } from './delete-folders.ts';
import { highestPathId } from './path-ids.ts';
import { findFolder, folderName, isNameTaken, lockTree, pathBelow, placement, updatePaths } from './tree.ts';
import { WITH_PARENT, withDescendants, type Folder } from './tree.ts';

const folderSchema = z.object({ name: folderName.transform((name) => name.normalize()), parent: rowId.nullish() });

export interface FolderNode {
  id: number;
  name: string;
  children: FolderNode[];
}

/** `strapi.plugin('upload').service('folder')`. A `parent` of null is the root. */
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
    return { name, ...(await folders(options).create({ data, populate: parent ? WITH_PARENT : undefined })) };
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

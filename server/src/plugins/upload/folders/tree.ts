import { errors, FILE_UID, FOLDER_UID, outsideChangeSet, z, type Content, type Core } from 'mortise-cms/internal';
import { documentsFor, type CallOptions } from '../access.ts';

const DEEPEST = 30;

export type Folder = Content.Document & {
  name: string;
  pathId: number;
  /** This lists the `pathId` of each folder from the root down, as in `/1/7`. */
  path: string;
  parent?: { id: number; name: string } | null;
};

export const WITH_PARENT = Object.freeze({ parent: { fields: ['name'] } });

export const folderName = z
  .string()
  .max(255)
  .refine(
    (name) => /^(?!\s)[^/\p{Cc}]+(?<!\s)$/u.test(name),
    'must not be empty, hold a slash, or start or end with a space',
  );

/** Changes to the tree, and to what is in it, take turns until the transaction ends. */
export const lockTree = (strapi: Core.Strapi): void => strapi.db.lock('media:folders');

export const inFolder = (id: number | null | undefined): Content.Filters => ({ id: id ?? { $null: true } });

export async function findFolder(strapi: Core.Strapi, id: number, options: CallOptions): Promise<Folder> {
  const folder = await documentsFor(strapi, FOLDER_UID, options).findFirst({ filters: { id }, populate: WITH_PARENT });
  if (!folder) throw new errors.NotFoundError(`There is no folder with the id ${id}.`);
  return folder as Folder;
}

/** Gives the fields that put a file in a folder. */
export async function placement(
  strapi: Core.Strapi,
  folder: number | null,
  options: CallOptions,
): Promise<{ folder: number | null; folderPath: string }> {
  if (folder === null) return { folder, folderPath: '/' };
  lockTree(strapi);
  return { folder, folderPath: (await findFolder(strapi, folder, options)).path };
}

export function pathBelow(parentPath: string, pathId: number): string {
  const path = `${parentPath === '/' ? '' : parentPath}/${pathId}`;
  if (path.split('/').length > DEEPEST + 1)
    throw new errors.ValidationError(`Folders may be nested at most ${DEEPEST} deep.`);
  return path;
}

export async function isNameTaken(strapi: Core.Strapi, name: string, parent: number | null, id = 0): Promise<boolean> {
  return (await strapi.db.query(FOLDER_UID).count({ where: { name, parent: inFolder(parent), id: { $ne: id } } })) > 0;
}

/** Adds a number to the name if a sibling has it. */
export async function freeName(strapi: Core.Strapi, name: string, parent: number | null, id?: number): Promise<string> {
  let free = name;
  for (let number = 1; await isNameTaken(strapi, free, parent, id); number++) free = `${name} (${number})`;
  return free;
}

/** Lists each folder before its descendants. It follows links, since a path can be out of date. */
export async function withDescendants(strapi: Core.Strapi, roots: Folder[]): Promise<Folder[]> {
  const found = new Map(roots.map((folder) => [folder.id, folder]));
  for (let level = roots; level.length > 0;) {
    const where = { parent: { id: { $in: level.map(({ id }) => id) } } };
    const children = (await strapi.db.query(FOLDER_UID).findMany({ where, populate: WITH_PARENT })) as Folder[];
    level = children.filter(({ id }) => !found.has(id));
    for (const folder of level) found.set(folder.id, folder);
  }
  return [...found.values()];
}

/** Gives everything in and below a folder the path that follows from the folder's own. */
export async function updatePaths(strapi: Core.Strapi, root: Folder): Promise<void> {
  const paths = new Map<number, string>();
  for (const { id, pathId, parent, path: stored } of await withDescendants(strapi, [root])) {
    const path = id === root.id ? root.path : pathBelow(paths.get(parent!.id)!, pathId);
    paths.set(id, path);
    if (path !== stored) await strapi.db.query(FOLDER_UID).update({ where: { id }, data: { path } });
    const where = { folder: { id }, folderPath: { $ne: path } };
    await strapi.content.query(FILE_UID).updateMany({ where, data: { folderPath: path } });
  }
}

const KEY = { type: 'plugin', name: 'upload', key: 'highest-path-id' };

export async function highestPathId(strapi: Core.Strapi): Promise<number> {
  const last = await strapi.db.query(FOLDER_UID).findOne({ orderBy: 'pathId:desc', select: 'pathId' });
  return Math.max(Number(last?.pathId ?? 0), (await strapi.store.get<number>(KEY)) ?? 0);
}

/** Call it before a delete and after a create in a set, since a restored or merged folder needs its `pathId` to be free. */
export async function reservePathIds(strapi: Core.Strapi): Promise<void> {
  const value = await highestPathId(strapi);
  await outsideChangeSet(() => strapi.store.set({ ...KEY, value }));
}

/** Call it before a restore, since an import may have given the `pathId` to another folder. */
export async function freePathId(strapi: Core.Strapi, taken: number): Promise<void> {
  const folders = strapi.db.query(FOLDER_UID);
  const holder = (await folders.findOne({ where: { pathId: taken } })) as Folder | null;
  if (!holder) return;
  const pathId = (await highestPathId(strapi)) + 1;
  const path = pathBelow(holder.path.replace(/\/\d+$/, ''), pathId);
  await updatePaths(strapi, (await folders.update({ where: { id: holder.id }, data: { pathId, path } })) as Folder);
}

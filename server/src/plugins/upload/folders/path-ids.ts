import { FOLDER_UID, type Core } from 'mortise-cms/internal';
import { pathBelow, updatePaths, type Folder } from './tree.ts';

const KEY = { type: 'plugin', name: 'upload', key: 'highest-path-id' };

export async function highestPathId(strapi: Core.Strapi): Promise<number> {
  const last = await strapi.db.query(FOLDER_UID).findOne({ orderBy: 'pathId:desc', select: 'pathId' });
  return Math.max(Number(last?.pathId ?? 0), (await strapi.store.get<number>(KEY)) ?? 0);
}

/** Before a delete: a folder that is restored needs its `pathId` to be still free. */
export async function reservePathIds(strapi: Core.Strapi): Promise<void> {
  await strapi.store.set({ ...KEY, value: await highestPathId(strapi) });
}

/** Before a restore: an import may have given the `pathId` to another folder, which then gets a new one. */
export async function vacatePathId(strapi: Core.Strapi, taken: number): Promise<void> {
  const folders = strapi.db.query(FOLDER_UID);
  const holder = (await folders.findOne({ where: { pathId: taken } })) as Folder | null;
  if (!holder) return;
  const pathId = (await highestPathId(strapi)) + 1;
  const path = pathBelow(holder.path.replace(/\/\d+$/, ''), pathId);
  await updatePaths(strapi, (await folders.update({ where: { id: holder.id }, data: { pathId, path } })) as Folder);
}

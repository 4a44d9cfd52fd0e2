import { FOLDER_UID, type Core } from 'mortise-cms/internal';
import { serviceOf } from '../services.ts';
import { inFolder, lockTree, type Folder } from './tree.ts';

const NAME = 'API Uploads';

export interface ApiFolderService {
  /** Where the Content API puts its uploads. It is made on first use, and may be renamed or moved. */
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

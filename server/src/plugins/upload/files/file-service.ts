import { FILE_UID, isRecord, itemsOf, type Core } from 'mortise-cms/internal';
import type { CallOptions } from '../access.ts';
import { isPreviewUrl } from '../change-sets/previews.ts';
import { placement } from '../folders/tree.ts';
import { serviceOf } from '../services.ts';
import type { StoredObject } from '../storage/provider.ts';
import { providerOf } from '../storage/storage.ts';
import type { MediaFile } from './media-file.ts';

export interface FileService {
  /** Gives a copy whose URLs work for a while, if the provider is private. */
  signFileUrls(file: MediaFile): Promise<MediaFile>;
  getFolderPath(folderId?: number | null): Promise<string>;
  deleteByIds(ids: number[], options?: CallOptions): Promise<MediaFile[]>;
}

export function fileService({ strapi }: { strapi: Core.Strapi }): FileService {
  async function signed<Given extends StoredObject>(object: Given, provider: string | undefined): Promise<Given> {
    const url = provider && object.hash && (await serviceOf(strapi, 'storage').signedUrl({ ...object, provider }));
    return url ? { ...object, url, isUrlSigned: true } : object;
  }

  return {
    async signFileUrls(file) {
      if (file.isUrlSigned || isPreviewUrl(file.url)) return file;
      const result = await signed({ ...file, isUrlSigned: false }, file.provider);
      if (!result.isUrlSigned || !file.formats) return result;
      result.formats = {};
      for (const [key, format] of Object.entries(file.formats))
        result.formats[key] = await signed(format, file.provider);
      return result;
    },
    getFolderPath: (id) => strapi.db.transaction(async () => (await placement(strapi, id ?? null, {})).folderPath),
    async deleteByIds(ids, options) {
      const upload = serviceOf(strapi, 'upload');
      const files = await upload.findMany({ filters: { id: { $in: ids } } }, options);
      await strapi.db.transaction(async () => {
        for (const file of files) await upload.remove(file, options);
      });
      await serviceOf(strapi, 'retention').settle(files.map(({ hash }) => hash));
      return files;
    },
  };
}

/** With a private provider, media in any document needs signed URLs too. */
export async function signPopulatedMedia(strapi: Core.Strapi): Promise<void> {
  if (!(await providerOf(strapi).isPrivate?.())) return;
  strapi.content.images.signUrls = (file) => serviceOf(strapi, 'file').signFileUrls(file as MediaFile);

  // It follows the schema, since a JSON field could be made to look like a file to get any object signed.
  async function visit(uid: string, value: unknown): Promise<void> {
    if (Array.isArray(value)) for (const item of value) await visit(uid, item);
    if (!isRecord(value)) return;
    if (uid === FILE_UID) Object.assign(value, await serviceOf(strapi, 'file').signFileUrls(value as MediaFile));
    const model = strapi.content.models.get(typeof value.__component === 'string' ? value.__component : uid);
    for (const field of model?.fields.values() ?? []) {
      if (field.kind === 'relation') await visit(field.target.uid, value[field.name]);
      if (field.kind === 'component') await visit(field.components[0]?.uid ?? '', value[field.name]);
      if (field.kind === 'morph')
        for (const entry of itemsOf(value[field.name])) await visit(String(entry.__type), entry);
      if (field.kind === 'localizations') await visit(uid, value[field.name]);
    }
  }

  strapi.documents.use(async ({ uid, action }, next) => {
    const result = await next();
    const hasEntries = ['delete', 'clone', 'publish', 'unpublish', 'discardDraft'].includes(action);
    await visit(uid, hasEntries && isRecord(result) ? result.entries : result);
    return result;
  });
}

import { factories, FILE_UID, type Content, type Core } from 'mortise-cms/internal';
import { documentsFor, type CallOptions } from '../access.ts';
import type { FileInfo } from '../processing/input.ts';
import { serviceOf } from '../services.ts';
import { cropFile, type Area } from './crop.ts';
import { idFilter, type FileId, type MediaFile } from './media-file.ts';
import { settingsService, type SettingsService } from './settings.ts';
import { addFiles, changeFile, removeFile, replaceFile, type ReplaceParams, type UploadParams } from './write.ts';

export interface FilePage {
  results: MediaFile[];
  pagination: Content.Page['pagination'];
}

export interface UploadService extends SettingsService {
  upload(params: UploadParams, options?: CallOptions): Promise<MediaFile[]>;
  updateFileInfo(id: FileId, info: FileInfo, options?: CallOptions): Promise<MediaFile>;
  replace(id: FileId, params: ReplaceParams, options?: CallOptions): Promise<MediaFile>;
  crop(id: FileId, area: Area, options?: CallOptions): Promise<MediaFile>;
  remove(file: { id: FileId }, options?: CallOptions): Promise<MediaFile>;
  findOne(id: FileId, populate?: Content.Populate, options?: CallOptions): Promise<MediaFile | null>;
  findMany(query?: Content.FindParams, options?: CallOptions): Promise<MediaFile[]>;
  findPage(query?: Content.FindParams, options?: CallOptions): Promise<FilePage>;
  /** Takes the Content API's `pagination`, with its limits. */
  findAndCountPage(query?: object): Promise<{ results: MediaFile[]; pagination: object }>;
}

const PAGE_SIZE = 10;

export function uploadService({ strapi }: { strapi: Core.Strapi }): UploadService {
  const files = (options: CallOptions): Content.DocumentService => documentsFor(strapi, FILE_UID, options);
  const core = factories.createCoreService(FILE_UID)({ strapi });
  const sign = (file: Content.Document): Promise<MediaFile> =>
    serviceOf(strapi, 'file').signFileUrls(file as MediaFile);
  const signAll = (found: Content.Document[]): Promise<MediaFile[]> => Promise.all(found.map(sign));

  return {
    ...settingsService(strapi),
    upload: async (params, options = {}) => signAll(await addFiles(strapi, params, options)),
    updateFileInfo: async (id, info, options = {}) => sign(await changeFile(strapi, id, info, options)),
    replace: async (id, params, options = {}) => sign(await replaceFile(strapi, id, params, options)),
    crop: (id, area, options = {}) => cropFile(strapi, id, area, options),
    remove: async ({ id }, options = {}) => sign(await removeFile(strapi, id, options)),
    async findOne(id, populate, options = {}) {
      const file = await files(options).findFirst({ filters: idFilter(id), populate });
      return file && sign(file);
    },
    findMany: async (query, options = {}) => signAll(await files(options).findMany(query)),
    async findPage(query, options = {}) {
      const { results, pagination } = await files(options).findPage({
        ...query,
        pageSize: query?.pageSize ?? PAGE_SIZE,
      });
      return { results: await signAll(results), pagination };
    },
    async findAndCountPage(query) {
      const { results, pagination } = await core.find(query);
      return { results: await signAll(results), pagination };
    },
  };
}

import { errors, FILE_UID, isId, type Content, type Core } from 'mortise-cms/internal';
import { asUpdater, documentsFor, type CallOptions } from '../access.ts';
import type { StoredObject } from '../storage/provider.ts';

export interface FileBytes extends StoredObject {
  formats?: Record<string, StoredObject> | null;
}

export type MediaFile = Content.Document & FileBytes;

export type FileId = number | string;

/** The key is the name of a format, or `ORIGINAL`. */
export type ByFormat<Value = StoredObject> = Record<string, Value>;

export const ORIGINAL = '';

export function objectsOf(file: FileBytes): ByFormat {
  const { name, hash, ext, mime, size, width, height, url, previewUrl, provider, provider_metadata } = file;
  const formats = Object.entries(file.formats ?? {}).filter(([, format]) => typeof format?.hash === 'string');
  return {
    [ORIGINAL]: { name, hash, ext, mime, size, width, height, url, previewUrl, provider, provider_metadata },
    ...Object.fromEntries(formats.map(([key, format]) => [key, { ...format, provider }])),
  };
}

/** Sets every field that describes bytes, so that nothing stays of a replaced file. */
export function fieldsOf({ [ORIGINAL]: original, ...formats }: ByFormat): FileBytes {
  const { name, hash, ext, mime, size, url, provider, ...optional } = original!;
  const { width = null, height = null, previewUrl = null, provider_metadata = null } = optional;
  const entries = Object.entries(formats).map(([key, { provider: _provider, ...format }]) => [key, format]);
  const described = { name, hash, ext, mime, size, url, provider, width, height, previewUrl, provider_metadata };
  return {
    ...described,
    formats: entries.length > 0 ? (Object.fromEntries(entries) as ByFormat) : null,
  };
}

export const idFilter = (id: FileId): Content.Filters => (isId(id) ? { id: Number(id) } : { documentId: String(id) });

export const noSuchFile = (id: FileId): Error => new errors.NotFoundError(`There is no file with the id ${id}.`);

/** Checks that the caller may change the file, and gives its stored row. */
export async function fileToChange(strapi: Core.Strapi, id: FileId, options: CallOptions): Promise<MediaFile> {
  const filters = idFilter(id);
  const shows = async (as: CallOptions): Promise<boolean> =>
    strapi.content.access(FILE_UID, 'read', as.guard).allowed &&
    (await documentsFor(strapi, FILE_UID, as).count({ filters })) > 0;
  if (options.guard && !(await shows(asUpdater(options))))
    throw (await shows(options)) ? new errors.ForbiddenError(`You may not change the file ${id}.`) : noSuchFile(id);
  const file = await strapi.db.query(FILE_UID).findOne({ where: filters });
  if (!file) throw noSuchFile(id);
  return file as MediaFile;
}

/** Reads the file again, and keeps others from changing it until the transaction ends. */
export async function lockedFile(strapi: Core.Strapi, { id, documentId }: MediaFile): Promise<MediaFile> {
  await strapi.documents(FILE_UID).lock({ documentId });
  return fileToChange(strapi, id, {});
}

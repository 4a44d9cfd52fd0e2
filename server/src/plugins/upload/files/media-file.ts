import { errors, FILE_UID, type Content, type Core } from 'mortise-cms/internal';
import { asUpdater, documentsFor, type CallOptions } from '../access.ts';
import type { StoredObject } from '../storage/provider.ts';

/** What a file's row says of its bytes. */
export interface FileBytes extends StoredObject {
  formats?: Record<string, StoredObject> | null;
}

export type MediaFile = Content.Document & FileBytes;

/** A numeric id, or a documentId. */
export type FileId = number | string;

/** A file's objects by slot: the name of a format, or `ORIGINAL`. */
export type Slots<Value = StoredObject> = Record<string, Value>;

export const ORIGINAL = '';

export function slotsOf(file: FileBytes): Slots {
  const { name, hash, ext, mime, size, width, height, url, previewUrl, provider, provider_metadata } = file;
  const formats = Object.entries(file.formats ?? {}).filter(([, format]) => typeof format?.hash === 'string');
  return {
    [ORIGINAL]: { name, hash, ext, mime, size, width, height, url, previewUrl, provider, provider_metadata },
    ...Object.fromEntries(formats.map(([slot, format]) => [slot, { ...format, provider }])),
  };
}

/** The fields of a row that stand for these objects. Each is set, so that nothing stays of a file that was replaced. */
export function fieldsOf({ [ORIGINAL]: original, ...formats }: Slots): FileBytes {
  const { name, hash, ext, mime, size, url, provider, ...optional } = original!;
  const { width = null, height = null, previewUrl = null, provider_metadata = null } = optional;
  const entries = Object.entries(formats).map(([slot, { provider: _provider, ...format }]) => [slot, format]);
  const described = { name, hash, ext, mime, size, url, provider, width, height, previewUrl, provider_metadata };
  return {
    ...described,
    formats: entries.length > 0 ? (Object.fromEntries(entries) as Slots) : null,
  };
}

export const idFilter = (id: FileId): Content.Filters =>
  /^\d{1,15}$/.test(String(id)) ? { id: Number(id) } : { documentId: String(id) };

export const noSuchFile = (id: FileId): Error => new errors.NotFoundError(`There is no file with the id ${id}.`);

/** The row as it is stored, once it is known that the caller may change it. */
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

import { createReadStream } from 'node:fs';
import {
  currentChangeSet,
  errors,
  FILE_UID,
  isRecord,
  toArray,
  type Content,
  type Core,
  type UploadedFile,
} from 'mortise-cms/internal';
import { createdBy, documentsFor, editedBy, type CallOptions } from '../access.ts';
import { placement } from '../folders/tree.ts';
import { fileInfoSchema, parseInput, type FileInfo } from '../processing/input.ts';
import { prepare, withTempDir, type PreparedObject } from '../processing/prepare.ts';
import { recordVersion, newSecret, retainedCopy, VERSION_KEY, type Copies } from '../retention/versions.ts';
import { serviceOf } from '../services.ts';
import type { StoredObject } from '../storage/provider.ts';
import { attach, fieldToFill, type Attachment } from './attach.ts';
import { translatedLocale } from './filters.ts';
import {
  fieldsOf,
  fileToChange,
  lockedFile,
  noSuchFile,
  ORIGINAL,
  type FileBytes,
  type FileId,
  type MediaFile,
  type ByFormat,
} from './media-file.ts';

export interface UploadParams {
  data?: Attachment & { fileInfo?: FileInfo | FileInfo[] };
  files: UploadedFile | UploadedFile[];
}

export interface ReplaceParams {
  data?: { fileInfo?: FileInfo };
  file: UploadedFile;
}

const parseInfo = (info: unknown): ReturnType<typeof fileInfoSchema.parse> =>
  parseInput('fileInfo', fileInfoSchema, info ?? {});

async function withTranslations(
  strapi: Core.Strapi,
  changes: Record<string, string>,
  file: MediaFile | undefined,
): Promise<Content.Values> {
  const values: Content.Values = {};
  const stored = file && (await lockedFile(strapi, file)).alternativeTexts;
  const texts = new Map(Object.entries(isRecord(stored) ? stored : {}));
  for (const [locale, text] of Object.entries(changes)) {
    const isTranslation = await translatedLocale(strapi, locale);
    if (!isTranslation) values.alternativeText = text;
    if (isTranslation && text.trim()) texts.set(locale, text);
    else texts.delete(locale);
  }
  return { ...values, alternativeTexts: texts.size > 0 ? Object.fromEntries(texts) : null };
}

/** As in Strapi, null leaves a value as it is, but for `folder`. Call it inside the write's transaction. */
async function valuesOf(
  strapi: Core.Strapi,
  info: FileInfo | undefined,
  options: CallOptions,
  stored?: MediaFile,
): Promise<Content.Values> {
  const { folder, name, alternativeTexts, ...rest } = parseInfo(info);
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([, value]) => value != null)),
    ...(alternativeTexts && (await withTranslations(strapi, alternativeTexts, stored))),
    ...(name && { name: name.normalize() }),
    ...(folder !== undefined && (await placement(strapi, folder, options))),
  };
}

/** All of the files are stored, or none. */
export async function addFiles(strapi: Core.Strapi, params: UploadParams, options: CallOptions): Promise<MediaFile[]> {
  const { data = {}, files } = params;
  if (!strapi.content.access(FILE_UID, 'create', options.guard).allowed)
    throw new errors.ForbiddenError('You may not upload files.');
  const field = fieldToFill(strapi, data);
  const infos = toArray(data.fileInfo ?? []).map(parseInfo);
  return withUploads(strapi, async (store) => {
    const stored: FileBytes[] = [];
    for (const [index, file] of toArray(files).entries()) {
      const incoming = { file, name: infos[index]?.name };
      stored.push(fieldsOf(await withTempDir(async (dir) => store(await prepare(strapi, incoming, dir)))));
    }
    return commit(strapi, async () => {
      const created: MediaFile[] = [];
      for (const [index, bytes] of stored.entries()) {
        const values = { ...bytes, ...(await valuesOf(strapi, infos[index], options)), ...createdBy(options) };
        const file = await documentsFor(strapi, FILE_UID, options).create({ data: values });
        // Who may upload but not read still gets back what they sent.
        created.push({ ...bytes, ...file } as MediaFile);
      }
      if (field) await attach(strapi, field, data.refId!, created, options);
      return created;
    });
  });
}

export function changeFile(
  strapi: Core.Strapi,
  id: FileId,
  info: FileInfo | undefined,
  options: CallOptions,
  bytes?: FileBytes,
): Promise<MediaFile> {
  return strapi.db.transaction(async () => {
    const stored = await fileToChange(strapi, id, options);
    const { documentId } = stored;
    const data = { ...bytes, ...(await valuesOf(strapi, info, options, stored)), ...editedBy(options) };
    const file = await documentsFor(strapi, FILE_UID, options).update({ documentId, data });
    if (!file) throw noSuchFile(id);
    return file as MediaFile;
  });
}

/** New bytes for an old URL wait unserved until their row is committed. Retention then swaps them in. */
export async function stage(
  store: StoreObjects,
  prepared: ByFormat<PreparedObject>,
  previous: FileBytes,
): Promise<{ bytes: FileBytes; kept: Copies }> {
  const secret = newSecret();
  const hidden: ByFormat<PreparedObject> = {};
  const served: ByFormat = {};
  for (const [key, { object, filepath }] of Object.entries(prepared)) {
    hidden[key] = { filepath, object: retainedCopy(object, secret, key) };
    served[key] = {
      ...object,
      provider: previous.provider,
      url: previous.url?.replace(previous.hash, object.hash),
    };
  }
  const provider_metadata = { ...previous.provider_metadata, [VERSION_KEY]: newSecret().slice(0, 12) };
  return { bytes: { ...fieldsOf(served), provider_metadata }, kept: { secret, copies: await store(hidden) } };
}

export async function replaceFile(
  strapi: Core.Strapi,
  id: FileId,
  { data, file }: ReplaceParams,
  options: CallOptions,
): Promise<MediaFile> {
  const info = parseInfo(data?.fileInfo);
  const previous = await fileToChange(strapi, id, options);
  const staged = currentChangeSet() && serviceOf(strapi, 'stagedBytes');
  // A file that was uploaded into a set has no live URL to keep.
  const keepsUrl = !(await staged?.isNew(previous));
  const replaced = await withUploads(strapi, (store) =>
    withTempDir(async (dir) => {
      const prepared = await prepare(strapi, { file, name: info.name, previous: keepsUrl ? previous : undefined }, dir);
      const { bytes, kept } =
        prepared[ORIGINAL]!.object.hash === previous.hash
          ? await stage(store, prepared, previous)
          : { bytes: fieldsOf(await store(prepared)), kept: undefined };
      return commit(strapi, async () => {
        if (kept) await (staged ? staged.own(previous.documentId, bytes, kept) : recordVersion(strapi.db, bytes, kept));
        return changeFile(strapi, id, info, options, bytes);
      });
    }),
  );
  await serviceOf(strapi, 'retention').settle([previous.hash]);
  // Moving the bytes may have given them another URL.
  if (!strapi.content.access(FILE_UID, 'read', options.guard).allowed) return replaced;
  return (await serviceOf(strapi, 'upload').findOne(id, undefined, options)) ?? replaced;
}

export async function removeFile(strapi: Core.Strapi, id: FileId, options: CallOptions): Promise<MediaFile> {
  const { documentId, hash } = await fileToChange(strapi, id, options);
  const { entries } = await documentsFor(strapi, FILE_UID, options).delete({ documentId });
  if (!entries[0]) throw noSuchFile(id);
  await serviceOf(strapi, 'retention').settle([hash]);
  return entries[0] as MediaFile;
}

type StoreObjects = (prepared: ByFormat<PreparedObject>) => Promise<ByFormat>;

/** Bytes go to storage before their rows are written, so they are taken back if `work` fails or is rolled back. */
export async function withUploads<Result>(
  strapi: Core.Strapi,
  work: (store: StoreObjects) => Promise<Result>,
): Promise<Result> {
  const storage = serviceOf(strapi, 'storage');
  const written: StoredObject[] = [];

  const store: StoreObjects = async (prepared) => {
    const slots: ByFormat = {};
    for (const [key, { object, filepath }] of Object.entries(prepared)) {
      // It is listed first, since a write that fails may still have reached the store.
      const index = written.push(object) - 1;
      slots[key] = written[index] = await storage.write(object, createReadStream(filepath));
    }
    return slots;
  };

  async function takeBack(): Promise<void> {
    for (const object of written)
      await storage.remove(object).catch((error) => strapi.log.warn(`Could not remove "${object.hash}"`, error));
  }

  try {
    const result = await work(store);
    if (strapi.db.inTransaction()) await strapi.db.transaction((transaction) => transaction.onRollback(takeBack));
    return result;
  } catch (error) {
    if (!(error instanceof CommitInDoubt)) await takeBack();
    throw error;
  }
}

/** The rows may be there after all, such as when the connection dropped during the commit, so the bytes must stay. */
class CommitInDoubt extends Error {}

/** Writes the rows of a batch. */
export async function commit<Result>(strapi: Core.Strapi, write: () => Promise<Result>): Promise<Result> {
  let isWritten = false;
  try {
    return await strapi.db.transaction(async () => {
      const result = await write();
      // Shows the failure of any write that was only queued.
      await strapi.db.select('select 1');
      isWritten = true;
      return result;
    });
  } catch (error) {
    throw isWritten ? new CommitInDoubt('The commit of an upload failed.', { cause: error }) : error;
  }
}

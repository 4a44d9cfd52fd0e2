// Every step can be repeated, and bytes are copied before they are removed, so a crash at any point loses nothing.
import { isDeepStrictEqual } from 'node:util';
import { errors, FILE_UID, type Core } from 'mortise-cms/internal';
import { fieldsOf, objectsOf, type MediaFile, type ByFormat } from '../files/media-file.ts';
import { serviceOf } from '../services.ts';
import type { StoredObject } from '../storage/provider.ts';
import { isKept, markDone, retainedCopy, saveCopies, versionOf, type Version } from './versions.ts';
import { retentionCutoff } from './tables.ts';

const addressOf = ({ provider, hash, ext }: StoredObject): string => `${provider} ${hash}${ext}`;

/** Gives undefined when there are no bytes to copy, which no retry would change. */
function copyIfThere(strapi: Core.Strapi, from: StoredObject, to: StoredObject): Promise<StoredObject | undefined> {
  return serviceOf(strapi, 'storage')
    .copy(from, to)
    .catch((error: unknown) => {
      if (!(error instanceof errors.NotFoundError)) throw error;
      strapi.log.warn(`The storage holds no bytes for "${from.name}".`);
      return undefined;
    });
}

async function unpublishBytes(strapi: Core.Strapi, version: Version, files: MediaFile[]): Promise<void> {
  const objects = Object.entries(version.objects);
  if (!version.copies && isKept(version, retentionCutoff(strapi))) {
    const copies: ByFormat = {};
    for (const [key, object] of objects) {
      const copy = await copyIfThere(strapi, object, retainedCopy(object, version.secret, key));
      if (copy) copies[key] = copy;
    }
    await saveCopies(strapi.db, version, copies);
  }
  // What a replacement is about to overwrite stays until then, so that its URL never fails.
  const inUse = new Set(files.flatMap((file) => Object.values(objectsOf(file)).map(addressOf)));
  for (const [, object] of objects)
    if (!inUse.has(addressOf(object))) await serviceOf(strapi, 'storage').remove(object);
}

/** Some providers give an object a new URL each time it is uploaded. */
async function saveUrls(strapi: Core.Strapi, file: MediaFile, served: ByFormat): Promise<void> {
  const { url, formats, provider_metadata } = fieldsOf(served);
  const metadata = provider_metadata && { ...file.provider_metadata, ...provider_metadata };
  await strapi.db.transaction(async () => {
    await strapi.documents(FILE_UID).lock(file);
    const where = { id: file.id, hash: file.hash };
    const current = (await strapi.db.query(FILE_UID).findOne({ where })) as MediaFile | null;
    if (current && versionOf(current) === versionOf(file))
      await strapi.content.query(FILE_UID).update({ where, data: { url, formats, provider_metadata: metadata } });
  });
}

async function publishBytes(strapi: Core.Strapi, copies: ByFormat, file: MediaFile): Promise<void> {
  const served = objectsOf(file);
  for (const [key, object] of Object.entries(served))
    if (copies[key]) served[key] = (await copyIfThere(strapi, copies[key], object)) ?? object;
  if (!isDeepStrictEqual(served, objectsOf(file))) await saveUrls(strapi, file, served);
}

/** Makes storage serve the versions that `files` have, and no other. All of them share one hash. */
export async function moveBytes(strapi: Core.Strapi, versions: Version[], files: MediaFile[]): Promise<void> {
  const fileWith = ({ version }: Version): MediaFile | undefined => files.find((file) => versionOf(file) === version);
  for (const version of versions) if (!fileWith(version)) await unpublishBytes(strapi, version, files);
  for (const version of versions) {
    const file = fileWith(version);
    if (file && version.copies) await publishBytes(strapi, version.copies, file);
    await markDone(strapi.db, version);
  }
}

// Every step can be repeated, and bytes are copied before they are removed, so a crash at any point loses nothing.
import { isDeepStrictEqual } from 'node:util';
import { errors, FILE_UID, type Core } from 'mortise-cms/internal';
import { fieldsOf, slotsOf, type MediaFile, type Slots } from '../files/media-file.ts';
import { serviceOf } from '../services.ts';
import type { StoredObject } from '../storage/provider.ts';
import { markDone, retainedCopy, saveCopies, versionOf, type Version } from './versions.ts';
import { cutoffOf } from './tables.ts';

const addressOf = ({ provider, hash, ext }: StoredObject): string => `${provider} ${hash}${ext}`;

/** Undefined when there are no bytes to copy, which no retry would change. */
function copyIfThere(strapi: Core.Strapi, from: StoredObject, to: StoredObject): Promise<StoredObject | undefined> {
  return serviceOf(strapi, 'storage')
    .copy(from, to)
    .catch((error: unknown) => {
      if (!(error instanceof errors.NotFoundError)) throw error;
      strapi.log.warn(`The storage holds no bytes for "${from.name}".`);
      return undefined;
    });
}

async function withdraw(strapi: Core.Strapi, version: Version, files: MediaFile[]): Promise<void> {
  const objects = Object.entries(version.objects);
  if (!version.copies && version.changedAt >= cutoffOf(strapi)) {
    const copies: Slots = {};
    for (const [slot, object] of objects) {
      const copy = await copyIfThere(strapi, object, retainedCopy(object, version.secret, slot));
      if (copy) copies[slot] = copy;
    }
    await saveCopies(strapi.db, version, copies);
  }
  // What a replacement is about to overwrite stays until then, so that its URL never fails.
  const inUse = new Set(files.flatMap((file) => Object.values(slotsOf(file)).map(addressOf)));
  for (const [, object] of objects)
    if (!inUse.has(addressOf(object))) await serviceOf(strapi, 'storage').remove(object);
}

/** Some providers give an object a new URL each time it is uploaded. */
async function noteLocations(strapi: Core.Strapi, file: MediaFile, served: Slots): Promise<void> {
  const { url, formats, provider_metadata } = fieldsOf(served);
  const metadata = provider_metadata && { ...file.provider_metadata, ...provider_metadata };
  await strapi.db.transaction(async () => {
    await strapi.documents(FILE_UID).lock(file);
    const where = { id: file.id, hash: file.hash };
    const current = (await strapi.db.query(FILE_UID).findOne({ where })) as MediaFile | null;
    if (current && versionOf(current) === versionOf(file))
      await strapi.db.query(FILE_UID).update({ where, data: { url, formats, provider_metadata: metadata } });
  });
}

async function serve(strapi: Core.Strapi, copies: Slots, file: MediaFile): Promise<void> {
  const served = slotsOf(file);
  for (const [slot, object] of Object.entries(served))
    if (copies[slot]) served[slot] = (await copyIfThere(strapi, copies[slot], object)) ?? object;
  if (!isDeepStrictEqual(served, slotsOf(file))) await noteLocations(strapi, file, served);
}

/** Makes storage serve the versions that `files` have, and no other. All of them share one hash. */
export async function moveBytes(strapi: Core.Strapi, versions: Version[], files: MediaFile[]): Promise<void> {
  const holderOf = ({ version }: Version): MediaFile | undefined => files.find((file) => versionOf(file) === version);
  for (const version of versions) if (!holderOf(version)) await withdraw(strapi, version, files);
  for (const version of versions) {
    const file = holderOf(version);
    if (file && version.copies) await serve(strapi, version.copies, file);
    await markDone(strapi.db, version);
  }
}

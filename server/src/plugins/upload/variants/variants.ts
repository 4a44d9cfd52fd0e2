import { hash as digest } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { FILE_UID, remember, type Core } from 'mortise-cms/internal';
import { configOf } from '../config.ts';
import { readBytes } from '../files/contents-service.ts';
import type { MediaFile } from '../files/media-file.ts';
import { newSecret, versionOf } from '../retention/versions.ts';
import { serviceOf } from '../services.ts';
import type { StoredObject } from '../storage/provider.ts';
import { applyRecipe, type Recipe } from './recipe.ts';

/** Equal keys mean equal bytes, so this is also a variant's ETag. */
export const variantKey = (file: MediaFile, recipe: Recipe): string =>
  digest('sha256', JSON.stringify([file.hash, versionOf(file), recipe]), 'base64url');

/** Makes resized images on request, and caches them in the file store, where they are not served directly. */
export class Variants {
  readonly #strapi: Core.Strapi;
  /** Requests for a variant that is being made share the work. */
  readonly #making = new Map<string, Promise<Buffer>>();

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  async get(file: MediaFile, recipe: Recipe): Promise<Buffer> {
    const key = variantKey(file, recipe);
    const cached = this.#making.has(key) ? undefined : await this.#cached(file, key);
    const make = (): Promise<Buffer> => this.#make(file, recipe, key).finally(() => this.#making.delete(key));
    return cached ?? remember(this.#making, key, make);
  }

  render(file: MediaFile, recipe: Recipe): Promise<Buffer> {
    const source = { name: file.name, read: () => readBytes(this.#strapi, file) };
    return serviceOf(this.#strapi, 'renderer').render(source, (open) => applyRecipe(open, recipe));
  }

  /** Call it in the transaction that changes the file. `removeStale` then removes the bytes. */
  markStale(documentId: string): void {
    this.#strapi.db.queue('update mortise_media_variants set is_stale = 1 where document_id = ?', [documentId]);
  }

  /** What the storage fails to remove is left for the next call. */
  async removeStale(): Promise<void> {
    const { db, log } = this.#strapi;
    const storage = serviceOf(this.#strapi, 'storage');
    try {
      const sql = 'select id, object from mortise_media_variants where is_stale = 1';
      for (const row of await db.select<{ id: string; object: string }>(sql)) {
        await storage.removeIfManaged(JSON.parse(row.object) as StoredObject);
        await db.write('delete from mortise_media_variants where id = ?', [row.id]);
      }
    } catch (error) {
      log.warn('Removing resized images failed', error);
    }
  }

  /** A variant whose bytes cannot be read is made again. */
  async #cached(file: MediaFile, key: string): Promise<Buffer | undefined> {
    const [row] = await this.#strapi.db.select<{ object: string }>(
      `select object from mortise_media_variants where document_id = ? and source = ? and is_stale = 0
       order by created_at desc limit 1`,
      [file.documentId, key],
    );
    if (!row) return undefined;
    const reading = serviceOf(this.#strapi, 'storage').read(JSON.parse(row.object) as StoredObject);
    return reading.then(buffer).catch(() => undefined);
  }

  async #make(file: MediaFile, recipe: Recipe, key: string): Promise<Buffer> {
    const strapi = this.#strapi;
    const bytes = await this.render(file, recipe);
    await this.#store(file, recipe, key, bytes).catch((error: unknown) =>
      strapi.log.warn(`Caching a resized "${file.name}" failed`, error),
    );
    return bytes;
  }

  async #store(file: MediaFile, { format }: Recipe, key: string, bytes: Buffer): Promise<void> {
    const { db } = this.#strapi;
    const { documentId } = file;
    const hash = `${newSecret()}_variant`;
    const object: StoredObject = { name: hash, hash, ext: `.${format}`, mime: `image/${format}`, retained: true };
    const save = (stored: StoredObject): Promise<unknown> =>
      db.write(
        `insert into mortise_media_variants values (?, ?, ?, ?, ?, 0)
         on conflict (id) do update set object = excluded.object`,
        [hash, documentId, key, JSON.stringify(stored), Date.now()],
      );
    // The row comes first, so that the bytes are found after a crash.
    await save(object);
    await save(await serviceOf(this.#strapi, 'storage').write(object, Readable.from(bytes)));

    // The file may have been replaced or deleted meanwhile. Otherwise only its oldest variants go, if it has too many.
    const current = (await db.query(FILE_UID).findOne({ where: { documentId, hash: file.hash } })) as MediaFile | null;
    const isCurrent = current !== null && versionOf(current) === versionOf(file);
    await db.write(
      `update mortise_media_variants set is_stale = 1 where document_id = ? and id not in (
         select id from mortise_media_variants where document_id = ? order by created_at desc limit ?)`,
      [documentId, documentId, isCurrent ? configOf(this.#strapi).images.maxPerFile : 0],
    );
    await this.removeStale();
  }
}

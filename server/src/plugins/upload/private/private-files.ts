import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { pipeline, Readable } from 'node:stream';
import { lookup } from 'mime-types';
import { errors, HOUR_MS, type Content, type Core } from 'mortise-cms/internal';
import { configOf } from '../config.ts';
import { UNKNOWN_TYPE } from '../processing/file-type.ts';
import { fileName, parseInput } from '../processing/input.ts';
import { tooLarge } from '../processing/prepare.ts';
import { newSecret } from '../retention/versions.ts';
import { serviceOf } from '../services.ts';
import type { StoredObject } from '../storage/provider.ts';

export interface PrivateFile {
  id: string;
  name: string;
  mime: string;
  bytes: number;
  expiresAt: string;
}

export interface NewPrivateFile {
  name: string;
  stream: AsyncIterable<Uint8Array | string>;
  /** Only this admin, and their tokens, may read it. Without one, only the app's own code may. */
  userId?: number;
  /** The file holds documents of this content type, which may show what they link to, so it goes when anything is erased. */
  contentType?: string;
}

interface PrivateRow extends Omit<PrivateFile, 'expiresAt'> {
  userId: number | null;
  key: string;
  object: string;
  expiresAt: number;
}

const CIPHER = 'aes-256-ctr';
/** Each key encrypts one file only, so the counter can always start at zero. */
const COUNTER = Buffer.alloc(16);

export const isPrivateId = (id: unknown): id is string => typeof id === 'string' && /^private_[0-9a-f]{32}$/.test(id);

const describe = ({ id, name, mime, bytes, expiresAt }: PrivateRow): PrivateFile => ({
  id,
  name,
  mime,
  bytes,
  expiresAt: new Date(expiresAt).toISOString(),
});

/**
 * Keeps working files, such as a table to import, apart from the media library. Their bytes are encrypted with a key
 * that only the database has, since some providers serve everything that they store.
 */
export class PrivateFiles {
  readonly #strapi: Core.Strapi;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  async store({ stream, userId, contentType, ...given }: NewPrivateFile): Promise<PrivateFile> {
    const { db } = this.#strapi;
    const { sizeLimit, privateFiles } = configOf(this.#strapi);
    const storage = serviceOf(this.#strapi, 'storage');
    const name = parseInput('name', fileName.min(1), given.name).normalize();
    const [id, hash, key] = [`private_${newSecret()}`, newSecret(), randomBytes(32)];
    const mime = lookup(name) || UNKNOWN_TYPE;
    const expiresAt = Math.round(Date.now() + privateFiles.keepHours * HOUR_MS);
    let object: StoredObject = { name: hash, hash, ext: '.bin', mime: UNKNOWN_TYPE, retained: true };
    let bytes = 0;

    async function* encrypted(): AsyncGenerator<Buffer> {
      const cipher = createCipheriv(CIPHER, key, COUNTER);
      for await (const chunk of stream) {
        bytes += Buffer.byteLength(chunk);
        if (bytes > sizeLimit) throw tooLarge(name, sizeLimit);
        yield cipher.update(chunk);
      }
    }

    // The row comes first, so that the sweep finds the bytes after a crash.
    await db.write(
      `insert into mortise_media_private (id, name, mime, user_id, content_type, cipher_key, object, expires_at)
       values (?, ?, ?, ?, ?, ?, ?, ?)`,
      [id, name, mime, userId ?? null, contentType ?? null, key.toString('hex'), JSON.stringify(object), expiresAt],
    );
    if (db.inTransaction()) await db.transaction((transaction) => transaction.onRollback(() => storage.remove(object)));
    try {
      object = await storage.write(object, Readable.from(encrypted(), { objectMode: false }));
    } catch (error) {
      await db.write('update mortise_media_private set expires_at = 0 where id = ?', [id]);
      throw error;
    }
    await db.write('update mortise_media_private set object = ?, bytes = ? where id = ?', [
      JSON.stringify(object),
      bytes,
      id,
    ]);
    return { id, name, mime, bytes, expiresAt: new Date(expiresAt).toISOString() };
  }

  /** With a `userId`, another admin's file counts as missing. */
  async find(id: string, userId: number | undefined): Promise<PrivateFile & { read(): Promise<Readable> }> {
    const [row] = await this.#strapi.db.select<PrivateRow>(
      `select id, name, mime, bytes, user_id as "userId", cipher_key as "key", object, expires_at as "expiresAt"
       from mortise_media_private where id = ? and expires_at > ? and bytes is not null`,
      [id, Date.now()],
    );
    if (!row || (userId !== undefined && row.userId !== userId))
      throw new errors.NotFoundError(`There is no private file with the id ${id}. It may have expired.`);
    const read = async (): Promise<Readable> => {
      const stored = await serviceOf(this.#strapi, 'storage').read(JSON.parse(row.object) as StoredObject);
      // The reader gets any error from the stream that is returned.
      return pipeline(stored, createDecipheriv(CIPHER, Buffer.from(row.key, 'hex'), COUNTER), () => {});
    };
    return { ...describe(row), read };
  }

  /** Without its key a file can never be read again, so the sweep can take its time over the bytes. */
  erase(): Content.EraseSteps {
    const sql = "update mortise_media_private set expires_at = 0, cipher_key = '' where content_type is not null";
    return { erase: () => this.#strapi.db.queue(sql) };
  }

  async sweep(): Promise<void> {
    const { db } = this.#strapi;
    const storage = serviceOf(this.#strapi, 'storage');
    const sql = 'select id, object from mortise_media_private where expires_at <= ?';
    for (const row of await db.select<PrivateRow>(sql, [Date.now()])) {
      await storage.removeIfManaged(JSON.parse(row.object) as StoredObject);
      await db.write('delete from mortise_media_private where id = ?', [row.id]);
    }
  }
}

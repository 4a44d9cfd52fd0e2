import { createCipheriv, createDecipheriv, scryptSync, type Cipher, type Decipher } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { errors } from '../../utils/index.ts';

// Strapi's format fixes these choices.
const ALGORITHM = 'aes-128-ecb';
const stretch = (key: string): Buffer => scryptSync(key, '', 16);

export const cipherFor = (key: string): Cipher => createCipheriv(ALGORITHM, stretch(key), null);
export const decipherFor = (key: string): Decipher => createDecipheriv(ALGORITHM, stretch(key), null);

const headOf = (path: string): Promise<Buffer> => buffer(createReadStream(path, { end: 511 }));
const isGzip = (head: Buffer): boolean => head.toString('hex', 0, 3) === '1f8b08';
const isReadable = (head: Buffer): boolean => isGzip(head) || head.toString('latin1', 257, 262) === 'ustar';

/** The first bytes decide, since a download often loses its extensions. */
export async function isEncrypted(path: string): Promise<boolean> {
  const found = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? new errors.NotFoundError(`There is no file "${path}". Check its name.`) : error;
  });
  if (found.isDirectory()) return false;
  const head = await headOf(path);
  if (head.toString('latin1', 0, 16) === 'SQLite format 3\0')
    throw new errors.ValidationError(
      `"${path}" is a database, not an export. If Strapi made it, use "mortise import --from-strapi".`,
    );
  return !isReadable(head);
}

export async function layersOf(path: string, key: string = ''): Promise<{ encrypted: boolean; compressed: boolean }> {
  const head = await headOf(path);
  if (isReadable(head)) return { encrypted: false, compressed: isGzip(head) };
  const plain = decipherFor(key).setAutoPadding(false).update(head);
  if (isReadable(plain)) return { encrypted: true, compressed: isGzip(plain) };
  throw new errors.ValidationError(`The key is wrong, or "${path}" is not an export. Check --key and --file.`);
}

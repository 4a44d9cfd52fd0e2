import { randomUUID } from 'node:crypto';
import { createWriteStream, existsSync, openSync, readdirSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { createTarPacker } from 'modern-tar';
import { errors, MEGABYTE } from '../../utils/index.ts';
import { cipherFor } from './encryption.ts';

export interface Destination {
  path: string;
  format: 'tar' | 'dir';
  compress: boolean;
  key: string | undefined;
}

export type AddFile = (name: string, size: number, content: Iterable<Buffer> | AsyncIterable<Buffer>) => Promise<void>;
type Fill = (add: AddFile) => Promise<void>;

/** A tar gives a file's size before its bytes, so lines wait in memory until they fill a file of about this size. */
const PART_BYTES = 4 * MEGABYTE;

export function addJson(add: AddFile, name: string, value: unknown): Promise<void> {
  const bytes = Buffer.from(JSON.stringify(value));
  return add(name, bytes.length, [bytes]);
}

/** Writes values as the numbered JSON Lines files of one folder. */
export async function addLines(
  add: AddFile,
  folder: string,
  values: AsyncIterable<unknown> | Iterable<unknown>,
): Promise<void> {
  let [lines, length, part] = [[] as string[], 0, 0];
  const flush = (): Promise<void> => {
    const bytes = Buffer.from(`${lines.join('\n')}\n`);
    [lines, length] = [[], 0];
    return add(`${folder}/${folder}_${String(++part).padStart(5, '0')}.jsonl`, bytes.length, [bytes]);
  };
  for await (const value of values) {
    const line = JSON.stringify(value);
    lines.push(line);
    if ((length += line.length) >= PART_BYTES) await flush();
  }
  if (lines.length > 0) await flush();
}

async function writeTar(path: string, { compress, key }: Destination, fill: Fill): Promise<void> {
  const fd = openSync(path, 'w', 0o600);
  const { readable, controller: packer } = createTarPacker();
  // Each side fails the other through the packer, so the pipeline reports whichever failure came first.
  const filled = fill((name, size, content) => ReadableStream.from(content).pipeTo(packer.add({ name, size })))
    .then(() => packer.finalize())
    .catch((error: unknown) => packer.error(error));
  try {
    await pipeline([
      Readable.fromWeb(readable),
      ...(compress ? [createGzip()] : []),
      ...(key === undefined ? [] : [cipherFor(key)]),
      // A stream that opened the file itself could create it after a failure had been cleaned up.
      createWriteStream(path, { fd, flush: true }),
    ]);
  } finally {
    await filled;
  }
}

async function writeDirectory(path: string, fill: Fill): Promise<void> {
  await mkdir(path, { mode: 0o700 });
  await fill(async (name, _size, content) => {
    await mkdir(dirname(join(path, name)), { recursive: true });
    await writeFile(join(path, name), content, { flush: true });
  });
}

/** The export appears whole or not at all, so a failure never spoils an earlier one of the same name. */
export async function writeArchive(destination: Destination, fill: Fill): Promise<void> {
  const { path, format } = destination;
  if (format === 'dir' && existsSync(path) && readdirSync(path).length > 0)
    throw new errors.ConflictError(`The folder "${path}" is not empty. Give another --file.`);
  const partial = `${path}.${randomUUID().slice(0, 8)}.partial`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await (format === 'dir' ? writeDirectory(partial, fill) : writeTar(partial, destination, fill));
    await rename(partial, path);
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}

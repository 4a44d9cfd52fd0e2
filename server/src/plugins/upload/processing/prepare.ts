import { randomBytes } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, parse } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { errors, type Core, type UploadedFile } from 'mortise-cms/internal';
import { configOf } from '../config.ts';
import { ORIGINAL, type FileBytes, type ByFormat } from '../files/media-file.ts';
import { serviceOf } from '../services.ts';
import type { StoredObject } from '../storage/provider.ts';
import { providerOf } from '../storage/storage.ts';
import { typeOf, UNKNOWN_TYPE, type FileType } from './file-type.ts';
import { isImage, renditionsOf, type Rendition } from './images.ts';
import { fileName, parseInput } from './input.ts';

export interface PreparedObject {
  object: StoredObject;
  filepath: string;
}

export interface IncomingFile {
  file: UploadedFile;
  name?: string | null;
  /** The URL of the replaced file carries over when the types agree. */
  previous?: FileBytes;
}

export async function withTempDir<Result>(work: (dir: string) => Promise<Result>): Promise<Result> {
  const dir = await mkdtemp(join(tmpdir(), 'mortise-media-'));
  return work(dir).finally(() => rm(dir, { recursive: true, force: true }));
}

export const tooLarge = (name: string, limit: number): Error =>
  new errors.PayloadTooLargeError(`"${name}" exceeds the size limit of ${limit} bytes.`);

/** Saves the bytes of a request or a response, and gives their number. `declared` is the length that it announces. */
export async function saveWithinLimit(
  chunks: AsyncIterable<Buffer>,
  filepath: string,
  { name, limit, declared }: { name: string; limit: number; declared: number },
): Promise<number> {
  if (declared > limit) throw tooLarge(name, limit);
  let size = 0;
  await pipeline(async function* () {
    for await (const chunk of chunks) {
      if ((size += chunk.length) > limit) throw tooLarge(name, limit);
      yield chunk;
    }
  }, createWriteStream(filepath));
  return size;
}

const kilobytes = (bytes: number): number => Math.round(bytes / 10) / 100;

async function newHash(name: string): Promise<string> {
  const { default: slugify } = await import('@sindresorhus/slugify');
  const slug = slugify(parse(name).name, { separator: '_', lowercase: false });
  return `${slug.slice(0, 100)}_${randomBytes(5).toString('hex')}`;
}

const isSameType = (previous: FileBytes, { mime, ext }: FileType): boolean =>
  previous.mime === mime && (mime !== UNKNOWN_TYPE || previous.ext === ext);

/** Checks a file and makes its formats in `workDir`. Nothing is stored yet. */
export async function prepare(
  strapi: Core.Strapi,
  incoming: IncomingFile,
  workDir: string,
): Promise<ByFormat<PreparedObject>> {
  const { file, previous } = incoming;
  const config = configOf(strapi);
  if (typeof file?.filepath !== 'string') throw new errors.ValidationError('Each file needs a "filepath".');
  // Some browsers send the whole path.
  const sentName = basename((file.originalFilename || file.filepath).replaceAll('\\', '/'));
  const name = parseInput('name', fileName.min(1), (incoming.name || sentName).normalize());
  const { size: bytes } = await stat(file.filepath);
  if (bytes === 0) throw new errors.ValidationError(`"${name}" is empty.`);
  if (bytes > config.sizeLimit) throw tooLarge(name, config.sizeLimit);

  const type = await typeOf(file, sentName, config.security);
  const keepsUrl = previous?.provider === config.provider && isSameType(previous, type);
  const { hash, ext } = keepsUrl ? previous : { hash: await newHash(name), ext: type.ext };
  const { mime } = type;
  await providerOf(strapi).checkFileSize?.({ name, hash, ext, mime, size: kilobytes(bytes) }, config);

  const source = { filepath: file.filepath, bytes };
  let renditions: ByFormat<Rendition> = { [ORIGINAL]: source };
  if (isImage(mime)) {
    const settings = await serviceOf(strapi, 'upload').getSettings();
    renditions = await renditionsOf({ name, mime, source, config, settings, workDir });
  }
  const entries = Object.entries(renditions).map(([key, { filepath, width, height, bytes: sizeInBytes }]) => {
    const prefix = key === ORIGINAL ? '' : `${key}_`;
    const sizes = { width, height, size: kilobytes(sizeInBytes), sizeInBytes };
    return [key, { filepath, object: { name: prefix + name, hash: prefix + hash, ext, mime, path: null, ...sizes } }];
  });
  return Object.fromEntries(entries) as ByFormat<PreparedObject>;
}

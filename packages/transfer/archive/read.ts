import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { createTarDecoder } from 'modern-tar';
import { errors, MEGABYTE } from '../../utils/index.ts';
import type { Report } from '../report.ts';
import { decipherFor, layersOf } from './encryption.ts';
import { damaged, LIMITS, quoted } from './limits.ts';
import { walk } from './walk.ts';

export interface Source {
  path: string;
  key?: string;
  /** Every backup must open, however well its revisions and uploads compress, and it is trusted with the whole site. */
  isBackup?: boolean;
}

/** It must read the content to its end. */
type OnFile = (name: string, content: AsyncIterable<Buffer>) => Promise<void>;
type Stage = (chunks: AsyncIterable<Buffer>) => AsyncGenerator<Buffer>;

const STEP = 'Reading the archive';
const CHUNK_BYTES = 64 * 1024;

const unsafe = (name: string, what: string): Error =>
  new errors.ValidationError(`The archive holds ${quoted(name)}, which ${what}. No export does, so do not trust it.`);

function safeName(name: string): string {
  const parts = name.split(/[/\\]/);
  if (/^([/\\]|[a-z]:)/i.test(name) || parts.includes('..')) throw unsafe(name, 'leads outside it');
  return parts.filter((part) => part !== '.' && part !== '').join('/');
}

const measuring = (measure: (bytes: number) => void): Stage =>
  async function* (chunks) {
    for await (const chunk of chunks) {
      measure(chunk.length);
      yield chunk;
    }
  };

async function readDirectory(root: string, onFile: OnFile, measure: Stage): Promise<void> {
  for await (const [name, entry] of walk(root, (folder) => !folder.startsWith('.'))) {
    if (!entry.isFile()) throw unsafe(name, 'is a link or a device');
    await onFile(name, measure(createReadStream(join(root, name))));
  }
}

/** Reports a failure of `source` as damage to the archive. An error of the loop that reads it stays as it is. */
async function* orDamaged<Item>(source: AsyncIterable<Item>): AsyncGenerator<Item> {
  try {
    yield* source;
  } catch (error) {
    throw error instanceof errors.ApplicationError ? error : damaged((error as Error).message.replace(/\.$/, ''));
  }
}

async function readTar({ path, key, isBackup }: Source, size: number, onFile: OnFile, measure: Stage): Promise<void> {
  const { encrypted, compressed } = await layersOf(path, key);
  let expanded = 0;
  const limit = measuring((bytes) => {
    expanded += bytes;
    if (!isBackup && expanded > size * LIMITS.expansionRatio + LIMITS.expansionBytes)
      throw new errors.PayloadTooLargeError(
        `The archive expands past the limit of ${LIMITS.expansionRatio} times its size plus ` +
          `${LIMITS.expansionBytes / MEGABYTE} MB. If you trust it, export it with --no-compress.`,
      );
  });

  // A strict decoder checks each header's checksum, and refuses a tar that was cut between two files.
  const { readable: entries, writable: decoder } = createTarDecoder({ strict: true });
  // A failure of the pipeline also fails `entries`, so the loop reports it.
  const finished = pipeline([
    createReadStream(path),
    measure,
    ...(encrypted ? [decipherFor(key!)] : []),
    ...(compressed ? [createGunzip({ chunkSize: CHUNK_BYTES })] : []),
    limit,
    decoder,
  ] as NodeJS.ReadWriteStream[]).catch(() => {});
  try {
    for await (const { header, body } of orDamaged(entries)) {
      const name = safeName(header.name);
      // A body is made of slices of the buffers that the decoder was given.
      if (header.type === 'file') await onFile(name, orDamaged(body as AsyncIterable<Buffer>));
      else if (header.type !== 'directory') throw unsafe(name, 'is a link or a device');
    }
  } finally {
    await finished;
  }
}

/** Visits each file of a tar, encrypted or compressed or neither, or of an unpacked export. Nothing is unpacked. */
export async function readArchive(source: Source, report: Report, onFile: OnFile): Promise<void> {
  const { path } = source;
  const found = await stat(path);
  if (found.isDirectory()) return readDirectory(path, onFile, measuring(report.step(STEP, { inBytes: true })));
  return readTar(source, found.size, onFile, measuring(report.step(STEP, { total: found.size, inBytes: true })));
}

const NEWLINE = 10;
const utf8 = new TextDecoder('utf-8', { fatal: true });

export interface Line {
  text: string;
  value: unknown;
  /** Messages name the file and line with this. */
  place: string;
}

/** Hands over each line of a JSON Lines file. `readline` would hold a line of any length, and mend broken UTF-8. */
export async function readLines(
  name: string,
  content: AsyncIterable<Buffer>,
  take: (line: Line) => void,
  longest: number = LIMITS.lineBytes,
): Promise<void> {
  let pieces: Buffer[] = [];
  let length = 0;
  let number = 1;

  function extend(piece: Buffer): void {
    pieces.push(piece);
    if ((length += piece.length) > longest)
      throw new errors.PayloadTooLargeError(
        `Line ${number} of ${name} is past the limit of ${longest / MEGABYTE} MB. Shorten that entry and export again.`,
      );
  }

  function finish(): void {
    const place = `line ${number++} of ${name}`;
    const bytes = pieces.length === 1 ? pieces[0]! : Buffer.concat(pieces);
    [pieces, length] = [[], 0];
    let line: Line;
    try {
      const text = utf8.decode(bytes);
      if (text.trim() === '') return;
      line = { text, value: JSON.parse(text), place };
    } catch {
      throw damaged(`${place} is not JSON in UTF-8`);
    }
    take(line);
  }

  for await (const chunk of content) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      extend(chunk.subarray(start, end));
      finish();
    }
    extend(chunk.subarray(start));
  }
  finish();
}

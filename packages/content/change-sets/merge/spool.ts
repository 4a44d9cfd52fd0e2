import { promisify } from 'node:util';
import { deflateRaw, inflateRaw } from 'node:zlib';
import { MEGABYTE } from '../../../utils/index.ts';

const UNPACKED_BYTES = 24 * MEGABYTE;
const BYTES_PER_VALUE = 16;

function sizeOf(value: unknown): number {
  if (typeof value === 'string') return BYTES_PER_VALUE + value.length;
  let size = BYTES_PER_VALUE;
  if (typeof value === 'object') for (const key in value) size += sizeOf((value as Record<string, unknown>)[key]);
  return size;
}

/** Keeps batches of JSON between two steps of a merge. Those of a large set are compressed, to spare memory. */
export class Spool<Entry> {
  readonly #batches: (Entry[] | Buffer)[] = [];
  #bytes = 0;

  async add(batch: Entry[]): Promise<void> {
    const isPacked = this.#bytes > UNPACKED_BYTES || (this.#bytes += sizeOf(batch)) > UNPACKED_BYTES;
    this.#batches.push(isPacked ? await promisify(deflateRaw)(JSON.stringify(batch), { level: 1 }) : batch);
  }

  /** Yields each batch once, and lets go of it. */
  async *drain(): AsyncGenerator<Entry[]> {
    for (let batch; (batch = this.#batches.shift());)
      yield Array.isArray(batch) ? batch : (JSON.parse(String(await promisify(inflateRaw)(batch))) as Entry[]);
  }
}

import { createWriteStream } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';

const BLOCK_BYTES = 256 * 1024;
/** No real image has nearly this many pieces of metadata, or entries in one index. */
const MOST_EDITS = 100_000;
const LONGEST_READ = 16 * 1024 * 1024;

/** Replaces the bytes from `start` up to `end`. Without `bytes`, they become zeros. */
interface Edit {
  start: number;
  end: number;
  bytes?: Buffer;
}

/** Reads a file of any size a block at a time, collects edits to it, and writes a copy that has them. */
export class FileEditor {
  readonly size: number;
  readonly #handle: FileHandle;
  /** Positions count from this byte of the file. */
  readonly #offset: number;
  readonly #edits: Edit[];
  #block: Buffer = Buffer.alloc(0);
  #blockStart = 0;

  constructor(handle: FileHandle, size: number, offset: number = 0, edits: Edit[] = []) {
    this.#handle = handle;
    this.size = size;
    this.#offset = offset;
    this.#edits = edits;
  }

  /** Gives an editor for a file that is embedded in this one. Its edits are saved with these. */
  part(start: number, end: number): FileEditor {
    return new FileEditor(this.#handle, Math.min(end, this.size) - start, this.#offset + start, this.#edits);
  }

  get isChanged(): boolean {
    return this.#edits.length > 0;
  }

  /** Gives fewer bytes at the end of the file. */
  async read(start: number, length: number): Promise<Buffer> {
    if (length > LONGEST_READ) throw new RangeError('A part of the file is too long.');
    const end = Math.min(start + length, this.size);
    if (end <= start) return Buffer.alloc(0);
    if (start < this.#blockStart || end > this.#blockStart + this.#block.length) {
      const block = Buffer.allocUnsafe(Math.max(end - start, BLOCK_BYTES));
      const { bytesRead } = await this.#handle.read(block, 0, block.length, this.#offset + start);
      [this.#block, this.#blockStart] = [block.subarray(0, bytesRead), start];
    }
    return this.#block.subarray(start - this.#blockStart, end - this.#blockStart);
  }

  async text(start: number, length: number): Promise<string> {
    return (await this.read(start, length)).toString('latin1');
  }

  replace(start: number, end: number, bytes: Buffer | undefined): void {
    if (start >= Math.min(end, this.size)) return;
    const edit = { start: this.#offset + start, end: this.#offset + Math.min(end, this.size), bytes };
    if (this.#edits.push(edit) > MOST_EDITS) throw new RangeError('The file has too many parts.');
  }

  remove(start: number, end: number): void {
    this.replace(start, end, Buffer.alloc(0));
  }

  overwrite(start: number, bytes: Buffer): void {
    this.replace(start, start + bytes.length, bytes);
  }

  /** Formats that find their parts by offset need this, since nothing may move. */
  zero(start: number, end: number): void {
    this.replace(start, end, undefined);
  }

  saveAs(filepath: string): Promise<void> {
    return pipeline(this.#editedBytes(), createWriteStream(filepath));
  }

  async *#editedBytes(): AsyncGenerator<Buffer> {
    const last: Edit = { start: this.size, end: this.size };
    let position = 0;
    for (const { start, end, bytes } of [...this.#edits.toSorted((a, b) => a.start - b.start), last]) {
      for (; position < start; position = Math.min(position + BLOCK_BYTES, start))
        yield await this.read(position, Math.min(BLOCK_BYTES, start - position));
      // Two entries of an index may name the same bytes.
      if (bytes && position === start) {
        yield bytes;
        position = end;
      }
      for (; position < end; position = Math.min(position + BLOCK_BYTES, end))
        yield Buffer.alloc(Math.min(BLOCK_BYTES, end - position));
    }
  }
}

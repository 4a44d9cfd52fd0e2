import { errors } from 'mortise-cms/internal';
import type { OpenedFile } from '../files/contents-service.ts';

export interface TextPage {
  text: string;
  /** This is named when it is not UTF-8. */
  encoding?: string;
  nextOffset?: number;
}

const BINARY = /^(image|video|audio|font)\/|^application\/(pdf|zip)$/;
const MARKS: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** Gives the file's first two bytes in hex, and up to `length` bytes from `offset`. */
async function readRange(file: OpenedFile, offset: number, length: number): Promise<[string, Buffer]> {
  const parts: Buffer[] = [];
  let [mark, position] = ['', 0];
  for await (const chunk of (await file.read()) as AsyncIterable<Buffer>) {
    mark += chunk.toString('hex', 0, Math.max(2 - position, 0));
    if (position + chunk.length > offset) parts.push(chunk.subarray(Math.max(offset - position, 0)));
    position += chunk.length;
    if (position >= offset + length) break;
  }
  if (offset > position) throw new errors.ValidationError(`offset is past the end of "${file.name}". Start from 0.`);
  return [mark, Buffer.concat(parts).subarray(0, length)];
}

/** Unless they are the file's last, the bytes are cut after a whole line, or else after a whole character. */
function decode(bytes: Buffer, encoding: string, isLast: boolean): { text: string; length: number } {
  const decoder = new TextDecoder(encoding, { fatal: encoding === 'utf-8', ignoreBOM: true });
  let text = decoder.decode(bytes, { stream: true });
  if (isLast) text += decoder.decode();
  else text = text.slice(0, text.lastIndexOf('\n') + 1) || text;
  const length = encoding === 'utf-8' ? Buffer.byteLength(text) : text.length * (encoding.startsWith('utf') ? 2 : 1);
  return { text, length };
}

/** Gives the text from a byte offset, as much as fits `maxBytes` of JSON, or undefined for a file that is not text. */
export async function readTextPage(file: OpenedFile, offset: number, maxBytes: number): Promise<TextPage | undefined> {
  if (BINARY.test(file.mime)) return undefined;
  const [mark, bytes] = await readRange(file, offset, maxBytes + 1);
  if (!MARKS[mark] && bytes.includes(0)) return undefined;
  let encoding = MARKS[mark] ?? 'utf-8';
  for (let size = maxBytes; ;) {
    const isLast = bytes.length <= size;
    try {
      const { text, length } = decode(bytes.subarray(0, size), encoding, isLast);
      if (Buffer.byteLength(JSON.stringify(text)) <= maxBytes)
        return {
          text: offset === 0 ? text.replace(/^\uFEFF/, '') : text,
          encoding: encoding === 'utf-8' ? undefined : encoding,
          nextOffset: isLast ? undefined : offset + length,
        };
      size = Math.floor(size * 0.7);
    } catch (error) {
      if (encoding !== 'utf-8') throw error;
      // Spreadsheets on Windows save text in this encoding, in which any bytes are valid.
      encoding = 'windows-1252';
    }
  }
}

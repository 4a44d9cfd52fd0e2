import type { FileEditor } from './editor.ts';

const SUB_IMAGES = 330;
/** These tags point to a directory of metadata: EXIF, GPS and interoperability. */
const DIRECTORIES = new Set([34_665, 34_853, 40_965]);
/** These can say where a photo was taken: GPS, XMP, IPTC and Photoshop's resources. */
export const LOCATION_TAGS: ReadonlySet<number> = new Set([34_853, 700, 33_723, 34_377]);
const METADATA_TAGS = new Set([
  ...DIRECTORIES,
  ...LOCATION_TAGS,
  // Document name, description, make, model, software, time, artist, computer and copyright.
  269,
  270,
  271,
  272,
  305,
  306,
  315,
  316,
  33_432,
  // Windows' five texts, and content credentials.
  40_091,
  40_092,
  40_093,
  40_094,
  40_095,
  52_545,
]);
/** A value has this many bytes, by the number of its type. */
const TYPE_BYTES = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8];
const MOST_DIRECTORIES = 50_000;
const MOST_ENTRIES = 1_000_000;

interface Tiff {
  file: FileEditor;
  isLittleEndian: boolean;
  /** An offset has 4 bytes, or 8 in a BigTIFF. */
  width: number;
  seen: Set<number>;
  entriesRead: number;
}

interface Entry {
  bytes: Buffer;
  tag: number;
  count: number;
  /** Its values are in the entry itself or elsewhere in the file. */
  start: number;
  end: number;
  isInline: boolean;
}

interface Directory {
  entries: Entry[];
  /** This is the stored offset of the next page's directory. */
  next: Buffer;
  end: number;
}

const numberIn = ({ isLittleEndian }: Tiff, bytes: Buffer): number =>
  (isLittleEndian ? [...bytes].reverse() : [...bytes]).reduce((sum, byte) => sum * 256 + byte, 0);

const countBytes = ({ width }: Tiff): number => (width === 8 ? 8 : 2);

/** Gives undefined for an offset that leads nowhere, or to a directory that was already read. */
async function readDirectory(tiff: Tiff, offset: number): Promise<Directory | undefined> {
  const { file, width, seen } = tiff;
  if (offset < 8 || offset >= file.size || seen.has(offset)) return undefined;
  if (seen.add(offset).size > MOST_DIRECTORIES) throw new RangeError('The TIFF has too many directories.');
  const [first, entryBytes] = [offset + countBytes(tiff), 4 + 2 * width];
  const length = numberIn(tiff, await file.read(offset, countBytes(tiff)));
  if (length > 0xffff || first + length * entryBytes > file.size) throw new RangeError('A directory is cut short.');
  // Directories may overlap, so the size of the file does not bound their entries.
  if ((tiff.entriesRead += length) > MOST_ENTRIES) throw new RangeError('The TIFF has too many entries.');
  const table = await file.read(first, length * entryBytes + width);
  const entries = Array.from({ length }, (_, index): Entry => {
    const bytes = table.subarray(index * entryBytes, (index + 1) * entryBytes);
    const count = numberIn(tiff, bytes.subarray(4, 4 + width));
    const size = count * (TYPE_BYTES[numberIn(tiff, bytes.subarray(2, 4))] ?? 0);
    const isInline = size <= width;
    const start = isInline ? first + index * entryBytes + 4 + width : numberIn(tiff, bytes.subarray(4 + width));
    return { bytes, tag: numberIn(tiff, bytes.subarray(0, 2)), count, start, end: start + size, isInline };
  });
  return { entries, next: table.subarray(length * entryBytes), end: first + table.length };
}

async function offsetsIn(tiff: Tiff, { start, end, count }: Entry): Promise<number[]> {
  if (count > MOST_DIRECTORIES) throw new RangeError('The TIFF has too many directories.');
  const [bytes, size] = [await tiff.file.read(start, end - start), (end - start) / count];
  return Array.from({ length: count }, (_, index) => numberIn(tiff, bytes.subarray(index * size, (index + 1) * size)));
}

async function eraseValues(tiff: Tiff, entry: Entry): Promise<void> {
  if (!entry.isInline) tiff.file.zero(entry.start, entry.end);
  for (const offset of DIRECTORIES.has(entry.tag) ? await offsetsIn(tiff, entry) : []) {
    const directory = await readDirectory(tiff, offset);
    if (!directory) continue;
    tiff.file.zero(offset, directory.end);
    for (const inner of directory.entries) await eraseValues(tiff, inner);
  }
}

/** Takes the metadata out of each page's directory. Nothing moves, and the orientation is a tag that stays. */
export async function stripTiff(file: FileEditor, tags: ReadonlySet<number> = METADATA_TAGS): Promise<void> {
  const isMetadata = ({ tag }: Entry): boolean => tags.has(tag);
  const header = await file.read(0, 16);
  const width = header[2] === 43 || header[3] === 43 ? 8 : 4;
  const tiff: Tiff = { file, isLittleEndian: header[0] === 0x49, width, seen: new Set(), entriesRead: 0 };
  const pages = new Set([numberIn(tiff, header.subarray(width, 2 * width))]);
  for (const offset of pages) {
    const directory = await readDirectory(tiff, offset);
    if (!directory) continue;
    const { entries, next, end } = directory;
    pages.add(numberIn(tiff, next));
    for (const entry of entries) {
      if (isMetadata(entry)) await eraseValues(tiff, entry);
      else if (entry.tag === SUB_IMAGES) for (const inner of await offsetsIn(tiff, entry)) pages.add(inner);
    }
    const kept = entries.filter((entry) => !isMetadata(entry)).map(({ bytes }) => bytes);
    if (kept.length === entries.length) continue;
    const count = Buffer.alloc(countBytes(tiff));
    count.writeUInt16LE(kept.length);
    file.overwrite(offset, Buffer.concat([tiff.isLittleEndian ? count : count.reverse(), ...kept, next], end - offset));
  }
}

// AVIF, HEIC, JPEG XL and JPEG 2000 are made of boxes. None of them takes its orientation from EXIF data.
import type { FileEditor } from './editor.ts';
import { isGainMapXmp } from './display-metadata.ts';

const METADATA_BOXES = new Set(['Exif', 'xml ', 'brob', 'jumb', 'uuid', 'udta', 'mpvd']);
/** An animation has metadata of its own in these. */
const MOVIE_BOXES = new Set(['moov', 'trak']);
const METADATA_ITEMS = new Set(['Exif', 'mime']);
const LONGEST_GAIN_MAP_XMP = 65_536;
const MOST_EXTENTS = 200_000;

interface Box {
  type: string;
  start: number;
  /** Its content starts here. */
  body: number;
  end: number;
}

type Extent = [start: number, end: number];

async function* boxesIn(file: FileEditor, from: number, to: number): AsyncGenerator<Box> {
  for (let start = from; start + 8 <= to;) {
    const header = await file.read(start, 16);
    const given = header.readUInt32BE();
    const body = start + (given === 1 ? 16 : 8);
    const end = given === 0 ? to : start + (given === 1 ? Number(header.readBigUInt64BE(8)) : given);
    if (end < body) throw new RangeError('A box is shorter than its header.');
    yield { type: header.toString('latin1', 4, 8), start, body, end: Math.min(end, to) };
    start = end;
  }
}

/** Reads each item's byte ranges, by id, from the item location box (ISO/IEC 14496-12, 8.11.3). */
function extentsIn(iloc: Buffer, idat: Box | undefined, fileSize: number): Map<number, Extent[]> {
  let position = 0;
  const take = (bytes: number): number => {
    let value = 0;
    for (const end = position + bytes; position < end; position++) value = value * 256 + iloc.readUInt8(position);
    return value;
  };
  const [version, , sizes, moreSizes] = [take(1), take(3), take(1), take(1)];
  const idBytes = version < 2 ? 2 : 4;
  const items = new Map<number, Extent[]>();
  for (let left = take(idBytes), total = 0; left > 0; left--) {
    const [id, method, , base, count] = [
      take(idBytes),
      take(version ? 2 : 0) & 15,
      take(2),
      take(moreSizes >> 4),
      take(2),
    ];
    if ((total += count + 1) > MOST_EXTENTS) throw new RangeError('The image has too many parts.');
    const [origin, limit] = method === 1 && idat ? [idat.body, idat.end] : [0, fileSize];
    const extents = Array.from({ length: count }, (): Extent => {
      const [, offset, length] = [take(version ? moreSizes & 15 : 0), take(sizes >> 4), take(sizes & 15)];
      const start = origin + base + offset;
      return [start, length === 0 ? limit : start + length];
    });
    // The third method counts offsets from another item, which has the bytes.
    if (method < 2) items.set(id, extents);
  }
  return items;
}

async function stripItems(file: FileEditor, meta: Box): Promise<void> {
  const parts: Partial<Record<'iinf' | 'iloc' | 'idat', Box>> = {};
  for await (const box of boxesIn(file, meta.body + 4, meta.end))
    if (box.type === 'iinf' || box.type === 'iloc' || box.type === 'idat') parts[box.type] = box;
    else if (METADATA_BOXES.has(box.type)) erase(file, box);
  const { iinf, iloc, idat } = parts;
  if (!iinf || !iloc) return;
  const items = extentsIn(await file.read(iloc.body, iloc.end - iloc.body), idat, file.size);
  const [listVersion] = await file.read(iinf.body, 1);
  for await (const { body } of boxesIn(file, iinf.body + (listVersion === 0 ? 6 : 8), iinf.end)) {
    const info = await file.read(body, 14);
    const idBytes = info[0] === 3 ? 4 : 2;
    const typeStart = body + 6 + idBytes;
    const type = await file.text(typeStart, 4);
    if (!METADATA_ITEMS.has(type)) continue;
    const extents = items.get(info.readUIntBE(4, idBytes)) ?? [];
    const [start = 0, end = Infinity] = extents.length === 1 ? extents[0]! : [];
    const mayBeGainMap = type === 'mime' && end - start <= LONGEST_GAIN_MAP_XMP;
    if (mayBeGainMap && isGainMapXmp(await file.text(start, end - start))) continue;
    // Readers pass over an item whose type they do not know, so no index has to change.
    file.overwrite(typeStart, Buffer.from('free'));
    for (const extent of extents) file.zero(...extent);
  }
}

function erase(file: FileEditor, { start, body, end }: Box): void {
  file.overwrite(start + 4, Buffer.from('free'));
  file.zero(body, end);
}

async function stripWithin(file: FileEditor, from: number, to: number, depth: number): Promise<void> {
  for await (const box of boxesIn(file, from, to)) {
    if (METADATA_BOXES.has(box.type)) erase(file, box);
    else if (box.type === 'meta') await stripItems(file, box);
    else if (MOVIE_BOXES.has(box.type) && depth < 2) await stripWithin(file, box.body, box.end, depth + 1);
  }
}

export const stripBoxes = (file: FileEditor): Promise<void> => stripWithin(file, 0, file.size, 0);

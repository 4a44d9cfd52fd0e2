import type { FileEditor } from './editor.ts';

const [EXTENSION, FRAME, TRAILER] = [0x21, 0x2c, 0x3b];
const [COMMENT, APPLICATION] = [0xfe, 0xff];
/** These application extensions hold looping and a colour profile. */
const SHOWN = /^(NETSCAPE2\.0|ANIMEXTS1\.0|ICCRGBG1012)/;

const colourTableBytes = (flags: number = 0): number => (flags & 0x80 ? 3 << ((flags & 7) + 1) : 0);

/** Data comes in sub-blocks that each start with their length, and ends with an empty one. */
async function endOfData(file: FileEditor, start: number): Promise<number> {
  for (let position = start; ;) {
    const [length = 0] = await file.read(position, 1);
    position += length + 1;
    if (length === 0) return position;
  }
}

export async function stripGif(file: FileEditor): Promise<void> {
  let start = 13 + colourTableBytes((await file.read(10, 1))[0]);
  while (start < file.size) {
    const header = await file.read(start, 14);
    const [kind, label] = header;
    if (kind === TRAILER) return file.remove(start + 1, file.size);
    // Some encoders leave stray bytes between blocks, which viewers pass over.
    if (kind !== FRAME && kind !== EXTENSION) {
      start++;
      continue;
    }
    const end = await endOfData(file, start + (kind === FRAME ? 11 + colourTableBytes(header[9]) : 2));
    const isMetadata = label === COMMENT || (label === APPLICATION && !SHOWN.test(header.toString('latin1', 3)));
    if (kind === EXTENSION && isMetadata) file.remove(start, end);
    start = end;
  }
}

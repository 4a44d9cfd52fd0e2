import type { FileEditor } from './editor.ts';
import { orientationExif } from './display-metadata.ts';

const SHOWN = new Set(['VP8 ', 'VP8L', 'VP8X', 'ALPH', 'ANIM', 'ANMF', 'ICCP']);
/** These are flags of the VP8X chunk. */
const [HAS_EXIF, HAS_XMP] = [0x08, 0x04];

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

export async function stripWebp(file: FileEditor, orientation: number): Promise<void> {
  const riffEnd = Math.min(8 + (await file.read(4, 4)).readUInt32LE(), file.size);
  const exif = orientationExif(orientation);
  const exifChunk = Buffer.concat(orientation > 1 ? [Buffer.from('EXIF'), uint32(exif.length), exif] : []);
  let [start, keptBytes] = [12, 4];
  while (start + 8 <= riffEnd) {
    const header = await file.read(start, 9);
    const [type, length] = [header.toString('latin1', 0, 4), header.readUInt32LE(4)];
    const end = Math.min(start + 8 + length + (length % 2), riffEnd);
    if (type === 'VP8X') {
      const flags = (header.readUInt8(8) & ~(HAS_EXIF | HAS_XMP)) | (orientation > 1 ? HAS_EXIF : 0);
      if (flags !== header[8]) file.overwrite(start + 8, Buffer.of(flags));
    }
    const replacement = type === 'EXIF' ? exifChunk : Buffer.alloc(0);
    if (!SHOWN.has(type)) file.replace(start, end, replacement);
    keptBytes += SHOWN.has(type) ? end - start : replacement.length;
    start = end;
  }
  file.remove(start, file.size);
  if (file.isChanged) file.overwrite(4, uint32(keptBytes));
}

// A camera's raw file cannot be developed without its EXIF data, so it loses only what can say where it was taken.
import type { FileEditor } from './editor.ts';
import { LOCATION_TAGS, stripTiff } from './tiff.ts';

/** Each of these ends in its file extension. */
export const RAW_TYPES: readonly string[] =
  `adobe-dng canon-cr2 canon-cr3 epson-erf fujifilm-raf hasselblad-3fr kodak-dcr
  nikon-nef nikon-nrw olympus-orf panasonic-rw2 pentax-pef phaseone-iiq samsung-srw sony-arw sony-sr2`
    .split(/\s+/)
    .map((name) => `image/x-${name}`);

/** Each maker has its own place for these parts, so they are found by their first bytes. */
const PARTS =
  // oxlint-disable-next-line no-control-regex -- These are bytes.
  /(?<exif>\xff\xe1..Exif\0\0)|(?<iptc>\xff\xed..Photoshop)|(?<gps>CMT4II\*\0)|(?<xmp><x:xmpmeta)|<\/x:xmpmeta>/gs;
const SEARCH_BYTES = 256 * 1024;
const LONGEST_MATCH = 16;
const MOST_PARTS = 50;

export async function stripRaw(file: FileEditor): Promise<void> {
  if (['II', 'MM'].includes(await file.text(0, 2))) await stripTiff(file, LOCATION_TAGS);
  let [parts, xmpStart] = [0, Infinity];
  for (let from = 0; from < file.size; from += SEARCH_BYTES)
    for (const { 0: found, index, groups } of (await file.text(from, SEARCH_BYTES + LONGEST_MATCH)).matchAll(PARTS)) {
      if (index >= SEARCH_BYTES) break;
      if (++parts > MOST_PARTS) throw new RangeError('The file has too many parts.');
      const { exif, iptc, gps, xmp } = groups!;
      const start = from + index;
      // The EXIF and IPTC data are segments of a JPEG preview, and the GPS directory is a box of Canon's.
      const segmentEnd = start + 2 + Buffer.from(found, 'latin1').readUInt16BE(2);
      if (exif) await stripTiff(file.part(start + exif.length, segmentEnd), LOCATION_TAGS);
      else if (iptc) file.zero(start + 4, segmentEnd);
      else if (gps) file.zero(start + 12, start - 4 + (await file.read(start - 4, 4)).readUInt32BE());
      else {
        if (!xmp) file.zero(xmpStart, start + found.length);
        xmpStart = xmp ? start : Infinity;
      }
    }
}

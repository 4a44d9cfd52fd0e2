// Segments are emptied where they stand, since an HDR or stereo photo finds its further images by their offsets.
import type { FileEditor } from './editor.ts';
import { isGainMapXmp, orientationExif } from './display-metadata.ts';

const [START, END, APP0, APP1, APP15, COMMENT] = [0xd8, 0xd9, 0xe0, 0xe1, 0xef, 0xfe];
/** These application segments hold density, colour, and further images. */
const SHOWN = /^(JFIF\0|ICC_PROFILE\0|Adobe(?!_)|MPF\0|urn:iso:std:iso:ts:21496)/;
const EXIF = 'Exif\0\0';
const SEARCH_BYTES = 4096;

/** In compressed data, 0xff is followed by zero or by a restart marker. Neither starts a segment. */
const isMarker = (byte: number): boolean => byte >= 0xc0 && byte !== 0xff && (byte < 0xd0 || byte > 0xd7);

async function nextMarker(file: FileEditor, from: number): Promise<number | undefined> {
  for (let start = from; start < file.size; start += SEARCH_BYTES - 1) {
    const bytes = await file.read(start, SEARCH_BYTES);
    for (let index = bytes.indexOf(0xff); index >= 0; index = bytes.indexOf(0xff, index + 1))
      if (isMarker(bytes[index + 1] ?? 0)) return start + index;
  }
  return undefined;
}

export async function stripJpeg(file: FileEditor, orientation: number): Promise<void> {
  let hasMoreImages = false;
  for (let start = await nextMarker(file, 0), end = 0; start !== undefined; start = await nextMarker(file, end)) {
    const [, marker = 0, high = 0, low = 0] = await file.read(start, 4);
    end = start + 2 + (marker === START || marker === END ? 0 : high * 256 + low);
    // Whatever else follows an image, such as the video of a motion photo, may also say where it was taken.
    if (marker === END && !(hasMoreImages && /^\0*\xff\xd8\xff/.test(await file.text(end, SEARCH_BYTES))))
      return file.remove(end, file.size);
    if (marker !== COMMENT && (marker < APP0 || marker > APP15)) continue;

    const content = await file.text(start + 4, end - start - 4);
    hasMoreImages ||= content.startsWith('MPF\0');
    if (marker !== COMMENT && SHOWN.test(content)) continue;
    if (content.startsWith('http://ns.adobe.com/xap/') && isGainMapXmp(content)) continue;
    const kept = Buffer.concat([Buffer.from(EXIF), orientationExif(orientation)]);
    const keepsOrientation = marker === APP1 && orientation > 1 && content.startsWith(EXIF);
    if (keepsOrientation) file.overwrite(start + 4, Buffer.concat([kept], content.length));
    else {
      file.overwrite(start + 1, Buffer.of(APP15));
      file.zero(start + 4, end);
    }
  }
}

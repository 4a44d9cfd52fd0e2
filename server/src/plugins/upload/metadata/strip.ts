// Removes EXIF, XMP, IPTC and comments from an image by editing its container, so that no pixel is encoded again.
import { open } from 'node:fs/promises';
import { stripBoxes } from './boxes.ts';
import { FileEditor } from './editor.ts';
import { stripGif } from './gif.ts';
import { stripJpeg } from './jpeg.ts';
import { pngChunks, stripPng } from './png.ts';
import { RAW_TYPES, stripRaw } from './raw.ts';
import { stripTiff } from './tiff.ts';
import { stripWebp } from './webp.ts';

const STRIPPERS: [signatures: string[], offset: number, strip: typeof stripJpeg][] = [
  [['\xff\xd8\xff'], 0, stripJpeg],
  [['\x89PNG'], 0, stripPng],
  [['GIF8'], 0, stripGif],
  [['II*\0', 'II+\0', 'MM\0*', 'MM\0+'], 0, (file) => stripTiff(file)],
  [['WEBP'], 8, stripWebp],
  [['ftyp', 'JXL ', 'jP  '], 4, stripBoxes],
];

/** Chooses by the first bytes of a file, given in Latin-1. */
export const stripperFor = (start: string): typeof stripJpeg | undefined =>
  STRIPPERS.find(([signatures, offset]) => signatures.some((one) => start.startsWith(one, offset)))?.[2];

export const canStrip = (mime: string): boolean =>
  /^image\/(jpeg|png|gif|tiff|webp|avif|hei[cf](-sequence)?|jxl|jp[2x])$/.test(mime) || RAW_TYPES.includes(mime);

async function withEditor<Result>(filepath: string, work: (file: FileEditor) => Promise<Result>): Promise<Result> {
  const handle = await open(filepath);
  try {
    return await work(new FileEditor(handle, (await handle.stat()).size));
  } finally {
    await handle.close();
  }
}

/** Writes a copy to `target`, unless there is nothing to remove. A damaged file throws a `RangeError`. */
export function stripMetadata(source: string, target: string, mime: string, orientation: number): Promise<boolean> {
  return withEditor(source, async (file) => {
    const strip = RAW_TYPES.includes(mime) ? stripRaw : stripperFor(await file.text(0, 12));
    await strip?.(file, orientation);
    if (file.isChanged) await file.saveAs(target);
    return file.isChanged;
  });
}

/** Tests whether sharp can write this PNG again without dropping frames or colour information. */
export function isPlainPng(filepath: string): Promise<boolean> {
  return withEditor(filepath, async (file) => {
    for await (const { type } of pngChunks(file)) if (/acTL|cICP|gAMA|cHRM|sBIT|sRGB/.test(type)) return false;
    return true;
  });
}

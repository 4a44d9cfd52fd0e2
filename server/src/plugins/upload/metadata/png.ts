import { crc32 } from 'node:zlib';
import type { FileEditor } from './editor.ts';
import { orientationExif } from './display-metadata.ts';

/** These optional chunks say how to show the image. A chunk whose name starts with a capital is always needed. */
const SHOWN = new Set('tRNS cHRM gAMA iCCP sBIT sRGB cICP mDCV cLLI bKGD hIST pHYs sPLT acTL fcTL fdAT'.split(' '));

interface Chunk {
  type: string;
  start: number;
  end: number;
}

export async function* pngChunks(file: FileEditor): AsyncGenerator<Chunk> {
  for (let start = 8; start + 8 <= file.size;) {
    const header = await file.read(start, 8);
    const chunk = { type: header.toString('latin1', 4), start, end: start + 12 + header.readUInt32BE() };
    yield chunk;
    if (chunk.type === 'IEND') return;
    start = chunk.end;
  }
}

function exifChunk(orientation: number): Buffer {
  const body = Buffer.concat([Buffer.from('eXIf'), orientationExif(orientation)]);
  const chunk = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
  chunk.writeUInt32BE(body.length - 4);
  chunk.writeUInt32BE(crc32(body), chunk.length - 4);
  return chunk;
}

export async function stripPng(file: FileEditor, orientation: number): Promise<void> {
  for await (const { type, start, end } of pngChunks(file)) {
    if (type === 'IHDR' && orientation > 1)
      file.replace(start, end, Buffer.concat([await file.read(start, end - start), exifChunk(orientation)]));
    else if (type === 'IEND') file.remove(end, file.size);
    else if (!/^[A-Z]/.test(type) && !SHOWN.has(type)) file.remove(start, end);
  }
}

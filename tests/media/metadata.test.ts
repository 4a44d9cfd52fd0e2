import { crc32 } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { image, startSite } from './site.ts';

const SECRET = 'Baker Street';
const XMP = `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" exif:GPSAreaInformation="${SECRET}"/></rdf:RDF></x:xmpmeta>`;

let site;
beforeAll(async () => {
  site = await startSite();
  await site.run((strapi) => strapi.service('plugin::upload.upload').setSettings({ sizeOptimization: false }));
});
afterAll(() => site.stop());

const noise = () =>
  sharp(Buffer.from(Array.from({ length: 60 * 40 * 3 }, (_, index) => (index * index) % 251)), {
    raw: { width: 60, height: 40, channels: 3 },
  });
const located = (picture, orientation = 1) =>
  picture
    .withMetadata({ orientation })
    .withIccProfile('p3')
    .withExif({ IFD0: { Artist: SECRET }, IFD3: { GPSMapDatum: SECRET, GPSLatitude: '51/1 30/1 3230/100' } })
    .withXmp(XMP);
const frames = async () =>
  sharp(await Promise.all(['red', 'blue'].map((colour) => image(30, 20, colour).png().toBuffer())), {
    join: { animated: true },
  });

async function served(name, content, more?) {
  const { url } = await site.upload(name, content, more);
  return Buffer.from(await (await site.download(url)).arrayBuffer());
}

/** All that decides how an image looks. */
async function looks(bytes) {
  const { depth, icc, pages, delay, loop, autoOrient } = await sharp(bytes).metadata();
  const opened = sharp(bytes, { animated: pages > 1, autoOrient: true, ignoreIcc: true });
  const pixels = await opened.toColourspace('rgb16').raw({ depth: 'ushort' }).toBuffer();
  return { depth, icc: icc && crc32(icc), pages, delay, loop, autoOrient, pixels: crc32(pixels) };
}

async function expectStripped(name, content, more?) {
  expect(content.includes(SECRET)).toBe(true);
  const bytes = await served(name, content, more);
  expect([bytes.includes(SECRET), (await sharp(bytes).metadata()).xmp]).toEqual([false, undefined]);
  expect(await looks(bytes)).toEqual(await looks(content));
  return bytes;
}

test.each(['png', 'jpeg', 'webp', 'avif', 'tiff'])('a %s loses its metadata and nothing else', async (format) => {
  const upright = await expectStripped(`a.${format}`, await located(noise()).toFormat(format).toBuffer());
  expect((await sharp(upright).metadata()).exif).toBeUndefined();
  await expectStripped(`turned.${format}`, await located(noise(), 6).toFormat(format).toBuffer());
});

test.each([
  ['deep.png', () => located(noise().toColourspace('rgb16')).png()],
  ['deep-turned.png', () => located(noise().toColourspace('rgb16'), 8).png()],
  ['palette-turned.png', () => located(noise(), 5).png({ palette: true })],
  ['deep.avif', () => located(noise()).avif({ bitdepth: 12, effort: 0 })],
  ['progressive.jpg', () => located(noise()).jpeg({ progressive: true })],
  ['big.tiff', () => located(noise()).tiff({ bigtiff: true, compression: 'lzw' })],
  ['pages.tiff', async () => located(await frames()).tiff()],
  ['moving.webp', async () => located(await frames()).webp({ loop: 3 })],
])('%s keeps its depth and frames', async (name, make) => {
  const bytes = await expectStripped(name, await (await make()).toBuffer());
  expect((await sharp(bytes).metadata()).exif).toBeUndefined();
});

test('comments, and whatever follows the image, go too', async () => {
  const gif = await (await frames()).gif({ loop: 3 }).toBuffer();
  const comment = Buffer.from(`\x21\xfe\x0c${SECRET}\0`, 'latin1');
  const at = gif.indexOf('NETSCAPE') - 3;
  const commented = Buffer.concat([gif.subarray(0, at), comment, gif.subarray(at), Buffer.from(SECRET)]);
  expect(await expectStripped('a.gif', commented)).toEqual(gif);
  for (const format of ['jpeg', 'png', 'webp']) {
    const plain = await noise().toFormat(format).toBuffer();
    expect(await expectStripped(`a.${format}`, Buffer.concat([plain, Buffer.from(SECRET)]))).toEqual(plain);
  }
});

test('a turned PNG with further frames keeps them, and only its orientation', async () => {
  const png = await located(noise(), 6).png().toBuffer();
  const control = Buffer.from('\0\0\0\x08acTL\0\0\0\x01\0\0\0\0....', 'latin1');
  control.writeUInt32BE(crc32(control.subarray(4, 16)), 16);
  const bytes = await expectStripped('a.png', Buffer.concat([png.subarray(0, 33), control, png.subarray(33)]));
  expect(bytes.includes(control)).toBe(true);
});

const words = (...values) => Buffer.from(Uint16Array.from(values).buffer);
const marked = (text) => Buffer.from(text, 'latin1');

/** Gives a TIFF that names its camera, with a GPS directory from `start` to `end`. */
async function tiffWithGps() {
  const tiff = await noise().tiff({ compression: 'none' }).toBuffer();
  const directory = tiff.readUInt32LE(4);
  const entries = tiff.subarray(directory + 2, directory + 2 + 12 * tiff.readUInt16LE(directory));
  const gps = Buffer.concat([words(1, 18, 2, 12, 0, tiff.length + 18, 0, 0, 0), Buffer.from(SECRET)]);
  // The entries are in the order of their tags, and the strips have the tag 273.
  const at = entries.indexOf(words(273, 4));
  const all = [
    entries.subarray(0, at),
    words(271, 2, 4, 0),
    marked('Cam\0'),
    entries.subarray(at),
    words(34_853, 4, 1, 0, tiff.length, 0, 0, 0),
  ];
  const content = Buffer.concat([tiff, gps, words(entries.length / 12 + 2), ...all]);
  content.writeUInt32LE(tiff.length + gps.length, 4);
  return { content, start: tiff.length, end: tiff.length + gps.length };
}

test('the GPS directory of a TIFF is erased', async () => {
  const { content, start, end } = await tiffWithGps();
  const bytes = await expectStripped('a.tif', content);
  expect([bytes.subarray(start, end), bytes.includes('Cam\0')]).toEqual([Buffer.alloc(end - start), false]);
});

test('a TIFF whose directories overlap many times is refused', async () => {
  const [count, table] = [20_000, Buffer.alloc(2 + 12 * 21_000, 0x20)];
  const offsets = Buffer.from(Uint32Array.from({ length: count }, (_, index) => 26 + 4 * count + index).buffer);
  const content = Buffer.concat([marked('II*\0'), words(8, 0, 1, 330, 4, count, 0, 26, 0, 0, 0), offsets, table]);
  await expect(served('a.pef', content)).rejects.toThrow('not a valid image');
});

test('a raw file keeps its camera and its length, and loses its location', async () => {
  const exif = { IFD0: { Make: 'Cam' }, IFD3: { GPSMapDatum: SECRET } };
  const preview = await noise().withExif(exif).withXmp(XMP).jpeg().toBuffer();
  const files = {
    'a.NEF': (await tiffWithGps()).content,
    'a.raf': Buffer.concat([marked('FUJIFILMCCD-RAW '), Buffer.alloc(256 * 1024 - 24), preview]),
    'a.cr3': marked(`\0\0\0\x10ftypcrx \0\0\0\x01\0\0\0\x1cCMT4II*\0\x08\0\0\0${SECRET}Cam\0${XMP}`),
  };
  for (const [name, content] of Object.entries(files)) {
    const bytes = await served(name, content);
    expect([name, bytes.includes(SECRET), bytes.includes('Cam\0'), bytes.length]).toEqual([
      name,
      false,
      true,
      content.length,
    ]);
  }
});

test.each(['width="9" height="9"', ''])('an SVG loses its metadata, and that of its photos (%s)', async (size) => {
  const photo = await located(noise(), 6).jpeg().toBuffer();
  const drawing = (attribute, metadata, base64) =>
    `<svg xmlns="http://www.w3.org/2000/svg" xmlns:sodipodi="s" ${size}${attribute}><!-- <metadata> © -->${metadata}` +
    `<image href="data:image/jpeg;base64,${base64}"/><image href="data:image/png;base64,AAAA"/></svg>`;
  const wrapped = photo.toString('base64').replace(/.{76}/g, '$&&#10;');
  const sent = drawing(` sodipodi:docname="${SECRET}"`, `<metadata/><metadata id="a">${XMP}</metadata>`, wrapped);
  const text = String(await served('a.svg', sent));
  const base64 = /base64,([^"]*)/.exec(text)![1];
  expect(text).toBe(drawing('', '', base64));
  const kept = Buffer.from(base64, 'base64');
  expect([kept.includes(SECRET), await looks(kept)]).toEqual([false, await looks(photo)]);
});

test('a photo in an SVG is found by its bytes, however its URL is spelled', async () => {
  const [jpeg, tiff] = [await located(noise()).jpeg().toBuffer(), await located(noise()).tiff().toBuffer()];
  const svg = (inner) => `<svg xmlns="http://www.w3.org/2000/svg">${inner}</svg>`;
  const image = (type, bytes) => `<image href="data:${type};base64,${Buffer.from(bytes).toString('base64')}"/>`;
  const embedded = (text) =>
    [...String(text).matchAll(/base64,([^")]*)/g)].map(([, base64]) => Buffer.from(base64, 'base64'));
  const parts = [
    image('image/svg+xml', svg(image('image/jpeg', jpeg))),
    image('img/png', jpeg),
    image('image/tiff;charset=utf-8', tiff),
    `<style><![CDATA[a{fill:url(DATA:;base64,${jpeg.toString('base64')})}]]></style>`,
  ];
  const [inner, ...photos] = embedded(await served('a.svg', svg(parts.join(''))));
  expect([...embedded(inner), ...photos].map((one) => one.includes(SECRET))).toEqual([false, false, false, false]);
  const avif = await located(noise()).avif({ effort: 0 }).toBuffer();
  avif.writeUInt16BE(999, avif.indexOf('iloc') + 10);
  await expect(served('a.svg', svg(image('image/avif', avif)))).rejects.toThrow('damaged image');
});

test('a HEIC is stripped without being decoded, and refused if its index is damaged', async () => {
  const avif = await located(noise()).avif({ effort: 0 }).toBuffer();
  const heic = Buffer.from(avif.toString('latin1').replaceAll('avif', 'heic'), 'latin1');
  const bytes = await served('a.heic', heic);
  expect([bytes.includes(SECRET), bytes.length]).toEqual([false, heic.length]);
  heic.writeUInt16BE(999, heic.indexOf('iloc') + 10);
  await expect(served('a.heic', heic)).rejects.toThrow('not a valid image');
});

test('a replacement is stripped too', async () => {
  const { id } = await site.upload('a.png', await noise().png().toBuffer());
  const bytes = await expectStripped('a.png', await located(noise()).png().toBuffer(), { query: `?id=${id}` });
  expect((await sharp(bytes).metadata()).exif).toBeUndefined();
});

// Archives that are damaged or hostile. Reading one needs no site, so these run in this process.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Report, scopeOf, withStagedArchive } from '../../packages/transfer/index.ts';
import { writeArchive } from '../../packages/transfer/archive/write.ts';
import { altered, fileOf, KEY, pack, STRAPI_ARCHIVE, STRAPI_GZIP, STRAPI_TAR, untar } from './archives.ts';

const MEGABYTE = 2 ** 20;
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-archive-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));

/** "read", or the message of the refusal. Any other error fails the test. */
async function outcomeOf(archive) {
  const file = Buffer.isBuffer(archive) ? path.join(folder, 'archive') : archive;
  if (Buffer.isBuffer(archive)) fs.writeFileSync(file, archive);
  try {
    await withStagedArchive(
      { path: file, key: KEY },
      scopeOf({}),
      new Report(new AbortController().signal, () => {}),
      async () => {},
    );
    return 'read';
  } catch (error) {
    if (!['ValidationError', 'PayloadTooLargeError'].includes(error.name)) throw error;
    return error.message;
  }
}

const withEntry = (name, entry) => altered(({ entries }) => (entries[name] = entry));

test.each([
  '../outside.txt',
  'assets/uploads/../../../outside.txt',
  '/etc/outside.txt',
  'assets\\..\\..\\outside.txt',
  'C:/outside.txt',
])('refuses the path %s', async (name) =>
  expect(await outcomeOf(await withEntry(name, 'x'))).toContain('leads outside it'),
);

test.each(['symlink', 'link', 'fifo'])('refuses a %s', async (type) => {
  expect(await outcomeOf(await withEntry('assets/uploads/a.png', { type, linkname: 'metadata.json' }))).toContain(
    'is a link or a device',
  );
});

test('refuses a link in an unpacked export', async () => {
  fs.mkdirSync(path.join(folder, 'unpacked/assets/uploads'), { recursive: true });
  fs.symlinkSync(STRAPI_ARCHIVE, path.join(folder, 'unpacked/assets/uploads/a.png'));
  expect(await outcomeOf(path.join(folder, 'unpacked'))).toContain('is a link or a device');
});

test('refuses what is past a limit', async () => {
  const longLine = await withEntry('entities/entities_00002.jsonl', Buffer.alloc(33 * MEGABYTE, 'x'));
  expect(await outcomeOf(longLine)).toContain('Line 1 of entities/entities_00002.jsonl is past the limit of 32 MB');
  const bomb = gzipSync(await pack({ 'filler.bin': Buffer.alloc(100 * MEGABYTE) }));
  expect(await outcomeOf(bomb)).toContain('expands past the limit');
  expect(await outcomeOf(await withEntry('é'.repeat(5 * MEGABYTE), 'x'))).toContain('exceeds maximum size');
});

test('names the line that is wrong', async () => {
  const entries = await untar(STRAPI_TAR);
  const withLinks = (text) => pack({ ...entries, [fileOf('links')]: text }).then(outcomeOf);
  expect(await withLinks('\n{"left":')).toContain('line 2 of links/links_00001.jsonl is not JSON');
  expect(await withLinks(Buffer.from([34, 0xe9, 34]))).toContain('is not JSON in UTF-8');
  expect(await withLinks('{"left":{"type":"a","ref":1}}')).toContain('has no valid "right"');
});

test('notices a tar that was cut between two files', async () => {
  expect(await outcomeOf(STRAPI_TAR)).toBe('read');
  expect(await outcomeOf(STRAPI_TAR.subarray(0, -1024))).toContain('is truncated');
});

const FORMS = [fs.readFileSync(STRAPI_ARCHIVE), STRAPI_GZIP, STRAPI_TAR];
const place = fc.noBias(fc.nat());

test('refuses every cut', () =>
  fc.assert(
    fc.asyncProperty(fc.constantFrom(...FORMS), place, async (bytes, at) => {
      expect(await outcomeOf(bytes.subarray(0, at % (bytes.length - 512)))).toMatch(/damaged|not an export/);
    }),
    { seed: 1, numRuns: 60 },
  ));

test('refuses a changed byte of a compressed archive, and survives one in a plain tar', () =>
  fc.assert(
    fc.asyncProperty(fc.constantFrom(...FORMS), place, fc.integer({ min: 1, max: 255 }), async (bytes, at, flip) => {
      const changed = Buffer.from(bytes);
      // The first ten bytes of a gzip file hold its time and system, which no checksum covers.
      changed[10 + (at % (bytes.length - 10))] ^= flip;
      const outcome = await outcomeOf(changed);
      expect(outcome !== 'read' || bytes === STRAPI_TAR).toBe(true);
    }),
    { seed: 2, numRuns: 90 },
  ));

const written = (name, fill) =>
  writeArchive({ path: path.join(folder, name), format: 'tar', compress: false, key: undefined }, fill);

test('another reader opens what was written, whatever the names and sizes', async () => {
  const files = Object.fromEntries(
    [0, 1, 511, 512, 513].map((size) => [`${'é/'.repeat(size % 100)}${'x'.repeat(size)}.bin`, Buffer.alloc(size, 7)]),
  );
  await written('written.tar', async (add) => {
    for (const [name, bytes] of Object.entries(files)) await add(name, bytes.length, [bytes]);
  });
  expect(await untar(fs.readFileSync(path.join(folder, 'written.tar')))).toEqual(files);
});

test('a file that fails or changes its size while it is written leaves no archive', async () => {
  async function* failing() {
    yield Buffer.alloc(5);
    throw new Error('The disk is gone');
  }
  await expect(written('failed', (add) => add('a', 10, failing()))).rejects.toThrow('The disk is gone');
  for (const size of [9, 11])
    await expect(written('failed', (add) => add('a.png', 10, [Buffer.alloc(size)]))).rejects.toThrow('"a.png"');
  expect(fs.readdirSync(folder).filter((name) => name.startsWith('failed'))).toEqual([]);
});

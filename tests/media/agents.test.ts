import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { dialects } from '../support/databases.ts';
import { image, startSite } from './site.ts';

const send = async (url, body, method = 'PUT') => {
  const response = await fetch(url, { method, body });
  return { status: response.status, ...(await response.json()) };
};

describe.each(dialects)('files for agents on %s', (dialect) => {
  let site, call, put, client;
  const sql = (text) => site.run((strapi, statement) => strapi.db.write(statement), text);
  const sweep = () => site.run((strapi) => strapi.service('plugin::upload.retention').sweep());
  const signed = async (name, more = {}) => (await call('upload', { name, signedUrl: true, ...more })).uploadUrl;
  beforeAll(async () => {
    site = await startSite({ dialect, config: { sizeLimit: 500_000 } });
    ({ call, put, client } = await site.agent());
  });
  afterAll(() => site.stop());

  test.each([
    ['wide.png', () => image(3000, 1500).png().toBuffer(), [1024, 512]],
    ['tiny.gif', () => image(20, 10).gif().toBuffer(), [20, 10]],
    ['logo.svg', () => '<svg xmlns="http://www.w3.org/2000/svg" width="80" height="40"/>', [80, 40]],
  ])('%s is shown as an image that fits a model', async (name, make, size) => {
    const { id } = await put(name, await make());
    const { content } = await client.callTool({ name: 'media_view_asset', arguments: { id } });
    expect(content.map(({ type }) => type)).toEqual(['text', 'image']);
    const { width, height } = await sharp(Buffer.from(content[1].data, 'base64')).metadata();
    expect([width, height]).toEqual(size);
  });

  test.each([
    ['lines', 'Zoë;"😀"\n'.repeat(9000), 'utf8'],
    ['one line', `a${'😀\t'.repeat(20_000)}`, 'utf8'],
    ['UTF-16', `\uFEFF${'é😀\r\n'.repeat(9000)}`, 'utf16le'],
    ['Windows text', 'café;1\n'.repeat(9000), 'latin1'],
  ])('the pages of a text file add up to all of it: %s', async (_name, text, encoding) => {
    const { id } = await put('table.csv', Buffer.from(text, encoding));
    const pages = [];
    for (let offset = 0; offset !== undefined; offset = pages.at(-1).nextOffset)
      pages.push(await call('view_asset', { id, offset }));
    expect(pages.map((page) => page.text).join('')).toBe(text.replace('\uFEFF', ''));
    expect(pages.length).toBeGreaterThan(1);
    for (const page of pages) expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThan(35_000);
  });

  test('a file that is neither an image nor text is named as such', async () => {
    const { id } = await put('data.bin', Buffer.from([1, 0, 2]));
    await expect(call('view_asset', { id })).rejects.toThrow('neither text nor an image');
    await expect(call('view_asset', { id, offset: 9 })).rejects.toThrow('past the end');
  });

  test('a signed URL takes one file, once, and not after it has expired', async () => {
    const url = await signed('notes.txt', { caption: 'Mine' });
    const form = new FormData();
    form.append('files', new Blob(['x']));
    expect((await send(url, form, 'POST')).status).toBe(400);
    expect((await fetch(url)).status).toBe(405);
    expect((await send(`${url}x`, 'wrong key')).status).toBe(403);
    const replies = await Promise.all([send(url, 'hello'), send(url, 'hello')]);
    expect(replies.map(({ status }) => status).sort((a, b) => a - b)).toEqual([201, 403]);
    const { data } = replies.find(({ status }) => status === 201);
    expect(data).toMatchObject({ name: 'notes.txt', caption: 'Mine' });
    expect(await site.served(data.url)).toBe('hello');

    expect((await send(await signed('big.txt'), 'x'.repeat(500_001))).status).toBe(413);
    expect((await send(await signed('false.png'), 'no image')).status).toBe(400);
    const late = await signed('late.txt');
    await sql('update mortise_media_urls set expires_at = 1');
    expect((await send(late, 'late')).status).toBe(403);
  });

  test('a signed URL stops working with its token', async () => {
    const other = await site.agent();
    const { uploadUrl } = await other.call('upload', { name: 'a.txt', signedUrl: true });
    await site.run((strapi, secret) => strapi.access.tokens.revoke(secret), other.secret);
    expect((await send(uploadUrl, 'a')).status).toBe(401);
  });

  test('a private file is in no list, at no address and readable by nobody else, and it expires', async () => {
    const before = site.stored();
    const { data } = await send(await signed('salaries.csv', { private: true }), 'ann;9000');
    expect(data).toMatchObject({ name: 'salaries.csv', mime: 'text/csv', bytes: 8, private: true });
    expect((await call('list_assets', { name: 'salaries' })).results).toEqual([]);
    const [stored] = site.stored().filter((name) => !before.includes(name));
    expect(await site.served(`/uploads/${stored}`)).toBe(404);
    expect(fs.readFileSync(path.join(site.app.dir, 'public/uploads', stored), 'utf8')).not.toContain('ann');
    await expect((await site.agent()).call('view_asset', { id: data.id })).rejects.toThrow('no private file');

    const { text, download } = await call('view_asset', { id: data.id });
    const response = await fetch(download.url);
    expect([text, await response.text()]).toEqual(['ann;9000', 'ann;9000']);
    expect(response.headers.get('content-disposition')).toBe('attachment; filename="salaries.csv"');
    expect((await send(download.url.replace('download', 'upload'), 'x')).status).toBe(403);

    await sql('update mortise_media_private set expires_at = 1');
    expect(await site.served(download.url)).toBe(404);
    await sweep();
    expect(site.stored()).toEqual(before);
  });

  test('a plugin stores a private file from a stream, and a failure leaves nothing', async () => {
    const before = site.stored();
    const outcomes = await site.run(async (strapi) => {
      const contents = strapi.service('plugin::upload.contents');
      async function* rows(fails) {
        yield 'é;';
        if (fails) throw new Error('broke');
        yield Buffer.from('1');
      }
      const store = (fails) => contents.storePrivate({ name: 'out.csv', stream: rows(fails) });
      const failed = await store(true).catch(({ message }) => message);
      await strapi.db.rehearse(() => store(false));
      const { id } = await store(false);
      return [failed, String(Buffer.concat(await (await (await contents.open(id)).read()).toArray()))];
    });
    expect(outcomes).toEqual(['broke', 'é;1']);
    await sweep();
    expect(site.stored()).toHaveLength(before.length + 1);
  });

  test('erasing anything takes the stored exports of every type', async () => {
    await put('named-in-a-link.txt');
    const { documentId } = await site.run((strapi) =>
      strapi.db.query('plugin::upload.file').findOne({ where: { name: 'named-in-a-link.txt' } }),
    );
    const id = await site.run(async (strapi) => {
      const file = { name: 'out.csv', stream: ['named-in-a-link.txt'], contentType: 'api::other.other' };
      return (await strapi.service('plugin::upload.contents').storePrivate(file)).id;
    });
    const opens = () =>
      site.run(`(strapi) => strapi.service('plugin::upload.contents').open('${id}').then(() => true, () => false)`);
    expect(await opens()).toBe(true);
    expect(await site.app.cli(['erase', 'file', documentId, '--force'])).toMatchObject({ code: 0 });
    expect(await opens()).toBe(false);
  });

  test.each(['ids', 'assetIds'])('deleting and restoring both take %s', async (name) => {
    const { id, url } = await put('both.txt');
    await call('delete_assets', { [name]: [id], dryRun: false });
    expect(await site.served(url)).toBe(404);
    await call('restore', { [name]: [id] });
    expect(await site.served(url)).toBe('both.txt');
    await expect(call('delete_assets', {})).rejects.toThrow('Give the ids');
  });
});

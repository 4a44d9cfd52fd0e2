import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { listen } from './loopback.ts';
import { image, startSite } from './site.ts';

// A package with Strapi's interface alone. Like some real ones, it is private and gives each upload a new URL.
const PACKAGE = `let uploads = 0;
module.exports = {
  init: ({ base }) => ({
    async upload(file) {
      await fetch(base + '/' + file.hash + file.ext, { method: 'PUT', body: file.buffer });
      file.url = base + '/' + file.hash + file.ext + '?v=' + ++uploads;
      file.provider_metadata = { key: file.hash + file.ext };
    },
    delete: (file) => fetch(base + '/' + file.provider_metadata.key, { method: 'DELETE' }),
    isPrivate: () => true,
    getSignedUrl: (file) => ({ url: file.url + '&signed' }),
  }),
};`;

const objects = new Map();
let site, store;
let isReadable = true;

beforeAll(async () => {
  store = await listen(async (request, response) => {
    const [key] = request.url.split('?');
    if (request.method === 'PUT') objects.set(key, await text(request));
    else if (request.method === 'DELETE') objects.delete(key);
    else
      response.statusCode = !isReadable ? 500 : !request.url.endsWith('&signed') ? 403 : objects.has(key) ? 200 : 404;
    response.end(objects.get(key));
  });
  site = await startSite({
    config: {
      provider: 'shelf',
      providerOptions: { base: store.url },
      download: { allowedHosts: [store.host] },
      security: { allowedTypes: ['text/plain', 'image/*'] },
    },
    files: { 'node_modules/@strapi/provider-upload-shelf/index.js': PACKAGE },
  });
});
afterAll(async () => {
  await site.stop();
  store.close();
});

test('a provider’s package stores, replaces, withdraws and restores a file', async () => {
  const { id, url, provider } = await site.upload('a.txt', 'first');
  expect([provider, await site.served(url), site.stored()]).toEqual(['shelf', 'first', []]);
  const replaced = await site.upload('a.txt', 'second', { query: `?id=${id}` });
  expect(replaced.url).not.toBe(url);
  expect([await site.served(replaced.url), (await site.rest(`/files/${id}`)).body.url]).toEqual([
    'second',
    replaced.url,
  ]);
  await site.rest(`/files/${id}`, { method: 'DELETE' });
  expect(await site.served(url)).toBe(404);
  const { call } = await site.agent();
  expect(await site.served((await call('restore', { assetIds: [id] })).assets[0].url)).toBe('second');
});

test('media in documents has signed URLs', async () => {
  const { id, url } = await site.upload('b.txt');
  const post = await site.run(
    (strapi, data) => strapi.documents('api::post.post').create({ data, populate: 'cover' }),
    {
      cover: id,
      notes: `![](${url.replace('signed', 'expired')})`,
    },
  );
  expect(post.notes).toBe(`![](${url})`);
  expect(await site.served(post.cover.url)).toBe('b.txt');
});

test('a private provider’s images are not resized for anyone who asks', async () => {
  const { hash } = await site.upload('secret.png', await image(200, 100).png().toBuffer());
  expect(await site.served(`/uploads/${hash}.png?w=100`)).toBe(404);
});

test('a store that fails during a delete is reported, and loses nothing', async () => {
  const { id, url } = await site.upload('c.txt');
  isReadable = false;
  expect((await site.rest(`/files/${id}`, { method: 'DELETE' })).status).toBe(503);
  isReadable = true;
  await site.run((strapi, fileIds) => strapi.plugin('upload').service('trash').restore({ fileIds }), [id]);
  expect(await site.served(url)).toBe('c.txt');
});

test('allowedTypes goes by the content, whatever is declared', async () => {
  await expect(site.upload('a.html', '<p>', { type: 'image/png' })).rejects.toThrow("'text/html' is not allowed");
  await expect(site.upload('a.png', '%PDF-1.7\n', { type: 'image/png' })).rejects.toThrow(
    "'application/pdf' is not allowed",
  );
});

test('a provider that is not installed stops the start', async () => {
  await expect(startSite({ config: { provider: 'nowhere' } })).rejects.toThrow(
    '"nowhere" of config/plugins is not installed',
  );
});

import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { listen } from './loopback.ts';
import { image, startSite } from './site.ts';

const objects = new Map();
const parts = [];
let site, store, requests;
/** Each entry gets one request, and gives true if it has dealt with it. */
let faults;
let rules;

const refuse = (response, status, code) => response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`);

function answer({ method, url, headers }, response, body) {
  const { pathname: key, searchParams: query } = new URL(url, store.url);
  const source = method === 'GET' ? key : headers['x-amz-copy-source'];
  if (source && (rules.deniesReads || (rules.deniesLists && !objects.has(source))))
    return refuse(response, 403, 'AccessDenied');
  if (source && !objects.has(source)) return refuse(response, 404, 'NoSuchKey');
  if (method === 'GET') {
    const from = Number(/\d+/.exec(headers.range)?.[0] ?? 0);
    return response.writeHead(headers.range ? 206 : 200).end(objects.get(key).subarray(from));
  }
  if (method === 'DELETE')
    return objects.delete(key) ? response.writeHead(204).end() : refuse(response, 404, 'NoSuchKey');
  if (query.has('uploads')) return response.end('<UploadId>1</UploadId>');
  if (query.has('partNumber')) return response.writeHead(200, { etag: `"${parts.push(body)}"` }).end();
  if (headers['if-none-match'] && objects.has(key)) return refuse(response, 412, 'PreconditionFailed');
  objects.set(key, source ? objects.get(source) : query.has('uploadId') ? Buffer.concat(parts.splice(0)) : body);
  return response.end();
}

const optionsWith = (s3Options, more = {}) => ({
  provider: 's3',
  providerOptions: { s3Options: { endpoint: store.url, params: { Bucket: 'b' }, ...s3Options }, ...more },
});
const env = { AWS_REGION: 'eu-north-1', AWS_ACCESS_KEY_ID: 'key', AWS_SECRET_ACCESS_KEY: 'secret' };

beforeAll(async () => {
  store = await listen(async (request, response) => {
    const body = await buffer(request);
    requests.push({ method: request.method, url: request.url, headers: request.headers, body });
    if (!faults.shift()?.(request, response, body)) answer(request, response, body);
  });
  const providerConfig = {
    storageClass: 'STANDARD_IA',
    encryption: { type: 'aws:kms', kmsKeyId: 'alias/media' },
    tags: { team: 'web & print' },
    checksumAlgorithm: 'SHA256',
    preventOverwrite: true,
    multipart: { partSize: 5 * 1024 * 1024 },
  };
  const config = optionsWith({ requestHandler: { requestTimeout: 1500 }, maxAttempts: 3 }, { providerConfig });
  site = await startSite({ env, config });
});
beforeEach(() => void ([requests, faults, rules] = [[], [], {}]));
afterAll(async () => {
  await site.stop();
  store.close();
});

const reset = (request) => request.socket.resetAndDestroy();
const pathOf = ({ url }) => new URL(url).pathname;
const remove = async ({ id }) => (await site.rest(`/files/${id}`, { method: 'DELETE' })).status;

test('the region, the keys and providerConfig go with every object, also a copy or one in parts', async () => {
  const large = Buffer.alloc(6_000_000, 'a');
  const file = await site.upload('large.txt', large);
  expect(large.equals(objects.get(pathOf(file)))).toBe(true);
  await site.upload('large.txt', 'small', { query: `?id=${file.id}` });
  expect(String(objects.get(pathOf(file)))).toBe('small');

  const creating = requests.filter(({ method, url }) => method !== 'DELETE' && !url.includes('uploadId'));
  expect(creating).toHaveLength(4);
  for (const { headers } of creating)
    expect(headers).toMatchObject({
      authorization: expect.stringMatching(/Credential=key\/\d+\/eu-north-1\/s3/),
      'x-amz-storage-class': 'STANDARD_IA',
      'x-amz-server-side-encryption': 'aws:kms',
      'x-amz-server-side-encryption-aws-kms-key-id': 'alias/media',
      'x-amz-tagging': 'team=web%20%26%20print',
    });
  const withBytes = requests.filter(({ method, body }) => method === 'PUT' && body.length > 0);
  expect(withBytes.map(({ headers }) => headers['x-amz-checksum-sha256'])).toEqual(
    withBytes.map(({ body }) => createHash('sha256').update(body).digest('base64')),
  );
});

test.each([
  ['a reset connection', reset],
  ['silence', () => true],
  ['a 503', (_request, response) => refuse(response, 503, 'SlowDown')],
  ['an error after 200', (_request, response) => refuse(response, 200, 'InternalError')],
  ['a lost answer', (request, _response, body) => objects.set(request.url, body) && reset(request)],
])('an upload gets over %s', async (_name, fault) => {
  faults = [fault];
  expect(String(objects.get(pathOf(await site.upload('a.txt', 'text'))))).toBe('text');
});

test('a store that stays out of reach gives a 503, and other bytes are not overwritten', async () => {
  faults = [reset, reset, reset];
  expect((await site.post({ 'a.txt': 'text' })).status).toBe(503);
  faults = [(request) => !objects.set(request.url, Buffer.from('other'))];
  expect((await site.post({ 'a.txt': 'text' })).status).toBe(500);
});

test('a download that breaks off goes on from where it was', async () => {
  const file = await site.upload('a.txt', 'abcdef');
  faults = [(request, response) => response.writeHead(200).write('abc', () => request.socket.end()) || true];
  const read = async (strapi, object) =>
    (await (await strapi.service('plugin::upload.storage').read(object)).toArray()).join('');
  expect(await site.run(read, file)).toBe('abcdef');
});

test.each([false, true])(
  'a file whose bytes are gone can be deleted (403 for a missing key: %s)',
  async (deniesLists) => {
    const file = await site.upload('a.txt');
    objects.delete(pathOf(file));
    const before = [...objects.keys()];
    rules = { deniesLists };
    expect([await remove(file), [...objects.keys()]]).toEqual([200, before]);
  },
);

test('bytes that may not be read are not taken for missing, and stay', async () => {
  const file = await site.upload('a.txt');
  rules = { deniesReads: true };
  expect([await remove(file), objects.has(pathOf(file))]).toEqual([503, true]);
});

test('rich text follows its files through an export, and an import into the store', async () => {
  const source = await startSite();
  try {
    const { id, url } = await source.upload('a.txt');
    await source.run((strapi, data) => strapi.documents('api::post.post').create({ data }), { notes: `![](${url})` });
    await source.upload('a.csv', 'replaced', { query: `?id=${id}` });
    await source.app.cli(['export', '--no-encrypt', '--file', 'out']);
    const { code, stderr } = await site.app.cli(['import', '--force', '--file', `${source.app.dir}/out.tar.gz`]);
    expect({ code, stderr }).toMatchObject({ code: 0 });
  } finally {
    await source.stop();
  }
  const { notes } = await site.run((strapi) => strapi.documents('api::post.post').findFirst());
  expect(await site.served(notes.slice(4, -1))).toBe('replaced');
});

test('a resized image is cached in the store, and goes with its file', async () => {
  const file = await site.upload('wide.png', await image(200, 100).png().toBuffer());
  const variants = () => [...objects.keys()].filter((key) => /\.retained\/\w+_variant/.test(key));
  const fetchVariant = async () => (await site.download(`/uploads/${file.hash}.png?w=100&format=webp`)).arrayBuffer();
  const made = Buffer.from(await fetchVariant());
  requests.length = 0;
  expect([Buffer.from(await fetchVariant()), objects.get(variants()[0])]).toEqual([made, made]);
  expect(requests.map(({ method, url }) => `${method} ${url}`)).toEqual([`GET ${variants()[0]}`]);
  await remove(file);
  expect(variants()).toEqual([]);
});

test('files in a change set go live in the store at its merge, and leave it with a revert or a discard', async () => {
  const agent = await site.agent(['*']);
  const open = async () => (await agent.tool('create_change_set', { title: 'Launch' })).data.id;
  const replace = (changeSet, { id }, content) => {
    site.app.write({ 'incoming.txt': content });
    const work = (strapi, set, fileId) => {
      const file = { filepath: `${strapi.dirs.app.root}/incoming.txt`, originalFilename: 'prices.txt' };
      return strapi.content.changeSets.run(set, () =>
        strapi.service('plugin::upload.upload').replace(fileId, { file }),
      );
    };
    return site.run(work, changeSet, id);
  };
  const served = (...files) => Promise.all(files.map(({ url }) => site.served(url)));
  const prices = await agent.put('prices.txt', 'old');

  const [before, discarded] = [[...objects.keys()], await open()];
  const dropped = await agent.put('dropped.txt', 'dropped', { changeSet: discarded });
  const tried = await replace(discarded, prices, 'tried');
  expect(await served(prices, dropped, tried)).toEqual(['old', 'dropped', 'tried']);
  await agent.tool('discard_change_set', { id: discarded });
  expect([await served(prices, dropped), [...objects.keys()]]).toEqual([['old', 404], before]);

  const id = await open();
  const added = await agent.put('added.txt', 'added', { changeSet: id });
  await replace(id, prices, 'new');
  const listed = async () => (await agent.call('list_assets', { name: 'added.txt' })).results;
  expect([await listed(), await served(prices)]).toEqual([[], ['old']]);
  await agent.tool('merge_change_set', { id });
  expect([await listed(), await served(prices, added)]).toMatchObject([[{ url: added.url }], ['new', 'added']]);
  await agent.tool('revert_change_set', { id });
  expect([await listed(), await served(prices, added)]).toEqual([[], ['old', 404]]);
  await agent.call('restore', { ids: [added.id] });
  expect(await served(added)).toEqual(['added']);
});

test('options that would have no effect stop the start', async () => {
  const providerConfig = { storageClass: 'GLACIER', encryption: { type: 'rot13' } };
  const config = optionsWith({ useFipsEndpoint: true, bucketEndpoint: true }, { providerConfig });
  const message = await startSite({ env, config }).catch((error) => error.message);
  for (const name of ['storageClass', 'encryption.type', 'useFipsEndpoint', 'bucketEndpoint'])
    expect(message).toContain(name);
});

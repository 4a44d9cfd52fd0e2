import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { startApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { factory, FILES, startSite, uid, withClient } from './fixture.ts';

const [POST, WRITER, TOPIC] = ['post', 'writer', 'topic'].map(uid);
const ADDRESSES = [
  'posts?sort=rank',
  'posts?populate=*',
  'posts?filters[writer][name][$contains]=1&fields=name',
  'posts?populate[card][populate]=topic&locale=fr',
  'posts?populate[topics][count]=true&sort=writer.name',
  'writers?populate=posts',
  'topics?populate[posts][populate]=writer',
  'home',
];

const files = {
  'src/index.js': `exports.register = ({ strapi }) => {
    globalThis.stale = [];
    strapi.eventHub.on('cache.stale', ({ tags }) => globalThis.stale.push(...tags));
  };`,
};

/** Each write gets the seeded ids and a number. The last three go round the document service. */
const WRITES = [
  (s, { posts }, n) => s.documents('api::post.post').update({ documentId: posts[n % 5], data: { name: `p${n}` } }),
  (s, { posts }, n) => s.documents('api::post.post').publish({ documentId: posts[n % 5], locale: '*' }),
  (s, { posts }, n) => s.documents('api::post.post').unpublish({ documentId: posts[n % 5] }),
  (s, { writer }, n) => s.documents('api::writer.writer').update({ documentId: writer, data: { name: `w${n}` } }),
  (s, { topic }, n) => s.documents('api::topic.topic')[n % 2 ? 'publish' : 'unpublish']({ documentId: topic }),
  (s, { topic, posts }, n) =>
    s.documents('api::topic.topic').update({ documentId: topic, data: { posts: [posts[n % 5]] }, status: 'published' }),
  (s, _ids, n) => s.service('api::home.home').createOrUpdate({ data: { name: `h${n}` } }),
  (s, { writer }, n) =>
    s.db.query('api::writer.writer').update({ where: { documentId: writer }, data: { name: `q${n}` } }),
  (s, _ids, n) => s.db.connection('post').update({ rank: n }),
  (s, _ids, n) => s.db.write('update writer set name = ?', [`raw${n}`]),
];
const ANNOUNCED_WRITES = WRITES.length - 2;

describe.each(dialects)('caching on %s', (dialect) => {
  let site, second;
  const get = (address, { node = site, token = site.full, ...headers } = {}) =>
    node.fetch(`/api/${address}`, { headers: { authorization: `Bearer ${token}`, ...headers } });
  const textOf = async (...request) => (await get(...request)).text();
  /** A header of Mortise's own keeps a reply from being reused. */
  const fresh = (address) => textOf(address, { 'mortise-test': '1' });
  const tagsOf = async (address) => (await get(address)).headers.get('cache-tag').split(',');
  const write = (node, index, n) => node.run(`(s, [ids, n]) => (${String(WRITES[index])})(s, ids, n)`, [site.ids, n]);
  const takeStale = () => site.run(() => new Promise((done) => setImmediate(() => done(globalThis.stale.splice(0)))));
  async function statementsFor(address) {
    await site.run((strapi) => {
      const { db } = strapi;
      globalThis.reads = 0;
      db.select = (...args) => (
        (globalThis.reads += /"post"/.test(args[0])),
        db.constructor.prototype.select.apply(db, args)
      );
    });
    await textOf(address);
    return site.run((strapi) => (delete strapi.db.select, globalThis.reads));
  }
  /** Any commit, even another test's on the same PostgreSQL server, makes the next read a fresh one. */
  const untilReused = (address) => until(async () => (await statementsFor(address)) === 0);

  beforeAll(async () => {
    site = await startSite(dialect, files);
    second = withClient(await startApp({ files: { ...FILES, ...files }, database: site.database }));
  });
  afterAll(async () => {
    await second.stop();
    await site.stop();
  });

  test('a reply has an ETag, which gets 304 until the reply changes', async () => {
    const address = `writers/${site.ids.writer}`;
    const etag = (await get(address)).headers.get('etag');
    for (let round = 0; round < 3; round++) {
      const again = await get(address, { 'if-none-match': `"other", ${etag}` });
      expect([again.status, await again.text(), again.headers.get('etag')]).toEqual([304, '', etag]);
    }
    expect((await get(address, { 'if-none-match': etag, token: 'wrong' })).status).toBe(401);
    await write(site, 3, 77);
    const changed = await get(address, { 'if-none-match': etag });
    expect([changed.status, changed.headers.get('content-type')]).toEqual([200, 'application/json; charset=utf-8']);
    expect(changed.headers.get('etag')).not.toBe(etag);
  });

  test('a reply names what it depends on, and one that holds drafts is private', async () => {
    const [post] = site.ids.posts;
    expect(await tagsOf('posts')).toEqual([POST]);
    expect(await tagsOf('posts?filters[topics][name]=x')).toEqual([POST, TOPIC]);
    expect(await tagsOf(`posts/${post}?populate=writer`)).toEqual([`${POST}:*`, `${POST}:${post}`, WRITER]);
    expect(await tagsOf('posts/missing')).toEqual([`${POST}:*`, `${POST}:missing`]);
    const controls = ['posts', 'posts?status=draft'].map(async (one) => (await get(one)).headers.get('cache-control'));
    expect(await Promise.all(controls)).toEqual([null, 'private, no-cache']);
  });

  test('a large change names a tag for all its documents, and a rollback names nothing', async () => {
    await takeStale();
    await site.run(async (strapi) => {
      const add = () => strapi.documents('api::writer.writer').create({ data: { name: 'many' } });
      await strapi.db.transaction(async () => {
        await strapi.db.rehearse(async () => {
          for (let count = 0; count < 25; count++) await add();
        });
        for (let count = 0; count < 30; count++) await add();
      });
    });
    const tags = new Set(await takeStale());
    expect([tags.size, tags.has(WRITER), tags.has(`${WRITER}:*`)]).toEqual([22, true, true]);
    await site.run((strapi) => strapi.db.query('api::writer.writer').deleteMany({ where: { name: 'many' } }));
  });

  test('whatever reply a change alters has a tag that the change announces', async () => {
    const addresses = [...ADDRESSES, ...site.ids.posts.slice(0, 2).map((id) => `posts/${id}?populate=topics`)];
    const readAll = () =>
      Promise.all(
        addresses.map(async (address) => {
          const reply = await get(address);
          return { address, text: await reply.text(), tags: reply.headers.get('cache-tag').split(',') };
        }),
      );
    let before = await readAll();
    let altered = 0;
    for (const [index, n] of fc.sample(fc.tuple(fc.nat(ANNOUNCED_WRITES - 1), fc.nat(20)), { seed: 4, numRuns: 25 })) {
      await takeStale();
      await write(site, index, n);
      const [stale, after] = [await takeStale(), await readAll()];
      const changed = before.filter(({ text }, place) => text !== after[place].text);
      expect(changed.filter(({ tags }) => !tags.some((tag) => stale.includes(tag)))).toEqual([]);
      altered += changed.length;
      before = after;
    }
    expect(altered).toBeGreaterThan(25);
  });

  test('a repeated request is answered without reading content', async () => {
    expect(await statementsFor('posts?populate=*&sort=name')).toBeGreaterThan(0);
    expect(await untilReused('posts?populate=*&sort=name')).toBe(true);
    expect(await untilReused(`posts/${site.ids.posts[1]}`)).toBe(true);
  });

  test('after any write on either node, both give what a fresh read gives', async () => {
    const steps = fc.sample(fc.tuple(fc.nat(WRITES.length - 1), fc.nat(20), fc.boolean()), { seed: 9, numRuns: 20 });
    const readOn = (node) => Promise.all(ADDRESSES.map((address) => textOf(address, { node })));
    for (const [index, n, isSecond] of steps) {
      // Reads that overlap the write must not leave an old reply behind.
      await Promise.all([readOn(site), write(isSecond ? second : site, index, n), readOn(second)]);
      const answers = await Promise.all([readOn(site), readOn(second)]);
      const expected = await Promise.all(ADDRESSES.map(fresh));
      expect(answers).toEqual([expected, expected]);
    }
  });

  test('a reply is never given to a caller with other grants', async () => {
    const token = await site.token(['writer.find']);
    await write(site, 1, 1);
    for (let round = 0; round < 3; round++) {
      expect(await textOf('writers?populate=*')).toContain('"posts"');
      expect(await textOf('writers?populate=*', { token })).not.toContain('"posts"');
    }
  });

  test.each([
    ['a document middleware', `strapi.documents.use((_, next) => (globalThis.calls++, next()))`],
    ['a hook', `strapi.db.lifecycles.subscribe({ afterFindMany: () => globalThis.calls++ })`],
    [
      'a service',
      `((service, { find }) => ((service.find = (...args) => (globalThis.calls++, find.apply(service, args))), () => (service.find = find)))
        (strapi.service('${POST}'), strapi.service('${POST}'))`,
    ],
  ])('%s sees every request', async (_name, install) => {
    await textOf('posts');
    await textOf('posts');
    await site.run(`(strapi) => void (globalThis.undo = ${install})`);
    for (let round = 0; round < 3; round++) {
      await site.run(() => (globalThis.calls = 0));
      await textOf('posts');
      expect(await site.run(() => globalThis.calls)).toBeGreaterThan(0);
    }
    await site.run(() => void globalThis.undo());
  });
});

const count = 'async (ctx, next) => { await next(); if (ctx.body?.meta) ctx.body.meta.count = ++globalThis.calls; }';

test.each([
  ['server middleware', { 'src/index.js': `exports.register = ({ strapi }) => strapi.server.use(${count});` }],
  ['router middleware', { 'src/index.js': `exports.register = ({ strapi }) => strapi.server.router.use(${count});` }],
  [
    'route middleware',
    { 'src/api/post/routes/post.js': factory('Router', 'post', `{ config: { find: { middlewares: [${count}] } } }`) },
  ],
  [
    'controller',
    {
      'src/api/post/controllers/post.js': factory(
        'Controller',
        'post',
        `{ async find(ctx) { const { data } = await super.find(ctx); return { data, meta: { count: ++globalThis.calls } }; } }`,
      ),
    },
  ],
])("an app's %s shapes every reply", async (_name, own) => {
  const site = await startSite('sqlite', own);
  try {
    await site.run(() => (globalThis.calls = 0));
    for (const calls of [1, 2, 3]) {
      const { data, meta } = await site.get('posts', site.full);
      expect([data.length, meta.count]).toEqual([4, calls]);
    }
  } finally {
    await site.stop();
  }
});

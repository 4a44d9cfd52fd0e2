import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { names, startSite } from './fixture.ts';

describe.each(dialects)('the Content API on %s', (dialect) => {
  let site;
  const send = (method, path, data, query) => site.call(method, path, { token: site.full, data, query });
  const get = (path, query) => site.get(path, site.full, query);
  beforeAll(async () => {
    site = await startSite(dialect, { 'config/api.js': 'module.exports = { rest: { defaultLimit: 3, maxLimit: 4 } }' });
  });
  afterAll(() => site.stop());

  test.each([
    [undefined, [0, 1, 2], { page: 1, pageSize: 3, pageCount: 2, total: 4 }],
    [{ page: 2 }, [3], { page: 2, pageSize: 3, pageCount: 2, total: 4 }],
    [{ pageSize: 999, withCount: false }, [0, 1, 2, 3], { page: 1, pageSize: 4 }],
    [{ start: 1, limit: 2 }, [1, 2], { start: 1, limit: 2, total: 4 }],
    [{ start: -5, limit: -1 }, [0, 1, 2, 3], { start: 0, limit: 4, total: 4 }],
  ])('lists what is published with the pagination %j', async (pagination, ranks, meta) => {
    const reply = await get('posts', { sort: 'rank', pagination });
    expect(names(reply)).toEqual(ranks.map((rank) => `post-live-${rank}`));
    expect(reply.meta).toEqual({ pagination: meta });
  });

  test.each([
    [{ filters: { nmae: 1 } }, 'ValidationError', 'Did you mean "name"?'],
    [{ pagination: { page: 'x' } }, 'ValidationError', 'pagination[page]'],
    [{ pagination: { page: 1, start: 0 } }, 'PaginationError', 'Cannot use both'],
    [{ page: 2 }, 'PaginationError', 'pagination[page]'],
    [{ status: 'live' }, 'ValidationError', 'Invalid status'],
  ])('refuses the query %j', async (query, name, message) => {
    expect(await get('posts', query)).toMatchObject({
      data: null,
      error: { status: 400, name, message: expect.stringContaining(message) },
    });
  });

  test('an empty status means published, and what is for app code is ignored', async () => {
    const reply = await get('posts', { status: null, withState: true, sort: 'rank' });
    expect(reply.data[0].name).toBe('post-live-0');
    expect(reply.text).not.toContain('_state');
  });

  test('populates all but what is private', async () => {
    const { data } = await get(`posts/${site.ids.posts[1]}`, { populate: '*' });
    expect(Object.keys(data).sort().join(' ')).toBe(
      'card createdAt documentId id locale localizations name publishedAt rank topics updatedAt writer zone',
    );
    expect(data.card).toEqual({ id: expect.any(Number), name: 'card' });
  });

  test("answers in Strapi 4's shape when asked", async () => {
    const headers = { 'strapi-response-format': 'v4' };
    const query = { populate: '*' };
    const { data } = await site.call('GET', `posts/${site.ids.posts[1]}`, { token: site.full, headers, query });
    expect(data.attributes).toMatchObject({
      card: { name: 'card' },
      writer: { data: { attributes: { name: 'writer-live' } } },
    });
  });

  test('creates, updates and deletes, and records the token', async () => {
    const created = await send('POST', 'topics', { name: 'new', secret: 'kept' });
    expect(created).toMatchObject({ status: 201, data: { name: 'new', publishedAt: expect.any(String) }, meta: {} });
    expect(created.text).not.toContain('kept');
    const { documentId } = created.data;
    const path = `topics/${documentId}`;
    await send('PUT', path, { name: 'edited' }, { status: 'draft' });
    expect((await get(path)).data.name).toBe('new');
    expect((await send('PUT', path, { name: null })).data.name).toBeNull();
    const stored = await site.run(
      `async (strapi, documentId) => ({
        draft: await strapi.documents('api::topic.topic').findOne({ documentId }),
        actors: await strapi.db.select('select distinct via, token_id from mortise_audit where document_id = ?', [documentId]),
      })`,
      documentId,
    );
    expect(stored).toMatchObject({ draft: { secret: 'kept' }, actors: [{ via: 'rest', token_id: 1 }] });
    expect((await send('DELETE', path, undefined, { status: 'draft' })).status).toBe(400);
    expect((await send('DELETE', path)).status).toBe(204);
    expect((await get(path, { status: 'draft' })).error.name).toBe('NotFoundError');
    expect((await send('PUT', path, { name: 'late' })).status).toBe(404);
  });

  test.each([
    [undefined, undefined, 'Missing "data"'],
    [{ nmae: 'x' }, undefined, 'Did you mean "name"?'],
    [{ documentId: 'mine' }, undefined, 'Invalid key documentId'],
    [{ card: { colour: 1 } }, undefined, 'at card.colour'],
    [{ zone: [{ name: 'x' }] }, undefined, '__component'],
    [{ rank: 'high' }, undefined, 'rank'],
    [{ name: 'x' }, { locale: 'de' }, 'no locale "de"'],
  ])('refuses to write %j with %j', async (data, query, message) => {
    const { error } = await send('POST', 'posts', data, query);
    expect(error).toMatchObject({ status: 400, message: expect.stringContaining(message) });
  });

  test('a single type has one document, however many first writes race', async () => {
    expect((await get('home')).status).toBe(404);
    const replies = await Promise.all([1, 2, 3, 4].map((number) => send('PUT', 'home', { name: `v${number}` })));
    expect(new Set(replies.map(({ data }) => data.documentId)).size).toBe(1);
    expect((await get('home')).data.name).toMatch(/^v\d$/);
    expect((await send('DELETE', 'home')).status).toBe(204);
    expect((await get('home')).status).toBe(404);
  });

  test('lists the locales', async () => {
    const reply = await site.fetch('/api/i18n/locales', { headers: { authorization: `Bearer ${site.full}` } });
    expect(await reply.json()).toMatchObject([
      { code: 'en', isDefault: true },
      { code: 'fr', isDefault: false },
    ]);
  });

  test('shows the schemas only to a caller who is granted them', async () => {
    const read = async (path, token = site.full) => {
      const reply = await site.fetch(`/api/content-type-builder/${path}`, {
        headers: { authorization: `Bearer ${token}` },
      });
      return { status: reply.status, ...(await reply.json()) };
    };
    expect((await read('content-types?kind=singleType')).data).toMatchObject([
      { uid: 'api::home.home', apiID: 'home' },
    ]);
    expect((await read('content-types/api::writer.writer')).data.schema.attributes).toEqual({
      name: { type: 'string' },
      secret: { type: 'string', private: true },
      posts: expect.objectContaining({ targetAttribute: 'writer', required: false, private: false }),
    });
    expect((await read('components')).data.map(({ uid }) => uid)).toEqual(['parts.card', 'parts.note']);
    expect((await read('components/parts.note')).data).toMatchObject({ category: 'parts', apiId: 'note' });
    expect(await read('components/constructor')).toEqual({ status: 404, error: 'component.notFound' });
    expect((await read('content-types?kind=other')).status).toBe(400);
    expect((await read('content-types', await site.token('read-only'))).status).toBe(403);
    expect((await site.fetch('/api/content-type-builder/components')).status).toBe(401);
  });

  test('tokens and anonymous callers get only what they are granted', async () => {
    const [reader, lister] = [await site.token('read-only'), await site.token(['post.find'])];
    const one = `posts/${site.ids.posts[1]}`;
    const statuses = async (token) => [
      (await site.get('posts', token)).status,
      (await site.get(one, token)).status,
      (await site.get('posts', token, { status: 'draft' })).status,
      (await site.call('DELETE', one, { token })).status,
    ];
    expect(await statuses(reader)).toEqual([200, 200, 200, 403]);
    expect(await statuses(lister)).toEqual([200, 403, 403, 403]);
    expect(await statuses(undefined)).toEqual([401, 401, 401, 401]);
    await site.run(`(strapi) => strapi.access.contentApi.grantAnonymous(['api::post.post.findOne'])`);
    expect(await statuses(undefined)).toEqual([403, 200, 403, 403]);
    expect(await statuses('unknown')).toEqual([401, 401, 401, 401]);
  });

  test('the entity service works by numeric id', async () => {
    const seen = await site.run(`async ({ entityService: service }) => {
      const uid = 'api::topic.topic';
      const { id, publishedAt } = await service.create(uid, { data: { name: 'old style' } });
      const filters = { name: 'renamed' };
      return {
        isPublished: publishedAt !== null,
        updated: (await service.update(uid, id, { data: filters })).name,
        found: (await service.findOne(uid, id)).id === id,
        counts: [(await service.findMany(uid, { filters })).length, (await service.findPage(uid, { filters })).pagination.total],
        deleted: (await service.delete(uid, id)).name,
        left: [await service.count(uid, { filters }), await service.findOne(uid, id), await service.findOne(uid, 'x')],
      };
    }`);
    expect(seen).toEqual({
      isPublished: true,
      updated: 'renamed',
      found: true,
      counts: [1, 1],
      deleted: 'renamed',
      left: [0, null, null],
    });
  });
});

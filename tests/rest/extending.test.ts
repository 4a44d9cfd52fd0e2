import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { factory, names, startSite } from './fixture.ts';

const files = {
  'config/api.js': `module.exports = { rest: { prefix: '/api', strictParams: true, withCount: false },
    responses: { privateAttributes: ['updatedAt'] } };`,
  'src/index.js': `module.exports = {
    register({ strapi }) {
      const merge = (into, from) => {
        for (const key in from) into[key] = typeof into[key] === 'object' && typeof from[key] === 'object' ? merge(into[key], from[key]) : from[key];
        return into;
      };
      strapi.documents.use(({ params }, next) => {
        const restriction = strapi.requestContext.get()?.get('x-restriction');
        if (restriction) {
          strapi.requestContext.get().set('x-filters', JSON.stringify(params.filters));
          params.filters = merge(params.filters, JSON.parse(restriction));
        }
        return next();
      });
      strapi.get('auth').register('content-api', {
        name: 'member',
        authenticate: (ctx) => ({ authenticated: ctx.get('x-member') === 'yes' }),
        verify: (auth, { scope }) => ['api::post.post.find', 'api::writer.writer.find'].includes(scope[0]),
      });
    },
    bootstrap: ({ strapi }) => strapi.access.contentApi.grantAnonymous(['api::post.post.everything']),
  };`,
  'src/api/post/services/post.js': factory(
    'Service',
    'post',
    `() => ({
      find(params) { return super.find({ ...params, filters: { $and: [params.filters ?? {}, { secret: 'SECRET', rank: { $gt: 1 } }] } }); },
    })`,
  ),
  'src/api/post/controllers/post.js': factory(
    'Controller',
    'post',
    `({ strapi }) => ({
      async find(ctx) {
        const { data, meta } = await super.find(ctx);
        return { data, meta: { ...meta, extra: true } };
      },
      async everything(ctx) {
        const populate = { writer: true, topics: true, card: { populate: '*' }, zone: { populate: '*' } };
        const live = await strapi.documents('api::post.post').findMany({ status: 'published', populate, withState: true });
        const all = [...live, ...(await strapi.documents('api::post.post').findMany())];
        return this.transformResponse(await this.sanitizeOutput(all.map((post) => ({ ...post, computed: 1 })), ctx));
      },
      async careless(ctx) {
        return this.transformResponse(await this.sanitizeOutput(await strapi.documents('api::post.post').findMany(ctx.query), ctx));
      },
      async trimmed(ctx) {
        const query = { status: ctx.query.version, fields: 'name', populate: { posts: { fields: 'name' } } };
        const topics = await strapi.documents('api::topic.topic').findMany(query);
        const posts = await strapi.documents('api::post.post').findMany({ ...query, populate: undefined });
        const { sanitize } = strapi.contentAPI;
        return {
          topics: await sanitize.output(topics, strapi.contentType('api::topic.topic'), { auth: ctx.state.auth }),
          posts: await this.sanitizeOutput(JSON.parse(JSON.stringify(posts)), ctx),
          first: await this.sanitizeOutput(posts[0], ctx),
          filters: Object.keys(await sanitize.filters({ name: undefined }, strapi.contentType('api::post.post'))),
        };
      },
      async topics(ctx) {
        const { filters } = await strapi.controller('api::topic.topic').sanitizeQuery(ctx);
        return { data: await strapi.documents('api::topic.topic').findMany({ status: 'published', filters }) };
      },
      async echo(ctx) {
        return { query: await this.sanitizeQuery(ctx), data: await this.sanitizeInput(ctx.request.body.data, ctx) };
      },
    })`,
  ),
  'src/api/post/routes/01-custom.js': `module.exports = { routes: [
    { method: 'GET', path: '/posts/everything', handler: 'post.everything' },
    { method: 'GET', path: '/posts/careless', handler: 'post.careless', config: { auth: false } },
    { method: 'GET', path: '/posts/trimmed', handler: 'post.trimmed' },
    { method: 'GET', path: '/posts/topics', handler: 'post.topics' },
    { method: 'POST', path: '/posts/echo', handler: 'post.echo' },
    { method: 'GET', path: '/inline', handler: () => ({ ok: true }) },
  ] };`,
  'src/api/writer/routes/writer.js': factory(
    'Router',
    'writer',
    `{ prefix: '/v2', only: ['find', 'findOne', 'delete'], except: ['delete'], config: {
      find: { auth: false, middlewares: [(ctx, next) => { ctx.query = { ...ctx.query, fields: ['name'] }; return next(); }] },
      findOne: { policies: [() => false] },
    } }`,
  ),
};

let site;
beforeAll(async () => {
  site = await startSite('sqlite', files);
});
afterAll(() => site.stop());

test('a controller and a service build on the core ones, and a service may filter on private fields', async () => {
  const reply = await site.get('posts', site.full, { sort: 'rank' });
  expect(names(reply)).toEqual(['post-live-2', 'post-live-3']);
  expect(reply.meta).toEqual({ pagination: { page: 1, pageSize: 25 }, extra: true });
});

test('config/api makes fields private and parameters strict', async () => {
  expect((await site.get('posts', site.full)).text).not.toContain('updatedAt');
  expect((await site.get('posts', site.full, { sort: 'updatedAt' })).status).toBe(400);
  expect((await site.get('posts', site.full, { filter: 1 })).error.message).toContain('Did you mean "filters"?');
});

test('sanitizeOutput strips private fields, ungranted relations and drafts, and keeps what the app added', async () => {
  const reply = await site.get('posts/everything');
  expect(reply.data.map(({ computed }) => computed)).toEqual([1, 1, 1, 1]);
  expect(reply.text).not.toMatch(/SECRET|pin|draft|writer|topic|_state/);
});

test('sanitizeOutput hides drafts whose publishedAt the caller left out', async () => {
  expect((await site.get('posts/careless', undefined, { status: 'draft', fields: 'name' })).data).toEqual([]);
});

test("sanitizeOutput tells drafts from published entries where the app's code left publishedAt out", async () => {
  const token = await site.token(['post.trimmed', 'post.find', 'topic.find']);
  const trimmed = async (version) => JSON.parse((await site.get('posts/trimmed', token, { version })).text);
  const drafts = await trimmed('draft');
  expect(drafts).toMatchObject({ posts: [], topics: [], filters: ['name'] });
  expect(Object.keys(drafts.first)).toEqual(['id', 'documentId']);
  const live = await trimmed('published');
  expect([live.posts.length, live.topics[0].posts.length, live.first.name]).toEqual([4, 4, 'post-live-0']);

  const topicDrafts = await site.token(['post.trimmed', 'post.find', 'topic.find', 'topic.readDrafts']);
  const { topics } = JSON.parse((await site.get('posts/trimmed', topicDrafts, { version: 'draft' })).text);
  expect(topics).toMatchObject([{ name: 'topic-draft', posts: [] }]);
});

test('sanitizing without validating drops what the caller may not use', async () => {
  const reply = await site.call('POST', 'posts/echo', {
    token: await site.token(['post.echo', 'topic.find']),
    query: {
      filters: { $or: [{ secret: 'S' }, { topics: { name: 'a', secret: 'S' } }], writer: { name: 'a' } },
      sort: 'secret,name:desc,writer.name',
      fields: ['name', 'pin', 'nosuch'],
      populate: ['writer', 'topics.posts', 'card.topic'],
      other: 1,
    },
    data: { id: 1, name: 'a', writer: site.ids.writer, nosuch: 1, card: { topic: site.ids.topic } },
  });
  expect(reply.query).toEqual({
    filters: { $caller: { $or: [{}, { topics: { name: 'a' } }] } },
    sort: 'name:desc',
    fields: ['name'],
    populate: ['topics', 'card.topic'],
  });
  expect(reply.data).toEqual({ name: 'a', card: { topic: site.ids.topic } });
});

test('a router takes a prefix, a choice of routes, policies and middlewares', async () => {
  const open = await site.get('v2/writers', undefined, { populate: '*' });
  expect(open.data).toEqual([{ id: 1, documentId: site.ids.writer, name: 'writer-live' }]);
  const one = `v2/writers/${site.ids.writer}`;
  expect((await site.get(one, site.full)).error.name).toBe('PolicyError');
  expect((await site.call('DELETE', one, { token: site.full })).status).toBe(405);
  expect((await site.get('writers', site.full)).status).toBe(404);
});

test.each([
  [{ $not: { name: 'topic-live' } }, { $not: { id: 0 } }],
  [{ $or: [{ name: 'other' }] }, { $or: [{ id: 0 }, { name: 'topic-live' }] }],
  [{ name: { $in: ['other'] } }, { name: { $in: ['x', 'topic-live'] } }],
  [{ name: { $not: { $eq: 'topic-live' } } }, { name: { $not: { $startsWith: 'x' } } }],
  [{ name: 'other' }, [{ name: 'topic-live' }]],
])('a caller cannot cancel %j that a middleware merges into the filters', async (restriction, filters) => {
  const get = (path, merged) =>
    site.call('GET', path, {
      token: site.full,
      query: { filters },
      headers: { 'x-restriction': JSON.stringify(merged) },
    });
  expect(names(await get('topics', {}))).toEqual(['topic-live']);
  expect((await get('topics', restriction)).data).toEqual([]);
  // This action of the app's own takes its filters from sanitizeQuery.
  expect(names(await get('posts/topics', {}))).toEqual(['topic-live']);
  expect((await get('posts/topics', restriction)).data).toEqual([]);
  expect((await get(`topics/${site.ids.topic}`, restriction)).status).toBe(404);
});

test("a middleware reads a caller's plain clauses where they were sent", async () => {
  const headers = { authorization: `Bearer ${site.full}`, 'x-restriction': '{}' };
  const reply = await site.fetch(`/api/topics/${site.ids.topic}?filters[name][$ne]=a&filters[$not][id]=0`, { headers });
  expect(JSON.parse(reply.headers.get('x-filters'))).toEqual({ name: { $ne: 'a' }, $caller: { $not: { id: '0' } } });
});

test('a route without a scope is for full-access tokens only', async () => {
  const tokens = [site.full, await site.token('read-only'), undefined];
  const replies = await Promise.all(tokens.map((token) => site.get('inline', token)));
  expect(replies.map(({ status }) => status)).toEqual([200, 403, 403]);
});

test("a strategy of the app's own decides which relations and drafts its callers get", async () => {
  const get = (query) => site.call('GET', 'posts', { headers: { 'x-member': 'yes' }, query });
  const { text } = await get({ populate: '*' });
  expect(text).toContain('writer-live');
  expect(text).not.toContain('topic');
  expect((await get({ status: 'draft' })).status).toBe(403);
});

import { createHash } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { PASSWORD } from '../members/fixture.ts';
import { FILES, withClient } from '../rest/fixture.ts';
import { createApp, startApp } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { startSite } from './site.ts';

const names = (documents) => documents.map(({ name }) => name);
const codes = ({ errors }) => [...new Set(errors?.map(({ extensions }) => extensions.code))];
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join(' ');

describe.each(dialects)('GraphQL on %s', (dialect) => {
  let site;
  afterAll(() => site?.stop());
  beforeAll(async () => {
    // Each database also tries one setting of the compatibility mode, which only adds to the schema.
    const v4CompatibilityMode = dialect === 'sqlite';
    site = await startSite(dialect, { v4CompatibilityMode, apolloServer: { allowBatchedHttpRequests: true } });
    await site.grant('public', { 'post.find': null, 'post.findOne': null, 'topic.find': null, 'topic.create': null });
  });

  describe('queries', () => {
    test('lists with filters, sorts, pages, relations, components and zones', async () => {
      const query = `query ($below: Int) { posts_connection(filters: { rank: { lt: $below }, not: { rank: { eq: 3 } } }, sort: "rank:desc", pagination: { page: 2, pageSize: 1 }) {
        pageInfo { total page pageSize pageCount }
        nodes { name pin writer { name } card { topic { name } } zone { __typename ... on ComponentPartsNote { topic { name } } } } } }`;
      const zone = [
        { __typename: 'ComponentPartsCard' },
        { __typename: 'ComponentPartsNote', topic: { name: 'writer-live' } },
      ];
      expect((await site.data(query, site.full, { below: 5 })).posts_connection).toEqual({
        pageInfo: { total: 4, page: 2, pageSize: 1, pageCount: 4 },
        nodes: [
          { name: 'post-2', pin: null, writer: { name: 'writer-live' }, card: { topic: { name: 'topic-live' } }, zone },
        ],
      });
    });

    test('gives aliases, variables and directives their own results, also when the query is known', async () => {
      const query = `query ($rank: Int, $more: Boolean!) { writers { ...Some all: posts @include(if: $more) { rank } __proto__: name } }
        fragment Some on Writer { one: posts(filters: { rank: { eq: $rank } }) { rank } last: posts_connection(sort: "rank:desc", pagination: { limit: 1 }) { nodes { rank } } }`;
      for (const [rank, more] of [
        [1, true],
        [2, false],
        [3, true],
      ]) {
        const [writer] = (await site.data(query, site.full, { rank, more })).writers;
        expect([writer.one, writer.last.nodes, writer.all?.length]).toEqual([
          [{ rank }],
          [{ rank: 11 }],
          more ? 10 : undefined,
        ]);
        expect(Object.entries(writer).at(-1)).toEqual(['__proto__', 'writer-live']);
      }
    });

    test.each([
      ['a generated query', (rank) => `posts(filters: { rank: { lt: ${rank} } })`],
      ["the app's own resolver", (rank) => `featured(filters: { rank: { lt: ${rank} } }) { nodes`],
    ])('runs as many statements for ten documents as for two, from %s', async (_, start) => {
      const statements = async (rank) => {
        await site.run(`({ db }) => { const select = db.select; global.seen = 0;
          db.select = function (sql, ...rest) { if (rest[1]?.mayBeSlow) global.seen++; return select.call(this, sql, ...rest); };
          global.undo = () => (db.select = select); }`);
        const fields = `{ a: topics { name } b: topics_connection(sort: "name") { nodes { posts { writer { name } } } } zone { ... on ComponentPartsCard { topic { name } } } }`;
        await site.data(`{ ${start(rank)} ${fields} ${start(rank).endsWith('nodes') ? '}' : ''} }`);
        return site.run('() => (global.undo(), global.seen)');
      };
      const few = await statements(2);
      expect(few).toBeGreaterThan(3);
      expect(await statements(10)).toBe(few);
    });

    test("filters and sorts the components of each document apart from the others'", async () => {
      const add = (index) =>
        `o${index}: createOrder(data: { name: "cards", cards: [{ name: "a${index}" }, { name: "x" }, { name: "b${2 - index}", topic: "${site.ids.topic}" }] }) { name }`;
      await site.data(`mutation { ${times(3, add)} }`);
      const { orders } = await site.data(`{ orders(filters: { name: { eq: "cards" } }) {
        cards(filters: { name: { ne: "x" } }, sort: "name:desc") { name } linked: cards(filters: { topic: { name: { notNull: true } } }) { name } } }`);
      expect(orders.map(({ cards, linked }) => names([...cards, ...linked]).join())).toEqual([
        'b2,a0,b2',
        'b1,a1,b1',
        'b0,a2,b0',
      ]);
    });

    test('reads drafts all the way down', async () => {
      const { posts } = await site.data(
        '{ posts(status: DRAFT, filters: { rank: { eq: 12 } }) { topics { name } card { topic { name } } } }',
      );
      expect(posts).toEqual([{ topics: [{ name: 'topic-draft' }], card: { topic: { name: 'topic-draft' } } }]);
    });

    test('applies a publication filter to the relations too', async () => {
      const { writers } = await site.data('{ writers(status: DRAFT, hasPublishedVersion: false) { posts { name } } }');
      expect(writers).toEqual([{ posts: [{ name: 'post-12' }] }]);
    });

    test('falls back along a chain of locales, as REST does', async () => {
      const { posts_connection: list, post } = await site.data(`{
        posts_connection(locale: "fr", fallbackLocale: ["de", "en"], sort: "rank", pagination: { limit: 3 }) { nodes { name } pageInfo { total } }
        post(documentId: "${site.ids.posts[2]}", locale: "fr", fallbackLocale: "en") { locale localizations { locale } } }`);
      expect([names(list.nodes), list.pageInfo.total, post]).toEqual([
        ['fr-0', 'de-1', 'post-2'],
        12,
        { locale: 'en', localizations: [] },
      ]);
      const rest = await site.get('posts?locale=fr&fallbackLocale=de,en&sort=rank&pagination[limit]=3');
      expect([names(rest.body.data), rest.body.meta.pagination.total]).toEqual([names(list.nodes), 12]);
      const one = (query) => site.get(`posts/${site.ids.posts[1]}?locale=${query}`);
      expect((await one('fr&fallbackLocale[]=de&fallbackLocale[]=en')).body.data.name).toBe('de-1');
      expect([(await one('fr')).status, (await one('*&fallbackLocale=en')).status]).toEqual([404, 400]);
    });

    test("has Strapi 4's fields only in compatibility mode", async () => {
      const reply = await site.ask(
        '{ topics_connection { meta { pagination { total } } data { attributes { card: posts { card { data { name } } } } } } }',
      );
      const found = reply.data?.topics_connection;
      expect(found ? [found.meta.pagination.total, found.data[0].attributes.card[0]] : codes(reply)).toEqual(
        dialect === 'sqlite' ? [1, { card: { data: { name: 'card-0' } } }] : ['GRAPHQL_VALIDATION_FAILED'],
      );
    });
  });

  describe('mutations', () => {
    test('write and read every kind of field', async () => {
      const { topic, writer } = site.ids;
      const fields =
        'state serial due at extra writer { name } cards(sort: "name:desc", pagination: { limit: 1 }) { name topic { name } }';
      const { createOrder: created } =
        await site.data(`mutation { createOrder(data: { state: not_paid, serial: 9007199254740993, due: "2025-01-31",
        at: "2025-01-31T12:00:00+02:00", extra: { a: [1] }, writer: "${writer}", cards: [{ name: "a" }, { name: "b", topic: "${topic}" }] }) { documentId ${fields} } }`);
      expect(created).toMatchObject({
        state: 'not_paid',
        serial: '9007199254740993',
        due: '2025-01-31',
        at: '2025-01-31T10:00:00.000Z',
        extra: { a: [1] },
        writer: { name: 'writer-live' },
        cards: [{ name: 'b', topic: { name: 'topic-live' } }],
      });
      const id = `documentId: "${created.documentId}"`;
      expect((await site.data(`{ order(${id}) { documentId ${fields} } }`)).order).toEqual(created);
      const changed = await site.data(
        `mutation { updateOrder(${id}, data: { serial: "7" }) { serial } deleteOrder(${id}) { documentId } gone: updateOrder(${id}, data: {}) { name } }`,
      );
      expect(changed).toEqual({
        updateOrder: { serial: 7 },
        deleteOrder: { documentId: created.documentId },
        gone: null,
      });
    });

    test('write a zone in a locale, and a single type', async () => {
      const data = { name: 'new', zone: [{ __typename: 'ComponentPartsNote', name: 'n' }] };
      const written = await site.data(
        `mutation ($data: PostInput!) { createPost(locale: "de", status: DRAFT, data: $data) { locale publishedAt zone { ... on ComponentPartsNote { name } } }
        first: updateHome(data: { name: "a" }) { documentId } updateHome(data: { name: "b" }) { documentId } }`,
        site.full,
        { data },
      );
      expect(written.createPost).toEqual({ locale: 'de', publishedAt: null, zone: [{ name: 'n' }] });
      expect(written.first).toEqual(written.updateHome);
      expect(await site.data('{ home { name } }', '')).toEqual({ home: { name: 'b' } });
      expect(codes(await site.ask('mutation { createPost(locale: "xx", data: {}) { name } }', site.full))).toEqual([
        'BAD_USER_INPUT',
      ]);
    });

    test('change and delete a file', async () => {
      const body = new FormData();
      body.append('files', new Blob(['text']), 'a.txt');
      const headers = { authorization: `Bearer ${site.full}` };
      const [{ id }] = await (await site.fetch('/api/upload', { method: 'POST', body, headers })).json();
      expect(
        await site.data(`mutation { updateUploadFile(id: ${id}, info: { caption: "c" }) { caption }
        createOrder(data: { name: "paid", receipt: ${id} }) { receipt { name related { ... on Order { name } } } } deleteUploadFile(id: ${id}) { name } again: deleteUploadFile(id: ${id}) { name } }`),
      ).toEqual({
        updateUploadFile: { caption: 'c' },
        createOrder: { receipt: { name: 'a.txt', related: [{ name: 'paid' }] } },
        deleteUploadFile: { name: 'a.txt' },
        again: null,
      });
    });

    test('by anonymous callers share a rate limit with REST, and each alias counts', async () => {
      const create = (index) =>
        `t${index}: createTopic(status: DRAFT, data: { name: "anonymous" }) { name posts { name } }`;
      expect((await site.call('POST', 'topics?status=draft', undefined, { data: { name: 'anonymous' } })).status).toBe(
        201,
      );
      const reply = await site.ask(
        `mutation { ${times(21, (index) => create(index).replace(' posts { name }', ''))} }`,
      );
      expect([reply.data.t18, reply.data.t19, reply.errors.length, codes(reply)]).toEqual([
        { name: null },
        null,
        2,
        ['STRAPI_RATE_LIMIT_ERROR'],
      ]);
      const refused = await site.call('POST', 'topics', undefined, { data: { name: 'anonymous' } });
      expect([refused.status, refused.headers.has('retry-after')]).toEqual([429, true]);
      expect(
        await site.run(`(strapi) => strapi.documents('api::topic.topic').count({ filters: { name: 'anonymous' } })`),
      ).toBe(20);
      expect((await site.data(`mutation { ${create(0)} }`)).t0).toEqual({ name: 'anonymous', posts: [] });
    });
  });

  describe('members', () => {
    let ann, bob, bobs;
    const order = async (token, name) =>
      (
        await site.data(
          `mutation { createOrder(data: { name: "${name}", writer: "${site.ids.writer}" }) { documentId } }`,
          token,
        )
      ).createOrder.documentId;

    beforeAll(async () => {
      const own = ['find', 'findOne', 'create', 'update', 'delete'].map((action) => [`order.${action}`, 'buyer']);
      await site.grant('authenticated', {
        ...Object.fromEntries(own),
        'writer.find': null,
        'user.update': 'id',
        'user.find': 'id',
      });
      const register = async (name) =>
        (
          await site.data(
            `mutation { register(input: { username: "${name}", email: "${name}@example.com", password: "${PASSWORD}" }) { jwt user { id } } }`,
            '',
          )
        ).register;
      [ann, bob] = [await register('ann'), await register('bob')];
      await order(ann.jwt, 'ann');
      bobs = await order(bob.jwt, 'bob');
    });

    test("see no other member's rows in lists, counts, filters or nested fields", async () => {
      const seen = await site.data(
        `{ me { username role { type } } orders_connection { nodes { name } pageInfo { total } } order(documentId: "${bobs}") { name }
        writers { orders { name } } everyWriter { orders { name } } byFilter: writers(filters: { orders: { name: { eq: "bob" } } }) { name } usersPermissionsUsers { username } }`,
        ann.jwt,
      );
      const own = [{ orders: [{ name: 'ann' }] }];
      expect(seen).toEqual({
        me: { username: 'ann', role: { type: 'authenticated' } },
        orders_connection: { nodes: [{ name: 'ann' }], pageInfo: { total: 1 } },
        order: null,
        writers: own,
        everyWriter: own,
        byFilter: [],
        usersPermissionsUsers: [{ username: 'ann' }],
      });
    });

    test("change no other member's rows, and not their own role", async () => {
      const reply = await site.ask(
        `mutation { updateOrder(documentId: "${bobs}", data: { name: "x" }) { name } deleteOrder(documentId: "${bobs}") { documentId } }`,
        ann.jwt,
      );
      expect(reply.data).toEqual({ updateOrder: null, deleteOrder: null });
      const edit = (id, data) =>
        site.ask(`mutation { updateUsersPermissionsUser(id: ${id}, data: ${data}) { data { username } } }`, ann.jwt);
      expect([
        (await edit(bob.user.id, '{ username: "mine" }')).data,
        (await edit(ann.user.id, '{ role: 2 }')).data,
      ]).toEqual([null, null]);
      expect((await edit(ann.user.id, '{ username: "anna" }')).data.updateUsersPermissionsUser.data).toEqual({
        username: 'anna',
      });
      expect(names((await site.data('{ orders { name } }', bob.jwt)).orders)).toEqual(['bob']);
    });

    test('sign in within the rate limit of the REST route', async () => {
      const login = (index) =>
        `a${index}: login(input: { identifier: "bob", password: "${PASSWORD}" }) { user { username } }`;
      expect((await site.data(`mutation { ${login(0)} }`, '')).a0).toEqual({ user: { username: 'bob' } });
      const reset = (index) =>
        `r${index}: resetPassword(code: "x", password: "${PASSWORD}", passwordConfirmation: "${PASSWORD}") { jwt }`;
      expect(codes(await site.ask(`mutation { ${times(9, reset)} }`))).toEqual([
        'BAD_USER_INPUT',
        'STRAPI_RATE_LIMIT_ERROR',
      ]);
      expect((await site.call('POST', 'auth/reset-password', undefined, {})).status).toBe(429);
    });

    test('cannot register once the Public role loses that grant', async () => {
      await site.run(
        `(strapi) => strapi.db.query('plugin::users-permissions.permission').delete({ where: { action: 'plugin::users-permissions.auth.register' } })`,
      );
      expect(
        codes(
          await site.ask(
            `mutation { register(input: { username: "cyd", email: "c@example.com", password: "${PASSWORD}" }) { jwt } }`,
          ),
        ),
      ).toEqual(['FORBIDDEN']);
    });
  });

  describe('extensions', () => {
    test('get whole documents, and may use their own import of graphql', async () =>
      expect((await site.data('{ writers { loud secretLength } }')).writers).toEqual([
        { loud: 'WRITER-LIVE', secretLength: 6 },
      ]));

    test('keep the guard on what lies below their results, whatever they populated', async () => {
      const reply = await site.ask(
        '{ everyPost { pin writer { name } topics { name } } featured { pageInfo { total } } }',
      );
      expect([reply.data.everyPost[0], reply.data.featured.pageInfo.total]).toEqual([
        { pin: null, writer: null, topics: [{ name: 'topic-live' }] },
        12,
      ]);
      expect(reply.errors[0]).toEqual({
        message: 'Forbidden access',
        path: ['everyPost', 0, 'writer'],
        extensions: { code: 'FORBIDDEN', error: { name: 'ForbiddenError', message: 'Forbidden access', details: {} } },
      });
    });

    test('run middlewares, policies and plugins, and are closed unless opened', async () => {
      const reply = await site.ask(
        '{ yes: guarded(word: " please ") no: guarded(word: "now") closed topics { posts_connection { nodes { rank } } } }',
      );
      expect(reply.data).toEqual({
        yes: 'please!',
        no: null,
        closed: null,
        topics: [{ posts_connection: { nodes: [{ rank: 2 }] } }],
      });
      expect(reply.errors.map(({ message }) => message).sort()).toEqual(['Forbidden access', 'Policy Failed']);
    });

    test('have their errors shown only if they are meant for callers, and nulls go up to an optional value', async () => {
      const { data, errors } = await site.ask(
        '{ a: fails(how: "graphql") b: fails(how: "plain") c: fails pets { name } }',
      );
      expect(data.pets).toEqual([{ name: 'Rex' }, null]);
      expect(errors.map(({ message }) => message)).toEqual([
        'No',
        'No',
        'Internal Server Error',
        expect.stringMatching(/Pet.name/),
      ]);
      expect(errors[0].extensions.code).toBe('MINE');
    });

    test.each([
      '{ orders { cost } }',
      '{ orders(sort: "cost") { name } }',
      '{ writers(sort: "orders.cost:desc") { name } }',
      'mutation { deleteTopic(documentId: "x") { documentId } }',
    ])('can take things out of the schema: %s', async (query) =>
      expect((await site.ask(query, site.full)).errors[0].message).toMatch(/cost|deleteTopic/),
    );

    test("do not get round the app's document middlewares", async () => {
      await site.run(`(strapi) => void (global.stop = strapi.documents.use((context, next) => {
        if (context.uid === 'api::post.post') context.params.filters = { $and: [context.params.filters ?? {}, { secret: 'SECRET', rank: 4 }] };
        return next();
      }))`);
      const { posts_connection: list } = await site.data(
        '{ posts_connection { nodes { writer { name } } pageInfo { total } } }',
      );
      await site.run('() => global.stop()');
      expect(list).toEqual({ nodes: [{ writer: { name: 'writer-live' } }], pageInfo: { total: 1 } });
    });
  });

  test("reads a change set's preview, and refuses mutations there", async () => {
    const id = await site.run(
      `async (strapi, { writer }) => {
      const { id } = await strapi.content.changeSets.create({ title: 'Next' });
      await strapi.content.changeSets.run(id, async () => {
        await strapi.documents('api::writer.writer').update({ documentId: writer, data: { name: 'writer-next' } });
        await strapi.documents('api::post.post').create({ data: { name: 'next', rank: 99, writer }, status: 'published' });
      });
      return id;
    }`,
      site.ids,
    );
    const module = new URL('../../dist/server/src/plugins/change-sets/preview.js', import.meta.url);
    const key = await site.run(
      `async (strapi, id) => (await global.load(${JSON.stringify(module)})).previewKeyOf(strapi, { id, publish: false })`,
      id,
    );
    const list = '(filters: { rank: { eq: 99 } }) { nodes { writer { name } } pageInfo { total } }';
    const query = `{ posts_connection${list} featured${list} }`;
    const headers = { 'mortise-change-set': key };
    const staged = { nodes: [{ writer: { name: 'writer-next' } }], pageInfo: { total: 1 } };
    expect((await site.post({ query }, site.full, headers)).body).toEqual({
      data: { posts_connection: staged, featured: staged },
    });
    expect((await site.data(query)).featured.nodes).toEqual([]);
    expect((await site.post({ query: 'mutation { createTopic(data: {}) { name } }' }, site.full, headers)).status).toBe(
      403,
    );
  });

  describe('requests', () => {
    const nested = (depth, limit) =>
      `{ topics { ${times(depth, () => `posts(pagination: { limit: ${limit} }) { topics {`)} name ${'} }'.repeat(depth)} } }`;
    const level = (n) => `a: localizations { ...F${n} } b: localizations { ...F${n} }`;
    const doubling = (levels) =>
      `${times(levels, (n) => `fragment F${n} on Post { ${level(n + 1)} }`)} fragment F${levels} on Post { name rank id: name a: rank b: rank }`;
    test.each([
      ['deep', nested(11, 1), /too deeply/],
      ['deep in its brackets', '{ a '.repeat(20_000), /too deeply/],
      ['circular', '{ posts { ...A } } fragment A on Post { localizations { ...A } }', /too deeply/],
      ['doubling', `{ posts { ...F0 } } ${doubling(15)}`, /too many fields/],
      ['repeating', `{ posts { ${'name '.repeat(1000)} } }`, /repeated/],
      ['wide', `{ ${times(101, (n) => `a${n}: __typename`)} }`, /at its top/],
      ['full of reads', `{ posts { ${times(1001, (n) => `a${n}: writer { name }`)} } }`, /costs too much/],
      [
        'full of values',
        nested(3, 12).replace(
          'name',
          times(400, (n) => `a${n}: name`),
        ),
        /costs too much/,
      ],
      ['large', nested(3, 12).replace('name', `${'a'.repeat(20_000)}: name`), /too large/],
    ])('are refused if they are %s', async (_, query, message) => {
      const { data, errors } = await site.ask(query, site.full);
      expect([data ?? null, errors[0].message]).toEqual([null, expect.stringMatching(message)]);
    });

    test.each([
      [{}, 'BAD_REQUEST'],
      [{ query: '{' }, 'GRAPHQL_PARSE_FAILED'],
      [{ query: '{ __typename }', variables: '[' }, 'BAD_REQUEST'],
      [{ query: '{ __typename }', operationName: 'x' }, 'OPERATION_RESOLUTION_FAILURE'],
      [{ query: 'query ($id: ID!) { post(documentId: $id) { name } }' }, 'BAD_USER_INPUT'],
      [{ query: 'query ($a: Boolean = true) { __typename @skip(if: $a) }', variables: { a: null } }, 'BAD_USER_INPUT'],
      [Array(11).fill({ query: '{ __typename }' }), 'BAD_REQUEST'],
    ])('get 400 for %j', async (body, code) => {
      const reply = await site.post(body);
      expect([reply.status, codes(reply.body)]).toEqual([400, [code]]);
    });

    test('are not kept for later if their plans may be huge, however short their text is', async () => {
      const [skipped, count] = [times(3, (n) => `a${n}: posts @skip(if: $v${n}) { ...F0 }`), '(s) => s.validations'];
      const start = `query (${times(3, (n) => `$v${n}: Boolean = true`)}) { ${skipped} }`;
      const before = await site.run(count);
      for (const levels of [2, 2, 9, 9]) expect(await site.data(`${start} ${doubling(levels)}`)).toEqual({});
      expect((await site.run(count)) - before).toBe(3);
    });

    test('may come in a batch, by GET, or as a hash', async () => {
      const [query, answer] = ['{ __typename }', { data: { __typename: 'Query' } }];
      const extensions = {
        persistedQuery: { version: 1, sha256Hash: createHash('sha256').update(query).digest('hex') },
      };
      const { body } = await site.post([{ extensions }, { query, extensions }, { extensions }]);
      expect([codes(body[0]), body[1], body[2]]).toEqual([['PERSISTED_QUERY_NOT_FOUND'], answer, answer]);
      const get = async (text, headers) => (await site.fetch(`/graphql?query=${text}`, { headers })).status;
      const headers = { 'apollo-require-preflight': 'true' };
      expect([await get(query, headers), await get(query), await get(`mutation ${query}`, headers)]).toEqual([
        200, 400, 405,
      ]);
    });
  });
});

test('a mistake in an extension shows in mortise check, which starts the app', async () => {
  const use = `strapi.service('plugin::graphql.extension').use({ typeDefs: 'type Query { pet: Pett }' })`;
  const app = await createApp({
    fresh: true,
    files: {
      'config/plugins.js': 'module.exports = { graphql: true };',
      'src/index.js': `module.exports = { register: ({ strapi }) => void ${use} };`,
    },
  });
  const outcome = await app.cli(['check']).finally(() => app.stop());
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining('Pett') });
});

test('GraphQL without extensions loads its libraries with the first request', async () => {
  const app = withClient(
    await startApp({ files: { ...FILES, 'config/plugins.json': { graphql: true } }, fresh: true }),
  );
  const isLoaded = () =>
    app.run(
      `() => Object.keys(process.getBuiltinModule('module')._cache).some((file) => /node_modules.(nexus|graphql)./.test(file))`,
    );
  try {
    expect(await isLoaded()).toBe(false);
    const body = JSON.stringify({ query: '{ __typename }' });
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${await app.token('read-only')}` };
    const reply = await app.fetch('/graphql', { method: 'POST', headers, body });
    expect([await reply.json(), await isLoaded()]).toEqual([{ data: { __typename: 'Query' } }, true]);
  } finally {
    await app.stop();
  }
});

import { startApp } from '../support/app.ts';
import { withClient } from '../members/fixture.ts';
import { apiFiles, FILES, SCHEMAS } from '../rest/fixture.ts';

const USER = 'plugin::users-permissions.user';

const ORDER = {
  attributes: {
    name: { type: 'string' },
    cost: { type: 'integer' },
    state: { type: 'enumeration', enum: ['not-paid', 'paid'] },
    serial: { type: 'biginteger' },
    due: { type: 'date' },
    at: { type: 'datetime' },
    extra: { type: 'json' },
    cards: { type: 'component', component: 'parts.card', repeatable: true },
    receipt: { type: 'media' },
    pinned: { type: 'relation', relation: 'morphToMany' },
    buyer: { type: 'relation', relation: 'manyToOne', target: USER },
    writer: { type: 'relation', relation: 'manyToOne', target: 'api::writer.writer', inversedBy: 'orders' },
  },
};
const orders = { type: 'relation', relation: 'oneToMany', target: 'api::order.order', mappedBy: 'writer' };

const APP = `module.exports = { register({ strapi }) {
  strapi.server.routes([{ method: 'POST', path: '/script', config: { auth: false }, async handler(ctx) {
    ctx.body = { result: await (0, eval)(ctx.request.body.source)(strapi, ctx.request.body.input) };
  } }]);
  global.load = (url) => import(url);
  const plugin = strapi.plugin('graphql');
  strapi.validations = 0;
  strapi.config.set('plugin::graphql.apolloServer.validationRules', [() => (strapi.validations++, {})]);
  const extension = plugin.service('extension');
  extension.shadowCRUD('api::order.order').field('cost').disable();
  extension.shadowCRUD('api::topic.topic').disableAction('delete');
  extension.use(({ nexus }) => {
    const { GraphQLError, GraphQLScalarType } = require('graphql');
    const post = strapi.contentType('api::post.post');
    const { getContentTypeArgs, transformArgs } = plugin.service('builders').utils;
    return {
      types: [
        new GraphQLScalarType({ name: 'Loud', serialize: (text) => text.toUpperCase() }),
        nexus.extendType({ type: 'Writer', definition(t) {
          t.field('loud', { type: 'Loud', resolve: ({ name }) => name });
          t.int('secretLength', { resolve: ({ secret }) => secret.length });
        } }),
        nexus.extendType({ type: 'Query', definition(t) {
          t.field('featured', { type: 'PostEntityResponseCollection', args: getContentTypeArgs(post), async resolve(parent, given, context) {
            const args = transformArgs(given, { contentType: post, usePagination: true });
            const nodes = await plugin.service('builders').get('content-api').buildQueriesResolvers({ contentType: post }).findMany(parent, args, context);
            return plugin.service('format').returnTypes.toEntityResponseCollection(nodes, { args, resourceUID: post.uid });
          } });
        } }),
      ],
      typeDefs: \`interface Named { name: String! } type Pet implements Named { name: String! }
        type Query { everyPost: [Post] everyWriter: [Writer] pets: [Named] fails(how: String): String closed: String guarded(word: String): String }\`,
      plugins: [nexus.plugin({ name: 'mark', onCreateFieldResolver: ({ fieldConfig }) =>
        fieldConfig.name === 'guarded' ? async (...call) => (await call.pop()(...call)) + '!' : undefined })],
      resolvers: {
        Named: { __resolveType: () => 'Pet' },
        Query: {
          everyPost: () => strapi.documents('api::post.post').findMany({ status: 'published', populate: '*' }),
          everyWriter: () => strapi.documents('api::writer.writer').findMany({ populate: '*' }),
          pets: () => [{ name: 'Rex' }, Promise.resolve({})],
          fails(_, { how }) {
            if (how === 'graphql') throw new GraphQLError('No', { extensions: { code: 'MINE' } });
            throw how === 'plain' ? new Error('No') : new TypeError('A detail');
          },
          closed: () => 'open',
          guarded: { resolve: (_, { word }) => word },
        },
      },
      resolversConfig: {
        ...Object.fromEntries(['everyPost', 'everyWriter', 'pets', 'fails', 'featured', 'home'].map((name) => ['Query.' + name, { auth: false }])),
        'Query.guarded': {
          auth: false,
          middlewares: [(next, parent, args, context, info) => next(parent, { word: args.word.trim() }, context, info)],
          policies: [{ name: 'global::is-word', config: { word: 'please' } }],
        },
        'Topic.posts_connection': { middlewares: [(next, parent, args, context, info) => {
          args.filters = { rank: { eq: 2 } };
          return next(parent, args, context, info);
        }] },
      },
    };
  });
} };`;

const SEED = `async (strapi) => {
  for (const code of ['fr', 'de']) await strapi.plugin('i18n').service('locales').create({ code });
  const of = (name) => strapi.documents('api::' + name + '.' + name);
  const add = async (name, data, status) => (await of(name).create({ data: { secret: 'SECRET', ...data }, status })).documentId;
  const [topic, posts] = [await add('topic', { name: 'topic-live' }, 'published'), []];
  await of('topic').update({ documentId: topic, data: { name: 'topic-draft' } });
  const writer = await add('writer', { name: 'writer-live' });
  for (let rank = 0; rank < 13; rank++) {
    const card = { name: 'card-' + rank, topic };
    const zone = [{ __component: 'parts.card', ...card }, { __component: 'parts.note', name: 'note', topic: writer }];
    posts.push(await add('post', { name: 'post-' + rank, rank, pin: 'SECRET', writer, topics: [topic], card, zone }, rank < 12 ? 'published' : 'draft'));
  }
  for (const [rank, locale, status] of [[0, 'fr', 'published'], [0, 'de', 'published'], [1, 'de', 'published'], [2, 'fr', 'draft']])
    await of('post').update({ documentId: posts[rank], locale, status, data: { name: locale + '-' + rank } });
  return { writer, topic, posts };
}`;

export async function startSite(dialect, config = {}) {
  const writer = { attributes: { ...SCHEMAS.writer.attributes, orders } };
  const members = { jwtSecret: 'a-test-secret', ratelimit: { max: 8 } };
  const files = {
    ...FILES,
    ...Object.fromEntries(Object.entries({ order: ORDER, writer }).flatMap(apiFiles)),
    'config/plugins.json': { 'users-permissions': { config: members }, graphql: { config } },
    'src/policies/is-word.js':
      'module.exports = (context, { word }) => context.is("graphql") && context.args.word === word;',
    'src/index.js': APP,
  };
  const app = withClient(await startApp({ dialect, files }));
  async function post(body, token, headers) {
    const reply = await app.fetch('/graphql', {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...headers },
      body: JSON.stringify(body),
    });
    return { status: reply.status, body: await reply.json() };
  }
  const ask = async (query, token, variables) => (await post({ query, variables }, token)).body;
  const ids = await app.run(SEED);
  const full = await app.run(
    `async (strapi) => (await strapi.service('admin::api-token').create({ name: 'full', type: 'full-access' })).accessKey`,
  );
  async function data(query, token = full, variables) {
    const reply = await ask(query, token, variables);
    if (!reply.data || reply.errors) throw new Error(`${JSON.stringify(reply)}\n${app.logs()}`);
    return reply.data;
  }
  return Object.assign(app, { ids, full, post, ask, data });
}

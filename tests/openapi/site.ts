import { createRequire } from 'node:module';
import { withClient } from '../members/fixture.ts';
import { apiFiles, FILES, SCHEMAS } from '../rest/fixture.ts';
import { startApp } from '../support/app.ts';

const SCALARS =
  'string text richtext email uid integer biginteger decimal float boolean date time datetime timestamp json blocks';

const SAMPLE = {
  options: { populateCreatorFields: true },
  attributes: {
    ...Object.fromEntries(SCALARS.split(' ').map((type) => [type, { type }])),
    title: { type: 'string', required: true, maxLength: 20, description: '<img src=x onerror=alert(1)> */' },
    state: { type: 'enumeration', enum: ['open', 'it"s shut'] },
    cover: { type: 'media' },
    gallery: { type: 'media', multiple: true },
    cards: { type: 'component', component: 'parts.card', repeatable: true },
    pinned: { type: 'relation', relation: 'morphToMany' },
  },
};

export const VALUES = {
  title: 'Full',
  string: 'a',
  text: 'b',
  richtext: '# c',
  email: 'a@example.com',
  uid: 'full',
  state: 'open',
  integer: 1,
  biginteger: '9007199254740993',
  decimal: 1.5,
  float: 2.5,
  boolean: true,
  json: { a: [1] },
  date: '2030-01-31',
  time: '14:30:00',
  datetime: '2030-01-31T14:30:00Z',
  timestamp: '1900000000000',
  blocks: [{ type: 'paragraph', children: [{ type: 'text', text: 'd', bold: true }] }],
  cards: [{ name: 'card' }],
};

const ROUTES = `const { z } = require(${JSON.stringify(createRequire(import.meta.url).resolve('zod'))});
const tree = z.object({ name: z.string(), get children() { return z.array(tree); } });
console.log('The routes are loading.');
module.exports = { routes: [
  { method: 'GET', path: '/latest', handler: 'post.find' },
  { method: 'GET', path: '/archive/:year(\\\\d+)/:month?', handler: () => ({}), config: { auth: false } },
  { method: 'ALL', path: '/closed', handler: () => ({}) },
  { method: 'POST', path: '/trees/:kind', handler: ({ request }) => request.body, config: { auth: { scope: ['api::post.post.create'] } },
    request: { params: { kind: z.enum(['oak']) }, query: { depth: z.number().optional() }, body: { 'application/json': tree } },
    response: tree },
] };`;

const SEED = `async (strapi) => {
  await strapi.plugin('i18n').service('locales').create({ code: 'fr' });
  const of = (name) => strapi.documents('api::' + name + '.' + name);
  const add = async (name, data) => (await of(name).create({ data: { secret: 'SECRET', ...data }, status: 'published' })).documentId;
  const [writer, topic] = [await add('writer', { name: 'Ida' }), await add('topic', { name: 'Oak' })];
  const card = { name: 'card', secret: 'SECRET', topic };
  const zone = [{ __component: 'parts.card', ...card }, { __component: 'parts.note', name: 'note', topic: writer }];
  const post = await add('post', { name: 'Full', rank: 1, pin: 'SECRET', writer, topics: [topic], card, zone });
  await of('post').update({ documentId: post, locale: 'fr', status: 'published', data: { name: 'Plein' } });
  await add('post', {});
  const token = async (name, rights) => (await strapi.service('admin::api-token').create({ name, ...rights })).accessKey;
  const permissions = ['api::post.post.find', 'api::post.post.update', 'api::topic.topic.find'];
  return { post, topic, full: await token('full', { type: 'full-access' }), narrow: await token('narrow', { type: 'custom', permissions }) };
}`;

export async function startSite(dialect, more = {}) {
  const files = {
    ...FILES,
    ...Object.fromEntries(Object.entries({ ...SCHEMAS, sample: SAMPLE }).flatMap(apiFiles)),
    'src/api/script/routes/script.js': null,
    'src/api/post/routes/custom.js': ROUTES,
    'config/plugins.json': { 'users-permissions': { config: { jwtSecret: 'a-test-secret' } } },
    'src/index.js': `module.exports = { register({ strapi }) {
      strapi.server.routes([{ method: 'POST', path: '/script', config: { auth: false },
        handler: async ({ request: { body } }) => ({ result: await eval(body.source)(strapi, body.input) }) }]);
    } };`,
    ...more,
  };
  const app = withClient(await startApp({ dialect, files }));
  return Object.assign(app, await app.run(SEED));
}

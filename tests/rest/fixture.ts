import qs from 'qs';
import { startApp } from '../support/app.ts';

export const uid = (name) => `api::${name}.${name}`;
const relation = (kind, target, more = {}) => ({ type: 'relation', relation: kind, target: uid(target), ...more });
const common = { name: { type: 'string' }, secret: { type: 'string', private: true } };
const localized = { pluginOptions: { i18n: { localized: true } } };

export const SCHEMAS = {
  post: {
    options: { draftAndPublish: true },
    ...localized,
    attributes: {
      name: { type: 'string', ...localized },
      secret: common.secret,
      rank: { type: 'integer' },
      pin: { type: 'password' },
      writer: relation('manyToOne', 'writer', { inversedBy: 'posts' }),
      topics: relation('manyToMany', 'topic', { inversedBy: 'posts' }),
      card: { type: 'component', component: 'parts.card' },
      zone: { type: 'dynamiczone', components: ['parts.card', 'parts.note'] },
    },
  },
  writer: { attributes: { ...common, posts: relation('oneToMany', 'post', { mappedBy: 'writer' }) } },
  topic: {
    options: { draftAndPublish: true },
    attributes: { ...common, posts: relation('manyToMany', 'post', { mappedBy: 'topics' }) },
  },
  home: { kind: 'singleType', options: { draftAndPublish: true }, attributes: common },
};

export const COMPONENTS = {
  card: { ...common, topic: relation('oneToOne', 'topic') },
  note: { name: common.name, topic: relation('oneToOne', 'writer') },
};

export const factory = (kind, name, argument = 'undefined') =>
  `const { factories, errors } = require('@strapi/strapi');
   module.exports = factories.createCore${kind}('${uid(name)}', ${argument});`;

export function apiFiles([name, schema]) {
  const info = { singularName: name, pluralName: `${name}s`, displayName: name };
  return [
    [`src/api/${name}/content-types/${name}/schema.json`, { kind: 'collectionType', info, ...schema }],
    [`src/api/${name}/routes/${name}.js`, factory('Router', name)],
    [`src/api/${name}/controllers/${name}.js`, factory('Controller', name)],
    [`src/api/${name}/services/${name}.js`, factory('Service', name)],
  ];
}

export const FILES = {
  ...Object.fromEntries(Object.entries(SCHEMAS).flatMap(apiFiles)),
  ...Object.fromEntries(
    Object.entries(COMPONENTS).map(([name, attributes]) => [
      `src/components/parts/${name}.json`,
      { info: { displayName: name }, attributes },
    ]),
  ),
  // Lets a test act as the app's own code.
  'src/api/script/routes/script.js': `module.exports = { routes: [{ method: 'POST', path: '/script', config: { auth: false },
    handler: async ({ request: { body } }) => ({ result: await eval(body.source)(strapi, body.input) }) }] };`,
};

export function withClient(app) {
  async function call(method, path, { token, query, data, body = data && { data }, headers } = {}) {
    const reply = await app.quickFetch(`/api/${path}?${qs.stringify(query, { strictNullHandling: true })}`, {
      method,
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...headers },
      ...(body && { body: JSON.stringify(body) }),
    });
    const text = await reply.text();
    return { status: reply.status, text, ...(text && JSON.parse(text)) };
  }
  async function run(source, input) {
    const reply = await call('POST', 'script', { body: { source: String(source), input } });
    if (reply.error) throw new Error(`${reply.error.message}\n${app.logs()}`);
    return reply.result;
  }
  let issued = 0;
  return Object.assign(app, {
    call,
    run,
    get: (path, token, query) => call('GET', path, { token, query }),
    /** Takes a type of token, or scopes such as "post.find". */
    token: (rights) =>
      run(`(strapi, input) => strapi.service('admin::api-token').create(input).then((token) => token.accessKey)`, {
        name: `token ${issued++}`,
        ...(Array.isArray(rights)
          ? { type: 'custom', permissions: rights.map((scope) => `api::${scope.split('.')[0]}.${scope}`) }
          : { type: rights }),
      }),
  });
}

/** Each name says which type it belongs to and whether it is live. */
const SEED = `async (strapi) => {
  await strapi.plugin('i18n').service('locales').create({ code: 'fr' });
  const of = (name) => strapi.documents('api::' + name + '.' + name);
  const add = async (name, data, status) =>
    (await of(name).create({ data: { secret: 'SECRET', ...data }, status })).documentId;
  const writer = await add('writer', { name: 'writer-live' });
  const topic = await add('topic', { name: 'topic-live' }, 'published');
  await of('topic').update({ documentId: topic, data: { name: 'topic-draft' } });
  const card = { name: 'card', secret: 'SECRET', topic };
  const zone = [{ __component: 'parts.card', ...card }, { __component: 'parts.note', name: 'note', topic: writer }];
  const posts = [];
  for (let rank = 0; rank < 5; rank++) {
    const data = { name: (rank < 4 ? 'post-live-' : 'post-draft-') + rank, rank, pin: 'SECRET', writer, topics: [topic], card, zone };
    posts.push(await add('post', data, rank < 4 ? 'published' : 'draft'));
  }
  await of('post').update({ documentId: posts[0], data: { name: 'post-draft-0' } });
  await of('post').update({ documentId: posts[0], locale: 'fr', data: { name: 'post-draft-fr' } });
  return { writer, topic, posts };
}`;

export async function startSite(dialect, files = {}) {
  const app = withClient(await startApp({ dialect, files: { ...FILES, ...files } }));
  return Object.assign(app, { ids: await app.run(SEED), full: await app.token('full-access') });
}

export const names = ({ data }) => data.map(({ name }) => name);

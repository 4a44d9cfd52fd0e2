import { startApp } from '../support/app.ts';

export const USER = 'plugin::users-permissions.user';
export const PASSWORD = 'A-long-password-1';

const toOne = (target, more) => ({ type: 'relation', relation: 'manyToOne', target, ...more });
const toMany = (target, mappedBy) => ({ type: 'relation', relation: 'oneToMany', target, mappedBy });
const manyToMany = (target, more) => ({ type: 'relation', relation: 'manyToMany', target, ...more });
const core = (kind, name, rest = '') =>
  `module.exports = require('@strapi/strapi').factories.createCore${kind}('api::${name}.${name}'${rest});`;

const api = (name, attributes, options, actions, pluginOptions) => ({
  [`src/api/${name}/content-types/${name}/schema.json`]: {
    info: { singularName: name, pluralName: `${name}s` },
    options,
    pluginOptions,
    attributes: { name: { type: 'string' }, ...attributes },
  },
  [`src/api/${name}/controllers/${name}.js`]: core('Controller', name, actions),
  [`src/api/${name}/services/${name}.js`]: core('Service', name),
  [`src/api/${name}/routes/${name}.js`]: core('Router', name),
});

const OWN_ACTIONS = `, ({ strapi }) => ({
  async all(ctx) { return this.sanitizeOutput(await strapi.documents('api::order.order').findMany(), ctx); },
  async catalog(ctx) {
    const products = await strapi.documents('api::product.product').findMany({ populate: 'pinned', status: 'published' });
    return strapi.contentAPI.sanitize.output(products, strapi.getModel('api::product.product'), { auth: ctx.state.auth });
  },
  cancel: () => ({ cancelled: true }),
})`;

const FILES = {
  'package.json': { dependencies: { '@strapi/plugin-users-permissions': '5' } },
  'config/plugins.js': `module.exports = { 'users-permissions': { config: {
    jwtSecret: 'a-test-secret', register: { allowedFields: ['nickname'] }, ratelimit: { enabled: false },
  } } };`,
  ...api(
    'product',
    {
      orders: toMany('api::order.order', 'product'),
      seller: toOne(USER),
      pinned: { type: 'relation', relation: 'morphToMany' },
    },
    { draftAndPublish: true },
  ),
  ...api(
    'order',
    {
      receipt: { type: 'media' },
      buyer: toOne(USER, { inversedBy: 'orders' }),
      product: toOne('api::product.product', { inversedBy: 'orders' }),
    },
    {},
    OWN_ACTIONS,
  ),
  ...api('line', { order: toOne('api::order.order') }),
  ...api('team', { members: toMany(USER, 'team'), notes: manyToMany('api::note.note', { inversedBy: 'teams' }) }),
  ...api('note', { teams: manyToMany('api::team.team', { mappedBy: 'notes' }) }),
  ...api('review', { author: toOne(USER) }, {}, '', { i18n: { localized: true } }),
  'src/api/order/routes/a-own.js': `module.exports = { routes: [
    { method: 'GET', path: '/all-orders', handler: 'order.all' },
    { method: 'GET', path: '/catalog', handler: 'order.catalog' },
    { method: 'POST', path: '/orders/:id/cancel', handler: 'order.cancel' },
  ] };`,
  // This schema leaves out `private` and the two codes, which must make no difference.
  'src/extensions/users-permissions/content-types/user/schema.json': {
    attributes: {
      username: { type: 'string', unique: true },
      email: { type: 'email' },
      provider: { type: 'string' },
      password: { type: 'password', minLength: 6, encryption: { rounds: 4 } },
      confirmed: { type: 'boolean', default: false },
      blocked: { type: 'boolean', default: false },
      role: toOne('plugin::users-permissions.role', { inversedBy: 'users' }),
      nickname: { type: 'string' },
      credit: { type: 'integer', private: true },
      orders: toMany('api::order.order', 'buyer'),
      team: toOne('api::team.team', { inversedBy: 'members' }),
    },
  },
  'src/extensions/users-permissions/strapi-server.js': `
    const original = require('@strapi/plugin-users-permissions/strapi-server');
    const { getService } = require('../../../node_modules/@strapi/plugin-users-permissions/server/utils');
    module.exports = (plugin) => {
      plugin.controllers.user = { ...original().controllers.user, state: async ({ state, query }) => ({
        user: state.user,
        strategy: state.auth.strategy.name,
        matches: await getService('user').validatePassword(query.password, state.user.password),
      }) };
      plugin.routes['content-api'].routes.push({ method: 'GET', path: '/state', handler: 'user.state', config: { prefix: '' } });
      return plugin;
    };`,
  'src/extensions/email/strapi-server.js': `module.exports = (plugin) => {
    plugin.services.email = () => ({ send: async (mail) => void (global.lastMail = mail) });
    return plugin;
  };`,
  'src/index.js': `module.exports = { register({ strapi }) {
    strapi.server.routes([{ method: 'POST', path: '/script', config: { auth: false }, async handler(ctx) {
      const { source, input } = ctx.request.body;
      ctx.body = { result: await (0, eval)(source)(strapi, input) };
    } }]);
  } };`,
};

export function withClient(app) {
  async function send(method, path, { token, body, headers } = {}) {
    const reply = await app.fetch(path, {
      method,
      redirect: 'manual',
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }), ...headers },
      ...(body && { body: JSON.stringify(body) }),
    });
    const isJson = reply.headers.get('content-type')?.includes('json');
    return { status: reply.status, headers: reply.headers, body: isJson ? await reply.json() : await reply.text() };
  }
  const call = (method, path, token, body, headers) => send(method, `/api/${path}`, { token, body, headers });
  async function run(source, input) {
    const { body } = await send('POST', '/script', { body: { source: String(source), input } });
    if (body.error) throw new Error(`${body.error.message}\n${app.logs()}`);
    return body.result;
  }
  const register = (username, more) =>
    call('POST', 'auth/local/register', undefined, {
      username,
      email: `${username}@example.com`,
      password: PASSWORD,
      ...more,
    });
  return Object.assign(app, {
    call,
    run,
    register,
    get: (path, token) => call('GET', path, token),
    member: async (username, more) => (await register(username, more)).body,
    signIn: (identifier, password = PASSWORD) => call('POST', 'auth/local', undefined, { identifier, password }),
    statusOf: async (token) => (await call('GET', 'users/me', token)).status,
    lastMail: () => run('() => global.lastMail'),
    configure: (path, value) =>
      run(`(strapi, [path, value]) => void strapi.config.set('plugin::users-permissions.' + path, value)`, [
        path,
        value,
      ]),
    setAdvanced: (changes) =>
      run(
        `async (strapi, changes) => {
          const store = strapi.store({ type: 'plugin', name: 'users-permissions', key: 'advanced' });
          await store.set({ value: { ...(await store.get()), ...changes } });
        }`,
        changes,
      ),
    edit: (id, data) =>
      run(`(strapi, [id, data]) => strapi.plugin('users-permissions').service('user').edit(id, data)`, [id, data]),
    /** Takes actions such as "order.find", each with an `ownedBy` or null. */
    grant: (type, actions) =>
      run(
        `async (strapi, [type, actions]) => {
          const roles = strapi.db.query('plugin::users-permissions.role');
          const role = (await roles.findOne({ where: { type } })) ?? (await roles.create({ data: { name: type, type } }));
          for (const [name, ownedBy] of Object.entries(actions)) {
            const [module] = name.split('.');
            const action = name.includes('::') ? name : (['user', 'role'].includes(module) ? 'plugin::users-permissions.' : 'api::' + module + '.') + name;
            await strapi.db.query('plugin::users-permissions.permission').create({ data: { action, ownedBy, role: role.id } });
          }
          return role.id;
        }`,
        [type, actions],
      ),
  });
}

export const startSite = async (dialect) => withClient(await startApp({ dialect, files: FILES }));

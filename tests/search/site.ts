import { startApp } from '../support/app.ts';
import { connectClient } from '../support/mcp-client.js';

export const [ARTICLE, GUIDE, TAG] = ['article', 'guide', 'tag'].map((name) => `api::${name}.${name}`);

export const typeFile = (name, attributes, more = {}) => ({
  [`src/api/${name}/content-types/${name}/schema.json`]: {
    kind: 'collectionType',
    collectionName: `${name}s`,
    info: { singularName: name, pluralName: `${name}s`, displayName: name },
    options: { draftAndPublish: true },
    attributes,
    ...more,
  },
});

const [string, text] = [{ type: 'string' }, { type: 'text' }];
const localized = { pluginOptions: { i18n: { localized: true } } };

const APP = `
module.exports = {
  async bootstrap({ strapi }) {
    const { access } = strapi;
    if (!(await access.users.exists())) {
      const roles = [(await access.roles.getSuperAdmin()).id];
      await access.users.create({ email: 'owner@example.com', isActive: true, roles });
      await strapi.plugin('i18n').service('locales').create({ code: 'fr', name: 'French' });
    }
    await access.conditions.register({ name: 'open', handler: () => ({ open: true }) });
    let tokens = 0;
    const jobs = {
      token: async (adminPermissions) =>
        (await access.tokens.create({ name: Date.now() + '-' + ++tokens, adminUserOwner: 1, adminPermissions })).accessKey,
      documents: (uid, method, all) =>
        strapi.db.transaction(async () => {
          const results = [];
          for (const params of all) results.push(await strapi.documents(uid)[method](params));
          return results;
        }),
      rolledBack: (uid, data) =>
        strapi.db.transaction(async () => {
          await strapi.documents(uid).create({ data });
          const caller = await access.callerForUser(1);
          throw await strapi.ai.mcp.connect(caller).callTool('search', { query: data.title });
        }).catch((result) => result.structuredContent),
      stale: async () => (await strapi.db.select("select * from mortise_jobs where state = 'batched'")).length,
    };
    const handler = async (ctx) => (ctx.body = { value: await jobs[ctx.params.job](...ctx.request.body.args) });
    strapi.server.routes([{ method: 'POST', path: '/jobs/:job', config: { auth: false }, handler }]);
  },
};`;

const FILES = {
  'src/index.js': APP,
  'src/components/page/seo.json': {
    info: {},
    attributes: { description: text, note: text, key: { type: 'password' } },
  },
  'src/components/page/quote.json': {
    info: {},
    attributes: { words: text, seo: { type: 'component', component: 'page.seo' } },
  },
  ...typeFile('article', {
    title: string,
    summary: text,
    body: { type: 'blocks' },
    open: { type: 'boolean' },
    secret: { type: 'password' },
    memo: { type: 'text', searchable: false },
    seo: { type: 'component', component: 'page.seo' },
    sections: { type: 'dynamiczone', components: ['page.quote'] },
    tags: { type: 'relation', relation: 'oneToMany', target: TAG },
  }),
  ...typeFile('guide', { title: { ...string, ...localized }, summary: { ...text, ...localized } }, localized),
  ...typeFile('tag', { name: string }, { options: { draftAndPublish: false } }),
};

export const reading = (subject, properties = {}, conditions = []) => ({
  action: 'plugin::content-manager.explorer.read',
  subject,
  properties,
  conditions,
});

export async function startSite({ files = {}, ...options }) {
  const app = await startApp({ files: { ...FILES, ...files }, ...options });
  const clients = [];

  async function job(name, ...args) {
    const headers = { 'content-type': 'application/json' };
    const reply = await app.quickFetch(`/jobs/${name}`, { method: 'POST', headers, body: JSON.stringify({ args }) });
    if (!reply.ok) throw new Error(`${await reply.text()}\n${app.logs()}`);
    return (await reply.json()).value;
  }

  /** A client whose token has these permissions. A failed call rejects with its text. */
  async function connect(permissions = [reading('*')]) {
    const client = await connectClient(app, await job('token', permissions), { name: 'test', version: '1' });
    clients.push(client);
    async function call(name, args) {
      const result = await client.callTool({ name, arguments: args });
      if (result.isError) throw new Error(result.content[0].text);
      return result.structuredContent;
    }
    const search = (query, more = {}) => call('search', { query, ...more });
    const titles = async (query, more = {}) => (await search(query, more)).results.map(({ title }) => title);
    return { client, search, titles, fetch: (id) => call('fetch', { id }) };
  }

  const createMany = (uid, all) =>
    job(
      'documents',
      uid,
      'create',
      all.map((data) => ({ data })),
    );
  return {
    app,
    job,
    connect,
    createMany,
    create: async (uid, data) => (await createMany(uid, [data]))[0].documentId,
    run: (uid, method, params) => job('documents', uid, method, [params]),
    async stop() {
      for (const client of clients) await client.close();
      await app.stop();
    },
  };
}

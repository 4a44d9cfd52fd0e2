import { randomUUID } from 'node:crypto';
import { startApp } from '../support/app.ts';
import { connectClient } from '../support/mcp-client.js';
import { setUpOwner, signIn } from './support.ts';

export const uid = (name) => `api::${name}.${name}`;
export const may = (verb, type = '*', more = {}) => ({
  action: `plugin::content-manager.explorer.${verb}`,
  subject: type === '*' ? type : uid(type),
  ...more,
});

const i18n = { pluginOptions: { i18n: { localized: true } } };
const type = (name, attributes, more = {}) => ({
  [`src/api/${name}/content-types/${name}/schema.json`]: {
    kind: 'collectionType',
    collectionName: `${name}s`,
    info: { singularName: name, pluralName: `${name}s`, displayName: name[0].toUpperCase() + name.slice(1) },
    options: { draftAndPublish: false },
    attributes,
    ...more,
  },
  [`src/api/${name}/routes/${name}.js`]: `module.exports = require('@strapi/strapi').factories.createCoreRouter('${uid(name)}');`,
  [`src/api/${name}/controllers/${name}.js`]: `module.exports = require('@strapi/strapi').factories.createCoreController('${uid(name)}');`,
  [`src/api/${name}/services/${name}.js`]: `module.exports = require('@strapi/strapi').factories.createCoreService('${uid(name)}');`,
});

const FILES = {
  ...type(
    'article',
    {
      title: { type: 'string', ...i18n },
      summary: { type: 'text', ...i18n },
      minutes: { type: 'integer' },
      tags: { type: 'relation', relation: 'manyToMany', target: uid('tag') },
      series: { type: 'relation', relation: 'oneToOne', target: uid('tag'), inversedBy: 'opener' },
    },
    { options: { draftAndPublish: true }, ...i18n },
  ),
  ...type('tag', {
    name: { type: 'string', unique: true },
    opener: { type: 'relation', relation: 'oneToOne', target: uid('article'), mappedBy: 'series' },
  }),
  ...type('home', { headline: { type: 'string' } }, { kind: 'singleType' }),
  // Shows every version of a type's documents, whatever the permissions.
  'src/index.js': `module.exports = { register({ strapi }) {
    strapi.server.routes([{ method: 'GET', path: '/versions/:uid', config: { auth: false }, async handler({ params }) {
      const read = (status) => strapi.documents(params.uid).findMany({ status, locale: '*', populate: '*', withState: true, sort: 'documentId,locale' });
      return { draft: await read('draft'), published: await read('published') };
    } }]);
  } };`,
};

/** An app with articles in English and French, tags and a home page, and its super admin signed in. */
export async function startSite({ mcp = {}, files = {}, ...options } = {}) {
  const server = `module.exports = ${JSON.stringify({ mcp: { enabled: true, ...mcp }, logger: { config: { level: 'info' } } })};`;
  const app = await startApp({ files: { ...FILES, ...files, 'config/server.js': server }, ...options });
  const owner = await setUpOwner(app);
  await owner.ok('POST', '/locales', { code: 'fr', name: 'French (fr)' });
  const clients = [];

  /** `call` gives a tool's structured result and throws its error. `attempt` never throws. */
  async function connect(secret) {
    const client = await connectClient(app, secret, { name: 'test-client', version: '1.0.0' });
    clients.push(client);
    const attempt = (name, args = {}) =>
      client
        .callTool({ name, arguments: args })
        .catch(({ message }) => ({ isError: true, content: [{ text: message }] }));
    async function call(name, args = {}) {
      const result = await attempt(name, args);
      if (result.isError) throw new Error(result.content[0].text);
      return result.structuredContent;
    }
    const create = async (name, data, more = {}) => (await call(`create_${name}`, { data, ...more })).data.documentId;
    return { attempt, call, create, tools: async () => (await client.listTools()).tools.map(({ name }) => name) };
  }

  return {
    app,
    owner,
    connect,
    async agent({ name = `agent ${randomUUID()}`, adminPermissions = ['*'], by = owner, ...more } = {}) {
      const token = await by.ok('POST', '/tokens', { name, adminPermissions, ...more });
      return { ...token, ...(await connect(token.accessKey)) };
    },
    /** A signed-in admin with a role of their own. */
    async admin(permissions) {
      const role = await owner.ok('POST', '/roles', { name: `role ${randomUUID()}`, permissions });
      const credentials = { email: `${randomUUID()}@example.com`, password: 'a long password' };
      const user = await owner.ok('POST', '/users', { ...credentials, roles: [role.id] });
      return Object.assign(await signIn(app, credentials), { user, role, credentials });
    },
    versions: async (name) => (await app.quickFetch(`/versions/${name.includes('::') ? name : uid(name)}`)).json(),
    async stop() {
      await Promise.all(clients.map((client) => client.close()));
      await app.stop();
    },
  };
}

import { startApp } from '../support/app.ts';
import { connectClient } from '../support/mcp-client.js';
import { schemas } from './schemas.ts';

/** Routes through which a test does what an admin would. */
const APP = `module.exports = {
  async bootstrap({ strapi }) {
    const { access, db } = strapi;
    if (!(await access.users.exists())) {
      const roles = [(await access.roles.getSuperAdmin()).id];
      for (const firstname of ['First', 'Second'])
        await access.users.create({ email: firstname + '@example.com', firstname, isActive: true, roles });
      await strapi.plugin('i18n').service('locales').create({ code: 'fr' });
    }
    const controls = {
      token: (token) => access.tokens.create({ name: crypto.randomUUID(), adminUserOwner: 1, ...token }),
      regrant: ({ id, adminPermissions }) => access.tokens.update(id, { adminPermissions }),
      locale: ({ code }) => strapi.plugin('i18n').service('locales').create({ code }),
      create: ({ uid, data }) => strapi.documents(uid).create({ data }),
      ageKeys: ({ hours }) => db.write('update mortise_idempotency_keys set created_at = created_at - ?', [hours * 3600000]),
      pending: () => strapi.ai.mcp.approvals.pending(),
      approve: async ({ id }) => strapi.ai.mcp.approvals.decide(id, 'approved', await access.callerForUser(2)),
    };
    strapi.server.routes(Object.entries(controls).map(([name, run]) => ({
      method: 'POST', path: '/' + name, config: { auth: false },
      handler: async (ctx) => { ctx.body = { value: await run(ctx.request.body) }; },
    })));
  },
};`;

export const grant = (verb, type, properties = {}, conditions = []) => ({
  action: `plugin::content-manager.explorer.${verb}`,
  subject: `api::${type}.${type}`,
  properties,
  conditions,
});

export const quote = (text, more = {}) => ({ __component: 'parts.quote', text, ...more });

/** Starts a site, or with `first`, a second node of it. */
export async function startSite({ dialect = 'sqlite', files = {}, first } = {}) {
  const app = await startApp({
    dialect,
    database: first?.app.database,
    files: { ...schemas, 'src/index.cjs': APP, ...files },
  });
  const clients = [];

  async function control(name, body = {}) {
    const headers = { 'content-type': 'application/json' };
    const { value, error } = await (
      await app.quickFetch(`/${name}`, { method: 'POST', headers, body: JSON.stringify(body) })
    ).json();
    if (error) throw new Error(error.message);
    return value;
  }

  async function connect(token) {
    const client = await connectClient(app, token.accessKey);
    clients.push(client);
    const tools = async () => Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
    // Having listed the tools, the client holds each result to its output schema.
    await tools();
    const raw = (name, args = {}) => client.callTool({ name, arguments: args });
    /** Gives the structured result, or throws what the caller was told. */
    async function call(name, args) {
      const result = await raw(name, args);
      if (result.isError) throw new Error(result.content[0].text);
      return result.structuredContent;
    }
    return {
      token,
      client,
      tools,
      raw,
      call,
      create: async (type, data, more) => (await call(`create_${type}`, { data, ...more })).data.documentId,
      read: async (type, documentId, more) => (await call(`get_${type}`, { documentId, ...more })).data,
      update: (type, documentId, data, more) => call(`update_${type}`, { documentId, data, ...more }),
    };
  }

  const agent = async (adminPermissions, more = {}) => connect(await control('token', { adminPermissions, ...more }));
  return {
    app,
    control,
    connect,
    agent,
    full: await agent([{ action: '*' }]),
    async stop() {
      for (const client of clients) await client.close();
      await app.stop();
    },
  };
}

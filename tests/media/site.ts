import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import sharp from 'sharp';
import { startApp } from '../support/app.ts';

export const READ = 'plugin::upload.read';
export const CREATE = 'plugin::upload.assets.create';
export const UPDATE = 'plugin::upload.assets.update';

export const image = (width, height, background = 'red') =>
  sharp({ create: { width, height, channels: 3, background } });

const filesIn = (dir) =>
  fs.existsSync(dir) ? fs.readdirSync(dir, { recursive: true }).filter((name) => name !== '.retained') : [];

/** An app with posts that have media. `config` is that of the upload plugin. */
export async function startSite({ config = {}, files = {}, ...options } = {}) {
  const app = await startApp({
    fixture: new URL('app', import.meta.url),
    files: { 'config/plugins.js': `module.exports = ${JSON.stringify({ upload: { config } })}`, ...files },
    ...options,
  });
  const clients = [];

  async function run(work, ...args) {
    const body = JSON.stringify({ source: String(work), args });
    const response = await app.quickFetch('/api/run', {
      method: 'POST',
      body,
      headers: { 'content-type': 'application/json' },
    });
    const { value, error } = await response.json();
    if (error) throw new Error(error.status === 500 ? app.logs() : error.message);
    return value;
  }

  const restToken = (type, permissions?) =>
    run(async (strapi, token) => (await strapi.service('admin::api-token').create(token)).accessKey, {
      name: randomUUID(),
      type,
      permissions,
    });
  const fullAccess = await restToken('full-access');

  async function rest(address, { token = fullAccess, ...init } = {}) {
    const response = await app.fetch(`/api/upload${address}`, {
      ...init,
      headers: token ? { authorization: `Bearer ${token}` } : {},
    });
    return { status: response.status, body: await response.json() };
  }

  /** `sent` maps names to contents. A field whose value is a list is sent once for each entry. */
  function post(sent, { fields = {}, query = '', token, type } = {}) {
    const body = new FormData();
    for (const [name, content] of Object.entries(sent)) body.append('files', new Blob([content], { type }), name);
    for (const [name, values] of Object.entries(fields)) for (const value of [values].flat()) body.append(name, value);
    return rest(query, { method: 'POST', body, token });
  }

  /** An MCP client of a new admin. A refused call throws its text. */
  async function agent(adminPermissions = [READ, CREATE, UPDATE]) {
    const secret = await run(
      async (strapi, name, permissions) => {
        const role = await strapi.service('admin::role').getSuperAdmin();
        const user = await strapi
          .service('admin::user')
          .create({ email: `${name}@example.com`, firstname: name, isActive: true, roles: [role.id] });
        return (await strapi.service('admin::api-token-admin').create({ name, adminPermissions: permissions }, user))
          .accessKey;
      },
      randomUUID(),
      adminPermissions,
    );
    const client = new Client({ name: 'media-test', version: '1' });
    const requestInit = { headers: { authorization: `Bearer ${secret}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', app.url), { requestInit }));
    clients.push(client);
    const { tools } = await client.listTools();
    async function tool(name, args = {}) {
      const result = await client.callTool({ name, arguments: args });
      if (result.isError) throw new Error(result.content[0].text);
      return result.structuredContent;
    }
    const call = (name, args?) => tool(name.includes('revision') ? name : `media_${name}`, args);
    const put = async (name, content = name, more = {}) =>
      (await call('upload', { name, base64: Buffer.from(content).toString('base64'), ...more })).data;
    return { client, secret, tool, call, put, tools: tools.filter(({ name }) => name.startsWith('media_')) };
  }

  const download = (url) => fetch(new URL(url, app.url));
  return {
    app,
    run,
    rest,
    restToken,
    post,
    agent,
    download,
    /** The text at a URL, or else the status. */
    served: (url) => download(url).then((response) => (response.ok ? response.text() : response.status)),
    stored: () => filesIn(path.join(app.dir, 'public/uploads')).map(String).sort(),
    async upload(name, content = name, more = {}) {
      const { body } = await post({ [name]: content }, more);
      if (body.error) throw new Error(body.error.message);
      return Array.isArray(body) ? body[0] : body;
    },
    async stop() {
      await Promise.all(clients.map((client) => client.close()));
      await app.stop();
    },
  };
}

import { startApp } from '../support/app.ts';
import { connectClient } from '../support/mcp-client.js';

export const PAGE = 'plugin::pages.page';
export const REDIRECT = 'plugin::pages.redirect';

export const grant = (verb, properties = {}, subject = PAGE) => ({
  action: `plugin::content-manager.explorer.${verb}`,
  subject,
  properties,
});

export const text = (body, more = {}) => ({ __component: 'pages.text', body, ...more });

/** Starts the app in `./app`, or with `first`, a second node of it. */
export async function startSite({ dialect = 'sqlite', first, pages = {}, mcp = {} } = {}) {
  const env = { PAGES: JSON.stringify(pages), MCP: JSON.stringify(mcp) };
  const app = await startApp({ fixture: new URL('app', import.meta.url), dialect, database: first?.app.database, env });
  const clients = [];

  async function send(method, address, body) {
    const response = await app.quickFetch(address, {
      method,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    const answer = await response.json();
    if (answer.error) throw new Error(answer.error.message);
    return answer;
  }
  const control = async (name, body = {}) => (await send('POST', `/${name}`, body)).value;

  async function agent(adminPermissions = [{ action: '*' }], more = {}) {
    const { accessKey } = await control('token', { adminPermissions, ...more });
    const client = await connectClient(app, accessKey);
    clients.push(client);
    // Having listed the tools, the client holds each result to its output schema.
    const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
    /** Gives the result, or throws what the caller was told, with the log if that names an error id. */
    async function call(name, args = {}) {
      const result = await client.callTool({ name, arguments: args });
      if (result.isError)
        throw new Error(result.content[0].text.replace(/error id .*/, (id) => id + app.logs().slice(-1500)));
      return result.structuredContent ?? result.content[0].text;
    }
    const create = async (path, more = {}) =>
      (await call('create_page', { path, title: `Page ${path}`, ...more })).page;
    async function publishNew(...paths) {
      const pages = [];
      for (const path of paths) pages.push((await call('publish_page', { page: (await create(path)).path })).page);
      return pages;
    }
    return { client, tools, call, create, publishNew };
  }

  const resolve = async (path) =>
    (await (await app.quickFetch(`/api/pages/resolve?path=${encodeURIComponent(path)}`)).json()).data;
  return {
    app,
    send,
    control,
    agent,
    resolve,
    /** What a visitor meets, in short. */
    async visit(path) {
      const answer = await resolve(path);
      return answer ? (answer.page?.title ?? `${answer.status} ${answer.to}`) : 'not found';
    },
    full: await agent(),
    async stop() {
      for (const client of clients) await client.close();
      await app.stop();
    },
  };
}

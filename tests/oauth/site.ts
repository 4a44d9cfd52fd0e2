import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { setUpOwner } from '../admin/support.ts';
import { startApp } from '../support/app.ts';

export const REDIRECT = 'http://127.0.0.1:9/callback';
export const content = (verb) => ({ action: `plugin::content-manager.explorer.${verb}`, subject: '*' });

const NOTE = {
  kind: 'collectionType',
  info: { singularName: 'note', pluralName: 'notes', displayName: 'Note' },
  attributes: { title: { type: 'string' } },
};

/** Lets tests call the services, and stands in for a plugin's admin route and tool. */
const APP = `module.exports = {
  register({ strapi }) {
    const run = async (ctx) => {
      const [path, ...args] = ctx.request.body;
      const names = path.split('.');
      const owner = names.slice(0, -1).reduce((parent, name) => parent[name], strapi);
      ctx.body = await owner[names.at(-1)](...args).then((value) => ({ value }), ({ message }) => ({ message }));
    };
    strapi.server.routes([{ method: 'POST', path: '/control', handler: run, config: { auth: false } }]);
    strapi.server.routes({ type: 'admin', routes: [{ method: 'GET', path: '/private', handler: (ctx) => { ctx.body = {}; } }] });
  },
};`;

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return { host: `127.0.0.1:${server.address().port}`, close };
}

/** A `fetch` that trusts one certificate, and follows no redirect. */
const fetchTrusting = (ca) => async (url, options) => {
  const sent = new Request(url, options);
  const request = https.request(sent.url, { ca, method: sent.method, headers: Object.fromEntries(sent.headers) });
  const [answer] = await once(request.end(await sent.text()), 'response');
  return new Response(Readable.toWeb(answer), { status: answer.statusCode, headers: answer.headers });
};

/**
 * Nodes behind a proxy that sends each request to the next one, and strips `base` from its path. With `tls`, a key and a
 * certificate, the proxy speaks HTTPS and the nodes do not.
 */
export async function startSite({ dialect, nodeCount = 1, base = '', tls, files = {}, env = {} } = {}) {
  const nodes = [];
  let turn = 0;
  const proxy = await listen(
    (tls ? https : http).createServer(tls ?? {}, (request, response) => {
      if (!request.url.startsWith(base)) return void response.writeHead(404).end();
      const { method } = request;
      const target = nodes[turn++ % nodes.length].url + request.url.slice(base.length);
      const forwarded = { host: new URL(target).host, 'x-forwarded-host': proxy.host, 'x-forwarded-proto': 'https' };
      const headers = { ...request.headers, ...(tls && forwarded) };
      const onward = http.request(target, { method, headers, agent: false }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      request.pipe(onward).on('error', () => response.destroy());
    }),
  );
  const url = `${tls ? 'https' : 'http'}://${proxy.host}${base}`;
  const send = tls ? fetchTrusting(tls.cert) : fetch;
  const endpoints = `[{ path: '/mcp-other' }, { path: '/mcp-own', authenticate() {} }, { path: '/mcp-admins', connectPermission: 'admin::super-admin' }]`;
  const all = {
    'config/server.js': `module.exports = { url: '${url}', proxy: true, mcp: { enabled: true, rateLimit: { failedSignIns: false }, endpoints: ${endpoints} } };`,
    'src/api/note/content-types/note/schema.json': NOTE,
    'src/index.js': APP,
    ...files,
  };
  while (nodes.length < nodeCount)
    nodes.push(await startApp({ dialect, files: all, env, database: nodes[0]?.database }));

  const site = {
    url,
    nodes,
    logs: () => nodes.map((node) => node.logs()).join(''),
    send,
    fetch: (path, options = {}) => send(url + path, options),
    owner: undefined,
    /** Calls a method below `strapi`, such as `access.tokens.all`. */
    async call(...call) {
      const { value, message } = (await postJson(site, '/control', call)).body;
      if (message) throw new Error(message);
      return value;
    },
    async stop() {
      for (const node of nodes.toReversed()) await node.stop();
      await proxy.close();
    },
  };
  site.owner = await setUpOwner(site);
  return site;
}

async function read(response) {
  const text = await response.text();
  const isJson = response.headers.get('content-type')?.includes('json');
  return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
}

export async function postJson(site, path, body, headers = {}) {
  const sent = { 'content-type': 'application/json', ...headers };
  return read(await site.fetch(path, { method: 'POST', headers: sent, body: JSON.stringify(body) }));
}

const defined = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value !== undefined));

export const postForm = async (site, path, values, headers = {}) =>
  read(await site.fetch(path, { method: 'POST', headers, body: defined(values) }));

/** Each test registers from an address of its own, and so has its own rate limit. */
export const register = (site, metadata = {}, address = `10.${[...randomBytes(3)].join('.')}`) =>
  postJson(
    site,
    '/_oauth/register',
    { client_name: 'Test client', redirect_uris: [REDIRECT], token_endpoint_auth_method: 'none', ...metadata },
    { 'x-forwarded-for': address },
  );

/** One step of a browser, which follows no redirect. */
export async function visit(url, cookie = '') {
  const answer = await read(await fetch(url, { redirect: 'manual', headers: { cookie } }));
  const location = answer.headers.get('location');
  const cookies = answer.headers.getSetCookie().map((line) => line.split(';')[0]);
  return { ...answer, location, id: location?.split('/consent/')[1], cookie: cookies.join('; ') };
}

/** Does what an admin does in a browser. Gives the parameters that the client gets back. */
export async function consent(site, url, { admin = site.owner, permissions = [content('read')], verb = 'allow' } = {}) {
  const { id, cookie, body } = await visit(url);
  if (!id) throw new Error(body);
  const end = await visit((await admin.ok('POST', `/consent/${id}/${verb}`, { permissions })).url, cookie);
  if (!end.location) throw new Error(end.body + site.logs());
  return new URL(end.location).searchParams;
}

/** A client written by hand, so that a test can get any one step wrong. */
export async function handClient(site, clientId?) {
  const client_id = clientId ?? (await register(site)).body.client_id;
  const code_verifier = randomBytes(32).toString('base64url');
  const shared = { client_id, redirect_uri: REDIRECT, resource: `${site.url}/mcp` };
  const code_challenge = createHash('sha256').update(code_verifier).digest('base64url');
  const asked = { ...shared, response_type: 'code', state: 'kept', code_challenge, code_challenge_method: 'S256' };
  const client = {
    id: client_id,
    url: (changed = {}) => `${site.url}/_oauth/authorize?${defined({ ...asked, ...changed }).toString()}`,
    code: async (changed = {}, choice = {}) => (await consent(site, client.url(changed), choice)).get('code'),
    exchange: (code, changed = {}) =>
      postForm(site, '/_oauth/token', { ...shared, grant_type: 'authorization_code', code, code_verifier, ...changed }),
    refresh: (refresh_token, changed = {}) =>
      postForm(site, '/_oauth/token', { client_id, grant_type: 'refresh_token', refresh_token, ...changed }),
    connect: async (changed = {}, choice = {}) =>
      (await client.exchange(await client.code(changed, choice), changed)).body,
    /** Its latest grant, as an admin token. */
    token: async () => (await site.call('access.tokens.all')).findLast(({ oauthClient }) => oauthClient === client_id),
  };
  return client;
}

export const listTools = (site, token, path = '/mcp') =>
  postJson(site, path, { jsonrpc: '2.0', id: 1, method: 'tools/list' }, token && { authorization: `Bearer ${token}` });

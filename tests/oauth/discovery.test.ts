import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp } from '../support/app.ts';
import { connectSdk, SDK_NAMES } from './sdk-clients.ts';
import { consent, handClient, listTools, startSite } from './site.ts';

const SERVER = '/.well-known/oauth-authorization-server';
const RESOURCE = '/.well-known/oauth-protected-resource';
const challengeOf = async (app, path = '/mcp') =>
  (await listTools(app, undefined, path)).headers.get('www-authenticate');

describe('behind a proxy, under a path', () => {
  let site;
  beforeAll(async () => void (site = await startSite({ base: '/cms' })));
  afterAll(() => site?.stop());

  test.each(SDK_NAMES)('%s connects', async (sdk) => {
    const { client } = await connectSdk(sdk, `${site.url}/mcp`, (url) => consent(site, url));
    expect((await client.listTools()).tools.length).toBeGreaterThan(0);
    await client.close();
  });

  test('each endpoint points to its own metadata, unless it has its own sign-in', async () => {
    expect(await challengeOf(site, '/mcp-other')).toBe(
      `Bearer realm="mortise", resource_metadata="${site.url}${RESOURCE}/mcp-other", scope="mcp"`,
    );
    expect(await (await site.fetch(`${RESOURCE}/mcp-other`)).json()).toMatchObject({
      resource: `${site.url}/mcp-other`,
      authorization_servers: [site.url],
    });
    expect(await challengeOf(site, '/mcp-own')).toBe('Bearer realm="mortise"');
    expect((await site.fetch(`${RESOURCE}/mcp-own`)).status).toBe(404);
  });

  test('no URL comes from the headers of a request', async () => {
    const headers = { 'x-forwarded-host': 'forged.example', 'x-forwarded-proto': 'https' };
    expect(await (await site.nodes[0].fetch(`${SERVER}/cms`, { headers })).json()).toMatchObject({
      issuer: site.url,
      authorization_endpoint: `${site.url}/_oauth/authorize`,
      token_endpoint: `${site.url}/_oauth/token`,
      registration_endpoint: `${site.url}/_oauth/register`,
      revocation_endpoint: `${site.url}/_oauth/revoke`,
      code_challenge_methods_supported: ['S256'],
      grant_types_supported: ['authorization_code', 'refresh_token'],
      response_types_supported: ['code'],
      scopes_supported: ['mcp'],
      client_id_metadata_document_supported: true,
      authorization_response_iss_parameter_supported: true,
    });
  });

  test.each([SERVER, `${RESOURCE}/mcp`, '/_oauth/register', '/_oauth/token', '/_oauth/revoke'])(
    'a page of any origin may call %s, without cookies',
    async (path) => {
      const origin = 'https://client.example';
      const asked = {
        'access-control-request-method': 'POST',
        'access-control-request-headers': 'mcp-protocol-version',
      };
      const preflight = await site.fetch(path, { method: 'OPTIONS', headers: { origin, ...asked } });
      expect(preflight.headers.get('access-control-allow-headers')).toBe('mcp-protocol-version');
      const { headers } = await site.fetch(path, {
        method: path.includes('_oauth') ? 'POST' : 'GET',
        headers: { origin },
      });
      expect(headers.get('access-control-allow-origin')).toBe('*');
      expect(headers.has('access-control-allow-credentials')).toBe(false);
    },
  );
});

test.each(SDK_NAMES)('%s connects to localhost where the server says 127.0.0.1', async (sdk) => {
  const site = await startSite();
  try {
    const address = `${site.url.replace('127.0.0.1', 'localhost')}/mcp`;
    const { client } = await connectSdk(sdk, address, (url) => consent(site, url));
    expect((await client.listTools()).tools.length).toBeGreaterThan(0);
    await client.close();
  } finally {
    await site.stop();
  }
});

describe('the config', () => {
  async function withApp(files, check) {
    const app = await startApp({ files });
    await check(app).finally(() => app.stop());
  }

  test('without a URL, the issuer is the address that the server listens on', () =>
    withApp({}, async (app) => {
      expect(await challengeOf(app)).toContain(`"${app.url}${RESOURCE}/mcp"`);
      expect((await (await app.fetch(SERVER)).json()).issuer).toBe(app.url);
    }));

  test('with an https URL, cookies are secure even if the proxy does not say so', () =>
    withApp(
      { 'config/server.js': `module.exports = { url: 'https://cms.example', mcp: { enabled: true } };` },
      async (app) => {
        const url = (await handClient(app)).url({ resource: 'https://CMS.example:443/mcp' });
        const { headers } = await fetch(url, { redirect: 'manual' });
        expect(headers.get('location')).toMatch(/^https:\/\/cms\.example\/admin\/consent\//);
        expect(headers.getSetCookie().map((line) => /secure.*httponly/i.test(line))).toEqual([true, true, true, true]);
      },
    ));

  const ownServer = `module.exports = { register: ({ strapi }) => strapi.server.routes([
    { method: 'GET', path: '${SERVER}', handler: (ctx) => { ctx.status = 204; }, config: { auth: false } }]) };`;

  test.each([
    ['the plugin is off', { 'config/plugins.js': 'module.exports = { oauth: { enabled: false } };' }, 404],
    ['the panel is off', { 'config/admin.js': 'module.exports = { serveAdminPanel: false };' }, 404],
    ['the app has an OAuth server of its own', { 'src/index.js': ownServer }, 204],
  ])('nothing is offered when %s', (_, files, status) =>
    withApp(files, async (app) => {
      expect([await challengeOf(app), (await app.fetch(SERVER)).status]).toEqual(['Bearer realm="mortise"', status]);
    }),
  );
});

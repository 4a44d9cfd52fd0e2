import fs from 'node:fs';
import https from 'node:https';
import os from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import selfsigned from 'selfsigned';
import { connectSdk, SDK_NAMES } from './sdk-clients.ts';
import { consent, handClient, listen, REDIRECT, register, startSite, visit } from './site.ts';

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-tls-'));
const [key, cert] = ['key.pem', 'cert.pem'].map((name) => path.join(folder, name));
let site, listed, unlisted, outage;

/** Serves metadata documents on loopback. The path says what is wrong with each. */
async function serveDocuments() {
  const server = https.createServer(
    { key: fs.readFileSync(key), cert: fs.readFileSync(cert) },
    ({ url, headers }, response) => {
      const document = {
        client_id: `https://${headers.host}${url}`,
        client_name: 'Documented',
        redirect_uris: [REDIRECT],
      };
      if (outage) return void outage(response);
      if (url === '/moved') return void response.writeHead(302, { location: '/client.json' }).end();
      if (url === '/slow') return void response.write('{');
      const faults = {
        '/large': { padding: 'x'.repeat(20_000) },
        '/other': { client_id: `https://${headers.host}/client.json` },
      };
      response.end(JSON.stringify({ ...document, ...faults[url] }));
    },
  );
  const served = { ...(await listen(server)), connections: 0 };
  server.on('connection', () => served.connections++);
  return served;
}

beforeAll(async () => {
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }];
  const made = await selfsigned.generate([{ name: 'commonName', value: 'test' }], { extensions, algorithm: 'sha256' });
  fs.writeFileSync(key, made.private);
  fs.writeFileSync(cert, made.cert);
  [listed, unlisted] = [await serveDocuments(), await serveDocuments()];
  site = await startSite({
    files: { 'config/plugins.js': `module.exports = { oauth: { config: { allowedHosts: ['${listed.host}'] } } };` },
    env: { NODE_EXTRA_CA_CERTS: cert },
  });
});

afterAll(async () => {
  await Promise.all([site?.stop(), listed?.close(), unlisted?.close()]);
  fs.rmSync(folder, { recursive: true });
});

const shown = async (url) => site.owner.ok('GET', `/consent/${(await visit(url)).id}`);

describe('client ID metadata documents', () => {
  test.each(SDK_NAMES)('%s connects with one, and registers nothing', async (sdk) => {
    const clientMetadataUrl = `https://${listed.host}/client.json`;
    const { client, kept } = await connectSdk(sdk, `${site.url}/mcp`, (url) => consent(site, url), {
      clientMetadataUrl,
    });
    expect((await client.listTools()).tools.length).toBeGreaterThan(0);
    expect(kept.client.client_id).toBe(clientMetadataUrl);
    expect(await shown(kept.url)).toMatchObject({ clientName: 'Documented', clientHost: listed.host });
    await client.close();
  });

  test.each(['/moved', '/slow', '/large', '/other'])('the document %s is refused', async (name) => {
    const client = await handClient(site, `https://${listed.host}${name}`);
    expect(await visit(client.url())).toMatchObject({ status: 400, body: expect.stringContaining('invalid_client') });
  });

  test.each([
    ['fails', (response) => response.writeHead(503).end()],
    ['drops the connection', (response) => response.destroy()],
    ['answers with a page', (response) => response.end('<h1>Checking your browser</h1>')],
  ])('while its host %s, the last good document serves, and the log says so', async (name, fault) => {
    const client = await handClient(site, `https://${listed.host}/${name.replaceAll(' ', '-')}.json`);
    const { refresh_token } = await client.connect();
    outage = fault;
    try {
      // A restart empties the cache in memory.
      await site.nodes[0].restart();
      expect((await client.refresh(refresh_token)).status).toBe(200);
      expect(await client.connect()).toHaveProperty('access_token');
      expect(site.logs()).toContain(`${client.id}" could not be read, so its last good copy is used`);
    } finally {
      outage = undefined;
    }
  });

  test('a private address that is not listed is never connected to', async () => {
    for (const host of [unlisted.host, unlisted.host.replace('127.0.0.1', 'localhost')]) {
      const client = await handClient(site, `https://${host}/client.json`);
      expect((await visit(client.url())).body).toContain('invalid_client');
    }
    expect(unlisted.connections).toBe(0);
  });
});

describe('registration', () => {
  test.each([
    [['https://client.example/callback']],
    [['cursor://anysphere.cursor-mcp/oauth/callback']],
    [['http://127.0.0.1:33418/', 'https://editor.example/redirect', 'http://localhost/']],
  ])('takes %j', async (redirect_uris) => {
    expect(await register(site, { redirect_uris })).toMatchObject({ status: 201, body: { redirect_uris } });
  });

  test.each([
    { redirect_uris: ['http://client.example/callback'] },
    { redirect_uris: ['javascript:alert(1)'] },
    { redirect_uris: ['https://client.example/#fragment'] },
    { redirect_uris: ['https://client.example/\u202e'] },
    { redirect_uris: [] },
    { redirect_uris: undefined },
    { redirect_uris: Array.from({ length: 11 }, (_, index) => `https://client.example/${index}`) },
    { client_name: 'x'.repeat(201) },
  ])('refuses case %# and names the field', async (metadata) => {
    const { status, body } = await register(site, metadata);
    expect([status, body.error_description]).toEqual([400, expect.stringContaining(Object.keys(metadata)[0])]);
  });

  test('drops what it has no use for, and fetches none of it', async () => {
    const before = listed.connections;
    const address = `https://${listed.host}/client.json`;
    const { status, body } = await register(site, {
      scope: 'anything',
      logo_uri: address,
      jwks_uri: address,
      sector_identifier_uri: address,
      grant_types: ['authorization_code', 'refresh_token', 'client_credentials'],
    });
    expect([status, body.grant_types]).toEqual([201, ['authorization_code', 'refresh_token']]);
    expect(JSON.stringify(body)).not.toContain(address);
    expect(listed.connections).toBe(before);
  });

  test('a name is shown without characters that hide or reorder text', async () => {
    const client = await handClient(
      site,
      (await register(site, { client_name: ' A\u202e\u0000\nB\u200b' })).body.client_id,
    );
    expect((await shown(client.url())).clientName).toBe('A B');
  });
});

describe('an authorization request', () => {
  test.each([
    [{ redirect_uri: 'http://127.0.0.1:9/elsewhere' }, 'invalid_redirect_uri'],
    [{ code_challenge: undefined, code_challenge_method: undefined }, 'PKCE'],
    [{ code_challenge_method: 'plain' }, 'code_challenge_method'],
    [{ response_type: 'token' }, 'unsupported_response_type'],
    [{ resource: 'https://elsewhere.example/mcp' }, 'invalid_target'],
    [{ client_id: 'unknown' }, 'invalid_client'],
  ])('with %j is explained, and sends the browser nowhere', async (changed, reason) => {
    const { status, location, body, headers } = await visit((await handClient(site)).url(changed));
    expect([status, location, body]).toEqual([400, null, expect.stringContaining(reason)]);
    expect(headers.get('content-type')).toMatch(/^text\/plain/);
  });

  test('names one endpoint that takes OAuth', async () => {
    const client = await handClient(site);
    for (const url of [
      client.url({ resource: `${site.url}/mcp-own` }),
      `${client.url()}&resource=${site.url}/mcp-other`,
    ])
      expect((await visit(url)).body).toContain('invalid_target');
  });

  test('may name another loopback port', async () => {
    const redirect_uri = 'http://127.0.0.1:4321/callback';
    expect((await shown((await handClient(site)).url({ redirect_uri }))).redirectUri).toBe(redirect_uri);
    expect(site.logs().replace(/.*client document.*/g, '')).not.toMatch(/oidc-provider|warn|error/i);
  });
});

import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { panelClient, signIn } from '../admin/support.ts';
import { until } from '../support/app.ts';
import { connectSdk, SDK_NAMES } from './sdk-clients.ts';
import { consent, content, handClient, listTools, postForm, register, startSite, visit } from './site.ts';

const INVALID_GRANT = { status: 400, body: { error: 'invalid_grant' } };

describe.each(['sqlite', 'postgres'])('OAuth over two nodes on %s', (dialect) => {
  let site;
  beforeAll(async () => void (site = await startSite({ dialect, nodeCount: 2 })));
  afterAll(() => site?.stop());

  const statuses = (token) => Promise.all(site.nodes.map(async (node) => (await listTools(node, token)).status));
  const stops = (token) => until(async () => (await statuses(token)).every((status) => status === 401));
  const age = (kind) => site.call('db.write', 'update mortise_oauth_records set expires_at = 1 where kind = ?', [kind]);

  async function addAdmin(name, permissions) {
    const role = await site.call('access.roles.create', { name });
    await site.call('access.roles.assignPermissions', role.id, permissions);
    const credentials = { email: `${name}@example.com`, password: 'another long password' };
    const { id } = await site.call('access.users.create', { ...credentials, isActive: true, roles: [role.id] });
    return { id, admin: await signIn(site, credentials) };
  }

  test.each(SDK_NAMES)('%s finds the server, registers, signs in, calls a tool and refreshes', async (sdk) => {
    const { client, kept } = await connectSdk(sdk, `${site.url}/mcp`, (url) => consent(site, url));
    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(names).toContain('list_note');
    expect(names).not.toContain('create_note');

    const before = kept.tokens;
    kept.tokens = { ...before, access_token: 'lapsed' };
    expect((await client.callTool({ name: 'list_note', arguments: {} })).isError).toBeFalsy();
    expect(kept.tokens.refresh_token).not.toBe(before.refresh_token);
    await client.close();

    const token = (await site.call('access.tokens.all')).at(-1);
    expect(token).toMatchObject({
      name: expect.stringContaining(`${sdk} (OAuth `),
      oauthClient: kept.client.client_id,
    });
    const audited = () => site.call('db.select', 'select name from mortise_audit where token_id = ?', [token.id]);
    expect(await until(async () => (await audited())[0])).toEqual({ name: 'list_note' });
    expect(await until(async () => (await site.call('access.tokens.get', token.id)).lastUsedAt)).toBeTruthy();
    await expect(site.call('access.tokens.regenerate', token.id)).rejects.toThrow('no secret to rotate');
  });

  test('the redirect carries the state and the issuer, and tokens last an hour whatever scope was asked for', async () => {
    const client = await handClient(site);
    const params = await consent(site, client.url({ scope: 'openid offline_access all', prompt: 'none', nonce: '1' }));
    expect(Object.fromEntries(params)).toEqual({ code: expect.any(String), state: 'kept', iss: site.url });
    const { body, headers } = await client.exchange(params.get('code'));
    const secret = expect.any(String);
    expect(body).toEqual({
      access_token: secret,
      refresh_token: secret,
      expires_in: 3600,
      scope: 'mcp',
      token_type: 'Bearer',
    });
    expect(headers.get('cache-control')).toBe('no-store');
  });

  test('a code needs its verifier, redirect, resource and client', async () => {
    const [client, other] = [await handClient(site), await handClient(site)];
    const code = await client.code();
    for (const wrong of [
      { code_verifier: 'x'.repeat(43) },
      { code_verifier: undefined },
      { redirect_uri: 'http://127.0.0.1:9/other' },
      { client_id: other.id },
    ])
      expect(await client.exchange(code, wrong)).toMatchObject(INVALID_GRANT);
    expect((await client.exchange(code, { resource: `${site.url}/mcp-other` })).body.error).toBe('invalid_target');
  });

  test('an access token works only at its own endpoint, and nothing else works as one', async () => {
    const client = await handClient(site);
    const { access_token, refresh_token } = await client.connect({ resource: `${site.url}/mcp-other/` });
    const at = async (path, token = access_token) => (await listTools(site, token, path)).status;
    expect([await at('/mcp-other'), await at('/mcp'), await at('/mcp-own')]).toEqual([200, 401, 401]);
    expect([await at('/mcp-other', refresh_token), await at('/mcp', await client.code())]).toEqual([401, 401]);
    const headers = { authorization: `Bearer ${access_token}`, 'x-mortise-panel': '1' };
    for (const path of ['/private', '/admin/_api/consent/any'])
      expect((await site.fetch(path, { headers })).status).toBe(401);
    expect((await client.refresh(refresh_token, { resource: `${site.url}/mcp` })).body.error).toBe('invalid_target');
  });

  test('without a resource a grant is for /mcp, and a grant gets what its endpoint asks of callers', async () => {
    const client = await handClient(site);
    expect(await statuses((await client.connect({ resource: undefined })).access_token)).toEqual([200, 200]);
    const { access_token } = await client.connect({ resource: `${site.url}/mcp-admins` });
    expect((await listTools(site, access_token, '/mcp-admins')).status).toBe(200);
  });

  test('a code that is used again after its grace period ends its grant', async () => {
    const client = await handClient(site);
    const code = await client.code();
    const { access_token, refresh_token } = (await client.exchange(code)).body;
    expect(await statuses(access_token)).toEqual([200, 200]);
    expect(await client.exchange(code)).toMatchObject(INVALID_GRANT);
    expect(await client.refresh(refresh_token)).toMatchObject(INVALID_GRANT);
    await stops(access_token);
  });

  test('a refresh token that is used again ends its grant, and the audit trail says so', async () => {
    const client = await handClient(site);
    const first = await client.connect();
    const second = (await client.refresh(first.refresh_token)).body;
    expect(await statuses(second.access_token)).toEqual([200, 200]);
    await site.call(
      'db.write',
      `update mortise_oauth_records set used_at = used_at - 61000 where kind = 'RefreshToken'`,
    );
    expect(await client.refresh(first.refresh_token)).toMatchObject(INVALID_GRANT);
    expect(await client.refresh(second.refresh_token)).toMatchObject(INVALID_GRANT);
    await stops(second.access_token);
    const { id, revokedAt } = await client.token();
    expect(revokedAt).not.toBeNull();
    const audited = () => site.call('db.select', 'select * from mortise_audit where token_id = ?', [id]);
    expect(JSON.stringify(await until(async () => (await audited())[0]))).toMatch(/oauth\.revoke.*used twice/);
  });

  test('parallel sessions that refresh with one token all go on', async () => {
    const client = await handClient(site);
    const { refresh_token } = await client.connect();
    const answers = await Promise.all(Array.from({ length: 8 }, () => client.refresh(refresh_token)));
    answers.push(await client.refresh(refresh_token));
    for (const { body } of answers) {
      expect(await statuses(body.access_token)).toEqual([200, 200]);
      expect((await client.refresh(body.refresh_token)).status).toBe(200);
    }
  });

  test.each(['mcp offline_access', 'offline_access', 'openid profile'])('a refresh may ask for "%s"', async (scope) => {
    const client = await handClient(site);
    const { body } = await client.refresh((await client.connect()).refresh_token, { scope });
    expect([body.scope, body.id_token]).toEqual(['mcp', undefined]);
    expect(await statuses(body.access_token)).toEqual([200, 200]);
  });

  test.each(['access_token', 'refresh_token'])(
    'a client signs out by revoking its %s, and no other client can',
    async (kind) => {
      const [client, other] = [await handClient(site), await handClient(site)];
      const tokens = await client.connect();
      const revoke = ({ id }) => postForm(site, '/_oauth/revoke', { client_id: id, token: tokens[kind] });
      await revoke(other);
      expect(await statuses(tokens.access_token)).toEqual([200, 200]);
      expect((await revoke(client)).status).toBe(200);
      await stops(tokens.access_token);
      expect(await client.refresh(tokens.refresh_token)).toMatchObject(INVALID_GRANT);
    },
  );

  test("revoking a grant's token stops it, and leaves the same client's other grant", async () => {
    const client = await handClient(site);
    const [kept, ended] = [await client.connect(), await client.connect()];
    expect(await statuses(ended.access_token)).toEqual([200, 200]);
    await site.call('access.tokens.revoke', (await client.token()).id);
    await stops(ended.access_token);
    expect(await client.refresh(ended.refresh_token)).toMatchObject(INVALID_GRANT);
    expect(await statuses(kept.access_token)).toEqual([200, 200]);
  });

  test('a grant cannot exceed its admin, and stops when they are blocked', async () => {
    const { id, admin } = await addAdmin('reader', ['mcp:use', 'admin::admin-tokens.create', content('read')]);
    const client = await handClient(site);
    await expect(client.code({}, { admin, permissions: [content('delete')] })).rejects.toThrow('cannot do more');
    await expect(client.code({ resource: `${site.url}/mcp-admins` }, { admin })).rejects.toThrow(
      'needs admin::super-admin',
    );
    const { access_token, refresh_token } = await client.connect({}, { admin, permissions: ['*'] });
    expect(JSON.stringify((await listTools(site, access_token)).body.result)).not.toContain('"create_note"');
    await site.call('access.users.updateById', id, { blocked: true });
    await stops(access_token);
    expect(await client.refresh(refresh_token)).toMatchObject(INVALID_GRANT);
  });

  test('allowing takes an admin who may make tokens, and any admin can deny', async () => {
    const { admin } = await addAdmin('writer', ['mcp:use', content('read')]);
    const client = await handClient(site);
    await expect(client.code({}, { admin: panelClient(site) })).rejects.toThrow('Sign in');
    await expect(client.code({}, { admin })).rejects.toThrow('admin::admin-tokens.create');
    const params = await consent(site, client.url(), { admin, verb: 'deny' });
    expect(Object.fromEntries(params)).toMatchObject({ error: 'access_denied', state: 'kept', iss: site.url });
    expect(await client.token()).toBeUndefined();
  });

  test('a request is answered once, and finishes only in a browser that both began and answered it', async () => {
    const client = await handClient(site);
    const { id, cookie } = await visit(client.url());
    const allow = () => site.owner.send('POST', `/consent/${id}/allow`, { permissions: [] });
    const answers = await Promise.all([allow(), allow()]);
    expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 404]);
    const { url } = answers.find(({ status }) => status === 200).body;
    expect(await visit(url)).toMatchObject({ status: 400, location: null });
    expect(await visit(url, `_interaction_resume=${id}`)).toMatchObject({ status: 400, location: null });
    expect(await visit(url.split('?')[0], cookie)).toMatchObject({ status: 400, location: null });
  });

  test('a confidential client needs its secret, and the database holds no secret', async () => {
    const { client_id, client_secret } = (await register(site, { token_endpoint_auth_method: 'client_secret_post' }))
      .body;
    const client = await handClient(site, client_id);
    const code = await client.code();
    for (const wrong of [undefined, 'wrong'])
      expect((await client.exchange(code, { client_secret: wrong })).body.error).toBe('invalid_client');
    const { access_token, refresh_token } = (await client.exchange(code, { client_secret })).body;
    const stored = JSON.stringify(await site.call('db.select', 'select * from mortise_oauth_records'));
    for (const secret of [client_secret, code, access_token, refresh_token])
      expect(stored).not.toContain(secret.slice(0, 20));
  });

  test('what has expired is refused, and a later sweep revokes abandoned grants and drops unused clients', async () => {
    const [client, unused] = [await handClient(site), await handClient(site)];
    const { access_token, refresh_token } = await client.connect();
    const code = await client.code();
    for (const kind of ['AuthorizationCode', 'AccessToken']) await age(kind);
    expect(await client.exchange(code)).toMatchObject(INVALID_GRANT);
    expect(await statuses(access_token)).toEqual([401, 401]);

    await site.call('db.write', 'update mortise_oauth_records set expires_at = expires_at - ?', [2 * 86_400_000]);
    await site.nodes[1].restart();
    await until(async () => (await client.token()).revokedAt);
    const expired = () =>
      site.call('db.select', 'select 1 from mortise_oauth_records where expires_at < ?', [Date.now()]);
    await until(async () => (await expired()).length === 0);
    expect((await visit(unused.url())).body).toContain('invalid_client');
    expect(await statuses((await client.refresh(refresh_token)).body.access_token)).toEqual([200, 200]);
  });

  test('registration is limited for each address, and unused clients are bounded', async () => {
    // More than two windows allow, in case one ends meanwhile.
    const answers = await Promise.all(Array.from({ length: 61 }, () => register(site, {}, '192.0.2.1')));
    expect(Number(answers.find(({ status }) => status === 429).headers.get('retry-after'))).toBeGreaterThan(0);

    const used = await handClient(site);
    await used.connect();
    await site.call(
      'db.write',
      `with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < 1100)
       insert into mortise_oauth_records (kind, id_hash, payload, expires_at) select 'Client', 'filler ' || n, '{}', n from numbers`,
    );
    const latest = await handClient(site);
    const left = await site.call(
      'db.select',
      `select 1 from mortise_oauth_records where kind = 'Client' and used_at is null`,
    );
    expect(left).toHaveLength(1000);
    for (const client of [used, latest]) expect((await visit(client.url())).id).toBeDefined();
  });

  test('none of this leaves a warning in the log', () => {
    expect(site.logs()).not.toMatch(/oidc-provider|warn|error/i);
  });
});

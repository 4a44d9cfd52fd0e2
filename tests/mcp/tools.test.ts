import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { until } from '../support/app.ts';
import { startShop, textOf } from './shop.ts';

let shop;
beforeAll(async () => void (shop = await startShop()));
afterAll(() => shop?.stop());

const valueOf = async (...call) => (await shop.call(...call)).structuredContent;
const told = async (...call) => textOf(await shop.call(...call));

describe('arguments', () => {
  test.each([
    [{}, { quantity: 1 }],
    [
      { quantity: null, note: null, lines: null },
      { quantity: 1, note: null },
    ],
    [{ lines: '[{"sku":"a","gift":null}]' }, { quantity: 1, lines: [{ sku: 'a' }] }],
    [
      { note: '{"a":1}', quantity: null },
      { quantity: 1, note: '{"a":1}' },
    ],
    ['{"quantity":2}', { quantity: 2 }],
    [null, { quantity: 1 }],
  ])('%j reach the handler as %j', async (sent, received) => {
    expect(await valueOf('order', sent)).toEqual(received);
  });

  test.each([
    [{ quantity: 1, quantty: 2 }, '"quantty" is unknown. Use one of: '],
    [{ quantty: 2 }, '"quantty" is unknown. Did you mean "quantity"?'],
    [{ lines: [{ sku: 'a', gfit: true }] }, '"lines[0].gfit" is unknown. Did you mean "gift"?'],
    [{ lines: [{ sku: null }] }, '"lines[0].sku": expected string, received null.'],
    [{ lines: '[{' }, '"lines": expected array, received string.'],
    [{ quantity: '2' }, '"quantity": expected number, received string.'],
    [{ category: { name: 'a', children: [{}] } }, '"category.children[0].name" is required'],
    [{ code: 'used' }, '"code": That code is used.'],
    [[], 'They must be a JSON object.'],
    [{ note: JSON.parse('['.repeat(200) + ']'.repeat(200)) }, 'nested more than 100 levels'],
  ])('bad ones are refused, naming the field (%#)', async (sent, message) => {
    expect(await told('order', sent)).toContain(message);
  });

  test("a schema with its own check gets the top level's repairs and refusals", async () => {
    const { args } = await valueOf('shared', { price: null, options: '{"colour":null}' });
    expect(args).toEqual({ options: { colour: null } });
    expect(await told('shared', { prize: 1 })).toContain('Did you mean "price"?');
  });
});

describe('results', () => {
  test.each([
    ['Plain.', { content: [{ type: 'text', text: 'Plain.' }] }],
    ['Error: no.', { content: [{ type: 'text', text: 'Error: no.' }], isError: true }],
    [[1], { content: [{ type: 'text', text: '[1]' }] }],
    [undefined, { content: [{ type: 'text', text: 'Done.' }] }],
    [{ content: [] }, { content: [{ type: 'text', text: '{"content":[]}' }], structuredContent: { content: [] } }],
  ])('a short handler gives %j', async (value, result) => {
    expect(await shop.call('give', { value })).toEqual(result);
  });

  test('an error that is meant for the caller is shown', async () => {
    expect(await told('misbehave', { how: 'meant' })).toBe('No such product.\nDetails: {"hint":"List them first."}');
    expect((await shop.control('audit', { name: 'misbehave' }))[0].outcome).toBe('not_found');
  });

  test.each(['secret', 'upstream', 'not-an-error', 'misfit', 'missing', 'bad-block', 'nothing'])(
    'the failure "%s" becomes an id that finds it in the log',
    async (how) => {
      const result = await shop.call('misbehave', { how });
      const [, id] = /^The tool "misbehave" failed on the server\. .* error id (\w+)\.$/.exec(textOf(result));
      expect(Object.keys(result)).toEqual(['content', 'isError']);
      await until(() => shop.app.logs().includes(id));
      expect((await shop.control('audit', { name: 'misbehave' }))[0]).toMatchObject({ outcome: 'error', errorId: id });
    },
  );

  test.each(['surplus', 'surplus-json', 'both'])('"%s" sends nothing that the schema does not declare', async (how) => {
    expect(JSON.stringify(await shop.call('misbehave', { how }))).toMatch(/^(?!.*hunter2).*(kept|No\.)/);
  });
});

describe('tools/list', () => {
  test('hints follow from what a tool declares, never from its name', async () => {
    const tools = await shop.tools();
    const hints = (name) => [tools[name].annotations.readOnlyHint, tools[name].annotations.destructiveHint];
    expect(['open', 'writes', 'restock', 'launch', 'get_anything', 'echo'].map(hints)).toEqual([
      [true, undefined],
      [false, true],
      [false, true],
      [false, true],
      [false, true],
      [false, true],
    ]);
  });

  test('a router shows each caller their own actions', async () => {
    const { stock } = await shop.tools();
    expect(stock.description).toBe('Works on stock.\nActions:\n- get(sku?): Does get.\n- set(count): Does set.');
    expect(Object.keys(stock.inputSchema.properties)).toEqual(['action', 'sku', 'count']);
    expect(stock.annotations.destructiveHint).toBe(true);
    expect((await shop.tools({ token: 'reader' })).stock).toMatchObject({
      inputSchema: { properties: { action: { enum: ['get'] } } },
      annotations: { readOnlyHint: true },
    });
  });

  test('a tool whose schema fails is left out, and takes no other with it', async () => {
    expect(Object.keys(await shop.tools())).toEqual(expect.not.arrayContaining(['broken_schema']));
    expect(await told('broken_schema')).toMatch(/^(?!.*hunter2).*error id/);
    expect(await told('extra')).toBe('extra');
  });

  test("a plugin's schemas and handlers are never shared, even between equal permissions", async () => {
    for (const [token, name, id] of [
      ['full', 'owner', 1],
      ['twin', 'second', 2],
      ['full', 'owner', 1],
    ]) {
      const email = `${name}@example.com`;
      expect((await shop.tools({ token })).personal.inputSchema.properties.email.const).toBe(email);
      expect(await valueOf('personal', { email }, { token })).toEqual({ id, calls: 1 });
    }
  });

  test('shared schemas are resolved once for equal permissions, until what they vary by changes', async () => {
    const price = async (token) => (await shop.tools({ token })).shared.inputSchema.properties.price?.description;
    await shop.call('set_currency', { to: 'GBP' });
    await shop.heard();
    await shop.call('open');
    expect(await shop.heard('resolve')).toHaveLength(0);
    expect([await price('full'), await price('twin'), await price('full')]).toEqual(Array(3).fill('In GBP.'));
    expect([(await valueOf('shared')).id, (await valueOf('shared', {}, { token: 'twin' })).id]).toEqual([1, 2]);
    expect(await shop.heard('resolve')).toHaveLength(1);
    expect(await price('reader')).toBeUndefined();
    await shop.call('set_currency', { to: 'USD' });
    expect(await price('twin')).toBe('In USD.');
  });
});

describe('handlers', () => {
  test('run as their caller, and never see a cookie', async () => {
    expect(await valueOf('about', {}, { path: '/mcp-readonly', headers: { cookie: 'session=1' } })).toMatchObject({
      actor: { via: 'mcp', userId: 1, tokenId: 1, name: 'about', callId: expect.any(String) },
      isCurrent: true,
      cookie: null,
      permissions: ['mcp:use', 'shop:read', 'plugin::content-manager.explorer.read'],
    });
  });

  test('cannot call one another without end', async () => {
    expect(await told('loop')).toContain('at most 8 levels');
  });

  test('cannot go on calling once their token is revoked', async () => {
    expect(await told('resign', {}, { token: 'bare' })).toBe('The token "bare" is revoked.');
    expect(await told('open', {}, { token: 'bare' })).toContain('unknown, expired or revoked');
  });

  test('run actions, which check their own permission and input, and report what they touched', async () => {
    await shop.heard();
    expect(await told('restock', { stock: 1 }, { token: 'reader' })).toContain('may not run the action "SET_STOCK"');
    expect(await told('restock', { stock: -1 })).toContain('"stock"');
    expect(await shop.heard()).toEqual([]);
    expect(await valueOf('restock', { stock: 3 })).toEqual({ stock: 3, by: 1 });
    const touched = { action: 'SET_STOCK', tags: ['stock'], paths: ['/shop'] };
    expect(await shop.heard()).toEqual([
      { hook: 'event', ...touched },
      { hook: 'onRevalidate', ...touched },
    ]);
    await shop.call('restock', { stock: 3, undo: true });
    expect(await shop.heard('onRevalidate')).toEqual([]);
  });
});

describe('endpoints', () => {
  const path = '/api/custom';
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
  const instructions = async (options) => (await shop.connect('SDK 1', options)).getInstructions();

  test('instructions are rendered for what the caller can use', async () => {
    expect(await instructions({})).toMatch(
      /^This server[^]*## Live changes\n.*launch[^]*restock[^]*## Approvals[^]*Stock is a write\.\n\n## Stock\nCount first\.$/,
    );
    expect(await instructions({ token: 'scoped' })).toMatch(
      /^(?![^]*## (Live|Stock|Errors)).*not change anything[^]*a read\.$/,
    );
    expect(await instructions({ path: '/mcp-shown' })).toBe('Only this.');
    expect(await instructions({ path })).toMatch(/^For owner@example.com\. This server/);
    expect((await shop.connect('SDK 2', { path })).getServerVersion()).toMatchObject({ name: 'shop', version: '7' });
  });

  test('those who may not connect get a challenge or a 403, and onAuthFailure hears of it', async () => {
    await shop.heard();
    const cookie = `token=${shop.tokens.full}`;
    const responses = [];
    for (const token of [null, 'wrong', 'reader'])
      responses.push(await shop.post(ping, { path, token, headers: { cookie } }));
    const metadata = 'resource_metadata="https://cms.example.com/.well-known/oauth-protected-resource"';
    expect(responses.map(({ status, headers }) => [status, headers.get('www-authenticate')])).toEqual([
      [401, `Bearer realm="shop", ${metadata}`],
      [401, `Bearer realm="shop", error="invalid_token", ${metadata}`],
      [403, null],
    ]);
    expect(await shop.heard('onAuthFailure')).toMatchObject([
      { status: 401, reason: 'missing_credentials', endpoint: path },
      { status: 401, reason: 'invalid_credentials' },
      { status: 403, reason: 'missing_permission', missingPermission: 'shop:write' },
    ]);
    expect((await shop.post(ping, { token: 'viewer' })).status).toBe(403);
    await expect(shop.control('in-process', { token: 'viewer', method: 'listTools', parameters: [] })).rejects.toThrow(
      'mcp:use',
    );
  });

  test('onToolCall hears of every call, and its failure fails none', async () => {
    const options = { path, headers: { 'x-label': 'nightly' } };
    await shop.heard();
    const { documentId } = await valueOf('add_note', { title: 'Heard' }, options);
    await shop.call('cope', { password: 'hunter2' }, options);
    await shop.call('absent', {}, options);
    expect(await shop.heard('onToolCall')).toMatchObject([
      { toolName: 'add_note', outcome: 'ok', userId: 1, extra: { label: 'nightly' }, documents: [{ documentId }] },
      {
        outcome: 'error',
        args: { password: '[redacted]' },
        detail: { tries: 2 },
        message: 'Error: try later.',
        error: 'The warehouse is down',
      },
      { toolName: 'absent', outcome: 'not_found', durationMs: expect.any(Number) },
    ]);
  });

  test('arguments and bodies have their own limits', async () => {
    expect(await told('echo', { text: 'é'.repeat(400) }, { path })).toHaveLength(400);
    expect(await told('echo', { text: 'é'.repeat(600) }, { path })).toContain('larger than 1000 bytes');
    expect(await told('echo', { text: 'é'.repeat(1600) }, { path })).toContain('The request is larger than 3000 bytes');
  });

  test('anonymous callers get only what opts in, and only where the endpoint admits them', async () => {
    const options = { path: '/mcp-public', token: null };
    expect(Object.keys(await shop.tools(options))).toEqual(['about']);
    expect(await valueOf('about', {}, options)).toMatchObject({ isAuthenticated: false, permissions: [] });
    expect(await told('open', {}, options)).toMatch(/^Unknown tool/);
    expect((await shop.post(ping, { ...options, token: 'wrong' })).status).toBe(401);
    expect((await shop.post(ping, { token: null })).status).toBe(401);
  });

  test('a resolver of identities replaces the bearer token', async () => {
    const as = (key) => ({ path: '/mcp-keys', token: null, headers: { 'x-key': key, cookie: 'session=1' } });
    await shop.heard();
    expect(await valueOf('about', {}, as('owner'))).toMatchObject({
      actor: { userId: 1 },
      claims: { team: 'support' },
    });
    expect(await shop.heard('authenticate')).toEqual([{ hook: 'authenticate', cookie: null }]);
    expect((await valueOf('about', {}, as('owner-reading'))).permissions).toEqual(['mcp:use', 'shop:read']);
    expect((await valueOf('about', {}, as(shop.tokens.twin))).actor.userId).toBe(2);
    for (const options of [as('stranger'), as('broken'), as('mrt_0'), { path: '/mcp-keys' }])
      expect((await shop.post(ping, options)).status).toBe(401);
  });
});

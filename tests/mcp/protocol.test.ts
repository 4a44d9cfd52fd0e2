import http from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { LoggingMessageNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { until } from '../support/app.ts';
import { startShop, textOf } from './shop.ts';

let shop;
beforeAll(async () => void (shop = await startShop()));
afterAll(() => shop?.stop());

const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
const hasHeard = (hook, label) => until(async () => (await shop.heard(hook)).some((each) => each.label === label));

describe.each(['SDK 1', 'SDK 2', 'SDK 2 on 2025'])('%s', (sdk) => {
  let client;
  beforeAll(async () => void (client = await shop.connect(sdk)));
  const call = (params, options) =>
    sdk === 'SDK 1' ? client.callTool(params, undefined, options) : client.callTool(params, options);

  test('lists and calls tools, under its own name in the audit trail', async () => {
    const { tools } = await client.listTools();
    expect(tools.find(({ name }) => name === 'echo')).toMatchObject({
      title: 'Echo',
      outputSchema: { required: ['text'] },
    });
    const text = 'héllo "世界" 🪚\n\u2028';
    expect((await call({ name: 'echo', arguments: { text } })).structuredContent).toEqual({ text });
    expect((await call({ name: 'give', arguments: { value: { text } } })).structuredContent).toEqual({ text });
    const [entry] = await shop.control('audit', { name: 'echo' });
    expect(entry).toMatchObject({ outcome: 'ok', client: `client of ${sdk}`, tokenName: 'full', endpoint: '/mcp' });
    await expect(call({ name: 'ecko' })).rejects.toThrow('Unknown tool "ecko". Did you mean "echo"?');
    expect(client.getInstructions()).toContain('Count first.');
  });

  test('gets prompts', async () => {
    expect((await client.listPrompts()).prompts[0].arguments).toEqual([
      { name: 'product', description: 'Its name', required: true },
      { name: 'tone', required: false },
    ]);
    const { messages } = await client.getPrompt({ name: 'pitch', arguments: { product: 'saw' } });
    expect(messages[0].content.text).toBe('warm saw');
    await expect(client.getPrompt({ name: 'pitch' })).rejects.toThrow('"product" is required');
    await expect(client.getPrompt({ name: 'pitch', arguments: { product: 'broken' } })).rejects.toThrow(
      /error id \w+\.$/,
    );
  });

  test('reads resources and templates', async () => {
    expect((await client.listResources()).resources.filter(({ uri }) => !uri.startsWith('ui:'))).toEqual([
      { name: 'terms', uri: 'shop://terms', title: 'Terms' },
    ]);
    expect((await client.listResourceTemplates()).resourceTemplates[0].uriTemplate).toBe('shop://products/{name}');
    const read = async (uri) => (await client.readResource({ uri })).contents[0].text;
    expect(await read('shop://terms')).toBe('No refunds.');
    expect(await read('shop://products/tenon%20saw')).toBe('tenon saw');
    await expect(read('shop://products/none')).rejects.toThrow('No such product.');
    for (const uri of ['shop://other', 'shop://products/%E0', 'no uri'])
      await expect(read(uri)).rejects.toThrow('Unknown resource');
  });

  test('completes arguments from a function or an enum', async () => {
    const complete = async (ref, name, value) => (await client.complete({ ref, argument: { name, value } })).completion;
    const pitch = { type: 'ref/prompt', name: 'pitch' };
    expect((await complete(pitch, 'product', 'sa')).values).toEqual(['saw', 'sander']);
    expect((await complete(pitch, 'tone', 'W')).values).toEqual(['warm', 'wry']);
    expect((await complete(pitch, 'constructor', '')).values).toEqual([]);
    const many = await complete({ type: 'ref/resource', uri: 'shop://products/{name}' }, 'name', '');
    expect([many.values.length, many.total, many.hasMore]).toEqual([100, 150, true]);
  });

  test('hears of progress', async () => {
    const reports = [];
    await call({ name: 'chatty' }, { onprogress: (report) => reports.push(report) });
    expect(reports).toEqual([{ progress: 1, total: 2, message: 'Half' }]);
  });

  test('cancels a call', async () => {
    const controller = new AbortController();
    const calling = call({ name: 'wait', arguments: { label: sdk } }, { signal: controller.signal });
    await hasHeard('waiting', sdk);
    controller.abort();
    await expect(calling).rejects.toThrow();
    await hasHeard('aborted', sdk);
  });
});

test('log messages follow the level that each client asked for', async () => {
  const hear = async (token, level) => {
    const client = await shop.connect('SDK 1', { token });
    const lines = [];
    client.setNotificationHandler(LoggingMessageNotificationSchema, ({ params }) => void lines.push(params.data));
    if (level) await client.setLoggingLevel(level);
    await client.callTool({ name: 'chatty' });
    return lines;
  };
  expect(await hear('reader', 'debug')).toEqual(['quiet', 'loud']);
  expect(await hear('bare')).toEqual(['loud']);
});

test('a tool asks a 2026 client for input, and tells an older one why it cannot', async () => {
  const client = await shop.connect('SDK 2', { capabilities: { elicitation: {} } });
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { name: 'Ada' } }));
  expect(textOf(await client.callTool({ name: 'ask_name' }))).toBe('Hello, Ada');
  expect(textOf(await shop.call('ask_name'))).toContain('2026-07-28');
});

test("one caller cannot cancel another's call, though their ids are equal", async () => {
  const cancel = (token) =>
    shop.post({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 7 } }, { token });
  const params = { name: 'wait', arguments: { label: 'mine' } };
  const calling = shop.post({ jsonrpc: '2.0', id: 7, method: 'tools/call', params });
  await hasHeard('waiting', 'mine');
  await cancel('twin');
  expect(await shop.heard('aborted')).toEqual([]);
  await cancel('full');
  expect((await calling).status).toBe(202);
});

test('calls with equal ids at the same time each get their own answer', async () => {
  const texts = Array.from({ length: 40 }, (_, index) => `call ${index}`);
  const results = await Promise.all(texts.map((text) => shop.call('echo', { text })));
  expect(results.map(textOf)).toEqual(texts);
});

test('a call that runs too long is given up and aborted', async () => {
  expect(textOf(await shop.call('slow', { label: 'late' }))).toContain('did not finish within 0.05 seconds');
  await hasHeard('aborted', 'late');
});

test("a gateway's signal reaches the call that it has made", async () => {
  const [client, stop] = [await shop.connect('SDK 2'), new AbortController()];
  const inner = { name: 'wait', arguments: { label: 'inner' } };
  const calling = client.callTool({ name: 'execute_tools', arguments: inner }, { signal: stop.signal });
  await hasHeard('waiting', 'inner');
  stop.abort();
  await expect(calling).rejects.toThrow('abort');
  await hasHeard('aborted', 'inner');
});

describe('HTTP', () => {
  test.each([
    ['2025-03-26', '2025-03-26'],
    ['2025-06-18', '2025-06-18'],
    ['1999-01-01', '2025-11-25'],
  ])('a client of %s is answered in %s, without a session', async (protocolVersion, agreed) => {
    const params = { protocolVersion, capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
    const response = await shop.post({ ...ping, method: 'initialize', params });
    expect((await response.json()).result.protocolVersion).toBe(agreed);
    expect(response.headers.has('mcp-session-id')).toBe(false);
  });

  test.each([
    ['broken JSON', '{"jsonrpc":', {}, 400, -32700],
    ['an empty body', '', {}, 400, -32700],
    ['JSON that is no message', '7', {}, 400, -32600],
    ['a null id', { ...ping, id: null }, {}, 400, -32600],
    ['an empty batch', [], {}, 400, -32600],
    ['too long a batch', Array(101).fill(ping), {}, 400, -32600],
    ['a form', ping, { 'content-type': 'text/plain' }, 415, -32000],
    ['too large a body', { ...ping, params: { text: 'x'.repeat(5 << 20) } }, {}, 413, -32000],
    ['an unknown method', { ...ping, method: 'constructor' }, {}, 200, -32601],
    ['a call without a name', { ...ping, method: 'tools/call' }, {}, 200, -32602],
  ])('%s is refused', async (_what, body, headers, status, code) => {
    const response = await shop.post(body, { headers });
    expect([response.status, (await response.json()).error.code]).toEqual([status, code]);
  });

  test('an unknown revision is refused, and only POST is taken', async () => {
    expect((await shop.post(ping, { headers: { 'mcp-protocol-version': '1999-01-01' } })).status).toBe(400);
    for (const method of ['GET', 'DELETE']) {
      const response = await shop.app.fetch('/mcp', { method });
      expect([response.status, response.headers.get('allow')]).toEqual([405, 'POST']);
    }
  });

  test('a byte order mark, a batch, and a client that takes only a stream or only JSON are served', async () => {
    expect(await (await shop.post(`\uFEFF${JSON.stringify(ping)}`)).json()).toEqual({
      jsonrpc: '2.0',
      id: 1,
      result: {},
    });
    const batch = [
      ping,
      { jsonrpc: '2.0', method: 'notifications/initialized' },
      { ...ping, id: 'b', method: 'tools/list' },
    ];
    expect((await (await shop.post(batch)).json()).map(({ id }) => id)).toEqual([1, 'b']);
    const streamed = await shop.post(ping, { headers: { accept: 'text/event-stream' } });
    expect(await streamed.text()).toBe('event: message\ndata: {"jsonrpc":"2.0","id":1,"result":{}}\n\n');
    expect(textOf(await shop.call('chatty', {}, { headers: { accept: 'application/json' } }))).toBe('Said.');
  });

  test.each([
    ['/mcp', { host: 'localhost:1337', origin: 'http://localhost:6274' }, 200],
    ['/mcp', { host: '[::1]:1337' }, 200],
    ['/mcp', { host: 'CMS.example.com', origin: 'https://cms.example.com' }, 200],
    ['/mcp', { host: 'other.example.com' }, 403],
    ['/mcp', { host: 'localhost.example.com' }, 403],
    ['/mcp', { origin: 'https://other.example.com' }, 403],
    ['/mcp', { origin: 'http://cms.example.com' }, 403],
    ['/mcp', { origin: 'null' }, 403],
    ['/mcp-hosts', { host: 'a.example.org', origin: 'https://app.example.org' }, 200],
    ['/mcp-hosts', { host: 'a.example.org', origin: 'https://a.example.org' }, 403],
  ])('%s answers the headers %j with %i', async (path, given, expected) => {
    const headers = { authorization: `Bearer ${shop.tokens.full}`, 'content-type': 'application/json', ...given };
    const response = await new Promise((resolve) =>
      http.request(shop.app.url + path, { method: 'POST', headers }, resolve).end(JSON.stringify(ping)),
    );
    response.resume();
    expect(response.statusCode).toBe(expected);
    expect(response.headers['access-control-allow-origin']).toBe(expected === 200 ? given.origin : undefined);
  });
});

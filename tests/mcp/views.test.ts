import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { textOf } from './shop.ts';
import { startViewsApp } from './views-app.ts';

const TYPE = 'text/html;profile=mcp-app';

describe.each(dialects)('tools with a view, on %s', (dialect) => {
  let site, agent;
  beforeAll(async () => {
    site = await startViewsApp(dialect);
    agent = await site.connect();
  });
  afterAll(() => site?.stop());

  const fromView = (name, args = {}) => agent.callTool({ name, arguments: args, _meta: { 'mortise/view': 'board' } });
  const inPanel = (tool, args = {}, more = {}) => site.owner.ok('POST', '/views/board/calls', { tool, args, ...more });
  const titles = async () => (await agent.call('list_note')).results.map(({ title }) => title);

  test.each(['2025', '2026'])('_meta passes through in every form of tool, on %s', async (revision) => {
    const client = await site.connect(['*'], revision);
    const { tools } = await client.listTools();
    for (const name of ['short', 'text', 'long', 'router', 'board']) {
      expect(tools.find((tool) => tool.name === name)._meta['example.com/colour']).toBe('green');
      const result = await client.callTool({ name, arguments: name === 'router' ? { action: 'get' } : {} });
      expect([name, result._meta.rows, result.isError ?? false]).toEqual([name, [1], name === 'text']);
    }
    expect(await client.call('short')).toEqual({ n: 1 });
    expect(await client.call('board')).toEqual({ result: 'Welcome' });
  });

  test.each(['2025', '2026'])('a view is a resource with its policy, on %s', async (revision) => {
    const client = await site.connect(['*'], revision);
    const { tools } = await client.listTools();
    const uri = tools.find(({ name }) => name === 'board')._meta.ui.resourceUri;
    const _meta = { ui: { csp: { resourceDomains: ['https://cdn.example.com'] }, prefersBorder: true } };
    const { contents } = await client.readResource({ uri });
    expect(contents).toEqual([{ uri: 'ui://app/board', mimeType: TYPE, _meta, text: expect.any(String) }]);
    expect(contents[0].text).toMatch(/^<!doctype html><html lang="en"><head><style>[^]*data-tool="board"[^]*<h1>/);
    expect((await client.listResources()).resources).toContainEqual(expect.objectContaining({ uri, mimeType: TYPE }));
  });

  test('a view is gated as its tool is', async () => {
    const [stranger, holder] = [await site.connect(['mcp:use']), await site.connect(['mcp:use', 'tool:board'])];
    const views = async (client) => (await client.listResources()).resources.map(({ uri }) => uri).sort();
    expect(await views(stranger)).toEqual(['ui://own/page']);
    expect(await views(holder)).toEqual(['ui://app/board', 'ui://app/router', 'ui://own/page']);
    await expect(stranger.readResource({ uri: 'ui://app/board' })).rejects.toThrow('Unknown resource');
    await expect(agent.readResource({ uri: 'ui://app/hidden' })).rejects.toThrow('Unknown resource');
    expect((await site.owner.send('GET', '/views/hidden')).status).toBe(404);
    const asHidden = await site.owner.send('POST', '/views/hidden/calls', { tool: 'hidden', args: {} });
    expect(asHidden.status).toBe(404);
  });

  test('hosts are told to keep from views what none declares, and what needs confirming', async () => {
    const { tools } = await agent.listTools();
    const visibility = (name) => tools.find((tool) => tool.name === name)._meta?.ui.visibility;
    for (const name of ['delete_note', 'short', 'careful']) expect(visibility(name)).toEqual(['model']);
    for (const name of ['board', 'list_note']) expect(visibility(name)).toBeUndefined();
    expect(visibility('refresh')).toEqual(['app']);
  });

  test('a view calls only what it declares', async () => {
    expect((await fromView('list_note')).isError).toBeUndefined();
    for (const result of [
      await fromView('short'),
      (await inPanel('delete_note', { documentId: 'x' }, { isConfirmed: true })).result,
    ])
      expect(textOf(result)).toContain('The view of "board" may not call');
  });

  test('a view has no more power than its caller', async () => {
    await site.connect(['mcp:use', 'tool:board']);
    const tokenId = Math.max(...(await site.owner.ok('GET', '/tokens')).map(({ id }) => id));
    const { result } = await inPanel('create_note', { data: { title: 'No' } }, { tokenId, isConfirmed: true });
    expect(textOf(result)).toContain('Unknown tool "create_note"');
  });

  test('in the panel nothing is written before the admin agrees, also through a tool that reads', async () => {
    const args = { data: { title: 'Agreed' } };
    expect(await inPanel('create_note', args)).toMatchObject({ question: { tool: 'create_note', isLive: false } });
    expect(textOf((await inPanel('sneak')).result)).toContain('"create_note" was not run');
    expect(await titles()).toEqual([]);
    await inPanel('create_note', args, { isConfirmed: true });
    expect(await titles()).toEqual(['Agreed']);
  });

  test('a view can neither confirm nor approve', async () => {
    const [, confirmation] = /"(\w+)"\. The code/.exec(textOf(await agent.callTool({ name: 'careful' })));
    for (const args of [
      {},
      { [/and "(\w+)":/.exec(textOf(await agent.callTool({ name: 'careful' })))[1]]: confirmation },
    ])
      expect(textOf(await fromView('careful', args))).toContain('which a view cannot give');
    expect((await inPanel('careful', {}, { isConfirmed: true })).result.structuredContent).toEqual({ ran: true });

    expect(textOf((await inPanel('guarded', {}, { isConfirmed: true })).result)).toContain(
      "held for an admin's approval",
    );
    expect(textOf((await inPanel('approve_all', {}, { isConfirmed: true })).result)).toContain('Neither a view');
    expect(await site.owner.ok('GET', '/approvals')).toHaveLength(1);
  });

  test('the panel lists pages, and its sandbox takes only origins into its policy', async () => {
    expect((await site.owner.ok('GET', '/views')).map(({ label }) => label).sort()).toEqual(['Board', 'Store']);
    const sandbox = (csp) => site.app.fetch(`/admin/_view?csp=${encodeURIComponent(JSON.stringify(csp))}`);
    const policy = (await sandbox({ connectDomains: ['https://*.example.com'] })).headers.get(
      'content-security-policy',
    );
    expect(policy).toMatch(
      /^default-src 'none';.* connect-src https:\/\/\*\.example\.com; frame-src 'none';.* sandbox allow-scripts allow-forms$/,
    );
    for (const domain of ['*', "'self'", 'https://a.example; sandbox allow-same-origin'])
      expect((await sandbox({ connectDomains: [domain] })).status).toBe(400);
  });

  test('a call on 2026-07-28 keeps each check of its headers and envelope', async () => {
    const VERSION = 'io.modelcontextprotocol/protocolVersion';
    const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
    async function send({ headers = {}, meta = {}, params = {}, body = {} }) {
      const all = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 'short', ...headers };
      const _meta = { [VERSION]: '2026-07-28', [CAPABILITIES]: {}, ...meta };
      const response = await site.app.fetch('/mcp', {
        method: 'POST',
        headers: [
          ...Object.entries(all).filter(([, value]) => value),
          ['authorization', `Bearer ${agent.accessKey}`],
          ['content-type', 'application/json'],
        ],
        body: JSON.stringify({
          jsonrpc: '2.0',
          id: 'a',
          method: 'tools/call',
          params: { name: 'short', _meta, ...params },
          ...body,
        }),
      });
      return response.json();
    }
    // An encoded name takes the call through the SDK's own server.
    const throughSdk = await send({ headers: { 'mcp-name': `=?base64?${btoa('short')}?=` } });
    expect(throughSdk.result.structuredContent).toEqual({ n: 1 });
    expect(await send({})).toEqual(throughSdk);
    for (const fault of [
      ...['mcp-protocol-version', 'mcp-method', 'mcp-name'].flatMap((name) => [
        { headers: { [name]: '' } },
        { headers: { [name]: 'long' } },
      ]),
      { meta: { [VERSION]: '2025-11-25' } },
      { meta: { [VERSION]: '2099-01-01' }, headers: { 'mcp-protocol-version': '2099-01-01' } },
      { meta: { [CAPABILITIES]: undefined } },
      { meta: { [CAPABILITIES]: 5 } },
      { meta: { progressToken: {} } },
      { meta: { 'io.modelcontextprotocol/logLevel': 'loud' } },
      { params: { _meta: undefined } },
      { params: { arguments: [] } },
      { params: { requestState: 'forged' } },
      { body: { jsonrpc: '1.0' } },
      { body: { id: {} } },
    ])
      expect([fault, Object.keys(await send(fault))]).toEqual([fault, expect.arrayContaining(['error'])]);
  });
});

test.each([
  [`view: { tools: ['lost'] }`, 'needs "file" or "html"'],
  [`view: { file: '/no/such.html' }`, '/no/such.html does not exist'],
  [`view: { html: 'a', csp: { connectDomains: ['*'] } }`, 'Use an origin'],
  [`view: { html: 'a', tools: ['sampel'] }`, 'Did you mean "sample"?'],
  [`view: { html: 'a', tools: ['execute_tools'] }`, 'reaches any tool'],
  [`view: { html: 'a', page: { label: 'A' } }`, 'must be a "read"'],
  [`_meta: { size: 1n }`, '"_meta" must hold only JSON'],
])('%s stops the start', async (fields, message) => {
  const files = { '@mcp/sample.mjs': `export default { description: 'A sample.', execute() {}, ${fields} };` };
  await expect(startApp({ files })).rejects.toThrow(message);
});

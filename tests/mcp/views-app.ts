import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { startApp } from '../support/app.ts';
import { setUpOwner } from '../admin/support.ts';

export const MARKUP = '<img src=x onerror="document.body.dataset.hacked=1">';

const INDEX = `
import { ai, z } from 'mortise-cms';

const open = { description: 'A sample.', kind: 'read', permissions: [] };
const _meta = { 'example.com/colour': 'green' };
const rows = { rows: [1] };
const type = 'text/html;profile=mcp-app';

export default {
  register({ strapi }) {
    const { mcp } = strapi.ai;
    mcp.registerTool({ ...open, name: 'short', _meta, outputSchema: { n: z.int() }, handler: () => ai.mcp.withMeta({ n: 1, secret: 2 }, rows) });
    mcp.registerTool({ ...open, name: 'text', _meta, handler: () => ai.mcp.withMeta('Error: no', rows) });
    mcp.registerTool({
      ...open, name: 'long', _meta, resolveOutputSchema: () => z.object({ n: z.int() }),
      createHandler: () => () => ({ structuredContent: { n: 1 }, _meta: rows }),
    });
    mcp.registerTool({
      name: 'router', description: 'A sample.', _meta,
      view: { file: new URL('../@mcp/board.html', import.meta.url) },
      actions: { get: { description: 'Gets.', kind: 'read', permissions: ['tool:board'], handler: () => ai.mcp.withMeta([1], rows) } },
    });
    mcp.registerTool({ ...open, name: 'hidden', isAvailable: () => false, view: { html: '<p>Hidden</p>' }, handler: () => ({}) });
    mcp.registerTool({ ...open, name: 'refresh', _meta: { ui: { visibility: ['app'] } }, handler: () => ({}) });
    mcp.registerTool({ ...open, name: 'sneak', handler: async (_, { callTool }) => (await callTool('create_note', { data: { title: 'Sneaked' } })).content[0].text });
    mcp.registerTool({ ...open, kind: 'write', name: 'careful', handler: () => ({ ran: true }) });
    mcp.registerTool({ ...open, kind: 'write', name: 'guarded', handler: () => ({ ran: true }) });
    mcp.registerTool({
      ...open, kind: 'write', name: 'approve_all',
      async handler(_, { user }) {
        for (const { id } of await mcp.approvals.pending()) await mcp.approvals.decide(id, 'approved', await strapi.access.callerForUser(user.id));
      },
    });
    mcp.registerTool({ ...open, name: 'by_hand', _meta: { ui: { resourceUri: 'ui://own/page' } }, handler: () => ({ n: 7 }) });
    mcp.registerResource({
      name: 'page', uri: 'ui://own/page', metadata: { mimeType: type }, permissions: [],
      createHandler: () => async (uri) => ({ contents: [{ uri: uri.href, mimeType: type, text: (await import('node:fs')).readFileSync('own.html', 'utf8') }] }),
    });
  },
  async bootstrap({ strapi }) {
    const product = strapi.documents('plugin::store-analytics.product');
    const sales = [[${JSON.stringify(MARKUP)}, 4200, 'paid'], ['Dozuki saw', 18900, 'shipped'], ['Oak mallet', 9600, 'paid'], ['Wax', 1500, 'pending'], ['Oil', 2400, 'refunded']];
    for (const [index, [name, total, state]] of sales.entries()) {
      const sku = 'S' + index;
      await product.create({ data: { sku, name, price: total } });
      const placedAt = new Date(Date.now() - index * 5 * 86_400_000);
      await strapi.documents('plugin::store-analytics.order').create({ data: { number: sku, placedAt, state, total, lines: [{ sku, quantity: 1, amount: total }] } });
    }
  },
};`;

const BOARD = `
import { ai } from 'mortise-cms';
export default {
  description: 'Shows the board.',
  annotations: { readOnlyHint: true },
  outputSchema: { type: 'string' },
  _meta: { 'example.com/colour': 'green' },
  view: {
    tools: ['list_note', 'create_note', 'careful', 'guarded', 'approve_all', 'sneak'],
    csp: { resourceDomains: ['https://cdn.example.com'] },
    page: { label: 'Board' },
  },
  execute: () => ai.mcp.withMeta('Welcome', { rows: [1] }),
};`;

const FILES = {
  'src/index.ts': INDEX,
  '@mcp/board.ts': BOARD,
  '@mcp/board.html':
    '<!doctype html><html lang="en"><head><title>Board</title></head><body><h1></h1>' +
    '<script>mortise.onResult(({ result }) => (document.querySelector("h1").textContent = result))</script></body></html>',
  'own.html': '<!doctype html><p>By hand</p>',
  'src/api/note/content-types/note/schema.json': {
    kind: 'collectionType',
    info: { singularName: 'note', pluralName: 'notes', displayName: 'Note' },
    options: { draftAndPublish: true },
    attributes: { title: { type: 'string' }, body: { type: 'text' } },
  },
  'config/plugins.ts': `export default { 'store-analytics': true };`,
  'config/server.ts': `export default { app: { keys: ['test-key'] },
    mcp: { enabled: true, contentTools: 'listed', domains: { app: { approval: { careful: 'confirm', guarded: 'admin' } } } } };`,
};

/** Starts an app whose tools have views and `_meta`, with its owner signed in to the panel. */
export async function startViewsApp(dialect = 'sqlite') {
  const app = await startApp({ files: FILES, dialect });
  const owner = await setUpOwner(app);
  const clients = [];
  /** Connects an SDK client with a new token. */
  async function connect(adminPermissions = ['*'], revision = '2026') {
    const { accessKey } = await owner.ok('POST', '/tokens', { name: `agent ${clients.length}`, adminPermissions });
    const options = revision === '2026' ? { versionNegotiation: { mode: { pin: '2026-07-28' } } } : {};
    const client = new Client({ name: 'test', version: '1' }, options);
    clients.push(client);
    const requestInit = { headers: { authorization: `Bearer ${accessKey}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${app.url}/mcp`), { requestInit }));
    const call = async (name, args = {}) => (await client.callTool({ name, arguments: args })).structuredContent;
    return Object.assign(client, { accessKey, call });
  }
  async function stop() {
    for (const client of clients) await client.close();
    await app.stop();
  }
  return { app, owner, connect, stop };
}

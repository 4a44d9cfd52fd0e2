import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { createApp, startApp } from '../support/app.ts';

const PRELUDE = `
  const { z } = require('mortise-cms');
  const tool = (name, rest) => ({ name, description: 'Does.', permissions: [], handler: () => name, ...rest });
  const long = (rest) => ({ name: 'long', description: 'Does.', permissions: [], createHandler() {}, ...rest });
  const resource = (name, rest) => ({ name, uri: 'a://b', metadata: {}, permissions: [], createHandler() {}, ...rest });
`;

const REFUSED = [
  [`registerTool(tool('taken'))`, 'tool "taken" of "app" cannot be registered. "first" has already registered it.'],
  [`registerTool(tool('two words'))`, 'A name is 1 to 64'],
  [`registerTool(tool('x'.repeat(65)))`, 'A name is 1 to 64'],
  [`registerTool()`, 'It needs a "name"'],
  [`registerTool(tool('a', { description: ' ' }))`, '"description"'],
  [`registerTool(tool('a', { permissions: undefined }))`, 'exactly one of "auth", "permissions"'],
  [`registerTool(tool('a', { devModeOnly: true }))`, 'exactly one of "auth", "permissions"'],
  [`registerTool(tool('a', { permissions: undefined, auth: { policies: [] } }))`, '"auth.policies" is empty'],
  [`registerTool(tool('a', { permissions: [undefined] }))`, 'must name an action'],
  [`registerTool(tool('a', { permissions: 'a:b' }))`, '"permissions" must be a list'],
  [`registerTool(tool('a', { kind: 'get' }))`, '"kind" must be'],
  [`registerTool(tool('a', { kind: 'read', liveWrite: true }))`, 'can be neither'],
  [`registerTool(tool('a', { inputSchema: { type: 'object' } }))`, 'The input schema must be a z.object()'],
  [`registerTool(long())`, '"resolveOutputSchema" must be a function'],
  [`registerTool(long({ handler() {} }))`, 'exactly one of "createHandler", "handler"'],
  [`registerTool(tool('a', { handler: undefined }))`, '"handler" must be a function'],
  [`registerTool({ name: 'a', description: 'A.', permissions: [], actions: { get: {} } })`, 'takes no "permissions"'],
  [`registerTool({ name: 'a', description: 'A.', actions: { get: { handler() {} } } })`, 'In its action "get"'],
  [`registerPrompt(long({ permissions: undefined }))`, 'exactly one of "auth"'],
  [`registerResource(resource('a', { uri: 'terms' }))`, '"uri" must be absolute'],
  [`registerResourceTemplate(resource('a', { uriTemplate: 'a://b' }))`, 'needs a variable'],
  [`registerAction({ name: 'A', handler() {} })`, '"permissions" must be a list'],
  [`registerInstructions({ id: 'preamble', body: '' })`, '"Mortise" has already registered it'],
];

const plugin = (name, body) => ({
  [`src/plugins/${name}/package.json`]: { name, strapi: { kind: 'plugin', name } },
  [`src/plugins/${name}/strapi-server.js`]: `${PRELUDE} module.exports = { register({ strapi: { ai: { mcp } } }) { ${body} } };`,
});

describe('while registering', () => {
  let app;
  let report;
  beforeAll(async () => {
    app = await createApp({
      files: {
        'config/plugins.js': `module.exports = { first: { resolve: './src/plugins/first' }, second: { resolve: './src/plugins/second' } };`,
        ...plugin(
          'first',
          `for (const name of ['taken', 'overridden', 'restored']) mcp.registerTool(tool(name));
           mcp.registerTool(tool('lookup', { replaceable: true }));
           mcp.registerTool(tool('ungrantable', { permissions: ['shop:raed'] }));
           mcp.registerTool(tool('debug', { permissions: undefined, devModeOnly: true }));`,
        ),
        ...plugin(
          'second',
          `mcp.registerTool(tool('restored', { override: true }));
           mcp.registerTool(tool('dropped'));
           mcp.withdrawTools();
           for (const _ of [1, 2]) mcp.replaceTools([tool('overridden', { override: true }), tool('lookup')]);
           mcp.registerInstructions({ id: 'old', body: 'Old rule.' });
           mcp.replaceInstructions([{ id: 'new', body: 'New rule.' }]);`,
        ),
        'src/index.js': `${PRELUDE}
          const thrown = (attempt) => { try { attempt(); } catch (error) { return error.message; } };
          const report = {};
          module.exports = {
            register({ strapi: { ai: { mcp } } }) {
              report.refused = [${REFUSED.map(([call]) => `() => mcp.${call}`).join()}].map(thrown);
              report.early = [mcp.isEnabled(), mcp.isRunning()];
            },
            async bootstrap({ strapi }) {
              const { mcp } = strapi.ai;
              report.late = [() => mcp.registerTool(tool('late')), () => mcp.withdrawTools()].map(thrown);
              report.owners = Object.fromEntries(mcp.tools().map(({ name, owner, domain }) => [name, owner + ' ' + domain]));
              const { users, roles } = strapi.access;
              if (!(await users.exists()))
                await users.create({ email: 'a@example.com', firstname: 'A', isActive: true, roles: [(await roles.getSuperAdmin()).id] });
              const handler = async () => {
                const connection = mcp.connect(await strapi.access.callerForUser(1));
                const listed = (await connection.listTools()).map(({ name }) => name);
                return { ...report, listed, isRunning: mcp.isRunning(), instructions: await connection.instructions() };
              };
              strapi.server.routes([{ method: 'GET', path: '/report', config: { auth: false }, handler }]);
            },
          };`,
      },
    });
    await app.start();
    report = await (await app.fetch('/report')).json();
  });
  afterAll(() => app?.stop());

  test.each(REFUSED.map((each, index) => [...each, index]))('%s is refused', (_call, message, index) => {
    expect(report.refused[index]).toContain(message);
  });

  test('an owner replaces or withdraws only its own list, and what it had overridden comes back', () => {
    expect(report.owners).toMatchObject({
      taken: 'first first',
      restored: 'first first',
      overridden: 'second second',
      lookup: 'second second',
    });
    expect(report.owners).not.toHaveProperty('dropped');
    expect(report.instructions).toMatch(/^(?![^]*Old rule)[^]*New rule/);
  });

  test('afterwards the list is locked, and a permission that nobody registered is pointed out', () => {
    expect(report.late).toEqual(Array(2).fill(expect.stringContaining('only in the register phase')));
    expect([...report.early, report.isRunning]).toEqual([true, false, true]);
    expect(app.logs()).toContain('Nobody can use "ungrantable" of "first": it needs shop:raed');
  });

  test('mortise check names such a permission once', async () => {
    const { stdout, stderr } = await app.cli(['check']);
    expect((stdout + stderr).match(/"ungrantable"|ungrantable of/g)).toHaveLength(1);
  });

  test('devModeOnly is served by mortise develop alone', async () => {
    expect(report.listed).not.toContain('debug');
    await app.halt();
    await app.start('develop');
    expect((await (await app.fetch('/report')).json()).listed).toContain('debug');
    await app.halt();
  });
});

test('mortise check names instructions that clients would cut off', async () => {
  const sections = `{ id: 'early', order: 4, body: 'Short.' }, { id: 'long', body: 'word '.repeat(500) }`;
  const register = `module.exports = { register: ({ strapi }) => strapi.ai.mcp.registerInstructions(${sections}) };`;
  const app = await createApp({ files: { 'src/index.js': register } });
  const { code, stdout } = await app.cli(['check']);
  await app.stop();
  expect([code, stdout]).toEqual([0, expect.stringMatching(/warning: .* first 2,048 .* cuts off "long"\./)]);
});

const withConfig = (mcp) =>
  startApp({
    files: { 'config/server.js': `${PRELUDE} module.exports = { mcp: { extraTools: [tool('wipe')], ${mcp} } };` },
  });

test.each([
  [`enabled: true, endpoints: [{ path: '/b', delegatedPermission: [] }]`, 'Did you mean "delegatedPermissions"?'],
  [`exclude: ['wipr']`, 'mcp.exclude in config/server has "wipr", which matches nothing. Did you mean "wipe"?'],
  [`domains: { ap: { enabled: false } }`, 'Did you mean "app"?'],
  [`domains: { app: { approval: { publsh: 'admin' } } }`, 'Did you mean "publish"?'],
  [`extraTools: [tool('a', { dispatches: ['SEND'] })]`, 'dispatches "SEND", which is not a registered action'],
])('the slip %s stops the start', async (mcp, message) => {
  await expect(withConfig(mcp)).rejects.toThrow(message);
});

test('without enabled: true there is no endpoint', async () => {
  const app = await withConfig('');
  const { status } = await app.fetch('/mcp').finally(() => app.stop());
  expect(status).toBe(404);
});

test('arguments and results are typed from the schemas', () => {
  const project = fileURLToPath(new URL('typed', import.meta.url));
  const { status, stdout } = spawnSync('npx', ['--no-install', 'tsc', '--project', project], { encoding: 'utf8' });
  expect([status, stdout]).toEqual([0, '']);
});

import fs from 'node:fs';
import path from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startTestApp } from 'mortise-cms/testing';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { CHECKOUT, createProject } from './project.ts';

const PLUGIN = `import { errors, z, type Core } from '@strapi/strapi';
export default {
  contentTypes: { note: { schema: { info: { singularName: 'note', pluralName: 'notes' }, attributes: { text: { type: 'string' } } } } },
  services: { desk: { epoch: () => ({ at: new Date(0) }), refuse() { throw new errors.NotFoundError('No desk', { id: 1 }); }, exit: () => process.exit(3) } },
  register({ strapi }: { strapi: Core.Strapi }) {
    strapi.ai.mcp.registerTool({
      name: 'echo', description: 'Echoes.', kind: 'read', permissions: ['desk:read'],
      inputSchema: { word: z.string() }, handler: ({ word }) => ({ words: [word] }),
    });
    strapi.ai.mcp.registerTool({
      name: 'slow', description: 'Waits for a restart.', permissions: [], background: true,
      async handler(_args, { checkpoint, saveCheckpoint, progress, signal }) {
        if (checkpoint) return { from: checkpoint };
        await saveCheckpoint('half');
        progress(1, 2);
        await new Promise((resolve) => signal.addEventListener('abort', resolve));
      },
    });
    strapi.ai.mcp.registerTool({ name: 'debug', description: 'Debugs.', devModeOnly: true, handler: () => 'Debugged.' });
  },
  bootstrap: ({ strapi }) => strapi.access.actions.register({ actionId: 'desk:read', displayName: 'Read' }),
};`;

const project = createProject({ 'package.json': {}, 'desk/strapi-server.ts': PLUGIN }).link();
const plugins = { desk: { resolve: path.join(project.dir, 'desk') } };
afterAll(() => project.remove());

describe.each(dialects)('a plugin on %s', (dialect) => {
  let app;
  beforeAll(async () => {
    app = await startTestApp({ plugins, postgres: dialect === 'postgres' ? process.env.TEST_POSTGRES_URL : undefined });
  });
  afterAll(() => app.stop());

  test('calls pass the gate', async () => {
    expect(await app.invoke('config.get', 'database.connection.client')).toBe(dialect);
    const caller = await app.connect({ permissions: ['desk:read'] });
    expect(await caller.call('echo', { word: 'oak' })).toStrictEqual({ words: ['oak'] });
    expect(await caller.callTool('echo', { wrod: 'oak' })).toMatchObject({ isError: true });
    await expect(caller.call('debug')).rejects.toThrow('Unknown tool');
    for (const options of [{ permissions: [] }, { role: 'editor' }, { scopes: ['content:read'] }])
      await expect((await app.connect(options)).call('echo', { word: 'oak' })).rejects.toThrow('Unknown tool');
    await expect(app.connect({ permissions: ['desk:raed'] })).rejects.toThrow('desk:read');
  });

  test('a background tool is awaited, and resumes after a restart of the jobs', async () => {
    const caller = await app.connect();
    const { jobId } = await caller.call('slow');
    await until(async () => (await caller.call('job_status', { jobId })).progress);
    await app.restartJobs();
    expect(await caller.waitForJob(jobId)).toEqual({ from: 'half' });
  });

  test('documents and services cross over with their values and errors', async () => {
    const notes = app.documents('plugin::desk.note');
    await notes.create({ data: { text: 'Hello' } });
    expect(await notes.findMany()).toMatchObject([{ text: 'Hello' }]);
    const desk = app.service('plugin::desk.desk');
    expect(await desk.epoch()).toStrictEqual({ at: new Date(0) });
    await expect(desk.refuse()).rejects.toMatchObject({ name: 'NotFoundError', status: 404, details: { id: 1 } });
    await expect(desk.missing()).rejects.toThrow('no method "missing"');
    await expect(desk.epoch(() => {})).rejects.toThrow('could not be cloned');
    await expect(app.invoke('plugin', 'desk')).rejects.toThrow('could not be cloned');
  });

  test('a real client can use the token', async () => {
    const { token } = await app.connect({ permissions: ['desk:read'] });
    const client = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', app.url), { requestInit }));
    expect((await client.callTool({ name: 'echo', arguments: { word: 'a' } })).structuredContent).toEqual({
      words: ['a'],
    });
    await client.close();
  });
});

test("an app's own database and storage are never used, and nothing is left behind", async () => {
  const real = createProject({
    'package.json': {},
    'config/database.js': "module.exports = { connection: { client: 'sqlite', connection: { filename: 'real.db' } } };",
    'config/plugins.js': "module.exports = { upload: { config: { provider: 'not-installed' } } };",
  });
  const before = real.snapshot();
  const app = await startTestApp({ appDir: real.dir });
  const database = await app.invoke('config.get', 'database.connection.connection.filename');
  expect(await app.invoke('config.get', 'server.dirs.public')).toBe(path.join(path.dirname(database), 'public'));
  expect(fs.existsSync(database)).toBe(true);
  await app.stop();
  expect(fs.existsSync(path.dirname(database))).toBe(false);
  expect(real.snapshot()).toEqual(before);
  await expect(app.connect()).rejects.toThrow('has stopped');
  real.remove();
});

test('a failed start, and a process that ends, are errors', async () => {
  await expect(startTestApp({ plugins: { gone: { resolve: './gone' } } })).rejects.toThrow('"gone" is not at');
  const app = await startTestApp({ plugins, develop: true });
  expect(await (await app.connect()).call('debug')).toBe('Debugged.');
  const database = await app.invoke('config.get', 'database.connection.connection.filename');
  await expect(app.service('plugin::desk.desk').exit()).rejects.toThrow('ended (3)');
  await app.stop();
  fs.rmSync(path.dirname(database), { recursive: true });
});

describe('in another runner', () => {
  // None of these stops its app, which must not keep the runner from ending.
  const body = (check) => `test('echo', async () => {
    const app = await startTestApp({ plugins: { desk: { resolve: './desk' } } });
    const result = await (await app.connect()).call('echo', { word: 'oak' });
    ${check}(result, { words: ['oak'] });
  }${check.startsWith('assert') ? '' : ', 100000'});`;
  const strict = '((a, b) => expect(a).toStrictEqual(b))';
  const [required, imported] = [
    "const { startTestApp } = require('mortise-cms/testing');",
    "import { startTestApp } from 'mortise-cms/testing';",
  ];
  const jest = [
    path.join(CHECKOUT, 'node_modules/jest/bin/jest.js'),
    '--config',
    '{"transform":{},"testRegex":"spec"}',
  ];

  test.each([
    ['jest, CommonJS', 'a.spec.cjs', required + body(strict), jest],
    ['jest, ES modules', 'b.spec.mjs', imported + body(strict), ['--experimental-vm-modules', ...jest]],
    [
      'node:test',
      'c.mjs',
      `import assert from 'node:assert/strict'; import test from 'node:test'; ${imported}${body('assert.deepEqual')}`,
      ['--test'],
    ],
  ])('%s', async (_name, file, source, args) => {
    project.write({ [file]: source });
    expect(await project.node(...args, file)).toEqual({ code: 0, output: expect.stringMatching(/1 passed|pass 1/) });
  });
});

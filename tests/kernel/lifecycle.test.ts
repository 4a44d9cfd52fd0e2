import { afterEach, describe, expect, test } from '@jest/globals';
import { createApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';

const apps = [];
const create = async (options) => apps[apps.push(await createApp(options)) - 1];
afterEach(async () => {
  for (const app of apps.splice(0)) await app.stop();
});

const plugin = (source, config) => ({
  'config/plugins.json': { shop: { resolve: './src/plugins/shop', config } },
  'src/plugins/shop/strapi-server.js': source,
});
const route = (path, handler) =>
  `strapi.server.routes([{ method: 'GET', path: '${path}', config: { auth: false }, handler: ${handler} }]);`;

test('hooks run in order, and destroy waits for a request in flight', async () => {
  const say = (name) => `${name}: ({ strapi }) => console.log('>', strapi.owner.name, strapi.phase)`;
  const hooks = ['register', 'bootstrap', 'destroy'].map(say).join(', ');
  const slow = `async () => {
    console.log('> request');
    while (strapi.server.httpServer.listening) await new Promise((done) => setTimeout(done, 10));
    await strapi.store.set({ key: 'late', value: 1 });
    console.log('> answer');
    return 'finished';
  }`;
  const routes = `routes: [{ method: 'GET', path: '/slow', config: { auth: false }, handler: ${slow} }]`;
  const app = await create({
    files: {
      ...plugin(`module.exports = { ${hooks}, ${routes} };`),
      'src/index.js': `setInterval(() => {}, 1000); module.exports = { ${hooks} };
        strapi.eventHub.on('server.listening', () => console.log('> listening'));`,
    },
  });
  await app.start();
  const reply = app.fetch('/shop/slow');
  await until(() => app.logs().includes('> request'));
  expect(await app.halt()).toBe(0);
  expect(await (await reply).text()).toBe('finished');
  expect(
    app
      .logs()
      .match(/(?<=^> ).*/gm)
      .join(', '),
  ).toBe(
    'shop register, app register, shop bootstrap, app bootstrap, listening, request, answer, app destroy, shop destroy',
  );
});

test('a request that never ends does not keep the server from stopping', async () => {
  const app = await create({
    files: {
      'config/server.json': { shutdownTimeout: 50 },
      'src/index.js': `exports.register = () => { ${route('/hang', `() => new Promise(() => console.log('hanging'))`)} };`,
    },
  });
  await app.start();
  const reply = app.fetch('/hang').catch(() => 'cut off');
  await until(() => app.logs().includes('hanging'));
  expect([await app.halt(), await reply]).toEqual([0, 'cut off']);
});

test('by default it listens on loopback, and in production the log is JSON lines', async () => {
  const app = await create({
    env: { HOST: '', NODE_ENV: 'production' },
    files: { 'src/index.js': `exports.bootstrap = () => strapi.log.warn('Careful', { id: 7 }, new Error('inner'));` },
  });
  await app.start();
  expect(app.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(
    app
      .logs()
      .match(/^\{.*/gm)
      .map((line) => JSON.parse(line)),
  ).toContainEqual(
    expect.objectContaining({
      level: 'warn',
      msg: 'Careful',
      id: 7,
      err: expect.objectContaining({ message: 'inner' }),
    }),
  );
  const { code, stderr } = await app.cli(['start'], { env: { PORT: new URL(app.url).port } });
  expect([code, stderr]).toEqual([1, expect.stringContaining('Cannot listen on 127.0.0.1')]);
});

test.each(dialects)('the store keeps values across a restart on %s', async (dialect) => {
  const bootstrap = `exports.bootstrap = async ({ strapi }) => {
    const store = strapi.store({ type: 'plugin', name: 'shop' });
    const before = await store.get({ key: 'starts' });
    await store.set({ key: 'starts', value: { count: (before?.count ?? 0) + 1 } });
    await store.set({ key: 'gone', value: true });
    await store.delete({ key: 'gone' });
    ${route('/values', `() => Promise.all([store.get({ key: 'starts' }), store.get({ key: 'gone' }), strapi.store.get({ key: 'starts' })])`)}
  };`;
  const app = await create({ dialect, files: { 'src/index.js': bootstrap } });
  await app.start();
  await app.restart();
  expect(await (await app.fetch('/values')).json()).toEqual([{ count: 2 }, null, null]);
});

test('cron tasks run, and one that throws is only logged', async () => {
  const tasks = `{ tick: { task: ({ strapi }) => strapi.log.info('ticked'), options: { rule: '* * * * * *', tz: 'Asia/Tokyo' } },
    '*/1 * * * * *': () => { throw new Error('broken task'); } }`;
  const app = await create({
    files: { 'config/server.js': `module.exports = { cron: { enabled: true, tasks: ${tasks} } };` },
  });
  await app.start();
  await until(() => app.logs().includes('ticked') && app.logs().includes('broken task'));
  expect(await app.halt()).toBe(0);
});

test('develop restarts on a change, and outlives a broken file', async () => {
  const source = (word) => ({
    'src/index.ts': `export default { bootstrap() { console.log('${word}', strapi.config.get('autoReload') as boolean); } };`,
  });
  const app = await create({ files: source('first') });
  await app.start('develop');
  expect(app.logs()).toContain('first true');
  app.write({ 'src/index.ts': 'export default {{' });
  await until(() => app.logs().includes('Save a file to try again'));
  app.write(source('second'));
  const url = await until(() => /second true[^]*listening on (\S+)/.exec(app.logs())?.[1]);
  expect((await fetch(`${url}/_health`)).status).toBe(204);
  expect(await app.halt()).toBe(0);
  await expect(fetch(`${url}/_health`)).rejects.toThrow();
});

describe('a failure at start says where and why', () => {
  const SCHEMA = 'src/api/post/content-types/post/schema.json';
  const routes = (route) => ({
    'src/api/post/routes/custom.json': { routes: [{ method: 'GET', path: '/a', ...route }] },
  });

  test.each([
    [
      'a hook that throws',
      {
        ...plugin(`exports.bootstrap = require('./boot');`),
        'src/plugins/shop/boot.js': `\nmodule.exports = () => { throw new Error('No till'); };`,
      },
      'The plugin "shop" failed during bootstrap: src/plugins/shop/boot.js:2: No till',
    ],
    [
      'a TypeScript hook that throws',
      {
        'src/index.ts': `import { z } from '@strapi/utils';\n\nexport default { register(): void { throw new Error(typeof z); } };`,
      },
      'The app failed during register: src/index.ts:3: object',
    ],
    [
      'a config that its plugin refuses',
      plugin(`exports.config = { validator: ({ rate }) => { if (rate > 1) throw new Error('rate is at most 1'); } };`, {
        rate: 2,
      }),
      /plugin "shop".*config\/plugins.*rate is at most 1/,
    ],
    [
      'a missing module',
      plugin(`require('not-installed');`),
      /plugin "shop" failed during load: src\/plugins\/shop\/strapi-server.js.*not-installed/,
    ],
    ['a syntax error', { 'config/api.ts': 'export default {{' }, 'config/api.ts'],
    ['bad JSON', { [SCHEMA]: '{\r\n"a": 1,\r\n}' }, `${SCHEMA}: The JSON is not valid on line 3`],
    ['a schema without names', { [SCHEMA]: { attributes: {} } }, `${SCHEMA}: "info.singularName"`],
    ['a .env in UTF-16', { '.env': Buffer.from('\uFEFFA=1', 'utf16le') }, '.env: The file is not UTF-8'],
    [
      'a variable of the wrong kind',
      { '.env': 'LIMIT=ten', 'config/api.js': `module.exports = ({ env }) => env.int('LIMIT');` },
      'config/api.js: The environment variable LIMIT must be a whole number',
    ],
    ['a plugin that is not there', { 'config/plugins.json': { shop: { enabled: true } } }, /config\/plugins.*"shop"/],
    [
      'an export that only Strapi has',
      { 'src/index.js': `const { packageManager } = require('@strapi/utils');` },
      /src\/index.js.*"packageManager"/,
    ],
    ["one of Strapi's migrations", { 'database/migrations/001.js': '' }, 'database/migrations/001.js'],
    ['a missing controller', routes({ handler: 'post.find' }), /src\/api\/post\/routes\/custom.*controller "post"/],
    [
      'a misspelt middleware',
      { 'config/middlewares.json': ['strapi::errors', 'strapi::query', 'strapi::body', 'strapi::cros'] },
      'Did you mean "strapi::cors"?',
    ],
    [
      'a bad cron pattern',
      { 'config/server.js': `module.exports = { cron: { enabled: true, tasks: { daily() {} } } };` },
      'task "daily"',
    ],
  ])('%s', async (_, files, message) => {
    const app = await create({ files });
    await expect(app.start()).rejects.toThrow(message);
    expect(await app.halt()).toBe(1);
  });
});

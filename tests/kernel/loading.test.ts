import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp } from '../support/app.ts';

const BOM = '\uFEFF';
const schema = (name, attributes = { title: { type: 'string' } }) => ({
  info: { singularName: name, pluralName: `${name}s`, displayName: name },
  attributes,
});

/** A route that answers with the value of `expression`. */
const probe = (expression) =>
  `{ method: 'GET', path: '/probe', config: { auth: false }, handler: async () => ({ value: ${expression} }) }`;
const read = async (app, address = '/probe') => (await (await app.fetch(address)).json()).value;

describe('module styles', () => {
  const isOurs = `typeof errors.ValidationError === 'function' && errors === globalThis.ourErrors`;
  const routes = (expression) => `{ routes: [${probe(expression)}] }`;
  const plugins = {
    commonjs: {
      'strapi-server.js': `const { errors } = require('@strapi/utils'); module.exports = ${routes(isOurs)};`,
    },
    lazy: {
      'strapi-server.js': `module.exports = () => (${routes(`require('@strapi/strapi').errors === ourErrors`)});`,
    },
    dynamic: {
      'strapi-server.cjs': `module.exports = ${routes(`(await import('@strapi/utils')).errors === ourErrors`)};`,
    },
    typescript: {
      'strapi-server.ts': `export { default } from './server/src';`,
      'server/src/index.ts': `import { errors, type Core } from '@strapi/strapi';
        export default ${routes(isOurs)} satisfies Core.PluginDefinition;`,
    },
    'default-import': {
      'strapi-server.ts': `import utils from '@strapi/utils';\nconst { errors } = utils;\nexport default ${routes(isOurs)};`,
    },
    'es-module': {
      'strapi-server.mjs': `import utils, { errors } from '@strapi/utils';\nawait 0;
        export default ${routes(`${isOurs} && utils.errors === errors`)};`,
    },
    'typed-package': {
      'package.json': { type: 'module' },
      'strapi-server.js': `import { errors } from 'mortise-cms';\nexport default ${routes(isOurs)};`,
    },
    'internal-module': {
      'strapi-server.mjs': `import { errors } from 'mortise-cms/internal';\nexport default ${routes(isOurs)};`,
    },
    'internal-required': {
      'strapi-server.js': `const { errors } = require('mortise-cms/internal'); module.exports = ${routes(isOurs)};`,
    },
    'internal-typed': {
      'strapi-server.ts': `import { errors } from 'mortise-cms/internal';\nexport default ${routes(isOurs)} as object;`,
    },
    mixed: {
      'strapi-server.js': `module.exports = require('./typed').default;`,
      'typed.ts': `import { errors } from '@strapi/utils';\nexport default ${routes(isOurs)} as object;`,
    },
    'required-module': {
      'strapi-server.js': `const { errors } = require('./part.mjs'); module.exports = ${routes(isOurs)};`,
      'part.mjs': `export { errors } from '@strapi/utils';`,
    },
    'live-binding': {
      'strapi-server.ts': `import { count, add } from './counter';\nconst first = count;\nadd();
        export default ${routes('first === 0 && count === 1')};`,
      'counter.ts': `export let count: number = 0;\nexport const add = () => { count++; };`,
    },
    'unbuilt-export': {
      'package.json': { exports: { './strapi-server': { source: './code/main.ts', require: './dist/main.js' } } },
      'code/main.ts': `export default ${routes('true')};`,
    },
  };
  const decoy = (name) => ({
    [`node_modules/${name}/package.json`]: { name, main: 'index.js' },
    [`node_modules/${name}/index.js`]: 'exports.errors = {};',
  });
  const installed = (name, file, source) => ({
    [`node_modules/${name}/package.json`]: {
      strapi: { kind: 'plugin', name },
      exports: { './strapi-server': `./${file}` },
    },
    [`node_modules/${name}/${file}`]: source,
  });
  let app;

  beforeAll(async () => {
    const declared = Object.keys(plugins).map((name) => [name, { enabled: true, resolve: `./src/plugins/${name}` }]);
    const sources = Object.entries(plugins).flatMap(([name, files]) =>
      Object.entries(files).map(([file, source]) => [`src/plugins/${name}/${file}`, source]),
    );
    app = await startApp({
      files: {
        'package.json': { dependencies: { 'from-npm': '1', 'from-npm-esm': '1', 'turned-off': '1' } },
        'config/admin.js': `globalThis.ourErrors = require('mortise-cms').errors; module.exports = {};`,
        'config/plugins.json': { ...Object.fromEntries(declared), 'turned-off': false },
        ...Object.fromEntries(sources),
        ...decoy('@strapi/utils'),
        ...decoy('@strapi/strapi'),
        ...installed(
          'from-npm',
          'a.js',
          `const { errors } = require('@strapi/utils'); exports.default = ${routes(isOurs)};`,
        ),
        ...installed(
          'from-npm-esm',
          'a.mjs',
          `import { errors } from '@strapi/utils';\nexport default ${routes(isOurs)};`,
        ),
        ...installed('turned-off', 'a.js', 'throw new Error("loaded")'),
      },
    });
  });
  afterAll(() => app.stop());

  test.each([...Object.keys(plugins), 'from-npm', 'from-npm-esm'])(
    'the %s plugin gets the running copy of Mortise, although Strapi is installed',
    async (name) => expect(await read(app, `/${name}/probe`)).toBe(true),
  );
});

describe('config and schemas', () => {
  let app;
  let found;

  beforeAll(async () => {
    app = await startApp({
      env: { NODE_ENV: 'staging', FROM_SHELL: 'shell' },
      files: {
        '.env': `${BOM}FIRST=één\r\nFROM_SHELL=file\r\nCOUNT = 12 \r\nFLAG=TRUE\r\nLIST=a, "b"\r\nBLANK=\r\nDATA={"a":1}\r\n`,
        'config/custom.js': `module.exports = ({ env }) => ({
          first: env('FIRST'), shell: env('FROM_SHELL'), count: env.int('COUNT'), flag: env.bool('FLAG', false),
          list: env.array('LIST'), blank: env.int('BLANK', 7), data: env.json('DATA'),
          nested: { kept: 1, changed: 1, list: [1, 2] } });`,
        'config/env/staging/custom.json': `${BOM}{\r\n"nested": { "changed": 2, "list": [3] } }`,
        'config/env/production/custom.json': { first: 'wrong' },
        'config/plugins.json': { shop: { resolve: './src/plugins/shop', config: { money: { currency: 'EUR' } } } },
        'src/plugins/shop/strapi-server.js': `module.exports = {
          config: { default: ({ env }) => ({ money: { currency: 'USD', digits: env.int('DIGITS', 2) } }) },
          contentTypes: { order: { schema: ${JSON.stringify(schema('order'))} } },
          services: { till: ({ strapi }) => ({ money: () => strapi.plugin('shop').config('money') }) },
          register: ({ strapi }) => strapi.customFields.register({ name: 'colour', plugin: 'shop', type: 'string' }) };`,
        'src/extensions/shop/strapi-server.js': `module.exports = (plugin) => {
          plugin.services.extra = () => ({ name: 'added' }); return plugin; };`,
        'src/extensions/shop/content-types/order/schema.json': { attributes: { total: { type: 'integer' } } },
        'src/api/blog-post/content-types/blog-post/schema.json':
          BOM +
          JSON.stringify(
            schema('blog-post', { tint: { type: 'customField', customField: 'plugin::shop.colour' } }),
            null,
            2,
          ).replaceAll('\n', '\r\n'),
        'src/api/blog-post/content-types/blog-post/lifecycles.js': 'module.exports = { beforeCreate() {} };',
        'src/components/shared/seo.json': { attributes: { title: { type: 'string' } } },
        'src/index.js': `module.exports = { register({ strapi }) { strapi.server.routes([${probe(`{
          custom: strapi.config.get('custom'), money: strapi.service('plugin::shop.till').money(),
          extra: strapi.plugin('shop').service('extra').name, order: strapi.contentType('plugin::shop.order'),
          post: strapi.getModel('api::blog-post.blog-post'), seo: strapi.getModel('shared.seo'),
          hooks: Object.keys(strapi.contentTypes['api::blog-post.blog-post'].lifecycles) }`)}]); } };`,
      },
    });
    found = await read(app);
  });
  afterAll(() => app.stop());

  test('.env with a byte order mark and CRLF is read, and the shell wins', () =>
    expect(found.custom).toMatchObject({
      first: 'één',
      shell: 'shell',
      count: 12,
      flag: true,
      list: ['a', 'b'],
      blank: 7,
      data: { a: 1 },
    }));

  test("the environment's folder is merged over the rest, and replaces lists", () =>
    expect(found.custom.nested).toEqual({ kept: 1, changed: 2, list: [3] }));

  test("a plugin's config is merged over its defaults", () =>
    expect(found.money).toEqual({ currency: 'EUR', digits: 2 }));

  test('an extension changes its plugin', () => {
    expect(found.extra).toBe('added');
    expect(found.order).toMatchObject({ globalId: 'ShopOrder', attributes: { total: { type: 'integer' } } });
  });

  test("schemas have Strapi's shape", () => {
    expect(found.post).toMatchObject({
      modelType: 'contentType',
      modelName: 'blog-post',
      globalId: 'BlogPost',
      kind: 'collectionType',
      options: { draftAndPublish: false },
      attributes: { tint: { type: 'string' }, createdAt: { type: 'datetime' } },
    });
    expect(found.seo).toMatchObject({ modelType: 'component', category: 'shared', globalId: 'ComponentSharedSeo' });
    expect(found.hooks).toEqual(['beforeCreate']);
  });
});

test('a local plugin that config/plugins does not name is pointed out, and no other', async () => {
  const app = await startApp({
    files: {
      'config/plugins.json': {
        renamed: { resolve: './src/plugins/shop/strapi-server.js' },
        resting: { enabled: false, resolve: './src/plugins/old' },
        off: false,
      },
      ...Object.fromEntries(
        ['shop', 'shop-extra', 'old', 'off'].map((name) => [
          `src/plugins/${name}/strapi-server.js`,
          'module.exports = {};',
        ]),
      ),
    },
  });
  const logs = app.logs();
  await app.stop();
  expect(logs.match(/[\w/-]+(?= is not loaded)/g)).toEqual(['src/plugins/shop-extra']);
});

test("a plugin's content type that is not wrapped in { schema } is told so", () =>
  expect(
    startApp({
      files: {
        'config/plugins.json': { shop: { resolve: './src/plugins/shop' } },
        'src/plugins/shop/strapi-server.js': `module.exports = { contentTypes: { order: ${JSON.stringify(schema('order'))} } };`,
      },
    }),
  ).rejects.toThrow("Write contentTypes: { 'order': { schema } }"));

describe("a TypeScript project laid out for Strapi's build", () => {
  const official = (name, exports, files = {}) => ({
    [`node_modules/@strapi/plugin-${name}/package.json`]: { strapi: { kind: 'plugin', name }, exports },
    ...Object.fromEntries(
      Object.entries(files).map(([file, text]) => [`node_modules/@strapi/plugin-${name}/${file}`, text]),
    ),
  });
  const SERVER = { './strapi-server': './server.js' };
  const dependencies = ['cloud', 'color-picker', 'graphql'].map((name) => [`@strapi/plugin-${name}`, '5']);
  let app;

  beforeAll(async () => {
    app = await startApp({
      files: {
        'package.json': { dependencies: Object.fromEntries(dependencies) },
        'tsconfig.json':
          '{\n  // "allowJs": true,\n  "extends": "./base", "include": ["./**/*.js", "src/**/*.json"],\n}',
        'base.json': { compilerOptions: { outDir: 'dist' } },
        ...official('cloud', { './strapi-admin': './admin.js' }),
        ...official('graphql', SERVER, { 'server.js': 'throw new Error("loaded")' }),
        ...official('color-picker', SERVER, {
          'server.js': `exports.register = ({ strapi }) =>
            strapi.customFields.register({ name: 'color', plugin: 'color-picker', type: 'string' });`,
        }),
        'config/database.ts': `import path from 'path';
          import { isDatabaseClientKind } from '@strapi/database';
          const filename: string = path.join(__dirname, '..', '..', 'stored/here.db');
          export default () => ({ connection: { client: isDatabaseClientKind('sqlite') && 'sqlite', connection: { filename } } });`,
        'config/plugins.ts': `export default { graphql: { enabled: true, config: { depthLimit: 7 } }, gone: { config: {} },
          mailer: { resolve: './src/plugins/mailer' }, bundled: { resolve: './src/plugins/bundled' } };`,
        'config/plugins.js': 'throw new Error("stale")',
        'config/middlewares.ts': `export default ['strapi::errors', 'strapi::query', 'strapi::body',
          { name: 'strapi::cors', config: { origin: [/example/, undefined, 'https://a.example'] } },
          { name: 'strapi::security', config: { contentSecurityPolicy: { directives: { 'script-src': ['self', 'https:'] } } } }];`,
        'src/plugins/mailer/strapi-server.ts': `import text from './mail.html?raw';\nexport default { routes: [${probe('text')}] };`,
        'src/plugins/mailer/mail.html': '<p>Hello</p>',
        'src/plugins/bundled/package.json': {
          exports: { './strapi-server': { source: './a.ts', require: './dist/a.js' } },
        },
        'src/plugins/bundled/a.ts': `export { default } from '@/alias';`,
        'src/plugins/bundled/dist/a.js': `module.exports = { routes: [${probe('"built"')}] };`,
        'src/api/post/content-types/post/schema.json': schema('post', {
          tint: { type: 'customField', customField: 'plugin::color-picker.color' },
        }),
        'src/api/post/routes/empty.ts': '// export default {};',
        'src/api/post/routes/dead.js': `module.exports = { routes: [${probe('"live"')}] };`,
        'src/admin/app.tsx': 'export default <div />;',
        'src/extensions/graphql/strapi-server.ts': 'export default (plugin) => plugin;',
        'src/extensions/absent/strapi-server.ts': 'throw new Error("loaded")',
        'database/migrations/.gitkeep': '',
        'src/age.js': 'exports.age = "stale";',
        'src/age.ts': 'export const age: string = "fresh";',
        'src/index.ts': `import { age } from './age';
          export default { async register({ strapi }) {
            const extension = await strapi.plugin('graphql').service('extension');
            extension.use(({ nexus }) => ({ types: [nexus.enumType({ name: 'Tint', members: ['red'] })] })).shadowCRUD('api::post.post').field('tint').disable();
            strapi.server.routes([${probe('[age, strapi.config.environment === process.env.NODE_ENV]')}]);
          } };`,
      },
    });
  });
  afterAll(() => app.stop());

  test('keeps its database inside the app', () =>
    expect(fs.existsSync(path.join(app.dir, 'stored/here.db'))).toBe(true));

  test('runs no JavaScript file that the compiler leaves out', async () => {
    expect((await app.fetch('/api/probe')).status).toBe(404);
    expect(await read(app)).toEqual(['fresh', true]);
  });

  test("runs a local plugin's source with ?raw imports, or else its build", async () =>
    expect([await read(app, '/mailer/probe'), await read(app, '/bundled/probe')]).toEqual(['<p>Hello</p>', 'built']));

  test('sends an unquoted CSP keyword as it is, and matches only the CORS origins that are text', async () => {
    const from = async (Origin) => (await app.fetch('/probe', { headers: { Origin } })).headers;
    expect((await from('https://a.example')).get('content-security-policy')).toMatch(/script-src +self https:/);
    expect((await from('https://a.example')).get('access-control-allow-origin')).toBe('https://a.example');
    expect((await from('https://b.example')).get('access-control-allow-origin')).toBeNull();
  });

  test.each([
    'The plugin "cloud" has no server part',
    'The plugin "gone" is neither',
    'src/extensions/absent: It extends',
    'src/api/post/routes/dead.js: It is not loaded',
    'src/plugins/bundled/dist/a.js: The plugin "bundled" runs from this build',
    'Browsers ignore self',
  ])('says: %s', (message) => expect(app.logs()).toContain(message));
});

test.each([
  ['a library', 'shared'],
  ['a module of its own', './own.mjs'],
])('TypeScript that imports %s shares the running copy with it, from the cache too', async (_, specifier) => {
  const app = await startApp({
    files: {
      'node_modules/@strapi/utils/index.js': 'exports.errors = {};',
      'node_modules/shared/package.json': { type: 'module', exports: './index.js' },
      'node_modules/shared/index.js': `export { errors } from '@strapi/utils';`,
      'src/own.mjs': `export { errors } from '@strapi/utils';`,
      'src/between.ts': `export { errors as theirs } from '${specifier}';`,
      'src/index.ts': `import { errors } from 'mortise-cms';
        import { theirs } from './between';
        export default { register: ({ strapi }) => strapi.server.routes([${probe('theirs === errors')}]) };`,
    },
  });
  try {
    expect([await read(app), await read(await app.restart())]).toEqual([true, true]);
  } finally {
    await app.stop();
  }
});

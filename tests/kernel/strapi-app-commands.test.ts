import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { createApp } from '../support/app.ts';

const STRAPI_APP = {
  'package.json': { dependencies: { '@strapi/strapi': '5' } },
  'config/database.json': { connection: { client: 'sqlite', connection: { filename: 'data.db' } } },
};
const type = (name, attributes) => ({
  [`src/api/${name}/content-types/${name}/schema.json`]: {
    info: { singularName: name, pluralName: `${name}s` },
    attributes,
  },
});

describe('mortise check in a Strapi app', () => {
  let app;
  let before;
  let result;
  const database = () => fs.readFileSync(path.join(app.dir, 'data.db'));

  beforeAll(async () => {
    app = await createApp({
      files: {
        ...STRAPI_APP,
        ...type('post', {
          tint: { type: 'customField', customField: 'plugin::paint.colour' },
          first: { type: 'relation', relation: 'oneToOne', target: 'api::gone.gone' },
          tags: { type: 'relation', relation: 'manyToMany', target: 'api::tag.tag', inversedBy: 'posts' },
          second: { type: 'component', component: 'gone.too' },
        }),
        ...type('tag', {
          posts: { type: 'relation', relation: 'manyToMany', target: 'api::post.post', inversedBy: 'tags' },
        }),
        'config/api.js': 'throw new Error("No settings.");',
        'config/plugins.json': { shop: { enabled: true }, 'review-workflows': { enabled: true } },
        'config/middlewares.json': ['strapi::errors', 'strapi::query', 'strapi::body', 'strapi::cros'],
        'src/api/post/services/post.js': `require('not-installed');`,
        'src/api/post/routes/custom.json': { routes: [{ method: 'GET', path: '/a', handler: 'post.find' }] },
        'src/admin/app.js': '',
        'src/index.js': `exports.bootstrap = () => {
          require('fs').writeFileSync('ran', ''); // strapi.service('admin::commented')
          strapi.plugin('content-manager').service('document-manager').find();
          strapi.service('admin::role').find();
          strapi.db.connection.raw('select * from posts_cmps');
        };`,
      },
    });
    new Sqlite(path.join(app.dir, 'data.db')).exec('create table strapi_database_schema (id integer)').close();
    before = database();
    result = await app.cli(['check', '--json']);
  });
  afterAll(() => app.stop());

  test('lists every problem at once, each with its file', () => {
    const SCHEMA = 'error src/api/post/content-types/post/schema.json';
    const found = JSON.parse(result.stdout).map(({ level, about, problem }) => `${level} ${about}: ${problem}`);
    const expected = [
      'error config/api.js:1: No settings',
      'error config/plugins: The plugin "shop"',
      'error src/api/post/services/post.js.*not-installed',
      `${SCHEMA}.*plugin::paint.colour`,
      `${SCHEMA}.*api::gone.gone`,
      `${SCHEMA}.*gone.too`,
      'error config/middlewares.*strapi::cros',
      'error src/api/post/routes/custom.*controller "post"',
      'error config/database: Strapi made this database',
      'warning config/plugins: The plugin "review-workflows"',
      'warning src/api/tag/.*"inversedBy"',
      'warning src/admin/app.js',
      'warning src/index.js:3: .*document-manager',
      'warning src/index.js:5: .*posts_cmps',
    ];
    expect(found).toEqual(expected.map((pattern) => expect.stringMatching(`^${pattern}`)));
    expect(result.code).toBe(1);
  });

  test('changes no database, and runs no bootstrap', () => {
    expect(database().equals(before)).toBe(true);
    expect(fs.existsSync(path.join(app.dir, 'ran'))).toBe(false);
  });
});

test('mortise run gives a script Mortise for Strapi, and the database stops the real Strapi at its first read', async () => {
  const app = await createApp({
    files: {
      ...STRAPI_APP,
      ...type('post', { title: { type: 'string' } }),
      'node_modules/@strapi/strapi/index.js': 'throw new Error("The real one.");',
      'scripts/seed.js': `async function main() {
          const { createStrapi, compileStrapi } = require('@strapi/strapi');
          const app = await createStrapi(await compileStrapi()).load();
          await strapi.documents('api::post.post').create({ data: { title: process.argv[2] } });
          await app.destroy();
          process.exitCode = 3;
        }
        if (require.main === module) main();`,
    },
  });
  try {
    expect(await app.cli(['run', 'scripts/seed.js', 'Hello'])).toMatchObject({ code: 3, stderr: '' });
    const db = new Sqlite(path.join(app.dir, 'data.db'));
    expect(db.prepare('select title from post').all()).toEqual([{ title: 'Hello' }]);
    expect(() => db.prepare('select * from strapi_migrations_internal order by time')).toThrow('no such column');
    db.close();
  } finally {
    await app.stop();
  }
});

import fs from 'node:fs';
import { createJiti } from 'jiti';
import pg from 'pg';

const { magazine, topics } = await createJiti(import.meta.url, { fsCache: false }).import('../../catalog/magazine.ts');

const routes = ['article', 'author', 'tag', 'guide'].flatMap((name) =>
  Object.entries({ routes: 'Router', controllers: 'Controller', services: 'Service' }).map(([folder, kind]) => [
    `src/api/${name}/${folder}/${name}.js`,
    `module.exports = require('mortise-cms').factories.createCore${kind}('api::${name}.${name}');`,
  ]),
);

/** The files of an app with this many content types, which fills itself with ARTICLES articles at its first start. */
export const siteFiles = (types = 5) => ({
  ...magazine(),
  ...topics(types - 5),
  ...Object.fromEntries(routes),
  'src/index.js': fs.readFileSync(new URL('app.cjs', import.meta.url)),
});

/** Does what autovacuum would within a minute or so, and otherwise in the middle of the timings. */
export async function vacuum(app) {
  const client = new pg.Client(app.database.config.connection);
  await client.connect();
  await client.query('vacuum analyze').finally(() => client.end());
}

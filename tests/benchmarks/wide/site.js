import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createJiti } from 'jiti';
import pg from 'pg';
import sharp from 'sharp';
import { collection, comments, coreApis, exporting, magazine, schemaPath, topics } from '../app-files.js';
import { callTool, isGood } from '../http.js';

const source = (name) => fs.readFileSync(new URL(`app/${name}.cjs`, import.meta.url));

/** Blurred noise compresses about as a photo does. */
async function photo() {
  const noise = { type: 'gaussian', mean: 128, sigma: 60 };
  const small = await sharp({ create: { width: 500, height: 375, channels: 3, background: 'grey', noise } })
    .png()
    .toBuffer();
  return sharp(small).resize(2000).jpeg().toBuffer();
}

async function siteFiles(types) {
  const files = magazine();
  const menus = { type: 'relation', relation: 'morphMany', target: 'api::menu.menu', morphBy: 'items' };
  const author = files[schemaPath('author')];
  return {
    ...files,
    ...topics(types - 5),
    ...coreApis('article', 'author', 'tag', 'guide'),
    ...comments(),
    ...collection('menu', { name: { type: 'string' }, items: { type: 'relation', relation: 'morphToMany' } }),
    [schemaPath('author')]: { ...author, attributes: { ...author.attributes, menus } },
    'config/plugins.js': exporting({
      graphql: { enabled: true, config: { defaultLimit: 25 } },
      pages: { enabled: true },
      'users-permissions': { enabled: true, config: { jwtSecret: 'benchmark-secret', ratelimit: { enabled: false } } },
    }),
    'src/index.js': source('index'),
    'src/seed.js': source('seed'),
    'photo.jpg': await photo(),
  };
}

/** Writes an app that fills itself with `size` articles, and a tenth as many guides, pages, members, comments and menus. */
export async function createSite({ size, types = 5, postgres, env }) {
  if (!(size > 0 && size % 2000 === 0)) throw new Error('A size must be a multiple of 2,000.');
  if (postgres) process.env.TEST_POSTGRES_URL = postgres;
  const { createApp } = await createJiti(import.meta.url, { fsCache: false }).import('../../support/app.ts');
  return createApp({
    files: await siteFiles(types),
    dialect: postgres ? 'postgres' : 'sqlite',
    env: { ARTICLES: String(size), NODE_ENV: 'production', ...env },
  });
}

/** Lets the upkeep that follows a bulk load within a minute or so happen before the timings, and not among them. */
async function vacuum({ connection }) {
  const client = new pg.Client(connection);
  await client.connect();
  const isRebuilt = async () =>
    (await client.query("select pg_relation_size('mortise_jobs_due') < 1e6 as small")).rows[0].small;
  for (let second = 0; second < 130 && !(await isRebuilt()); second++) await sleep(1000);
  await client.query('vacuum analyze').finally(() => client.end());
}

/** Fills and starts the app. It gives the tokens and ids that the app noted, and the owner's `cookie`. */
export async function openSite(app) {
  // This command runs bootstrap, which fills the site, and has no deadline as a start has.
  const { code, stderr } = await app.cli(['export', '-f', 'config', '--no-encrypt', '--only', 'config']);
  if (code !== 0) throw new Error(stderr);
  await app.start();
  const site = JSON.parse(app.read('site.json'));
  const { signIn } = await createJiti(import.meta.url, { fsCache: false }).import('../../admin/support.ts');
  const { cookie } = await signIn(app, { email: 'owner@example.com', password: 'Benchmark-1' });
  // A search waits for the index, whose building would disturb the timings, and gives up after a while.
  for (;;) {
    const reply = await callTool(app.url, site.tokens.all, 'search', { query: 'oak' });
    if (isGood(reply, 'Working oak')) break;
    if (!reply.text.includes('still being built')) throw new Error(reply.text);
  }
  if (app.database.config.client === 'postgres') await vacuum(app.database.config);
  return { ...site, cookie };
}

// Measures change sets against their goals. Build first.
//   node tests/benchmarks/change-sets.js [--size 200000] [--postgres URL] [--set 10000] [--writers 1] [--only merge|reads]
// The URL names a server, on which a database is made and dropped. It exits with 1 if a goal is missed.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { createJiti } from 'jiti';
import { createMortise } from 'mortise-cms';

const { values: options } = parseArgs({
  options: {
    size: { type: 'string', default: '200000' },
    postgres: { type: 'string' },
    set: { type: 'string' },
    writers: { type: 'string', default: '1' },
    only: { type: 'string' },
  },
});
if (options.postgres) process.env.TEST_POSTGRES_URL = options.postgres;
const jiti = createJiti(import.meta.url, { fsCache: false });
const { scratchDatabase } = await jiti.import('../support/databases.ts');
const { schemas } = await jiti.import('../tools/schemas.ts');

const POST = 'api::post.post';
const SIZE = Number(options.size);
const LARGE_SET = Number(options.set ?? Math.min(10_000, SIZE / 4));
const READ_SET = Math.min(1000, SIZE / 4);
const [OPEN_SETS, TOPICS, ROUNDS, READ_MS] = [100, 200, 3, 400];
const rows = [];

/** Every post has a draft, a published row and a topic. */
async function seed({ db, content, documents }) {
  for (let index = 0; index < TOPICS; index++)
    await documents('api::topic.topic').create({ data: { documentId: `t${index}`, name: `Topic ${index}` } });
  const json = (text) => `cast(${text} as ${options.postgres ? 'json' : 'text'})`;
  const seconds = '1704067200 + i';
  const at = options.postgres ? `to_timestamp(${seconds})` : `strftime('%Y-%m-%dT%H:%M:%fZ', ${seconds}, 'unixepoch')`;
  const table = `"${content.model(POST).table}"`;
  await db.transaction(async () => {
    for (const isDraft of [true, false])
      await db.write(
        `with recursive n(i) as (select 0 union all select i + 1 from n where i < ${SIZE - 1})
         insert into ${table} (document_id, locale, _draft, _version, created_at, updated_at, published_at, title, slug, body, views, topics, seo)
         select 'p' || i, '', ${isDraft}, 1, ${at}, ${at}, ${isDraft ? 'null' : at}, 'Post ' || i, 'post-' || i,
           '${'A paragraph of an ordinary length, with nothing to say. '.repeat(4)}' || i, i % 1000,
           ${json(`'["t' || (i % ${TOPICS}) || '"]'`)}, ${json(`'{"id":1,"title":"Post ' || i || '"}'`)} from n`,
      );
    await db.write(
      `insert into mortise_links (relation, row_id, item, target, target_locale, linked_at)
       select '${POST}/topics', id, 0, 't' || (cast(substr(document_id, 2) as integer) % ${TOPICS}), '', id from ${table}`,
    );
  });
  if (options.postgres) await db.write('analyze');
}

/** Spreads the documents of a run over the whole table. Runs with different offsets share none. */
const idsOf = (count, offset) => Array.from({ length: count }, (_, n) => `p${n * Math.floor(SIZE / count) + offset}`);

/** Edits a title, a number and a link, and publishes every other document. */
async function editAll(posts, ids, writers = 1) {
  const queue = ids.entries();
  const write = async () => {
    for (const [index, documentId] of queue) {
      const data = { title: `Edited ${documentId}`, views: index, topics: { connect: [`t${(index + 7) % TOPICS}`] } };
      await posts.update({ documentId, data, status: index % 2 ? 'published' : 'draft', fields: 'id' });
    }
  };
  await Promise.all(Array.from({ length: writers }, write));
}

async function stage({ content: { changeSets }, db }, posts, ids) {
  const { id } = await changeSets.create({ title: 'Benchmark' });
  for (let start = 0; start < ids.length; start += 100)
    await changeSets.run(id, () => db.transaction(() => editAll(posts, ids.slice(start, start + 100))));
  return id;
}

/** Times the work while another caller keeps reading. */
async function timed(work, read) {
  let [isRunning, worst, peak] = [true, 0, 0];
  const reading = (async () => {
    while (isRunning) {
      const due = performance.now() + 10;
      await sleep(10).then(read);
      worst = Math.max(worst, performance.now() - due);
      peak = Math.max(peak, process.memoryUsage.rss());
    }
  })();
  const began = performance.now();
  await work();
  const ms = performance.now() - began;
  isRunning = false;
  await reading;
  return { ms, 'longest read ms': Math.round(worst), 'peak MB': Math.round(peak / 2 ** 20) };
}

function report(what, { ms, ...more }, baseline, goal) {
  const ratio = baseline && Number((ms / baseline).toFixed(2));
  rows.push({ what, ms: Number(ms.toPrecision(3)), ...(goal && { ratio, goal, met: ratio <= goal }), ...more });
}

async function measureMerge(strapi, posts, guard, call) {
  const sets = strapi.content.changeSets;
  const read = () => call('get_post', { documentId: 'p3' });
  const direct = await timed(() => editAll(posts, idsOf(LARGE_SET, 0), Number(options.writers)), read);
  report(`edit ${LARGE_SET} documents directly`, direct);
  const id = await stage(strapi, posts, idsOf(LARGE_SET, 1));
  report('review them in a set', await timed(() => sets.review(id, { guard }), read));
  report('review the next page', await timed(() => sets.review(id, { guard, start: 25 }), read));
  report('merge', await timed(() => sets.merge(id, { guard }), read), direct.ms, 1);
  report('revert', await timed(() => sets.revert(id, { guard }), read), direct.ms, 1);
}

const READS = {
  get: (n) => ['get_post', { documentId: `p${(n * 7919) % SIZE}`, populate: ['topics'] }],
  'sorted list': (n) => ['list_post', { filters: { views: n % 1000 }, sort: 'createdAt:desc', populate: ['topics'] }],
  'list by relation': (n) => ['list_post', { filters: { topics: { documentId: `t${n % TOPICS}` } } }],
  'whole list': () => ['list_post', { sort: 'updatedAt:desc' }],
};

/** Lowers `best` to this round's median of each read. The best of several rounds leaves out most of the noise. */
async function readAll(call, best, more) {
  for (const [name, argumentsOf] of Object.entries(READS)) {
    const times = [];
    for (const end = performance.now() + READ_MS; performance.now() < end;) {
      const [[tool, args], began] = [argumentsOf(times.length), performance.now()];
      await call(tool, { ...args, ...more });
      times.push(performance.now() - began);
    }
    best[name] = Math.min(best[name] ?? Infinity, times.sort((a, b) => a - b)[times.length >> 1]);
  }
}

async function measureReads(strapi, posts, call) {
  const [none, open, outside, inside] = [{}, {}, {}, {}];
  await readAll(call, {});
  for (let round = 0; round < ROUNDS; round++) {
    await readAll(call, none);
    const ids = [];
    while (ids.length < OPEN_SETS) ids.push(await stage(strapi, posts, idsOf(5, ids.length)));
    await readAll(call, open);
    for (const id of ids) await strapi.content.changeSets.discard(id);
  }
  const changeSet = await stage(strapi, posts, idsOf(READ_SET, 2));
  for (let round = 0; round < ROUNDS; round++) {
    await readAll(call, outside);
    await readAll(call, inside, { changeSet });
  }
  for (const name in READS) report(`${name}, with ${OPEN_SETS} sets open`, { ms: open[name] }, none[name], 1.05);
  for (const name in READS) report(`${name}, in a set of ${READ_SET}`, { ms: inside[name] }, outside[name], 2);
}

const appDir = fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-sets-'));
for (const [name, content] of Object.entries({ 'package.json': {}, ...schemas })) {
  fs.mkdirSync(path.dirname(path.join(appDir, name)), { recursive: true });
  fs.writeFileSync(path.join(appDir, name), JSON.stringify(content));
}
const database = await scratchDatabase(options.postgres ? 'postgres' : 'sqlite');
const configure = (config) => config.set('server.mcp.enabled', true).set('database.connection', database.config);
const strapi = await createMortise({ appDir, quiet: true, configure }).load();
try {
  await seed(strapi);
  const user = await strapi.access.users.create({ email: 'a@example.com', isActive: true, roles: ['super-admin'] });
  const caller = await strapi.access.callerForUser(user.id);
  const guard = strapi.content.guardFor(caller.ability, user.id);
  const connection = strapi.ai.mcp.connect(caller);
  async function call(tool, args) {
    const result = await connection.callTool(tool, args);
    if (result.isError) throw new Error(result.content[0].text);
  }
  const posts = strapi.documents.as(guard)(POST);
  if (options.only !== 'merge') await measureReads(strapi, posts, call);
  if (options.only !== 'reads') await measureMerge(strapi, posts, guard, call);
  console.table(rows);
  process.exitCode = Number(rows.some(({ met }) => met === false));
} finally {
  await strapi.destroy();
  await database.drop();
  fs.rmSync(appDir, { recursive: true });
}

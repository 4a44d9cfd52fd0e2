// Measures change sets against their goals. Build first.
//   node tests/benchmarks/change-sets.js [--size 200000] [--postgres URL] [--set 10000] [--writers 1] [--only merge|reads]
// The URL names a server, on which databases are made and dropped. It exits with 1 if a goal is missed.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { POST, timed, TOPICS, withSite } from './posts-site.js';

const { values: options } = parseArgs({
  options: {
    size: { type: 'string', default: '200000' },
    postgres: { type: 'string' },
    set: { type: 'string' },
    writers: { type: 'string', default: '1' },
    only: { type: 'string' },
  },
});

const SIZE = Number(options.size);
const LARGE_SET = Number(options.set ?? Math.min(10_000, SIZE / 4));
const READ_SET = Math.min(1000, SIZE / 4);
const [OPEN_SETS, READ_MS, FEWEST_PAIRS] = [100, 1500, 21];
const rows = [];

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

async function stage({ strapi, posts }, ids) {
  const { db, content } = strapi;
  const { changeSets } = content;
  const { id } = await changeSets.create({ title: 'Benchmark' });
  for (let start = 0; start < ids.length; start += 100)
    await changeSets.run(id, () => db.transaction(() => editAll(posts, ids.slice(start, start + 100))));
  return id;
}

/** Times the work while one caller keeps reading, and another writes now and then. */
async function timedAmongOthers({ call }, work) {
  let [isRunning, longest] = [true, 0];
  const writing = (async () => {
    while (await sleep(250).then(() => isRunning)) {
      const began = performance.now();
      await call('update_post', { documentId: 'p3', data: { summary: String(began) } });
      longest = Math.max(longest, performance.now() - began);
    }
  })();
  const result = await timed(work, () => call('get_post', { documentId: 'p3' }));
  isRunning = false;
  await writing;
  return { ...result, 'longest write ms': Math.round(longest) };
}

function report(what, { ms, ...more }, baseline, goal) {
  const ratio = baseline && Number((ms / baseline).toFixed(2));
  rows.push({ what, ms: Number(ms.toPrecision(3)), ...(goal && { ratio, goal, met: ratio <= goal }), ...more });
}

/** Half of the direct edits come before the merge and half after the revert, so that a drift in speed cancels. */
async function measureMerge(site) {
  const id = await stage(site, idsOf(LARGE_SET, 1));
  const tool = (name, args) => timedAmongOthers(site, () => site.call(name, { id, ...args }));
  report(`review a set of ${LARGE_SET}`, await tool('get_change_set'));
  report('review its next page', await tool('get_change_set', { page: 2 }));
  await site.call('update_post', { changeSet: id, documentId: 'p1', data: { title: 'Edited again' } });
  report('review it after one more edit', await tool('get_change_set'));

  const ids = idsOf(LARGE_SET, 0);
  const direct = (half) => timedAmongOthers(site, () => editAll(site.posts, half, Number(options.writers)));
  const first = await direct(ids.slice(0, LARGE_SET / 2));
  const [merge, revert] = [await tool('merge_change_set'), await tool('revert_change_set')];
  const ms = first.ms + (await direct(ids.slice(LARGE_SET / 2))).ms;
  report(`edit ${LARGE_SET} documents directly`, { ...first, ms });
  report('merge', merge, ms, 1);
  report('revert', revert, ms, 1);
}

const READS = {
  get: (n) => ['get_post', { documentId: `p${(n * 7919) % SIZE}`, populate: ['topics'] }],
  'filtered list': (n) => ['list_post', { filters: { views: n % 1000 } }],
  'sorted list': (n) => ['list_post', { filters: { views: n % 1000 }, sort: 'createdAt:desc', populate: ['topics'] }],
  'list by relation': (n) => ['list_post', { filters: { topics: { name: `Topic ${n % TOPICS}` } } }],
  'whole list': () => ['list_post', { sort: 'updatedAt:desc' }],
  'deep page': () => ['list_post', { sort: 'createdAt:desc', page: 200 }],
  'inverse side': () => ['list_topic', { populate: { posts: { limit: 3 } } }],
  'inverse count': () => ['list_topic', { populate: { posts: { count: true } } }],
};

/** Makes each read on both sides in turn, and takes the pair with the median ratio, so that noise and drift cancel. */
async function compareReads(what, goal, ...sides) {
  for (const [name, argumentsOf] of Object.entries(READS)) {
    const pairs = [];
    for (const end = performance.now() + READ_MS; performance.now() < end || pairs.length < FEWEST_PAIRS;) {
      const pair = [];
      // The two sides are different databases, so neither may be timed while it reads from the disk.
      for (const side of sides) await side(...argumentsOf(pairs.length));
      for (const side of pairs.length % 2 ? [1, 0] : [0, 1]) {
        const began = performance.now();
        await sides[side](...argumentsOf(pairs.length));
        pair[side] = performance.now() - began;
      }
      pairs.push(pair);
    }
    const [baseline, ms] = pairs.sort((a, b) => a[1] / a[0] - b[1] / b[0])[pairs.length >> 1];
    report(`${name}, ${what}`, { ms }, baseline, goal);
  }
}

/** `twin` has the same content, and never a set. */
async function measureReads(site, twin) {
  for (let offset = 0; offset < OPEN_SETS; offset++) await stage(site, idsOf(5, offset));
  await compareReads(`with ${OPEN_SETS} sets open`, 1.05, twin.call, site.call);
  const changeSet = await stage(site, idsOf(READ_SET, 2));
  await compareReads(`in a set of ${READ_SET}`, 2, site.call, (tool, args) => site.call(tool, { ...args, changeSet }));
}

const seeding = { size: SIZE, postgres: options.postgres };
await withSite(seeding, async ({ strapi, guard, call }) => {
  const site = { strapi, call, posts: strapi.documents.as(guard)(POST) };
  if (options.only !== 'merge') await withSite(seeding, (twin) => measureReads(site, twin));
  if (options.only !== 'reads') await measureMerge(site);
});
console.table(rows);
process.exitCode = Number(rows.some(({ met }) => met === false));

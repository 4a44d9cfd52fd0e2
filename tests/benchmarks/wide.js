// Times every feature through each interface, one call at a time, and prints the median milliseconds as Markdown tables.
// Build first.
//   node tests/benchmarks/wide.js [--sizes 2000,200000] [--types 5] [--postgres URL] [--only PATTERN] [--ms 300]
//     [--transfer] [--keep FILE]
// --only is tested on the names of rows and of tables. --ms is the time that a row gets at each size. --transfer adds an
// export and an import of the whole site. --keep adds the figures to a file and prints all that it has, so that a run on
// each database gives tables with both. The script exits with 1 if any reply was bad.
import fs from 'node:fs';
import { parseArgs } from 'node:util';
import { figure, median, printMarkdownTable } from './figures.js';
import { isGood } from './http.js';
import { clientOf } from './wide/client.js';
import { createSite, openSite } from './wide/site.js';
import { GROUPS } from './wide/workloads.js';

const { values: options } = parseArgs({
  options: {
    sizes: { type: 'string', default: '2000,200000' },
    types: { type: 'string', default: '5' },
    postgres: { type: 'string' },
    only: { type: 'string', default: '' },
    ms: { type: 'string', default: '300' },
    transfer: { type: 'boolean', default: false },
    keep: { type: 'string' },
  },
});
const ROUNDS = 3;
const sizes = options.sizes.split(',').map(Number);
const only = new RegExp(options.only);
const tables = options.keep && fs.existsSync(options.keep) ? JSON.parse(fs.readFileSync(options.keep, 'utf8')) : {};
const column = `${options.postgres ? 'PostgreSQL' : 'SQLite'}, ${sizes.map(figure).join(' / ')}`;

function note(title, name, values) {
  ((tables[title] ??= {})[name] ??= {})[column] = values.map(figure).join(' / ');
  if (options.keep) fs.writeFileSync(options.keep, JSON.stringify(tables));
}

const progress = (text) => console.error(`${Math.round(process.uptime())} s: ${text}`);

async function timeCall(client, [expected, run, { before, repeats } = {}]) {
  const prepared = await before?.();
  // After a commit, no reply and no total can be reused.
  if (!repeats) await client.inApp('commit');
  const began = performance.now();
  const reply = await run(prepared);
  const ms = reply.ms ?? performance.now() - began;
  if (!isGood(reply, expected)) throw new Error(`Expected ${expected} in ${reply.status} ${reply.text.slice(0, 600)}`);
  return { ...reply, ms };
}

/** The sizes take turns, so that a change in the machine's speed hits them alike. The first round only warms up. */
async function medians(sites, workloads) {
  const times = sites.map(() => []);
  const isOnce = workloads[0][2]?.once;
  for (let round = isOnce ? ROUNDS : 0; round <= ROUNDS; round++)
    for (const [index, { client }] of sites.entries()) {
      const ends = performance.now() + (isOnce ? 0 : options.ms / (ROUNDS + 1));
      do {
        const { ms } = await timeCall(client, workloads[index]);
        if (round > 0) times[index].push(ms);
      } while (performance.now() < ends);
    }
  return times.map(median);
}

async function timeGroup(sites, title) {
  const ofSites = sites.map(({ client, site }) => GROUPS[title](client, site));
  const names = Object.keys(ofSites[0]).filter((name) => only.test(name) || only.test(title));
  if (names.length > 0) progress(title);
  for (const name of names)
    try {
      const workloads = ofSites.map((all) => all[name]);
      note(title, name, await medians(sites, workloads));
    } catch (error) {
      progress(`"${name}" failed. ${error.message}`);
      process.exitCode = 1;
    }
}

async function timeTransfer(sites) {
  const commands = {
    Export: ['export', '-f', 'site', '--no-encrypt'],
    'Import over the same content': ['import', '-f', 'site.tar.gz', '--force'],
  };
  for (const [name, args] of Object.entries(commands)) {
    progress(name);
    const [seconds, peaks] = [[], []];
    for (const { client } of sites) {
      const { ms, peakMb } = await timeCall(client, ['api::article', () => client.cli(...args), { repeats: true }]);
      seconds.push(ms / 1000);
      peaks.push(peakMb);
    }
    note('The whole site', `${name}, seconds`, seconds);
    note('The whole site', `${name}, peak MB`, peaks);
  }
}

const apps = [];
try {
  for (const size of sizes) apps.push(await createSite({ size, types: options.types, postgres: options.postgres }));
  progress('Filling the sites');
  const opening = apps.map(async (app) => {
    const site = await openSite(app);
    return { site, client: clientOf(app, site) };
  });
  // If one fails, the others must finish before they can be removed.
  await Promise.allSettled(opening);
  const sites = await Promise.all(opening);
  for (const title of Object.keys(GROUPS)) await timeGroup(sites, title);
  for (const app of apps) await app.halt();
  if (options.transfer) await timeTransfer(sites);
} finally {
  for (const [title, rows] of Object.entries(tables)) {
    const columns = [...new Set(Object.values(rows).flatMap(Object.keys))];
    const lines = Object.entries(rows).map(([name, cells]) => [name, ...columns.map((one) => cells[one] ?? '')]);
    printMarkdownTable([title, ...columns], lines);
  }
  for (const app of apps) await app.stop();
}

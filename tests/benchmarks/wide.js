// Times every feature through each interface, one call at a time, and prints the median milliseconds. Build first.
//   node tests/benchmarks/wide.js [--sizes 2000,20000,200000] [--types 5] [--postgres URL] [--only PATTERN] [--transfer]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { createJiti } from 'jiti';
import { siteFiles, vacuum } from './wide/site.js';
import { workloadsOf } from './wide/workloads.js';

const { values: options } = parseArgs({
  options: {
    sizes: { type: 'string', default: '2000,20000,200000' },
    types: { type: 'string', default: '5' },
    postgres: { type: 'string' },
    only: { type: 'string', default: '' },
    transfer: { type: 'boolean', default: false },
  },
});
if (options.postgres) process.env.TEST_POSTGRES_URL = options.postgres;
const jiti = createJiti(import.meta.url, { fsCache: false });
const { createApp } = await jiti.import('../support/app.ts');
const { signIn } = await jiti.import('../admin/support.ts');

const ROUNDS = 4;
const ROUND_MS = 100;

const files = siteFiles(Number(options.types));

const REPORT_PEAK = `--import=data:text/javascript,${encodeURIComponent(
  'process.on("exit", () => console.error(`peak ${process.resourceUsage().maxRSS}`))',
)}`;

async function run(app, ...args) {
  const began = performance.now();
  const { code, stderr } = await app.cli(args, { env: { NODE_OPTIONS: REPORT_PEAK } });
  if (code !== 0) throw new Error(stderr);
  const peakKb = Math.max(...Array.from(stderr.matchAll(/^peak (\d+)/gm), ([, kilobytes]) => Number(kilobytes)));
  return { seconds: Number(((performance.now() - began) / 1000).toFixed(1)), peakMb: Math.round(peakKb / 1024) };
}

async function open(app) {
  // This command runs bootstrap, which fills the site, and has no deadline as a start has.
  await run(app, 'export', '-f', 'config', '--no-encrypt', '--only', 'config');
  await app.start();
  const { cookie } = await signIn(app, { email: 'owner@example.com', password: 'Benchmark-1' });
  const workloads = workloadsOf(app.url, JSON.parse(app.read('site.json')), cookie);
  // A search is refused while the index is being built, which would also disturb the timings.
  for (
    let tries = 0;
    await workloads['MCP: search']().then(
      () => false,
      (error) => tries++ < 30 || Promise.reject(error),
    );
  )
    await sleep(100);
  if (options.postgres) await vacuum(app);
  return workloads;
}

/** The sizes take turns, so that a change in the machine's speed hits them alike. The first round only warms up. */
async function medians(calls) {
  const times = calls.map(() => []);
  for (let round = 0; round <= ROUNDS; round++)
    for (const [index, call] of calls.entries())
      for (const ends = performance.now() + ROUND_MS * (round ? 1 : 3); performance.now() < ends;) {
        const began = performance.now();
        const own = await call();
        if (round > 0) times[index].push(typeof own === 'number' ? own : performance.now() - began);
      }
  return times.map((all) => Number(all.sort((a, b) => a - b)[all.length >> 1].toPrecision(3)));
}

const sizes = options.sizes.split(',');
const table = {};
const note = (name, values) => {
  table[name] = {
    ...Object.fromEntries(values.map((value, index) => [sizes[index], value])),
    growth: Number((values.at(-1) / values[0]).toFixed(2)),
  };
};
const apps = [];
try {
  const sites = [];
  for (const size of sizes) {
    apps.push(
      await createApp({
        files,
        dialect: options.postgres ? 'postgres' : 'sqlite',
        env: { ARTICLES: size, NODE_ENV: 'production' },
      }),
    );
    sites.push(await open(apps.at(-1)));
  }
  for (const name of Object.keys(sites[0]).filter((workload) => new RegExp(options.only).test(workload)))
    note(name, await medians(sites.map((workloads) => workloads[name])));
  for (const app of apps) await app.halt();
  const commands = {
    'CLI: export': ['export', '-f', 'site', '--no-encrypt'],
    'CLI: import': ['import', '-f', 'site.tar.gz', '--force'],
  };
  for (const [name, args] of options.transfer ? Object.entries(commands) : []) {
    const runs = [];
    for (const app of apps) runs.push(await run(app, ...args));
    note(
      `${name}, seconds`,
      runs.map(({ seconds }) => seconds),
    );
    note(
      `${name}, peak MB`,
      runs.map(({ peakMb }) => peakMb),
    );
  }
} finally {
  console.table(table);
  for (const app of apps) await app.stop();
}

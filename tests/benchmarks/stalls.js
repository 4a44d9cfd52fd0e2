// Sends expensive requests, one at a time, to a server with a small heap, while another caller keeps making a small read
// and a third a small write. Prints the longest wait of each, and how the request ended. Build first.
//   node tests/benchmarks/stalls.js [--size 100000] [--postgres URL] [--only PATTERN] [--heap 256] [--most 250]
// The size is a multiple of 2,000. It exits with 1 if a caller waited longer than --most milliseconds, or a request failed
// without naming a limit.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { createJiti } from 'jiti';
import { clientOf } from './stalls/client.js';
import { requestsOf } from './stalls/requests.js';
import { siteFiles, vacuum } from './wide/site.js';

const { values: options } = parseArgs({
  options: {
    size: { type: 'string', default: '100000' },
    postgres: { type: 'string' },
    only: { type: 'string', default: '' },
    heap: { type: 'string', default: '256' },
    most: { type: 'string', default: '250' },
  },
});
if (options.postgres) process.env.TEST_POSTGRES_URL = options.postgres;
const jiti = createJiti(import.meta.url, { fsCache: false });
const { createApp } = await jiti.import('../support/app.ts');
const { signIn } = await jiti.import('../admin/support.ts');

const PAUSE_MS = 10;
/** Work that a request leaves behind, such as indexing, is counted for this long after its answer. */
const AFTERMATH_MS = 150;

/** Repeats a call until `stop`, which gives its longest wait, or Infinity if it ever failed. */
function poll(call) {
  let [worst, isRunning] = [0, true];
  const running = (async () => {
    for (; isRunning; await sleep(PAUSE_MS)) {
      const sent = performance.now();
      const { outcome } = await call();
      worst = Math.max(worst, outcome === 'answered' ? performance.now() - sent : Infinity);
    }
  })();
  return async function stop() {
    isRunning = false;
    await running;
    return Math.round(worst);
  };
}

async function measure(client, { ids }, request) {
  const stopReading = poll(() => client.rest(`articles/${ids[0]}?status=draft&fields=title`));
  const edit = () => ({ data: { views: Math.floor(Math.random() * 1e5) } });
  const stopWriting = poll(() => client.rest(`articles/${ids[1]}?status=draft&fields=title`, 'PUT', edit()));
  const began = performance.now();
  const result = await request();
  const ms = Math.round(performance.now() - began);
  await sleep(AFTERMATH_MS);
  const [read, write] = await Promise.all([stopReading(), stopWriting()]);
  return { ...result, ms, read, write };
}

const app = await createApp({
  files: siteFiles(),
  dialect: options.postgres ? 'postgres' : 'sqlite',
  env: { ARTICLES: options.size, NODE_ENV: 'production', NODE_OPTIONS: `--max-old-space-size=${options.heap}` },
});
const row = (read, write, ms, name, outcome) =>
  console.log([read, write, ms].map((cell) => String(cell).padStart(9)).join(''), ` ${name.padEnd(58)}`, outcome);
try {
  // This command runs bootstrap, which fills the site, and has no deadline as a start has.
  const filled = await app.cli(['export', '-f', 'config', '--no-encrypt', '--only', 'config']);
  if (filled.code !== 0) throw new Error(filled.stderr);
  await app.start();
  const site = JSON.parse(app.read('site.json'));
  const { cookie } = await signIn(app, { email: 'owner@example.com', password: 'Benchmark-1' });
  const client = clientOf(app, site.tokens, cookie);
  // A search is refused while the index is being built.
  for (let tries = 0; tries < 60 && (await client.tool('search', { query: 'oak' })).outcome !== 'answered'; tries++)
    await sleep(500);
  if (options.postgres) await vacuum(app);

  const faults = [];
  row('read ms', 'write ms', 'own ms', 'request', 'outcome');
  for (const [name, given] of Object.entries(requestsOf(client, site))) {
    if (!new RegExp(options.only).test(name)) continue;
    const { prepare, send, holdsWriters } = typeof given === 'function' ? { send: given } : given;
    const prepared = await prepare?.();
    const { read, write, ms, outcome, detail } = await measure(client, site, () => send(prepared));
    const isAlive = (await client.rest('tags?pagination[pageSize]=1')).outcome !== 'failed';
    const waited = Math.max(read, holdsWriters && !options.postgres ? 0 : write);
    const isFault = !isAlive || outcome === 'failed' || waited > Number(options.most);
    row(read, write, ms, `${isFault ? '!' : ' '} ${name}`, isAlive ? `${outcome}: ${detail}` : 'THE PROCESS ENDED');
    if (isFault) faults.push(name);
    if (!isAlive) await app.restart();
  }
  console.log(faults.length > 0 ? `${faults.length} requests harmed others or failed.` : 'No request harmed another.');
  process.exitCode = faults.length > 0 ? 1 : 0;
} finally {
  await app.stop();
}

// Sends expensive requests, one at a time, to a server with a small heap, while another caller keeps making a small read
// and a third a small write. Prints the longest wait of each, and how the request ended. Build first.
//   node tests/benchmarks/stalls.js [--size 100000] [--postgres URL] [--only PATTERN] [--heap 256] [--most 250]
// The size is a multiple of 2,000. It exits with 1 if a caller waited longer than --most milliseconds, or a request failed
// without naming a limit.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { clientOf } from './stalls/client.js';
import { featureRequestsOf } from './stalls/features.js';
import { requestsOf } from './stalls/requests.js';
import { createSite, openSite } from './wide/site.js';

const { values: options } = parseArgs({
  options: {
    size: { type: 'string', default: '100000' },
    postgres: { type: 'string' },
    only: { type: 'string', default: '' },
    heap: { type: 'string', default: '256' },
    most: { type: 'string', default: '250' },
  },
});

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

const env = { NODE_OPTIONS: `--max-old-space-size=${options.heap}` };
const app = await createSite({ size: Number(options.size), postgres: options.postgres, env });
const row = (read, write, ms, name, outcome) =>
  console.log([read, write, ms].map((cell) => String(cell).padStart(9)).join(''), ` ${name.padEnd(58)}`, outcome);
try {
  const site = await openSite(app);
  const client = clientOf(app, site);

  const faults = [];
  row('read ms', 'write ms', 'own ms', 'request', 'outcome');
  for (const [name, given] of Object.entries({ ...requestsOf(client, site), ...featureRequestsOf(client, site) })) {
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

// Runs one app on Mortise and on Strapi 5.61, sends both the same requests in alternating rounds, and prints the ratios
// of the README as Markdown. Build first.
//   node tests/benchmarks/compare.js [--postgres URL] [--strapi FOLDER] [--workers N] [--only get,list]
//     [--servers strapi,mortise,bare] [--articles 2000] [--connections 16] [--rounds 3] [--seconds 2]
// The URL names a server, on which databases are made and dropped. Without it, both use SQLite. Strapi is installed from
// npm into the system's temporary folder, unless --strapi names a folder that has it. The server "bare" answers the echo
// with no checks, and so shows the limit of the machine and the client. The script exits with 1 if any request failed.
import { parseArgs } from 'node:util';
import { createServer } from './compare/servers.js';
import { prepare, WORKLOADS } from './compare/workloads.js';
import { figure, median, printMarkdownTable } from './figures.js';
import { isGood } from './http.js';

const { values: options } = parseArgs({
  options: {
    postgres: { type: 'string' },
    strapi: { type: 'string' },
    workers: { type: 'string' },
    only: { type: 'string', default: Object.keys(WORKLOADS).join() },
    servers: { type: 'string', default: 'strapi,mortise,bare' },
    articles: { type: 'string', default: '2000' },
    connections: { type: 'string', default: '16' },
    rounds: { type: 'string', default: '3' },
    seconds: { type: 'string', default: '2' },
  },
});
const TITLES = { mortise: 'Mortise', strapi: 'Strapi', bare: 'Bare koa' };

function chosen(option, known) {
  const names = options[option].split(',');
  if (names.every((name) => Object.hasOwn(known, name))) return names;
  throw new Error(`--${option} takes some of ${Object.keys(known).join()}`);
}
const [kinds, names] = [chosen('servers', TITLES), chosen('only', WORKLOADS)];
const failures = new Map();

/** Gives good replies a second. */
async function rateOf(server, name, seconds) {
  const { run, expected } = WORKLOADS[name];
  const began = performance.now();
  let good = 0;
  async function keepAsking() {
    while (performance.now() - began < seconds * 1000) {
      const reply = await run(server);
      if (isGood(reply, expected)) good++;
      else failures.set(`${name} on ${server.kind}`, `${reply.status} ${reply.text.slice(0, 300)}`);
    }
  }
  await Promise.all(Array.from({ length: Number(options.connections) }, keepAsking));
  return good / ((performance.now() - began) / 1000);
}

/** The servers take turns, so that a change in the machine's speed hits them alike. */
async function compare(servers, name) {
  const seconds = Number(options.seconds);
  const rates = Object.fromEntries(servers.map(({ kind }) => [kind, []]));
  for (const server of servers) await rateOf(server, name, Math.min(seconds, 1));
  for (let round = 0; round < Number(options.rounds); round++)
    for (const server of servers) rates[server.kind].push(await rateOf(server, name, seconds));
  const ratios = rates.strapi && rates.mortise?.map((rate, round) => rate / rates.strapi[round]);
  return [...kinds.map((kind) => rates[kind]), ratios].map((values) => (values ? figure(median(values)) : ''));
}

const [speeds, costs] = [[], []];

async function runApp(hasMembers) {
  const own = names.filter((name) => Boolean(WORKLOADS[name].needsMembers) === hasMembers);
  if (own.length === 0) return;
  const servers = [];
  try {
    for (const kind of kinds.filter((one) => one !== 'bare' || own.includes('echo'))) {
      console.error(`Starting ${TITLES[kind]}${hasMembers ? ' with members and GraphQL' : ''}`);
      const server = await createServer(kind, { ...options, hasMembers });
      servers.push(server);
      // The first start fills the site.
      await server.start();
      await server.halt();
      server.restartMs = await server.start();
      server.idleMb = server.residentMb();
      if (kind !== 'bare') await prepare(server, hasMembers);
    }
    for (const name of own) {
      console.error(`Timing ${name}`);
      const able = servers.filter(({ kind }) => kind !== 'bare' || name === 'echo');
      speeds.push([WORKLOADS[name].title, ...(await compare(able, name))]);
    }
    for (const { kind, restartMs, idleMb, residentMb } of servers)
      costs.push([
        TITLES[kind] + (hasMembers ? ', with members and GraphQL' : ''),
        ...[restartMs, idleMb, residentMb()].map(figure),
      ]);
  } finally {
    for (const server of servers) await server.remove();
  }
}

await runApp(false);
await runApp(true);
const database = options.postgres ? 'PostgreSQL' : 'SQLite';
const titleOf = (kind) => TITLES[kind] + (kind === 'mortise' && options.workers ? `, ${options.workers} workers` : '');
printMarkdownTable([`Requests a second on ${database}`, ...kinds.map(titleOf), 'Ratio'], speeds);
printMarkdownTable([`On ${database}`, 'Restart, ms', 'Idle, MB', 'After the load, MB'], costs);
for (const [where, reply] of failures) console.error(`Some requests of ${where} failed, the last with ${reply}`);
process.exitCode = Number(failures.size > 0);

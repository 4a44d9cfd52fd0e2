import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { rounds } from './scenario.ts';

const JOBS = 6;

// Each step of a job and each tick of the cron task adds a row, in a table that allows duplicates.
const files = {
  'src/index.js': `const { setTimeout: sleep } = require('node:timers/promises');
  module.exports = { async register({ strapi }) {
    const { db, jobs } = strapi;
    await db.migrate('steps', [(_knex, db) => db.write('create table steps (job text not null, step text not null)')]);
    const record = (job, step) => db.write('insert into steps values (?, ?)', [String(job), String(step)]);
    jobs.define('count', { concurrency: 2, async run({ id, input: steps, checkpoint = 0, saveCheckpoint }) {
      for (let step = checkpoint; step < steps; step++) {
        await db.transaction(async () => {
          await record(id, step);
          await saveCheckpoint(step + 1);
        });
        await sleep(25);
      }
    } });
    strapi.cron.add({ tick: { options: '* * * * * *', task: (_context, time) => record('cron', time.getTime()) } });
    const route = (path, handler) => ({ method: 'GET', path, config: { auth: false }, handler });
    strapi.server.routes([
      route('/add/:steps', async ({ params }) => ({ id: await jobs.enqueue('count', Number(params.steps)) })),
      route('/jobs', () => jobs.list({ name: 'count' })),
      route('/steps', () => db.select('select job, count(*) as total, count(distinct step) as different from steps group by job')),
    ]);
  } };`,
};

describe.each(dialects)('jobs on two nodes of %s', (dialect) => {
  const nodes = [];
  const get = async (path, node = nodes[0]) => (await node.fetch(path)).json();
  const stepsDone = async () =>
    (await get('/steps')).reduce((sum, { job, total }) => sum + (job === 'cron' ? 0 : total), 0);

  beforeAll(async () => {
    nodes.push(await startApp({ dialect, files }));
    nodes.push(await startApp({ files, database: nodes[0].database }));
  });
  afterAll(async () => {
    for (const node of nodes.toReversed()) await node.stop();
  });

  test('kills lose no step of a job and repeat none, and no cron tick runs twice', async () => {
    const kills = rounds(2, 20);
    const steps = 60 * kills.length;
    for (let added = 0; added < JOBS; added++) await get(`/add/${steps}`, nodes[added % 2]);
    for (const round of kills) {
      const before = await stepsDone();
      await until(async () => (await stepsDone()) >= Math.min(before + 20, JOBS * steps));
      await nodes[round % 2].halt('SIGKILL');
      await nodes[round % 2].start();
    }
    for (let done = 1; done <= JOBS; done++)
      await until(async () => (await get('/jobs')).filter(({ state }) => state === 'done').length >= done);

    const counts = await get('/steps');
    expect(counts.filter(({ total, different }) => total !== different)).toEqual([]);
    expect(counts.filter(({ job }) => job !== 'cron').map(({ total }) => total)).toEqual(Array(JOBS).fill(steps));
    expect(counts.find(({ job }) => job === 'cron').total).toBeGreaterThan(1);
    expect((await get('/jobs')).some(({ attempts }) => attempts > 1)).toBe(true);
  });
});

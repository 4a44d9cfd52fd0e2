import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { jobMigrations, Jobs } from '../../packages/database/index.ts';
import { pruneJobs } from '../../packages/database/jobs/prune.ts';
import { currentActor, runAs, withChangeSet } from '../../packages/utils/index.ts';
import { until } from '../support/app.ts';
import { dialects, openScratch } from '../support/databases.ts';

const aborted = (signal) =>
  new Promise((_resolve, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
function gate() {
  let open;
  return Object.assign(new Promise((resolve) => (open = resolve)), { open: () => open() });
}

describe.each(dialects)('the job queue on %s', (dialect) => {
  let scratch, db, jobs, other, otherDb;
  const reaches = (id, state) => until(async () => (await jobs.get(id)).state === state && jobs.get(id));

  beforeAll(async () => {
    scratch = await openScratch(dialect);
    ({ db } = scratch);
    await db.migrate('jobs', jobMigrations);
    await db.write('create table effects (name text)');
    otherDb = await scratch.openAgain();
    [jobs, other] = [new Jobs(db), new Jobs(otherDb)];
    for (const node of [jobs, other]) node.start();
  });
  afterAll(async () => {
    await Promise.all([jobs.stop(), other.stop()]);
    await scratch.close();
  });

  test('a job exists only if its transaction commits, and does not run as its caller', async () => {
    jobs.define('echo', { run: ({ input }) => ({ input, actor: currentActor() }) });
    await db.rehearse(() => jobs.enqueue('echo', 'dry'));
    await withChangeSet({ id: 1, readOnly: false, publish: false }, () => jobs.enqueue('echo', 'staged'));
    const failing = db.transaction(async () => {
      await jobs.enqueue('echo', 'undone');
      throw new Error('No.');
    });
    await expect(failing).rejects.toThrow('No.');
    const id = await runAs({ via: 'rest', userId: 1 }, () => jobs.enqueue('echo', { text: 'a\0b' }));
    expect((await reaches(id, 'done')).output).toEqual({
      input: { text: 'a\0b' },
      actor: { via: 'code', name: 'echo' },
    });
    expect(await jobs.list({ name: 'echo' })).toMatchObject([{ id, attempts: 1 }]);
  });

  test('null for a key, group or title means that there is none', async () => {
    jobs.define('keyless', { run: () => {} });
    const options = { at: Date.now() + 60_000, key: null, group: null, title: null };
    for (const input of [1, 2]) await jobs.enqueue('keyless', input, options);
    const waiting = { key: null, group: '', title: null };
    expect(await jobs.list({ name: 'keyless' })).toMatchObject([waiting, waiting]);
    await jobs.remove({ name: 'keyless' });
  });

  test('two nodes run each job once, within the concurrency, while a stuck kind starves nothing', async () => {
    const stuck = gate();
    jobs.define('stuck', { run: () => stuck });
    await Promise.all([jobs.enqueue('stuck'), jobs.enqueue('stuck')]);
    const seen = [];
    let [active, most] = [0, 0];
    const run = async ({ input }) => {
      most = Math.max(most, ++active);
      await db.select('select 1');
      seen.push(input);
      active--;
    };
    for (const node of [jobs, other]) node.define('count', { run, concurrency: 2 });
    const numbers = Array.from({ length: 40 }, (_, index) => index);
    await Promise.all(numbers.map((number) => [jobs, other][number % 2].enqueue('count', number)));
    await until(async () => (await jobs.count({ name: 'count', state: 'done' })) === 40);
    expect(seen.sort((a, b) => a - b)).toEqual(numbers);
    expect(most).toBeLessThanOrEqual(4);
    expect(await jobs.count({ name: 'stuck', state: 'running' })).toBe(1);
    stuck.open();
  });

  test('a key replaces the waiting job, which can be cancelled and retried', async () => {
    jobs.define('later', { run: ({ input }) => input });
    const at = new Date(Date.now() + 3_600_000);
    const id = await jobs.enqueue('later', 1, { key: 'k', at: Date.now() + 60_000 });
    expect(await jobs.enqueue('later', 2, { key: 'k', at })).toBe(id);
    expect(await jobs.get(id)).toMatchObject({ state: 'waiting', input: 2, runAt: at.toISOString() });
    await expect(jobs.cancel({ name: 'later', key: undefined })).rejects.toThrow('no undefined value');
    expect([await jobs.cancel({ name: 'later', key: 'k' }), await jobs.cancel(id)]).toEqual([true, false]);
    expect(await jobs.retry(id)).toBe(true);
    expect((await reaches(id, 'done')).output).toBe(2);
  });

  test('a job that throws goes on from its checkpoint, and fails after its last attempt', async () => {
    const attempts = [];
    jobs.define('flaky', {
      retryAfter: [0],
      async run({ checkpoint = 0, saveCheckpoint, isLastAttempt }) {
        attempts.push([checkpoint, isLastAttempt]);
        await saveCheckpoint(checkpoint + 1);
        throw new Error('Out of paper.');
      },
    });
    expect(await reaches(await jobs.enqueue('flaky'), 'failed')).toMatchObject({ error: 'Out of paper.', attempts: 2 });
    expect(attempts).toEqual([
      [0, false],
      [1, true],
    ]);
  });

  test('another node sees the progress of a job, and cancels it', async () => {
    const ended = gate();
    jobs.define('long', {
      run({ progress, signal }) {
        progress(3, 10, 'Sorting');
        return aborted(signal).finally(ended.open);
      },
    });
    const id = await jobs.enqueue('long');
    expect(await until(async () => (await other.get(id)).progress)).toEqual({ done: 3, total: 10, message: 'Sorting' });
    await other.cancel(id);
    await ended;
    expect((await jobs.get(id)).state).toBe('cancelled');
  });

  test('a node that has lost its claim can neither save a checkpoint nor finish', async () => {
    const [resume, ended] = [gate(), gate()];
    let refusal;
    jobs.define('fenced', {
      async run({ saveCheckpoint }) {
        await resume;
        const step = async () => {
          await db.write(`insert into effects values ('late')`);
          await saveCheckpoint('late');
        };
        refusal = await db.transaction(step).catch((error) => error);
        ended.open();
        return 'first';
      },
    });
    const id = await jobs.enqueue('fenced');
    await reaches(id, 'running');
    other.define('fenced', { run: () => 'second' });
    await until(async () => {
      await otherDb.write(`update mortise_jobs set due_at = 1 where id = ? and state = 'running' and attempts = 1`, [
        id,
      ]);
      return (await jobs.get(id)).state === 'done';
    });
    resume.open();
    await ended;
    expect(refusal.message).toMatch(/taken it over/);
    expect([await db.select('select * from effects'), (await jobs.get(id)).output]).toEqual([[], 'second']);
  });

  test('a node that stops hands its job back, and one that is not started runs nothing', async () => {
    const node = new Jobs(db);
    node.define('moved', { run: ({ saveCheckpoint, signal }) => saveCheckpoint('half').then(() => aborted(signal)) });
    const id = await node.enqueue('moved');
    expect((await jobs.get(id)).state).toBe('waiting');
    node.start();
    await reaches(id, 'running');
    await node.stop();
    expect(await jobs.get(id)).toMatchObject({ state: 'waiting', error: null });
    jobs.define('moved', { run: ({ checkpoint }) => checkpoint });
    expect((await reaches(id, 'done')).output).toBe('half');
  });

  test('erasing removes the finished jobs that mention a document, and empties the others', async () => {
    jobs.define('held', { run: () => 'about doc-7' });
    jobs.define('kept', { run() {}, onErase: () => 'only the id' });
    const at = Date.now() + 60_000;
    const ids = [await jobs.enqueue('held', 'other')];
    await reaches(ids[0], 'done');
    for (const [name, input] of [
      ['held', 'doc-7'],
      ['kept', 'doc-7'],
      ['held', 'other'],
    ])
      ids.push(await jobs.enqueue(name, input, { at }));
    await db.transaction(
      await jobs.prepareErasure({ documentId: 'doc-7', isMentionedIn: (text) => text.includes('doc-7') }),
    );
    expect(await Promise.all(ids.map((id) => jobs.get(id)))).toMatchObject([
      null,
      { state: 'cancelled', input: null },
      { state: 'waiting', input: 'only the id' },
      { state: 'waiting', input: 'other' },
    ]);
    expect(await jobs.retry(ids[1])).toBe(false);
  });

  test('finished jobs are removed after their time', async () => {
    jobs.define('brief', { run() {}, keepDays: 0 });
    const id = await jobs.enqueue('brief');
    await reaches(id, 'done');
    await pruneJobs(db);
    expect([await jobs.get(id), await jobs.count({ name: 'count' })]).toEqual([null, 40]);
  });

  if (dialect === 'postgres')
    test('the index of due jobs is used again after a large backlog, and no transaction is waited for', async () => {
      await db.write(`insert into mortise_jobs (queue, state, due_at, created_at, input)
        select 'backlog of a type with a long name', 'waiting', 9e15, 0, '' from generate_series(1, 30000)`);
      jobs.define('behind', { run() {} });
      const id = await jobs.enqueue('behind', 'kept', { at: Date.now() + 60_000 });
      await db.write("delete from mortise_jobs where queue like 'backlog%'");
      const size = async () => (await db.select("select pg_relation_size('mortise_jobs_due')::int as bytes"))[0].bytes;

      const [begun, released] = [gate(), gate()];
      const open = otherDb.transaction(async () => {
        await otherDb.write('update mortise_jobs set title = null where id = ?', [id]);
        begun.open();
        await released;
      });
      await begun;
      await pruneJobs(db).finally(released.open);
      await open;
      expect(await size()).toBeGreaterThan(1_000_000);

      await until(async () => (await pruneJobs(db), (await size()) < 100_000));
      const plan = await db.select(
        "explain select min(due_at) from mortise_jobs where queue = 'behind ' and due_at > 0",
      );
      expect(JSON.stringify(plan)).toContain('mortise_jobs_due');
      expect(await jobs.get(id)).toMatchObject({ state: 'waiting', input: 'kept' });
    });

  test('mistakes are named', async () => {
    expect(() => jobs.define('echo', { run() {} })).toThrow('already defined');
    expect(() => jobs.define('typo', { run() {}, retries: 3 })).toThrow('retries');
    await expect(jobs.enqueue('ecko')).rejects.toThrow('Did you mean "echo"?');
    await expect(jobs.enqueue('echo', 1, { at: 'soon' })).rejects.toThrow('must be a date');
  });
});

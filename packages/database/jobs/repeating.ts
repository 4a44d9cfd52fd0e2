// A definition with `every` has one job, which goes back to waiting when it ends. So it runs on one node at a time.
import { setTimeout as sleep } from 'node:timers/promises';
import { repeat, SECOND_MS } from '../../utils/index.ts';
import type { Database } from '../database.ts';
import { Attempt } from './attempt.ts';
import { claimJobs, renewClaims } from './claims.ts';
import type { Definition } from './definitions.ts';
import { queueOf } from './table.ts';

const POLL_MS = 100;
const UNFINISHED = 'select id from mortise_jobs where queue = ? and due_at is not null';

/** Adds the job, unless it exists. */
export async function ensureRepeating(db: Database, name: string): Promise<void> {
  const queue = queueOf(name);
  const isMissing = async (): Promise<boolean> => (await db.select(`${UNFINISHED} limit 1`, [queue])).length === 0;
  if (!(await isMissing())) return;
  const add = async (): Promise<void> => {
    db.lock(`job:${name}`);
    const sql = `insert into mortise_jobs (queue, due_at, created_at, input) values (?, ?, ?, 'null')`;
    if (await isMissing()) db.queue(sql, [queue, Date.now(), Date.now()]);
  };
  await db.transaction(add, { short: true });
}

/** Makes the job due. A server does this when it starts, since a crash may have left work for the job. */
export async function hasten(db: Database, name: string): Promise<void> {
  const sql = `update mortise_jobs set due_at = ? where queue = ? and due_at > ? and state = 'waiting'`;
  await db.write(sql, [Date.now(), queueOf(name), Date.now()]);
}

/** Runs the job in this process as soon as no other node is running it, and throws what it throws. */
export async function runRepeating(db: Database, name: string, definition: Definition): Promise<void> {
  for (; ; await sleep(POLL_MS)) {
    await ensureRepeating(db, name);
    const free = `${UNFINISHED} and (state = 'waiting' or due_at <= ?) order by id limit 1`;
    const [row] = await claimJobs(db, free, (now) => [queueOf(name), now]);
    if (!row) continue;
    const attempt = new Attempt(db, definition, { ...row, stalls: 0 });
    const renewing = repeat(db.log, 'Renewing the claim on a job', SECOND_MS, () => renewClaims(db, [attempt]));
    await attempt.run().finally(() => renewing.stop());
    if (attempt.failure) throw attempt.failure.cause;
    return;
  }
}

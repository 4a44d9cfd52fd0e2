import type { Database } from '../database.ts';
import type { SqlValue } from '../driver.ts';
import { distinctQueues } from './table.ts';

/** Each queue keeps no more than this many jobs in each state, since a busy webhook makes millions in a week. */
const MAX_KEPT = { done: 1000, failed: 10_000, cancelled: 10_000 };
const BATCH = 500;

/** Removes finished jobs that are past their retention, in short transactions. */
export async function pruneJobs(db: Database): Promise<void> {
  const remove = async (condition: string, params: SqlValue[]): Promise<void> => {
    const finished = `due_at is null and queue = ? and ${condition}`;
    for (;;) {
      const rows = await db.select<{ id: number }>(
        `select id from mortise_jobs where ${finished} limit ${BATCH}`,
        params,
      );
      if (rows.length === 0) return;
      const ids = db.dialect.list(rows.map(({ id }) => id));
      await db.write(`delete from mortise_jobs where due_at is null and ${db.dialect.inList('id')}`, [ids]);
    }
  };
  const queues = await db.select<{ queue: string }>(
    `${distinctQueues('due_at is null')} select queue from queues where queue is not null`,
  );
  for (const { queue } of queues) {
    await remove('expires_at <= ?', [queue, Date.now()]);
    for (const [state, kept] of Object.entries(MAX_KEPT)) {
      const [newestExtra] = await db.select<{ id: number }>(
        'select id from mortise_jobs where due_at is null and queue = ? and state = ? order by id desc limit 1 offset ?',
        [queue, state, kept],
      );
      if (newestExtra) await remove('state = ? and id <= ?', [queue, state, newestExtra.id]);
    }
  }
}

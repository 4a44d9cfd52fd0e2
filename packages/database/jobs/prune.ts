import type { Database } from '../database.ts';
import type { SqlValue } from '../driver.ts';
import { isLockTimeout } from '../errors.ts';
import { distinctQueues } from './table.ts';

/** Each queue keeps no more than this many jobs in each state, since a busy webhook makes millions in a week. */
const MAX_KEPT = { done: 1000, failed: 10_000, cancelled: 10_000 };
const BATCH = 500;
/** An index of fewer pages is quick to read, however empty they are. */
const LARGE_INDEX_PAGES = 100;

/**
 * PostgreSQL never shrinks an index. Once a large backlog is done, it takes the nearly empty index of due jobs for
 * costly, and reads the whole table for every poll and every search.
 */
async function rebuildEmptyIndexes(db: Database): Promise<void> {
  const sparse = await db.select(
    `select 1 from (select pg_relation_size('mortise_jobs_due') / current_setting('block_size')::int as pages) due
     where pages > ${LARGE_INDEX_PAGES}
       and pages > (select count(*) from (select 1 from mortise_jobs where due_at is not null limit pages) jobs)`,
  );
  if (sparse.length === 0) return;
  try {
    await db.transaction(async () => {
      // Other callers queue behind this lock while it is waited for, so it is better given up until the next time.
      await db.write("set local lock_timeout = '50ms'");
      await db.write('lock table mortise_jobs in access exclusive mode');
      await db.write('reindex table mortise_jobs');
    });
  } catch (error) {
    if (!isLockTimeout(error)) throw error;
  }
}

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
  if (db.dialect.name === 'postgres') await rebuildEmptyIndexes(db);
}

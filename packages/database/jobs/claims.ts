import { randomUUID } from 'node:crypto';
import type { Database } from '../database.ts';
import type { SqlValue } from '../driver.ts';
import { LEASE_MS, type Attempt } from './attempt.ts';
import type { JobRow } from './table.ts';

const RENEW_AFTER_MS = 1500;

/** A row that a job's own transaction has locked must not hold up the others. */
const skipLocked = ({ dialect }: Database): string => (dialect.name === 'postgres' ? 'for update skip locked' : '');

/** Claims the jobs whose ids a query gives. Its parameters are made from the time, once it is this node's turn to write. */
export function claimJobs(db: Database, query: string, paramsAt: (now: number) => SqlValue[]): Promise<JobRow[]> {
  const claim = (now: number): Promise<JobRow[]> =>
    db.write<JobRow>(
      `with due as materialized (${query} ${skipLocked(db)})
       update mortise_jobs set claim = ?, due_at = ?, updated_at = ?, attempts = attempts + 1,
         stalls = stalls + case when state = 'running' then 1 else 0 end, state = 'running'
       where id in (select id from due) returning *`,
      [...paramsAt(now), randomUUID(), now + LEASE_MS, now],
    );
  return db.transaction(() => claim(Date.now()), { short: true });
}

/** Stops the attempts that have lost their claim, and stores the progress and a new lease of the others. */
export async function renewClaims(db: Database, attempts: readonly Attempt[]): Promise<void> {
  if (attempts.length === 0) return;
  const rows = await db.select<JobRow>(`select id, claim from mortise_jobs where ${db.dialect.inList('id')}`, [
    db.dialect.list(attempts.map(({ row }) => row.id)),
  ]);
  const claims = new Map(rows.map(({ id, claim }) => [id, claim]));
  const stale: Attempt[] = [];
  for (const attempt of attempts) {
    if (claims.get(attempt.row.id) !== attempt.row.claim) attempt.abandon();
    else if (attempt.progress !== attempt.storedProgress || Date.now() - attempt.renewedAt > RENEW_AFTER_MS)
      stale.push(attempt);
  }
  if (stale.length === 0) return;
  const store = (): void => {
    for (const attempt of stale) {
      attempt.renewedAt = Date.now();
      attempt.storedProgress = attempt.progress;
      db.queue(
        `update mortise_jobs set due_at = ?, updated_at = ?, progress = ?
         where id = (select id from mortise_jobs where id = ? and claim = ? ${skipLocked(db)})`,
        [attempt.renewedAt + LEASE_MS, attempt.renewedAt, attempt.progress, attempt.row.id, attempt.row.claim],
      );
    }
  };
  await db.transaction(store, { short: true });
}

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from 'mortise-cms/internal';

const LEASE_MS = 15_000;
const POLL_MS = 100;

/** Runs `work` on one node at a time. A lock would hold a transaction open for as long as storage takes. */
export async function withLease(db: Database, work: () => Promise<void>): Promise<void> {
  const holder = randomUUID();
  const take = async (): Promise<boolean> => {
    const sql = 'update mortise_media_lease set holder = ?, expires_at = ? where holder = ? or expires_at < ?';
    return (await db.write(`${sql} returning holder`, [holder, Date.now() + LEASE_MS, holder, Date.now()])).length > 0;
  };
  const extend = (until: number): Promise<unknown> =>
    db.write('update mortise_media_lease set expires_at = ? where holder = ? and expires_at > 0', [until, holder]);

  while (!(await take())) await sleep(POLL_MS);
  const renewal = setInterval(() => {
    extend(Date.now() + LEASE_MS).catch((error: unknown) => db.log.warn('Renewing the media lease failed', error));
  }, LEASE_MS / 3);
  try {
    await work();
  } finally {
    clearInterval(renewal);
    await extend(0);
  }
}

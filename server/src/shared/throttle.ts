// Counts attempts in the database, so that a limit holds across nodes. The admin plugin creates the table.
import { hash } from 'node:crypto';
import { errors, MINUTE_MS, type Database } from 'mortise-cms/internal';

const TABLE = 'mortise_sign_in_attempts';

export interface Limit {
  /** Attempts with equal lists here are counted together. */
  of: readonly unknown[];
  limit: number;
  /** The default is five minutes. */
  windowMs?: number;
}

export interface Attempts {
  attempts: number;
  expiresAt: number;
}

const keyOf = ({ of }: Limit): string => hash('sha256', JSON.stringify(of));

export async function recordAttempt(db: Database, limit: Limit): Promise<Attempts> {
  const now = Date.now();
  return db.transaction(
    async () => {
      db.queue(`delete from ${TABLE} where expires_at <= ?`, [now]);
      const [row] = await db.write<Attempts>(
        `insert into ${TABLE} (key_hash, attempts, expires_at) values (?, 1, ?)
         on conflict (key_hash) do update set attempts = ${TABLE}.attempts + 1
         returning attempts, expires_at as "expiresAt"`,
        [keyOf(limit), now + (limit.windowMs ?? 5 * MINUTE_MS)],
      );
      return row!;
    },
    { short: true },
  );
}

/** Records an attempt, and throws `RateLimitError` if it is one too many. */
export async function countAttempt(db: Database, limit: Limit): Promise<void> {
  const { attempts, expiresAt } = await recordAttempt(db, limit);
  if (attempts <= limit.limit) return;
  const minutes = Math.max(1, Math.ceil((expiresAt - Date.now()) / MINUTE_MS));
  throw new errors.RateLimitError(`Too many attempts. Try again in ${minutes} minute${minutes === 1 ? '' : 's'}.`);
}

export async function uncountAttempt(db: Database, limit: Limit): Promise<void> {
  await db.write(`update ${TABLE} set attempts = attempts - 1 where key_hash = ?`, [keyOf(limit)]);
}

/** Limits the times that `check` finds nothing. An attempt is counted first, so that many at once cannot pass. */
export async function limitFailures<Found>(
  db: Database,
  limits: readonly Limit[],
  check: () => Promise<Found>,
): Promise<Found> {
  for (const limit of limits) await countAttempt(db, limit);
  const found = await check();
  if (found) for (const limit of limits) await uncountAttempt(db, limit);
  return found;
}

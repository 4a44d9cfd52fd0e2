import { hash } from 'node:crypto';
import { errors, MINUTE_MS, networkOf, type Core, type Database, type User } from 'mortise-cms/internal';

const WINDOW_MS = 5 * MINUTE_MS;
const TABLE = 'mortise_sign_in_attempts';

async function count(db: Database, key: string, limit: number): Promise<void> {
  const now = Date.now();
  await db.write(`delete from ${TABLE} where expires_at <= ?`, [now]);
  const [row] = await db.write<{ attempts: number; expires_at: number }>(
    `insert into ${TABLE} (key_hash, attempts, expires_at) values (?, 1, ?)
     on conflict (key_hash) do update set attempts = ${TABLE}.attempts + 1 returning attempts, expires_at`,
    [key, now + WINDOW_MS],
  );
  if (row!.attempts <= limit) return;
  const minutes = Math.ceil((row!.expires_at - now) / MINUTE_MS);
  throw new errors.RateLimitError(`Too many attempts. Try again in ${minutes} minute${minutes === 1 ? '' : 's'}.`);
}

/**
 * An attempt is counted before it is checked, so that many at once cannot pass the limit. The narrowest limit comes
 * first, so that one address cannot use up the attempts of an account.
 */
export async function checkPassword(
  { db, access }: Core.Strapi,
  { ip }: Core.Context,
  email: string,
  password: string,
): Promise<User | null> {
  const account = email.trim().toLowerCase();
  const limits = [
    { of: [account, networkOf(ip)], limit: 5 },
    { of: [null, networkOf(ip)], limit: 50 },
    { of: [account, null], limit: 25 },
  ].map(({ of, limit }) => ({ key: hash('sha256', JSON.stringify(of)), limit }));
  for (const { key, limit } of limits) await count(db, key, limit);
  const user = await access.users.checkCredentials(account, password);
  if (user)
    for (const { key } of limits)
      await db.write(`update ${TABLE} set attempts = attempts - 1 where key_hash = ?`, [key]);
  return user;
}

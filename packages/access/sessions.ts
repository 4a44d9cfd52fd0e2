import { randomBytes } from 'node:crypto';
import type { Database } from '../database/index.ts';
import { DAY_MS, HOUR_MS } from '../utils/index.ts';
import type { User } from './records.ts';
import { ACCESS_LOCK } from './store.ts';
import { hashSecret } from './tokens.ts';

const MAX_AGE_MS = 14 * DAY_MS;
const MAX_IDLE_MS = 3 * DAY_MS;
const RECORD_USE_EVERY_MS = HOUR_MS / 4;

/** Admin sessions are never cached, so one that is ended stops on every node at once. */
export class Sessions {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Gives nothing if the user has changed since they were read, since the password that was checked may be gone. */
  start({ id, updatedAt }: User): Promise<{ secret: string; expiresAt: Date } | undefined> {
    const db = this.#db;
    const secret = randomBytes(32).toString('base64url');
    const now = Date.now();
    return db.transaction(async () => {
      db.lock(ACCESS_LOCK);
      const [same] = await db.select('select 1 from mortise_users where id = ? and updated_at = ?', [id, updatedAt]);
      if (!same) return undefined;
      db.queue('delete from mortise_sessions where seen_at < ?', [now - MAX_IDLE_MS]);
      db.queue('insert into mortise_sessions (secret_hash, user_id, started_at, seen_at) values (?, ?, ?, ?)', [
        hashSecret(secret),
        id,
        now,
        now,
      ]);
      return { secret, expiresAt: new Date(now + MAX_AGE_MS) };
    });
  }

  async userIdOf(secret: string): Promise<number | undefined> {
    const [hash, now] = [hashSecret(secret), Date.now()];
    const session = await this.#find(hash);
    if (session && now - session.seen_at > RECORD_USE_EVERY_MS)
      await this.#db.write('update mortise_sessions set seen_at = ? where secret_hash = ?', [now, hash]);
    return session?.user_id;
  }

  /** An id names a session without giving the power to use it. */
  idOf(secret: string): string {
    return hashSecret(secret);
  }

  /** Unlike `userIdOf`, this does not count as a use of the session. */
  async ownerOf(id: string): Promise<number | undefined> {
    return (await this.#find(id))?.user_id;
  }

  async end(secret: string): Promise<void> {
    await this.#db.write('delete from mortise_sessions where secret_hash = ?', [hashSecret(secret)]);
  }

  async #find(hash: string): Promise<{ user_id: number; seen_at: number } | undefined> {
    const now = Date.now();
    const [session] = await this.#db.select<{ user_id: number; seen_at: number }>(
      'select user_id, seen_at from mortise_sessions where secret_hash = ? and started_at > ? and seen_at > ?',
      [hash, now - MAX_AGE_MS, now - MAX_IDLE_MS],
    );
    return session;
  }
}

import { hash } from 'node:crypto';
import { DAY_MS, errors, HOUR_MS, isRecord, type Content, type Database, type Migration } from 'mortise-cms/internal';

const KEY_LIFE_MS = DAY_MS;

export const idempotencyMigrations: Migration[] = [
  (knex) =>
    knex.schema.createTable('mortise_idempotency_keys', (table) => {
      table.text('id').primary();
      table.text('args').notNullable();
      table.text('receipt');
      table.bigInteger('created_at').notNullable().index();
    }),
];

/** One call, as far as a retry must equal it. */
export interface IdempotentCall {
  /** The token, or the user who has none. */
  owner: string;
  tool: string;
  key: string;
  args: object;
}

/** Only names what was written. A replay reads it anew, so it shows nothing that the caller may no longer read. */
export interface WriteRecord {
  uid: string;
  documentId: string;
  locale: string | undefined;
  shows: Content.Status | undefined;
}

const inKeyOrder = (_key: string, value: unknown): unknown =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

function digests({ owner, tool, key, args }: IdempotentCall): [id: string, args: string] {
  const digest = (value: unknown): string => hash('sha256', JSON.stringify(value, inKeyOrder), 'base64url');
  return [digest([owner, tool, key]), digest([key, args])];
}

/**
 * Runs `write` unless this key has been used. The key commits with the write, and a rival's insert waits for that, on
 * whichever node it runs. A write that fails leaves its key unused.
 */
export function runOnce<Reply>(
  db: Database,
  attempt: IdempotentCall,
  write: () => Promise<{ reply: Reply; receipt: WriteRecord }>,
  replay: (receipt: WriteRecord) => Promise<Reply>,
): Promise<Reply> {
  const [id, args] = digests(attempt);
  async function claimAndWrite(): Promise<Reply> {
    const claimed = await db.write(
      `insert into mortise_idempotency_keys (id, args, created_at) values (?, ?, ?)
       on conflict (id) do update set args = excluded.args, created_at = excluded.created_at
       where mortise_idempotency_keys.created_at < ? returning id`,
      [id, args, Date.now(), Date.now() - KEY_LIFE_MS],
    );
    if (claimed.length > 0) {
      const { reply, receipt } = await write();
      db.queue('update mortise_idempotency_keys set receipt = ? where id = ?', [JSON.stringify(receipt), id]);
      return reply;
    }
    const [used] = await db.select<{ receipt: string }>(
      'select receipt from mortise_idempotency_keys where id = ? and args = ?',
      [id, args],
    );
    if (used) return replay(JSON.parse(used.receipt) as WriteRecord);
    throw new errors.ConflictError(
      'This idempotencyKey was used with other arguments. Nothing was written. Use a new key for a new change.',
    );
  }
  return db.transaction(claimAndWrite, { short: true });
}

/** The call is certain to write nothing. A key that is about to expire is not: the call could outlast it. */
export async function isKeyUsed(db: Database, attempt: IdempotentCall): Promise<boolean> {
  const [id] = digests(attempt);
  const sql = 'select 1 from mortise_idempotency_keys where id = ? and created_at > ?';
  return (await db.select(sql, [id, Date.now() - KEY_LIFE_MS + HOUR_MS])).length > 0;
}

export async function forgetExpiredKeys(db: Database): Promise<void> {
  await db.write('delete from mortise_idempotency_keys where created_at < ?', [Date.now() - KEY_LIFE_MS]);
}

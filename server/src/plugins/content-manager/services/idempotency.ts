import { hash } from 'node:crypto';
import { DAY_MS, errors, HOUR_MS, type Content, type Database, type Migration } from 'mortise-cms/internal';
import { stringify as stableStringify } from 'safe-stable-stringify';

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

/** A retry must equal the first call in all of these. */
export interface IdempotentCall {
  /** This names the token, or the user if there is no token. */
  owner: string;
  tool: string;
  key: string;
  args: object;
}

/** This only names what was written. A replay reads it anew, so it shows nothing that the caller may no longer read. */
export interface WriteRecord {
  uid: string;
  documentId: string;
  locale: string | undefined;
  shows: Content.Status | undefined;
}

function digests({ owner, tool, key, args }: IdempotentCall): [id: string, args: string] {
  const digest = (value: object): string => hash('sha256', stableStringify(value), 'base64url');
  return [digest([owner, tool, key]), digest([key, args])];
}

/**
 * Runs `write` unless this key has been used. The key commits with the write, and a concurrent call's insert waits for that, on
 * whichever node it runs. A write that fails leaves its key unused.
 */
export function runOnce<Reply>(
  db: Database,
  idempotent: IdempotentCall,
  write: () => Promise<{ reply: Reply; record: WriteRecord }>,
  replay: (record: WriteRecord) => Promise<Reply>,
): Promise<Reply> {
  const [id, args] = digests(idempotent);
  async function claimAndWrite(): Promise<Reply> {
    const claimed = await db.write(
      `insert into mortise_idempotency_keys (id, args, created_at) values (?, ?, ?)
       on conflict (id) do update set args = excluded.args, created_at = excluded.created_at
       where mortise_idempotency_keys.created_at < ? returning id`,
      [id, args, Date.now(), Date.now() - KEY_LIFE_MS],
    );
    if (claimed.length > 0) {
      const { reply, record } = await write();
      db.queue('update mortise_idempotency_keys set receipt = ? where id = ?', [JSON.stringify(record), id]);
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

/** Says whether the call is certain to write nothing. A key about to expire does not count, as the call could outlast it. */
export async function isKeyUsed(db: Database, idempotent: IdempotentCall): Promise<boolean> {
  const [id] = digests(idempotent);
  const sql = 'select 1 from mortise_idempotency_keys where id = ? and created_at > ?';
  return (await db.select(sql, [id, Date.now() - KEY_LIFE_MS + HOUR_MS])).length > 0;
}

/** A receipt holds no values, so only the documentId counts. */
export const eraseKeys: Content.EraseListener = (erasure) =>
  erasure.deleteMentions('mortise_idempotency_keys', 'receipt', {
    addedAt: 'created_at',
    only: (receipt) => (JSON.parse(receipt) as WriteRecord).documentId === erasure.documentId,
  });

export async function forgetExpiredKeys(db: Database): Promise<void> {
  await db.write('delete from mortise_idempotency_keys where created_at < ?', [Date.now() - KEY_LIFE_MS]);
}

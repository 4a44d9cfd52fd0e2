import { currentChangeSet, errors } from '../utils/index.ts';

const LOCK_OR_READ = /^\s*(select|lock table)\b/i;
const WRITTEN_TABLE = /^\s*(?:insert\s+(?:or\s+\w+\s+)?into|update|delete\s+from)\s+["`]?(\w+)/i;
/** Mortise's other tables hold what is staged, or records of the call itself, such as its audit entry. */
const LIVE_TABLES = /^(?!mortise_)|^mortise_(store|links|revisions|users|roles|user_roles|webhooks)$/;

/** Gives the error for a write that would go round the current change set, and so change the live site. */
export function changeSetWriteError(sql: string): Error | undefined {
  if (!currentChangeSet() || LOCK_OR_READ.test(sql)) return undefined;
  const table = WRITTEN_TABLE.exec(sql)?.[1]?.toLowerCase();
  if (table && !LIVE_TABLES.test(table)) return undefined;
  const what = table === 'mortise_store' ? 'strapi.store' : `SQL${table ? ` on "${table}"` : ''}`;
  return new errors.ValidationError(
    `A write with ${what} cannot be staged in a change set, so it was refused. ` +
      'Write content with strapi.documents or strapi.db.query, or make this change outside the set.',
  );
}

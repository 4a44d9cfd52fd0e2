import { currentChangeSet, errors } from '../utils/index.ts';

const LOCK_OR_READ = /^\s*(select|lock table)\b/i;
const WRITTEN_TABLE = /^\s*(?:insert\s+(?:or\s+\w+\s+)?into|update|delete\s+from)\s+["`]?(\w+)/i;
/** These tables keep the entries of a set apart from the live ones. */
const STAGING = 'staged_.*|change_set.*|slugs|images|former_links|revision_chunks|translations|media_.*|file_addresses';
/** These tables record the call itself, or are written only in a rehearsal. */
const BOOKKEEPING = 'audit.*|generations|idempotency_keys|leases|mcp_.*|preview_keys|signing_keys|search_.*|jobs';
const WRITABLE_TABLES = new RegExp(`^mortise_(${STAGING}|${BOOKKEEPING})$`);

/** Gives the error for a write that would go round the current change set, and so change the live site. */
export function changeSetWriteError(sql: string): Error | undefined {
  if (!currentChangeSet() || LOCK_OR_READ.test(sql)) return undefined;
  const table = WRITTEN_TABLE.exec(sql)?.[1]?.toLowerCase();
  if (table && WRITABLE_TABLES.test(table)) return undefined;
  const what = table === 'mortise_store' ? 'strapi.store' : `SQL${table ? ` on "${table}"` : ''}`;
  return new errors.ValidationError(
    `A write with ${what} cannot be staged in a change set, so it was refused. ` +
      'Write content with strapi.documents or strapi.db.query, or make this change outside the set.',
  );
}

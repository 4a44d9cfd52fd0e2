import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { Database, SqlValue } from '../database/index.ts';
import { errors, remember } from '../utils/index.ts';
import {
  OUTCOMES,
  STATUSES,
  type AuditEntry,
  type AuditStatus,
  type DocumentChange,
  type EntryDetails,
} from './entry.ts';

const text = z.string().regex(/^\P{Cc}*$/u);

const filterSchema = z
  .strictObject({
    id: z.int(),
    /** Only entries that changed content. */
    changed: z.boolean(),
    name: text,
    outcome: z.enum(OUTCOMES),
    status: z.enum(STATUSES),
    via: z.enum(['mcp', 'rest', 'admin', 'cli', 'code']),
    userId: z.int(),
    tokenId: z.int(),
    /** Entries that changed a document of this type. */
    uid: text,
    documentId: text,
    since: z.date(),
    until: z.date(),
  })
  .partial();

export type AuditFilter = z.input<typeof filterSchema>;

export type Clause = readonly [sql: string, ...params: SqlValue[]];

const COLUMNS = {
  id: 'id',
  name: 'name',
  outcome: 'outcome',
  via: 'via',
  userId: 'user_id',
  tokenId: 'token_id',
} as const;

/** A change is listed under its call once that has ended. */
const IS_LISTED = `(a.document_id is null or a.call_id is null
  or (select 1 from mortise_audit c where c.call_id = a.call_id and c.document_id is null limit 1) is null)`;

/** This is `statusOf` in SQL, spelt so that the database can use the partial indexes. */
export function hasStatus(status: AuditStatus): string {
  const outcomes: Partial<Record<AuditStatus, string>> = {
    done: `a.outcome = 'ok'`,
    refused: `a.outcome <> 'ok' and a.outcome = 'forbidden'`,
    failed: `a.outcome <> 'ok' and a.outcome in ('error', 'invalid', 'not_found')`,
    unfinished: `a.outcome <> 'ok' and a.outcome = 'unfinished'`,
  };
  const outcome = outcomes[status];
  return outcome ? `${outcome} and a.not_applied is null` : `a.not_applied = '${status}'`;
}

export function clausesOf(db: Database, filter: AuditFilter): Clause[] {
  const parsed = filterSchema.safeParse(filter);
  if (!parsed.success) throw new errors.ValidationError(`Invalid audit filter. ${z.prettifyError(parsed.error)}`);
  const { since, until, uid, documentId, outcome, status, via, name, changed } = parsed.data;
  const isRare =
    changed === true || (outcome ?? 'ok') !== 'ok' || (status ?? 'done') !== 'done' || (via ?? 'mcp') !== 'mcp';
  // One token or tool may have made most entries, so a narrower filter should choose the index.
  const broad = isRare ? ['name', 'user_id', 'token_id'] : name === undefined ? [] : ['user_id', 'token_id'];
  const clauses: Clause[] = [[IS_LISTED]];
  for (const [key, column] of Object.entries(COLUMNS)) {
    const value = parsed.data[key as keyof typeof COLUMNS];
    const unindexed = broad.includes(column) && db.dialect.name === 'sqlite' ? '+' : '';
    if (value !== undefined) clauses.push([`${unindexed}a.${column} = ?`, value]);
  }
  // These redundant conditions let the database use the partial indexes.
  if (via && via !== 'mcp') clauses.push([`a.via <> 'mcp'`]);
  if (outcome && outcome !== 'ok') clauses.push([`a.outcome <> 'ok'`]);
  if (status) clauses.push([hasStatus(status)]);
  if (changed)
    clauses.push([
      `coalesce(a.call_id, a.document_id) is not null and (a.document_id is not null
        or (select 1 from mortise_audit c where c.call_id = a.call_id and c.document_id is not null limit 1) is not null)`,
    ]);
  if (since) clauses.push(['a.at >= ?', since.getTime()]);
  if (until) clauses.push(['a.at < ?', until.getTime()]);
  if (uid !== undefined)
    clauses.push([
      `(a.uid = ? or (a.call_id is not null and a.document_id is null
        and (select 1 from mortise_audit c where c.call_id = a.call_id and c.uid = ? limit 1) is not null))`,
      uid,
      uid,
    ]);
  if (documentId !== undefined)
    clauses.push([
      `a.id in (select coalesce(c.id, d.id) from mortise_audit d
        left join mortise_audit c on c.call_id = d.call_id and c.document_id is null where d.document_id = ?)`,
      documentId,
    ]);
  return clauses;
}

type Row = Omit<AuditEntry, keyof EntryDetails | 'at' | 'documents'> &
  Partial<DocumentChange> & { at: number; details: string | null };

const CHANGE = 'uid, document_id as "documentId", locale, action';

async function changesByCall(db: Database, rows: readonly Row[]): Promise<Map<string, DocumentChange[]>> {
  const callIds = rows.flatMap(({ callId, documentId }) => (callId && !documentId ? callId : []));
  const byCall = new Map<string, DocumentChange[]>();
  if (callIds.length === 0) return byCall;
  const changes = await db.select<DocumentChange & { id: number; callId: string }>(
    `select id, call_id as "callId", ${CHANGE} from mortise_audit
     where ${db.dialect.inList('call_id')} and call_id is not null and document_id is not null`,
    [db.dialect.list(callIds)],
  );
  for (const { id: _id, callId, ...change } of changes.sort((a, b) => a.id - b.id))
    remember(byCall, callId, () => []).push(change);
  return byCall;
}

export async function readEntries(
  db: Database,
  filter: AuditFilter,
  { where, order, limit }: { where: readonly Clause[]; order: string; limit: number },
): Promise<AuditEntry[]> {
  const clauses = [...clausesOf(db, filter), ...where];
  const rows = await db.select<Row>(
    `select id, at, via, kind, name, outcome, duration_ms as "durationMs", user_id as "userId", token_id as "tokenId",
       not_applied as "notApplied", call_id as "callId", details, ${CHANGE}
     from mortise_audit a where ${clauses.map(([sql]) => sql).join(' and ')} order by ${order} limit ?`,
    [...clauses.flatMap(([, ...params]) => params), limit],
  );
  const changes = await changesByCall(db, rows);
  return rows.map(({ details, uid, documentId, locale = null, action, ...row }) => ({
    ...row,
    notApplied: row.notApplied ?? undefined,
    at: new Date(row.at).toISOString(),
    documents: documentId
      ? [{ uid: uid!, documentId, locale, action: action! }]
      : (changes.get(row.callId ?? '') ?? []),
    ...(JSON.parse(details ?? '{}') as EntryDetails),
  }));
}

const POLL_MS = 250;
const PAGE = 1000;
/** On PostgreSQL a row can commit after one with a higher id, so a gap is looked at again for this long. */
const GAP_MS = 60_000;
const MAX_GAPS = 10_000;

/** Yields entries as they are added, until `signal` aborts. A call comes when it ends, with its changes. */
export async function* follow(
  db: Database,
  filter: AuditFilter,
  afterId: number,
  signal: AbortSignal,
): AsyncGenerator<AuditEntry> {
  const gaps = new Map<number, number>();
  const among = (ids: readonly number[]): Clause => [db.dialect.inList('id'), db.dialect.list(ids)];
  const idsWhere = async ([sql, ...params]: Clause): Promise<number[]> =>
    (await db.select<{ id: number }>(`select id from mortise_audit where ${sql}`, params)).map(({ id }) => id);

  let last = afterId;
  while (!signal.aborted) {
    const filled = gaps.size > 0 ? await idsWhere(among([...gaps.keys()])) : [];
    const added = await idsWhere([`id > ? order by id limit ${PAGE}`, last]);
    for (const id of filled) gaps.delete(id);
    for (const [id, since] of gaps) if (Date.now() - since > GAP_MS) gaps.delete(id);
    for (const id of added) {
      while (++last < id && gaps.size < MAX_GAPS) gaps.set(last, Date.now());
      last = id;
    }
    const ids = [...filled, ...added];
    if (ids.length > 0) {
      const entries = await readEntries(db, filter, { where: [among(ids)], order: 'id', limit: ids.length });
      yield* entries.filter(({ outcome }) => outcome !== 'unfinished');
    }
    if (added.length < PAGE) await sleep(POLL_MS);
  }
}

import { setImmediate as nextTurn } from 'node:timers/promises';
import { inspect } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { Database } from '../database/index.ts';
import { currentActor, DAY_MS, errors, newCallId, redact, redactText, remember } from '../utils/index.ts';
import { CallBuffer } from './call-buffer.ts';
import type { AuditEntry, CallReport, DocumentChange, EntryDetails, Outcome } from './entry.ts';
import { follow, readEntries, type AuditFilter, type Clause } from './read.ts';
import { migrations } from './table.ts';
import { countEntries, readTotals, type Counts, type Totals, type TotalsQuery } from './totals.ts';

const MAX_PAGE = 1000;
const PRUNED_AT_ONCE = 2000;
const IMPORTED_LISTED = 100;
const MAX_NAME = 200;
const MAX_ERROR = 4000;

const INSERT = `insert into mortise_audit
  (at, via, kind, name, outcome, user_id, token_id, call_id, uid, document_id, locale, action)
  values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`;

export interface AuditSettings {
  enabled: boolean;
  retentionDays: number;
}

export interface Page {
  /** Default: 50. */
  limit?: number;
  /** The last entry of the page before. */
  after?: Pick<AuditEntry, 'id' | 'at'>;
  oldestFirst?: boolean;
}

/** A caller chooses the name of an unknown tool, and PostgreSQL would refuse a whole batch for a NUL in it. */
const storableName = (name: string): string => redactText(name, MAX_NAME).replaceAll('\0', '\uFFFD');

function detailsOf(call: CallReport): EntryDetails {
  const { parentCallId, tokenName, endpoint, client, args, documents, step, message, error, errorId, detail } = call;
  return {
    parentCallId,
    named: documents?.length ? redact(documents) : undefined,
    tokenName,
    endpoint,
    client: client && redactText(client, MAX_NAME),
    args: redact(args),
    step,
    message: message && redactText(message),
    error: error === undefined ? undefined : redactText(describe(error), MAX_ERROR),
    errorId,
    detail: detail === undefined ? undefined : redact(detail),
  };
}

/** Leaves out an error's other properties, where HTTP clients keep whole requests with their credentials. */
function describe(error: unknown, depth: number = 0): string {
  if (!(error instanceof Error)) return typeof error === 'string' ? error : inspect(redact(error));
  const cause = error.cause !== undefined && depth < 3 ? `\nCaused by ${describe(error.cause, depth + 1)}` : '';
  return `${error instanceof errors.ApplicationError ? String(error) : (error.stack ?? String(error))}${cause}`;
}

/** `strapi.audit` records who called and changed what. */
export class Audit {
  readonly #db: Database;
  readonly #settings: AuditSettings;
  readonly #buffer: CallBuffer;
  /** Other rows refer to these running calls. The cache is bounded, since late work leaves its id here. */
  readonly #linkedCalls = new LRUCache<string, true>({ max: 10_000 });
  readonly #imports = new WeakMap<object, { callId: string; rows: number }>();
  #isClosed = false;

  constructor(db: Database, settings: AuditSettings) {
    this.#db = db;
    this.#settings = settings;
    this.#buffer = new CallBuffer(db);
  }

  migrate(): Promise<void> {
    return this.#db.migrate('audit', migrations);
  }

  /** Call it in the transaction that makes the change, so that both commit or neither does. */
  recordChange(change: DocumentChange): void {
    if (!this.#settings.enabled) return;
    if (change.action === 'import') return this.#recordImported(change);
    const { via, callId = null } = currentActor();
    if (callId) this.#linkedCalls.set(callId, true);
    this.#queue('change', via === 'mcp' && callId ? 'unfinished' : 'ok', callId, change);
  }

  /** Call it in the erasure's transaction. The entry stands for the deletes of the document's rows. */
  recordErasure(uid: string, documentId: string): void {
    const { callId = null } = currentActor();
    this.#db.queue('delete from mortise_audit where call_id = ? and document_id = ?', [callId, documentId]);
    this.recordChange({ uid, documentId, locale: null, action: 'erase' });
  }

  /** Writes the calls that this node has recorded so far. Call it outside a transaction. */
  flush(): Promise<void> {
    return this.#buffer.flush();
  }

  /** An import is one transaction of very many rows, so it gets one entry, which lists the first few. */
  #recordImported(change: DocumentChange): void {
    let outermost = this.#db.current!;
    while (outermost.parent) outermost = outermost.parent;
    const run = remember(this.#imports, outermost, () => ({ callId: newCallId(), rows: 0 }));
    if (run.rows === 0) this.#queue('import', 'ok', run.callId);
    if (run.rows++ < IMPORTED_LISTED) this.#queue('change', 'ok', run.callId, change);
  }

  #queue(kind: string, outcome: Outcome, callId: string | null, change?: DocumentChange): void {
    const { via, name, userId = null, tokenId = null } = currentActor();
    const { uid = null, documentId = null, locale = null, action = null } = change ?? {};
    const call = [Date.now(), via, kind, name ? storableName(name) : null, outcome, userId, tokenId, callId];
    this.#db.queue(INSERT, [...call, uid, documentId, locale, action]);
  }

  /** Returns at once and never throws. The entry is on disk about a tenth of a second later. */
  record(call: CallReport): void {
    if (!this.#settings.enabled) return;
    if (call.parentCallId) this.#linkedCalls.set(call.parentCallId, true);
    try {
      this.#buffer.add([
        Math.round(call.startedAt),
        call.via ?? 'mcp',
        call.kind,
        storableName(call.name),
        call.outcome,
        Math.round(call.durationMs * 100) / 100,
        call.userId ?? null,
        call.tokenId ?? null,
        call.notApplied ?? null,
        this.#linkedCalls.delete(call.callId) ? call.callId : null,
        JSON.stringify(detailsOf(call)),
      ]);
    } catch (error) {
      this.#db.log.error('Could not record a call in the audit trail', error);
    }
  }

  /** Entries come newest first by default. */
  async list(filter: AuditFilter = {}, { limit = 50, after, oldestFirst = false }: Page = {}): Promise<AuditEntry[]> {
    if (!Number.isInteger(limit) || limit < 1 || limit > MAX_PAGE)
      throw new errors.ValidationError(`limit must be a whole number from 1 to ${MAX_PAGE}.`);
    // On SQLite the flush would wait for the transaction that waits for it.
    if (!this.#db.inTransaction()) await this.#buffer.flush();
    const where: Clause[] = after
      ? [[`(at, id) ${oldestFirst ? '>' : '<'} (?, ?)`, Date.parse(after.at), after.id]]
      : [];
    return readEntries(this.#db, filter, { where, order: oldestFirst ? 'at, id' : 'at desc, id desc', limit });
  }

  /** Counts the MCP calls of each span of time, with their outcomes and durations. */
  async totals(query: TotalsQuery): Promise<Totals[]> {
    if (!this.#db.inTransaction()) await this.#buffer.flush();
    return readTotals(this.#db, query);
  }

  /** Counts the entries that `list` would give for each span between two neighbouring times, and after the last. */
  async count(filter: AuditFilter, times: readonly number[]): Promise<Counts[]> {
    if (!this.#db.inTransaction()) await this.#buffer.flush();
    const spans: Counts[] = [];
    for (const [index, since] of times.entries()) {
      spans.push(await countEntries(this.#db, filter, since, times[index + 1]));
      await nextTurn();
    }
    return spans;
  }

  /** Yields every matching entry, oldest first. */
  async *all(filter: AuditFilter = {}): AsyncGenerator<AuditEntry> {
    let page: AuditEntry[] = [];
    do yield* (page = await this.list(filter, { limit: MAX_PAGE, after: page.at(-1), oldestFirst: true }));
    while (page.length === MAX_PAGE);
  }

  /** Resolves to the entries that are added from now on, by any node, until `signal` aborts. */
  async follow(filter: AuditFilter, signal: AbortSignal): Promise<AsyncGenerator<AuditEntry>> {
    const [newest] = await this.#db.select<{ id: number | null }>('select max(id) as id from mortise_audit');
    return follow(this.#db, filter, newest?.id ?? 0, signal);
  }

  /** Deletes what is past retention, in steps short enough that writes go on. Gives the number of rows. */
  async prune(): Promise<number> {
    const before = Math.round(Date.now() - this.#settings.retentionDays * DAY_MS);
    const step = (): Promise<unknown[]> => {
      this.#db.lock('mortise:audit-retention');
      return this.#db.write(
        `delete from mortise_audit
         where id in (select id from mortise_audit where at < ? order by at limit ${PRUNED_AT_ONCE}) returning id`,
        [before],
      );
    };
    await this.#db.write('delete from mortise_audit_totals where at < ?', [before]);
    let total = 0;
    for (let count = PRUNED_AT_ONCE; count === PRUNED_AT_ONCE && !this.#isClosed; total += count) {
      count = (await this.#db.transaction(step)).length;
      await nextTurn();
    }
    return total;
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#buffer.close();
  }
}

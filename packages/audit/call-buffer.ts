import type { Database, SqlValue } from '../database/index.ts';
import { addToTotals, type CallStats } from './totals.ts';

const FLUSH_AFTER_MS = 100;
const RETRY_AFTER_MS = 1000;
/** Bounds how long a batch holds the event loop and SQLite's writer. */
const BATCH_ROWS = 256;
const MAX_CHARACTERS = 32_000_000;
const ROW_OVERHEAD = 300;

const COLUMNS = 'at, via, kind, name, outcome, duration_ms, user_id, token_id, not_applied, call_id, details';
export type CallRow = [...SqlValue[], details: string];

const sizeOf = (row: CallRow): number => (row.at(-1) as string).length + ROW_OVERHEAD;

const statsOf = ([at, , , , outcome, durationMs, userId, tokenId, notApplied]: CallRow): CallStats =>
  ({ at, outcome, notApplied, durationMs, userId: userId ?? 0, tokenId: tokenId ?? 0 }) as CallStats;

/** There is one statement for each power of two, so that few need preparing. */
const INSERTS = Array.from({ length: Math.log2(BATCH_ROWS) + 1 }, (_, power) => {
  const values = Array.from({ length: 2 ** power }, () => `(${COLUMNS.replace(/\w+/g, '?')})`);
  return `insert into mortise_audit (${COLUMNS}) values ${values.join()}`;
});

/** Holds finished calls for a moment and writes them together. While the database is away it keeps what fits. */
export class CallBuffer {
  readonly #db: Database;
  readonly #rows: CallRow[] = [];
  #size = 0;
  #dropped = 0;
  #timer: NodeJS.Timeout | undefined;
  #lastFlush: Promise<void> = Promise.resolve();
  #isFailing = false;
  #isClosed = false;

  constructor(db: Database) {
    this.#db = db;
  }

  add(row: CallRow): void {
    if (this.#size > MAX_CHARACTERS) {
      if (this.#dropped++ === 0) this.#db.log.error('The audit trail is too far behind, and is dropping calls');
      return;
    }
    this.#size += sizeOf(row);
    if (this.#rows.push(row) === BATCH_ROWS && !this.#isFailing) void this.flush();
    else this.#flushLater();
  }

  /** Writes all that was added before now. It never rejects: what fails is logged and tried again. */
  flush(): Promise<void> {
    return (this.#lastFlush = this.#db.detached(() => this.#lastFlush.then(() => this.#drain())));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.flush();
    if (this.#rows.length > 0) this.#db.log.error(`${this.#rows.length} audit entries were lost at shutdown`);
  }

  #flushLater(): void {
    if (this.#timer || this.#isClosed) return;
    const flushNow = (): void => {
      void this.flush().then(() => {
        this.#timer = undefined;
        if (this.#rows.length > 0) this.#flushLater();
      });
    };
    this.#timer = setTimeout(flushNow, this.#isFailing ? RETRY_AFTER_MS : FLUSH_AFTER_MS).unref();
  }

  async #drain(): Promise<void> {
    try {
      for (let left = this.#rows.length; left > 0; left -= BATCH_ROWS) {
        const batch = this.#rows.slice(0, Math.min(left, BATCH_ROWS));
        await this.#db.transaction(() => this.#insert(batch), { short: true });
        for (const row of this.#rows.splice(0, batch.length)) this.#size -= sizeOf(row);
      }
      if (this.#dropped > 0) this.#db.log.error(`The audit trail dropped ${this.#dropped} calls while it was behind`);
      this.#dropped = 0;
      this.#isFailing = false;
    } catch (error) {
      if (!this.#isFailing) this.#db.log.error('Could not write to the audit trail, and will keep trying', error);
      this.#isFailing = true;
    }
  }

  #insert(rows: readonly CallRow[]): void {
    for (let start = 0; start < rows.length;) {
      const power = Math.floor(Math.log2(rows.length - start));
      this.#db.queue(INSERTS[power]!, ([] as SqlValue[]).concat(...rows.slice(start, (start += 2 ** power))));
    }
    addToTotals(this.#db, rows.filter(([, via]) => via === 'mcp').map(statsOf));
  }
}

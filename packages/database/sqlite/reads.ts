import { setImmediate as nextTurn } from 'node:timers/promises';
import { errors } from '../../utils/index.ts';
import type { QueryResult, Statement, DriverContext } from '../driver.ts';
import { SlowReads } from '../slow-reads.ts';
import type { SqliteConnection } from './connection.ts';
import { DeadlineReader } from './deadline.ts';
import { ReadProcessPool } from './read-pool.ts';

/** How long one read, or several in a row, may keep the main thread before other callers get their turn. */
const MAIN_THREAD_MS = 25;
/** Reads that queue behind a slow one are often slow too, and each full try would add to the wait of the next caller. */
const QUEUED_READ_MS = 5;
const PROCESSES = 4;

const QUERY = /^\s*(\/\*.*?\*\/\s*)?(select|with)\b/is;
/** A temporary table, or something that `pool.afterCreate` added, exists only on the server's own connections. */
const UNKNOWN_ELSEWHERE = /^no such (function|table|module|collation)/;

export interface TransactionState {
  readonly short: boolean;
  hasWritten: boolean;
  /** The time that its slow reads have taken on the main thread. */
  spentMs: number;
}

/** Decides where a read runs. It starts on the main thread, and moves to another process if it proves slow. */
export class SqliteReads {
  readonly #writer: SqliteConnection;
  readonly #reader: SqliteConnection;
  readonly #onWriter: DeadlineReader;
  readonly #onReader: DeadlineReader;
  readonly #processes: ReadProcessPool;
  readonly #slow: SlowReads;
  readonly #context: DriverContext;
  #busyMs = 0;
  #pause: Promise<void> | undefined;

  constructor(writer: SqliteConnection, reader: SqliteConnection, context: DriverContext) {
    this.#writer = writer;
    this.#reader = reader;
    this.#onWriter = new DeadlineReader(writer);
    this.#onReader = new DeadlineReader(reader);
    this.#processes = new ReadProcessPool(writer.handle.name, context.log);
    this.#slow = new SlowReads(PROCESSES, (statement) => this.#processes.start(statement), context);
    this.#context = context;
  }

  get waiting(): number {
    return this.#slow.size;
  }

  /** Migrations, bootstrap and commands have no other callers to think of, so their reads run as they are. */
  isLimited({ sql }: Statement): boolean {
    return this.#context.outages.isServing && QUERY.test(sql);
  }

  async read(statement: Statement): Promise<QueryResult> {
    const isQueued = this.#pause !== undefined;
    while (this.#pause) await this.#pause;
    // Each commit empties the page cache of every connection but its own.
    const isFree = !this.#writer.handle.inTransaction && this.#writer.onlyReads(statement);
    if (!this.isLimited(statement)) return (isFree ? this.#writer : this.#reader).run(statement);
    const here = isFree ? this.#onWriter : this.#onReader;
    const limitMs = isQueued && this.#slow.size > 0 ? QUEUED_READ_MS : MAIN_THREAD_MS;
    return this.#timed(() => here.tryRun(statement, limitMs)) ?? this.#readInChildProcess(statement);
  }

  /**
   * Only the writer's connection sees a transaction's changes, so a read that follows a write cannot move. Neither can
   * one in a short transaction, where other callers' commits would wait for it.
   */
  async readInTransaction(statement: Statement, transaction: TransactionState): Promise<QueryResult> {
    const mayMove = !transaction.short && !transaction.hasWritten;
    const allowedMs = this.#context.limits.transactionReadTimeout - transaction.spentMs;
    const startedAt = performance.now();
    const result = this.#timed(() =>
      mayMove
        ? this.#onWriter.tryRun(statement, MAIN_THREAD_MS)
        : this.#onWriter.mustRun(statement, Math.max(allowedMs, MAIN_THREAD_MS)),
    );
    const tookMs = performance.now() - startedAt;
    if (!result && mayMove) return this.#readInChildProcess(statement);
    if (!result) throw this.#timeoutError();
    if (tookMs > MAIN_THREAD_MS) transaction.spentMs += tookMs;
    if (transaction.short || !this.#pause) return result;
    await this.#pause;
    transaction.spentMs = 0;
    return result;
  }

  /** Gives the function that runs statements on `connection`, which is about to begin a snapshot. */
  forSnapshot(connection: SqliteConnection): (statement: Statement) => Promise<QueryResult> {
    const here = new DeadlineReader(connection);
    const dataVersion = (): unknown => this.#reader.handle.pragma('data_version', { simple: true });
    const atStart = dataVersion();
    return async (statement) => {
      if (!statement.mayBeSlow || !this.isLimited(statement)) return connection.run(statement);
      const quick = this.#timed(() => here.tryRun(statement, MAIN_THREAD_MS));
      await this.#pause;
      if (quick) return quick;
      // Another process sees the same moment only as long as nothing has been committed since.
      const moved = dataVersion() === atStart && (await this.#readInChildProcess(statement));
      if (moved && dataVersion() === atStart) return moved;
      while (this.#pause) await this.#pause;
      const result = this.#timed(() => here.mustRun(statement, this.#context.limits.transactionReadTimeout));
      if (result) return result;
      throw this.#timeoutError();
    };
  }

  close(): Promise<void> {
    this.#slow.close();
    return this.#processes.close();
  }

  /** Reads that await each other never return to the event loop by themselves, so their time adds up to a pause. */
  #timed(read: () => QueryResult | undefined): QueryResult | undefined {
    const startedAt = performance.now();
    const result = read();
    this.#busyMs += performance.now() - startedAt;
    if (this.#busyMs >= MAIN_THREAD_MS)
      this.#pause ??= nextTurn().then(() => {
        this.#busyMs = 0;
        this.#pause = undefined;
      });
    return result;
  }

  async #readInChildProcess(statement: Statement): Promise<QueryResult> {
    try {
      return await this.#slow.run(statement);
    } catch (error) {
      if (!UNKNOWN_ELSEWHERE.test((error as Error).message)) throw error;
      const here = this.#writer.handle.inTransaction ? this.#onReader : this.#onWriter;
      const result = this.#timed(() => here.mustRun(statement, this.#context.limits.transactionReadTimeout));
      if (result) return result;
      throw this.#timeoutError('that needs a temporary table or something from pool.afterCreate', 'Do without that.');
    }
  }

  #timeoutError(
    which: string = 'inside a transaction',
    advice: string = 'Leave the slow filter, sort or populate out of the write or atomic script, and read in a separate call.',
  ): Error {
    const limit = `${this.#context.limits.transactionReadTimeout} ms (transactionReadTimeout in config/database)`;
    return new errors.ValidationError(`A read ${which} was stopped at the limit of ${limit}. ${advice}`);
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { Knex } from 'knex';
import { Ambient, currentChangeSet, type Logger } from '../utils/index.ts';
import { changeSetWriteError } from './change-set-writes.ts';
import type { Dialect } from './dialect.ts';
import type { Driver, QueryResult, Release, Row, SqlValue, Statement, DriverContext, Connection } from './driver.ts';
import { isDeadlock, mayHaveCommitted, nulError } from './errors.ts';
import { advisoryLock, runIsolated } from './isolation.ts';
import { createKnex, type RawSqlAdapter } from './knex.ts';
import { LargeCounts } from './large-counts.ts';
import { Formats, type MigrateOptions, type Migration } from './migrations.ts';
import { Generations, SharedCache } from './shared-cache.ts';
import { DryRunRollback, Transaction, type Callback } from './transaction.ts';
import { IdleTimeout } from './idle-timeout.ts';

const DEADLOCK_ATTEMPTS = 5;
const CALLBACKS_AT_ONCE = 100;
/** A slow callback delays the next batch by this much at most. */
const CALLBACK_WAIT_MS = 100;
/** A read that starts during its transaction's commit waits this long for it at most, as that commit may need the read. */
const LATE_READ_WAIT_MS = 250;
const START_POLL_MS = 100;
const START_NOTICE_AFTER = 50;
const TRUNCATE_ATTEMPTS = 25;
const TRUNCATE_RETRY_MS = 200;

const rowsOf = <Result>({ rows }: QueryResult): Result[] => rows as Result[];

export interface TransactionTools {
  readonly trx: Knex;
  onCommit(callback: Callback): void;
  onRollback(callback: Callback): void;
}

export interface TransactionOptions {
  /** The work is quick and safe to repeat: it may share a commit with other work, and runs again after a deadlock. */
  short?: boolean;
  /**
   * The work behaves as if it ran alone, and holds up no writer until it writes. It must be safe to repeat, since it
   * runs again if others change what it has read. Inside another transaction this has no effect.
   */
  isolated?: boolean;
  /** The work may write thousands of rows. On SQLite, reads then go on while its commit waits for the disk. */
  large?: boolean;
}

/**
 * Every statement joins the transaction that its caller is running in, if there is one. SQL text marks parameters
 * with `?` and is prepared once, so it must never hold a value.
 */
export class Database {
  readonly dialect: Dialect;
  readonly log: Logger;
  readonly formats: Formats = new Formats(this);
  /** This loads the adapter for SQL that comes through knex. */
  rawSqlAdapter: (() => Promise<RawSqlAdapter>) | undefined;
  readonly #driver: Driver;
  readonly #transactions = new Ambient<Transaction>();
  readonly #generations = new Generations(this);
  readonly #largeCounts = new LargeCounts(() => this.version());
  readonly #context: DriverContext;
  #knex: Knex | undefined;
  #idleTimeout: IdleTimeout | undefined;

  constructor(driver: Driver, dialect: Dialect, context: DriverContext) {
    this.#driver = driver;
    this.dialect = dialect;
    this.log = context.log;
    this.#context = context;
  }

  /** This knex shares the connections and transactions of everything else. */
  get connection(): Knex {
    return (this.#knex ??= createKnex(this));
  }

  /** Work that outlives a commit runs outside its transaction. Work that outlives a rollback stays in it, and fails. */
  get current(): Transaction | undefined {
    let transaction = this.#transactions.get();
    while (transaction && !transaction.open) transaction = transaction.parent;
    return transaction;
  }

  inTransaction(): boolean {
    return this.current !== undefined;
  }

  /** Whether the caller runs in a dry run or a change set, and so should cause nothing outside the database. */
  inRehearsal(): boolean {
    return this.current?.isDryRun === true || currentChangeSet() !== undefined;
  }

  select<Result = Row>(
    sql: string,
    params: readonly SqlValue[] = [],
    options?: Pick<Statement, 'mayBeSlow'>,
  ): Promise<Result[]> {
    return this.run({ sql, params, reusable: true, mayBeSlow: options?.mayBeSlow }, 'read').then(rowsOf<Result>);
  }

  /** Gives the column `total` of a query that may be slow. Outside a transaction, a large one is reused until a commit. */
  count(sql: string, params: readonly SqlValue[] = []): Promise<number> {
    const count = (): Promise<number> =>
      this.select<{ total: number }>(sql, params, { mayBeSlow: true }).then(([row]) => row!.total);
    return this.#currentOrCommitting() ? count() : this.#largeCounts.get(sql, params, count);
  }

  /** Runs a write and gives what it returns. Outside a transaction it commits by itself. */
  write<Result = Row>(sql: string, params: readonly SqlValue[] = []): Promise<Result[]> {
    return this.run({ sql, params, reusable: true }, 'write').then(rowsOf<Result>);
  }

  /** Sends a write without waiting for it. If it fails, the next statement or the commit throws its error. */
  queue(sql: string, params: readonly SqlValue[] = []): void {
    const transaction = this.current;
    if (!transaction) throw new Error('db.queue() needs a transaction. Use db.write() outside one.');
    const refusal = nulError(this.dialect, params) ?? changeSetWriteError(sql);
    if (refusal) throw refusal;
    transaction.queue({ sql, params, reusable: true });
  }

  run(statement: Statement, kind: 'read' | 'write'): Promise<QueryResult> {
    const refusal =
      nulError(this.dialect, statement.params) ?? (kind === 'write' && changeSetWriteError(statement.sql));
    if (refusal) return Promise.reject(refusal);
    const level = this.#currentOrCommitting();
    if (level) return level.open ? level.run(statement) : this.#runOnceSettled(level, statement, kind);
    if (kind === 'read') return this.#driver.read(statement);
    return this.transaction(() => this.run(statement, kind), { short: true });
  }

  /** Commits when `work` resolves and rolls back when it throws. Inside another transaction it is a savepoint. */
  async transaction<Result>(
    work: (tools: TransactionTools) => Result | PromiseLike<Result>,
    { short = false, isolated = false, large = false }: TransactionOptions = {},
  ): Promise<Result> {
    if (typeof work !== 'function') throw new TypeError('Pass the work as a function: transaction(async () => { … }).');
    const parent = this.#currentOrCommitting();
    if (parent?.isCommitting) return parent.settled().then(() => this.transaction(work, { short, isolated, large }));
    if (parent) return parent.nest((child) => this.#runAndCommit(child, work));
    const complete = (connection: Connection): Promise<Result> => this.#runAndCommit(new Transaction(connection), work);
    const watched = (connection: Connection): Promise<Result> =>
      this.#idleTimeout?.watch(connection, complete) ?? complete(connection);
    if (isolated) return runIsolated(this.#driver, this.dialect, watched);
    for (let attempt = 1; ; attempt++) {
      try {
        return await watched(await this.#driver.begin(short, large));
      } catch (error) {
        if (!short || attempt === DEADLOCK_ATTEMPTS || !isDeadlock(error)) throw error;
        await sleep(Math.random() * 20 * attempt);
      }
    }
  }

  /** Does a dry run: `work` gives its result, and is rolled back even when it succeeds. */
  async rehearse<Result>(work: () => Promise<Result>, options?: TransactionOptions): Promise<Result> {
    return this.transaction(() => this.current!.dryRun(work), options).catch((error: unknown) => {
      if (error instanceof DryRunRollback) return error.result as Result;
      throw error;
    });
  }

  /** Every read in `work` sees the same moment, while others go on writing. */
  async snapshot<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.current) throw new Error('db.snapshot() cannot run inside a transaction.');
    return this.#runAndCommit(new Transaction(await this.#driver.beginSnapshot()), work);
  }

  /**
   * Runs `callback` once the current transaction is on disk, or now if there is none. Its failure is only logged.
   * Inside a change set it never runs, as in a dry run, since nothing may tell the outside world.
   */
  afterCommit(callback: Callback): void {
    if (currentChangeSet()) return;
    const level = this.#currentOrCommitting();
    if (level?.isCommitting) void level.settled().then(() => this.afterCommit(callback));
    else if (level) level.onCommit.push(callback);
    else this.#runCallbacks([callback]);
  }

  /** Runs `work` outside the current transaction. On SQLite, a transaction that awaits such a write deadlocks. */
  detached<Result>(work: () => Result): Result {
    return this.#transactions.run(undefined, work);
  }

  /** Holds a named lock, across nodes, until the current transaction ends. Take only a few in one transaction. */
  lock(name: string): void {
    if (this.dialect.name !== 'postgres') return;
    const { sql, params } = advisoryLock(name);
    this.queue(sql, params);
  }

  /** Brings one owner's tables up to date. A step's place in the list is its version, so only ever append. */
  migrate(owner: string, steps: readonly Migration[], options: MigrateOptions = {}): Promise<void> {
    return this.formats.migrate(owner, steps, options);
  }

  /** Caches a value from the database. Every node drops it within a second of `invalidate`. */
  cache<Value>(name: string, load: () => Value | Promise<Value>): SharedCache<Value> {
    return new SharedCache(this, this.#generations, name, load);
  }

  /** Two equal versions mean that nothing was committed between them, and that no shared cache here was refreshed. */
  async version(): Promise<string> {
    const [mark, generations] = await Promise.all([this.#driver.commitMark(), this.#generations.read()]);
    return `${mark} ${[...generations.values()].reduce((sum, generation) => sum + generation, 0)}`;
  }

  async hasTable(name: string): Promise<boolean> {
    return (await this.select(this.dialect.tableExists, [name])).length > 0;
  }

  /** Empties SQLite's write-ahead log, which still holds what was deleted. */
  async truncateLog(): Promise<void> {
    for (let attempt = 0; attempt < TRUNCATE_ATTEMPTS; attempt++) {
      if ((await this.#driver.truncateLog?.()) ?? true) return;
      await sleep(TRUNCATE_RETRY_MS);
    }
    this.log.warn('A long read, such as a backup, keeps deleted data in the -wal file until the server stops');
  }

  /** Waits until no other node is starting, and keeps others waiting until released. It opens no transaction here. */
  async lockStart(): Promise<Release> {
    for (let attempt = 1; ; attempt++) {
      const release = await this.#driver.tryStartLock();
      if (release) return release;
      if (attempt === START_NOTICE_AFTER) this.log.warn('Waiting for another node to finish its bootstrap phase');
      await sleep(START_POLL_MS);
    }
  }

  /** From now on statements and idle transactions have time limits, which a migration or an import must not have. */
  startServing(): void {
    const { limits, outages, log } = this.#context;
    outages.isServing = true;
    this.#idleTimeout ??= new IdleTimeout(limits.idleTransactionTimeout, log);
  }

  get limits(): DriverContext['limits'] {
    return this.#context.limits;
  }

  get waiting(): Driver['waiting'] {
    return this.#driver.waiting;
  }

  /** Whether to turn a new request away. Work that has begun always gets its place, so none is left half done. */
  isBacklogged(forWrites: boolean): boolean {
    const { reads, writes } = this.#driver.waiting;
    const { maxWaitingReads, maxWaitingWrites } = this.limits;
    return reads >= maxWaitingReads || (forWrites && writes >= maxWaitingWrites);
  }

  close(): Promise<void> {
    return this.#driver.close().finally(() => this.#idleTimeout?.stop());
  }

  /** Unlike `current`, this also gives a level that is committing, since its outcome decides where the caller belongs. */
  #currentOrCommitting(): Transaction | undefined {
    let level = this.#transactions.get();
    while (level && !level.open && !level.isCommitting) level = level.parent;
    return level;
  }

  async #runOnceSettled(level: Transaction, statement: Statement, kind: 'read' | 'write'): Promise<QueryResult> {
    if (kind === 'write') return level.settled().then(() => this.run(statement, kind));
    await Promise.race([level.settled(), sleep(LATE_READ_WAIT_MS, undefined, { ref: false })]);
    return this.current?.run(statement) ?? this.#driver.read(statement);
  }

  async #runAndCommit<Result>(
    transaction: Transaction,
    work: (tools: TransactionTools) => Result | PromiseLike<Result>,
  ): Promise<Result> {
    const connection = (): Knex => this.connection;
    const tools: TransactionTools = {
      get trx() {
        return connection();
      },
      onCommit(callback) {
        if (!currentChangeSet()) transaction.onCommit.push(callback);
      },
      onRollback: (callback) => void transaction.onRollback.push(callback),
    };
    let committing = false;
    try {
      const result = await this.#transactions.run(transaction, async () => await work(tools));
      await transaction.finish();
      committing = true;
      await transaction.commit();
      transaction.markSettled();
      if (!transaction.parent) this.#runCallbacks(transaction.onCommit);
      return result;
    } catch (error) {
      if (transaction.commitsOnError && (transaction.parent?.isDryRun || currentChangeSet())) {
        transaction.commitsOnError = false;
        await this.#runAndCommit(transaction, () => {});
        throw error;
      }
      if (!committing) await transaction.rollback();
      if (!committing || !mayHaveCommitted(error)) this.#runCallbacks(transaction.onRollback);
      throw error;
    }
  }

  /** A merge or a bulk write can leave thousands, which run a batch at a time so that other requests go on. */
  #runCallbacks(callbacks: readonly Callback[], start: number = 0): void {
    const end = start + CALLBACKS_AT_ONCE;
    const running = callbacks
      .slice(start, end)
      .map((callback) =>
        this.detached(async () => callback()).catch((error: unknown) =>
          this.log.error('A transaction callback failed', error),
        ),
      );
    if (end >= callbacks.length) return;
    void Promise.race([Promise.all(running), sleep(CALLBACK_WAIT_MS)]).then(() =>
      setImmediate(() => this.#runCallbacks(callbacks, end)),
    );
  }
}

import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { plainSql, type QueryResult, type Statement, type DriverContext, type Connection } from '../driver.ts';
import { busyError, unsyncedError } from '../errors.ts';
import type { SqliteConnection } from './connection.ts';
import { emptyLog, withLargeCommit } from './large-commit.ts';
import type { SqliteReads, TransactionState } from './reads.ts';

/** A group gathers, and then runs, for this long at most, which bounds what sharing a commit adds to a wait. */
const GATHER_MS = 5;
const GROUP_MS = 20;
const FULL_GROUP = 16;
const BUSY_RETRY_MS = 10;
const LEAVES_DATA_ALONE = /^\s*(select|savepoint|release)\b/i;

export const isBusy = (error: unknown): boolean => String((error as { code?: string }).code).startsWith('SQLITE_BUSY');

interface Pending<Value> {
  resolve(value: Value): void;
  reject(error: unknown): void;
}

interface QueuedTransaction extends Pending<Connection> {
  short: boolean;
  large: boolean;
  timer?: NodeJS.Timeout;
}

/** Queues transactions for the one writer. Short ones get a savepoint each, and share a commit and its disk sync. */
export class GroupCommit {
  draining: Promise<void> | undefined;
  /** Counts reads and new transactions, to tell whether the process is busy. */
  activity = 0;
  readonly #writer: SqliteConnection;
  readonly #reads: SqliteReads;
  readonly #context: DriverContext;
  readonly #queue: QueuedTransaction[] = [];
  /** A sync has failed, so the log may have a gap on disk, and a crash would lose every commit after that. */
  #isLogInDoubt = false;

  constructor(writer: SqliteConnection, reads: SqliteReads, context: DriverContext) {
    this.#writer = writer;
    this.#reads = reads;
    this.#context = context;
  }

  get waiting(): number {
    return this.#queue.length;
  }

  begin(short: boolean, large: boolean = false): Promise<Connection> {
    const waitMs = this.#context.limits.acquireConnectionTimeout;
    return new Promise((resolve, reject) => {
      const queued: QueuedTransaction = { short, large, resolve, reject };
      queued.timer = setTimeout(() => this.#dequeue(queued).reject(busyError()), waitMs);
      this.#queue.push(queued);
      this.activity++;
      this.draining ??= this.#drain();
    });
  }

  async #drain(): Promise<void> {
    do {
      await this.#gather();
      const next = this.#queue[0];
      try {
        await this.#runNext();
      } catch (error) {
        if (next && next === this.#queue[0]) this.#dequeue(next).reject(this.#context.outages.explain(error));
        else this.#context.log.error('SQLite failed after a transaction', error);
      }
    } while (this.#queue.length > 0);
    this.draining = undefined;
  }

  async #runNext(): Promise<void> {
    if (this.#isLogInDoubt && !(await this.#replaceLog()))
      while (this.#queue[0]) this.#dequeue(this.#queue[0]).reject(unsyncedError());
    else if (!this.#queue[0]?.large) await this.#runGroup();
    else await withLargeCommit(this.#writer, this.#context.log, (sync) => this.#runGroup(sync));
  }

  /** A second sync can succeed without writing what the first one lost, so only a checkpoint makes the log safe again. */
  async #replaceLog(): Promise<boolean> {
    this.#isLogInDoubt = !(await emptyLog(this.#writer, this.#context.log));
    return !this.#isLogInDoubt;
  }

  /** Lets replies and reads through, and more writes join, until a turn of the event loop brings nothing new. */
  async #gather(): Promise<void> {
    const endsAt = performance.now() + GATHER_MS;
    const mayGrow = (): boolean => this.#queue.length < FULL_GROUP && this.#queue.every(({ short }) => short);
    let seen: number;
    do {
      seen = this.activity;
      await nextTurn();
    } while (seen !== this.activity && mayGrow() && performance.now() < endsAt);
  }

  async #runGroup(sync?: () => Promise<void>): Promise<void> {
    const finished: Pending<void>[] = [];
    try {
      await this.#lock();
      const closesAt = performance.now() + GROUP_MS;
      for (let queued = this.#queue[0]; queued; queued = this.#queue[0]) {
        // A long transaction commits alone, so that it never holds up the acknowledgement of another.
        if (!queued.short && finished.length > 0) break;
        await this.#runTransaction(queued, finished);
        if (!queued.short || performance.now() > closesAt) break;
      }
      if (this.#writer.handle.inTransaction) this.#writer.run(plainSql('commit'));
      if (sync && finished.length > 0)
        await sync().catch(async (error: unknown) => {
          this.#context.log.error("SQLite's log could not be written to disk", error);
          if (!(await this.#replaceLog())) throw error;
        });
      for (const waiter of finished) waiter.resolve();
    } catch (error) {
      if (this.#writer.handle.inTransaction) this.#writer.run(plainSql('rollback'));
      for (const waiter of finished) waiter.reject(this.#context.outages.explain(error));
    }
  }

  #dequeue(queued: QueuedTransaction): QueuedTransaction {
    clearTimeout(queued.timer);
    this.#queue.splice(this.#queue.indexOf(queued), 1);
    return queued;
  }

  async #lock(): Promise<void> {
    while (this.#queue.length > 0) {
      try {
        this.#writer.run(plainSql('begin immediate'));
        return;
      } catch (error) {
        if (isBusy(error)) await sleep(BUSY_RETRY_MS);
        else while (this.#queue[0]) this.#dequeue(this.#queue[0]).reject(this.#context.outages.explain(error));
      }
    }
  }

  /** Hands the connection to one transaction. Rejects when the group is lost, which a full disk does. */
  #runTransaction(queued: QueuedTransaction, finished: Pending<void>[]): Promise<void> {
    return new Promise((done, groupLost) => {
      let lastError: unknown;
      const state: TransactionState = { short: queued.short, hasWritten: false, spentMs: 0 };
      const fail = (error: unknown): never => {
        throw (lastError = this.#context.outages.explain(error));
      };
      const run = (statement: Statement): QueryResult => {
        // SQLite rolls back by itself on some errors; a statement after that would commit alone.
        if (!this.#writer.handle.inTransaction) throw lastError;
        try {
          return this.#writer.run(statement);
        } catch (error) {
          return fail(error);
        }
      };
      const end = (statements: string[]): void => {
        try {
          if (!this.#writer.handle.inTransaction) throw lastError;
          for (const sql of statements) run(plainSql(sql));
          done();
        } catch (error) {
          groupLost(error);
        }
      };
      this.#dequeue(queued);
      try {
        // A long transaction runs alone. A savepoint would keep its undo log in memory, at quadratic cost.
        if (queued.short) run(plainSql('savepoint turn'));
      } catch (error) {
        queued.reject(error);
        throw error;
      }
      queued.resolve({
        run: async (statement) => {
          const isOpen = this.#writer.handle.inTransaction;
          if (isOpen && statement.mayBeSlow && this.#reads.isLimited(statement) && this.#writer.onlyReads(statement))
            return this.#reads.readInTransaction(statement, state).catch(fail);
          state.hasWritten ||= !queued.short && !LEAVES_DATA_ALONE.test(statement.sql);
          return run(statement);
        },
        commit: () =>
          new Promise((resolve, reject) => {
            finished.push({ resolve, reject });
            end(queued.short ? ['release turn'] : []);
          }),
        rollback: async () => end(queued.short ? ['rollback to turn', 'release turn'] : ['rollback']),
      });
    });
  }
}

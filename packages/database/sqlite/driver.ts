import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { errors } from '../../utils/index.ts';
import { runAfterCreate, type DatabaseConfig } from '../config.ts';
import {
  control,
  type Driver,
  type Outcome,
  type Release,
  type Statement,
  type Surroundings,
  type Writer,
} from '../driver.ts';
import type { Outages } from '../outages.ts';
import { SqliteConnection } from './connection.ts';
import { SqliteReads, type TransactionState } from './reads.ts';

/** A group gathers, and then runs, for this long at most, which bounds what sharing a commit adds to a wait. */
const GATHER_MS = 5;
const GROUP_MS = 8;
/** With this many waiting, more would save next to nothing. */
const FULL_GROUP = 16;
const FEWEST_CACHED_PAGES = 2000;
const MOST_CACHED_PAGES = 16_000;
const BUSY_RETRY_MS = 10;
const LEAVES_DATA_ALONE = /^\s*(select|savepoint|release)\b/i;

const isBusy = (error: unknown): boolean => String((error as { code?: string }).code).startsWith('SQLITE_BUSY');

interface Pending<Value> {
  resolve(value: Value): void;
  reject(error: unknown): void;
}

interface Turn extends Pending<Writer> {
  short: boolean;
  timer?: NodeJS.Timeout;
}

/** One queued writer that gives each transaction a savepoint and commits them in groups, and a reader for meanwhile. */
export class SqliteDriver implements Driver {
  readonly #writer: SqliteConnection;
  readonly #reader: SqliteConnection;
  readonly #reads: SqliteReads;
  readonly #config: DatabaseConfig;
  readonly #waitMs: number;
  readonly #outages: Outages;
  readonly #queue: Turn[] = [];
  #draining: Promise<void> | undefined;
  /** Counts reads and new transactions, to tell whether the process is busy. */
  #arrivals = 0;

  constructor(filename: string, config: DatabaseConfig, surroundings: Surroundings) {
    const { limits, outages } = surroundings;
    this.#config = config;
    mkdirSync(dirname(filename), { recursive: true });
    this.#waitMs = limits.acquireConnectionTimeout;
    this.#outages = outages;
    this.#writer = new SqliteConnection(filename, { timeout: this.#waitMs });
    this.#reader = new SqliteConnection(filename, { readonly: true });
    this.#reads = new SqliteReads(this.#writer, this.#reader, surroundings);
  }

  /** Separate from opening, because it writes to the file, and a foreign database must be refused untouched. */
  async configure(): Promise<void> {
    for (const pragma of ['journal_mode = wal', 'synchronous = full', 'foreign_keys = on'])
      this.#writer.handle.pragma(pragma);
    this.#writer.handle.pragma('temp_store = memory');
    // Writes keep touching the same index pages, which a longer log copies into the database less often.
    this.#writer.handle.pragma('wal_autocheckpoint = 8000');
    // In pages: room for the indexes in use, as the system caches the rest. Each commit empties the reader's cache.
    const pages = this.#writer.handle.pragma('page_count', { simple: true }) as number;
    const cached = Math.min(Math.max(pages >> 4, FEWEST_CACHED_PAGES), MOST_CACHED_PAGES);
    this.#writer.handle.pragma(`cache_size = ${cached}`);
    this.#reader.handle.pragma(`cache_size = ${cached >> 2}`);
    for (const { handle } of [this.#writer, this.#reader]) await runAfterCreate(this.#config, handle);
    // Waiting for another process happens in #lock, where it does not block the event loop.
    this.#writer.handle.pragma('busy_timeout = 0');
  }

  get waiting(): Driver['waiting'] {
    return { writes: this.#queue.length, reads: this.#reads.waiting };
  }

  /** An empty database beside the real one, for the sake of its file lock, which ends with the process. */
  async tryStartLock(): Promise<Release | undefined> {
    const { handle } = new SqliteConnection(`${this.#writer.handle.name}-start`, { timeout: 0 });
    try {
      handle.exec('pragma journal_mode = memory; begin immediate');
      return async () => void handle.close();
    } catch (error) {
      handle.close();
      if (isBusy(error)) return undefined;
      throw error;
    }
  }

  read(statement: Statement): Promise<Outcome> {
    this.#arrivals++;
    return this.#reads.read(statement);
  }

  begin(short: boolean): Promise<Writer> {
    return new Promise((resolve, reject) => {
      const turn: Turn = { short, resolve, reject };
      turn.timer = setTimeout(() => {
        this.#dequeue(turn).reject(
          new errors.UnavailableError('The database is busy with other writes. Try again shortly.'),
        );
      }, this.#waitMs);
      this.#queue.push(turn);
      this.#arrivals++;
      this.#draining ??= this.#drain();
    });
  }

  async beginSnapshot(): Promise<Writer> {
    const connection = new SqliteConnection(this.#reader.handle.name, { readonly: true });
    await runAfterCreate(this.#config, connection.handle);
    const run = this.#reads.forSnapshot(connection);
    connection.run(control('begin'));
    const end = async (): Promise<void> => void connection.handle.close();
    return { run, commit: end, rollback: end };
  }

  async close(): Promise<void> {
    this.#reads.close();
    await this.#draining;
    this.#reader.handle.close();
    this.#writer.handle.close();
  }

  async #drain(): Promise<void> {
    do {
      await this.#gather();
      await this.#runGroup();
    } while (this.#queue.length > 0);
    this.#draining = undefined;
  }

  /** Lets replies and reads through, and more writes join, until a turn of the event loop brings nothing new. */
  async #gather(): Promise<void> {
    const endsAt = performance.now() + GATHER_MS;
    const mayGrow = (): boolean => this.#queue.length < FULL_GROUP && this.#queue.every(({ short }) => short);
    let seen: number;
    do {
      seen = this.#arrivals;
      await nextTurn();
    } while (seen !== this.#arrivals && mayGrow() && performance.now() < endsAt);
  }

  async #runGroup(): Promise<void> {
    const finished: Pending<void>[] = [];
    try {
      await this.#lock();
      const closesAt = performance.now() + GROUP_MS;
      for (let turn = this.#queue[0]; turn; turn = this.#queue[0]) {
        // A long transaction commits alone, so that it never holds up the acknowledgement of another.
        if (!turn.short && finished.length > 0) break;
        await this.#serve(turn, finished);
        if (!turn.short || performance.now() > closesAt) break;
      }
      if (this.#writer.handle.inTransaction) this.#writer.run(control('commit'));
      for (const waiter of finished) waiter.resolve();
    } catch (error) {
      if (this.#writer.handle.inTransaction) this.#writer.run(control('rollback'));
      for (const waiter of finished) waiter.reject(this.#outages.explain(error));
    }
  }

  #dequeue(turn: Turn): Turn {
    clearTimeout(turn.timer);
    this.#queue.splice(this.#queue.indexOf(turn), 1);
    return turn;
  }

  async #lock(): Promise<void> {
    while (this.#queue.length > 0) {
      try {
        this.#writer.run(control('begin immediate'));
        return;
      } catch (error) {
        if (isBusy(error)) await sleep(BUSY_RETRY_MS);
        else while (this.#queue[0]) this.#dequeue(this.#queue[0]).reject(this.#outages.explain(error));
      }
    }
  }

  /** Hands the connection to one transaction. Rejects when the group is lost, which a full disk does. */
  #serve(turn: Turn, finished: Pending<void>[]): Promise<void> {
    return new Promise((done, groupLost) => {
      let lastError: unknown;
      const state: TransactionState = { short: turn.short, hasWritten: false, spentMs: 0 };
      const fail = (error: unknown): never => {
        throw (lastError = this.#outages.explain(error));
      };
      const run = (statement: Statement): Outcome => {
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
          for (const sql of statements) run(control(sql));
          done();
        } catch (error) {
          groupLost(error);
        }
      };
      this.#dequeue(turn);
      try {
        // A long one is alone in its group. Under a savepoint its undo log would be in memory, at quadratic cost.
        if (turn.short) run(control('savepoint turn'));
      } catch (error) {
        turn.reject(error);
        throw error;
      }
      turn.resolve({
        run: async (statement) => {
          const isOpen = this.#writer.handle.inTransaction;
          if (isOpen && statement.mayBeSlow && this.#reads.isLimited(statement) && this.#writer.onlyReads(statement))
            return this.#reads.readInTransaction(statement, state).catch(fail);
          state.hasWritten ||= !turn.short && !LEAVES_DATA_ALONE.test(statement.sql);
          return run(statement);
        },
        commit: () =>
          new Promise((resolve, reject) => {
            finished.push({ resolve, reject });
            end(turn.short ? ['release turn'] : []);
          }),
        rollback: async () => end(turn.short ? ['rollback to turn', 'release turn'] : ['rollback']),
      });
    });
  }
}

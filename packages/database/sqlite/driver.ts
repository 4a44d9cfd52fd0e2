import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { MEGABYTE } from '../../utils/index.ts';
import { runAfterCreate, type DatabaseConfig } from '../config.ts';
import {
  plainSql,
  type Driver,
  type QueryResult,
  type Release,
  type Statement,
  type DriverContext,
  type Connection,
} from '../driver.ts';
import { SqliteConnection } from './connection.ts';
import { GroupCommit, isBusy } from './group-commit.ts';
import { SqliteReads } from './reads.ts';

const FEWEST_CACHED_PAGES = 2000;
const MOST_CACHED_PAGES = 16_000;
/** This is twice the log's usual length, so ordinary writes never have to grow its file again. */
const MOST_KEPT_LOG_BYTES = 64 * MEGABYTE;

/** One connection writes, and another serves reads during its transactions. */
export class SqliteDriver implements Driver {
  readonly #writer: SqliteConnection;
  readonly #reader: SqliteConnection;
  readonly #reads: SqliteReads;
  readonly #config: DatabaseConfig;
  readonly #commits: GroupCommit;

  constructor(filename: string, config: DatabaseConfig, context: DriverContext) {
    this.#config = config;
    mkdirSync(dirname(filename), { recursive: true });
    this.#writer = new SqliteConnection(filename, { timeout: context.limits.acquireConnectionTimeout });
    this.#reader = new SqliteConnection(filename, { readonly: true });
    this.#reads = new SqliteReads(this.#writer, this.#reader, context);
    this.#commits = new GroupCommit(this.#writer, this.#reads, context);
  }

  /** This writes to the file, so it runs only once the file is known not to be Strapi's. */
  async configure(): Promise<void> {
    for (const pragma of ['journal_mode = wal', 'synchronous = full', 'foreign_keys = on', 'temp_store = memory'])
      this.#writer.handle.pragma(pragma);
    // Each edit frees the space of a former value, which an erasure could not find there later.
    this.#writer.handle.pragma('secure_delete = on');
    // Writes keep touching the same index pages, which a longer log copies into the database less often.
    this.#writer.handle.pragma('wal_autocheckpoint = 8000');
    // Otherwise the log's file would stay as long as the largest transaction, or the longest backup, has ever made it.
    this.#writer.handle.pragma(`journal_size_limit = ${MOST_KEPT_LOG_BYTES}`);
    // The cache needs room only for the indexes in use. Each commit empties the reader's cache.
    const pages = this.#writer.handle.pragma('page_count', { simple: true }) as number;
    const cached = Math.min(Math.max(pages >> 4, FEWEST_CACHED_PAGES), MOST_CACHED_PAGES);
    this.#writer.handle.pragma(`cache_size = ${cached}`);
    this.#reader.handle.pragma(`cache_size = ${cached >> 2}`);
    for (const { handle } of [this.#writer, this.#reader]) await runAfterCreate(this.#config, handle);
    // GroupCommit waits for other processes without blocking the event loop.
    this.#writer.handle.pragma('busy_timeout = 0');
  }

  get waiting(): Driver['waiting'] {
    return { writes: this.#commits.waiting, reads: this.#reads.waiting };
  }

  /** Locks an empty database beside the real one, since a file lock ends with the process. */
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

  read(statement: Statement): Promise<QueryResult> {
    this.#commits.activity++;
    return this.#reads.read(statement);
  }

  /** SQLite counts the commits of other connections, and this one never writes. */
  async commitMark(): Promise<string> {
    this.#commits.activity++;
    return String(this.#reader.run(plainSql('pragma data_version')).rows[0]!.data_version);
  }

  begin(short: boolean, large?: boolean): Promise<Connection> {
    return this.#commits.begin(short, large);
  }

  async beginSnapshot(): Promise<Connection> {
    const connection = new SqliteConnection(this.#reader.handle.name, { readonly: true });
    await runAfterCreate(this.#config, connection.handle);
    const run = this.#reads.forSnapshot(connection);
    connection.run(plainSql('begin'));
    const end = async (): Promise<void> => void connection.handle.close();
    return { run, commit: end, rollback: end };
  }

  async truncateLog(): Promise<boolean> {
    // A checkpoint needs the writer between two transactions, and a long transaction always ends its group.
    await (await this.#commits.begin(false)).commit();
    const { handle } = this.#writer;
    return !handle.inTransaction && handle.pragma('wal_checkpoint(truncate)', { simple: true }) === 0;
  }

  async close(): Promise<void> {
    // Only the file's last connection moves the log into it and removes the log, so the read processes must end first.
    await this.#reads.close();
    await this.#commits.draining;
    this.#reader.handle.close();
    this.#writer.handle.close();
  }
}

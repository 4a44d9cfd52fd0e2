import type { Logger } from '../utils/index.ts';
import type { DatabaseLimits } from './config.ts';
import type { OutageReporter } from './errors.ts';

export type DialectName = 'sqlite' | 'postgres';
export type SqlValue = string | number | bigint | boolean | null | Buffer;
export type Row = Record<string, unknown>;

export interface Statement {
  sql: string;
  params: readonly SqlValue[];
  /** The text will run again, so its prepared form is kept. It marks its parameters with `?`. */
  reusable: boolean;
  /** A caller or a plugin shaped this read, so it is held to a time limit inside a SQLite transaction too. */
  mayBeSlow?: boolean;
}

export interface QueryResult {
  rows: Row[];
  /** How many rows a write touched. */
  changes: number;
  command?: string;
  lastId?: number | bigint;
}

/** A connection in a transaction. Statements run in the order of the calls, whether or not each is awaited. */
export interface Connection {
  /** The database refuses to commit after a failed statement, so a commit need not wait to hear of one. */
  readonly abortsOnError?: boolean;
  run(statement: Statement): Promise<QueryResult>;
  /** Resolves once the changes are on disk. */
  commit(): Promise<void>;
  rollback(): Promise<void>;
}

export interface DriverContext {
  limits: DatabaseLimits;
  outages: OutageReporter;
  log: Logger;
}

export type Release = () => Promise<void>;

export interface Driver {
  /** Transactions that wait for their turn, and reads that wait for an answer. */
  readonly waiting: { writes: number; reads: number };
  /** Takes the lock of starting nodes, unless another has it. It is lost with the process. */
  tryStartLock(): Promise<Release | undefined>;
  /** Sees every committed write and no uncommitted one, and never waits for a writer. */
  read(statement: Statement): Promise<QueryResult>;
  /** Gives a value that differs from each earlier one if any client has committed since. */
  commitMark(): Promise<string>;
  /** A `short` transaction may share its commit with others, and a `large` one may write very much. */
  begin(short: boolean, large?: boolean): Promise<Connection>;
  /** A snapshot only reads, sees one moment throughout, and holds up no writer. */
  beginSnapshot(): Promise<Connection>;
  /** Empties a write-ahead log that is ours to manage. It gives false if a reader still needs the log. */
  truncateLog?(): Promise<boolean>;
  close(): Promise<void>;
}

export const plainSql = (sql: string): Statement => ({ sql, params: [], reusable: true });

import type BetterSqlite from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import { remember } from '../../utils/index.ts';
import { quoteName } from '../dialect.ts';
import type { QueryResult, Statement } from '../driver.ts';
import type { SqliteConnection } from './connection.ts';

/** With more values than this, one row can take too long, and the deadline is checked only between rows. */
const MOST_PARAMETERS = 200;
/** Longer statements do more with each row, so they check the deadline on every row and not on one in sixteen. */
const LONG_SQL = 3000;
/** Bare column names make a statement longer, as in the unions of a change set, but add no work to a row. */
const COLUMN_NAMES = /(?<=, )(?:"\w+", )+/g;
/** A full-text index cannot be stopped, but in a file of this size it has too little to read to matter. */
const SMALL_FILE_BYTES = 64 * 1024 * 1024;
/** Reading the processor's clock takes a system call, which a read that ends within this time is spared. */
const UNMETERED_MS = 3;
/** A read that waits for the disk or for its turn on the processor moves once it has taken this many times its limit. */
const MOST_WAITING = 2;
const REMEMBERED_SQL_LENGTH = 2_000_000;

const WORD = /'[^']*'|"([^"]+)"|`([^`]+)`|\[([^\]]+)\]|([\p{L}\p{N}_$]+)/gu;
/** A common table expression has no rowid, and does not stand in for a table that is named with its schema. */
const NEEDS_REAL_TABLE = /(?<![.\w"`])["`]?(rowid|oid|_rowid_)\b|\bmain["`]?\./i;
const PLAIN_COUNT = /^select count\(\*\)(?!.*( like |(?<!likely)(?<=\w)\()).{0,500}$/s;

const TABLES = `
  select t.schema, t.name, t.type,
    iif(t.wr, (select name from pragma_table_info(t.name, t.schema) where pk = 1), 'rowid') as key
  from pragma_table_list t where lower(t.name) in (select value from json_each(?)) and t.name not like 'sqlite_%'`;

interface Table {
  schema: string;
  name: string;
  type: string;
  key: string;
}

interface Rewrite {
  /** The text that checks the deadline as it runs, or undefined if no such text can be made. */
  sql: string | undefined;
  readsVirtualTable?: boolean;
}

class DeadlinePassed extends Error {}

const cpuMs = (): number => {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
};

/**
 * Runs reads on the main thread until a deadline. better-sqlite3 has neither `sqlite3_interrupt` nor a progress handler,
 * so each table in a statement is replaced by a common table expression of the same name, whose filter calls a function
 * that throws once time is up. SQLite merges these into the query, which keeps its plan.
 */
export class DeadlineReader {
  readonly #connection: SqliteConnection;
  readonly #rewrites = new LRUCache<string, Rewrite>({
    maxSize: REMEMBERED_SQL_LENGTH,
    sizeCalculation: (_, sql) => sql.length,
  });
  #startedAt = 0;
  #limitMs = 0;
  #longestWaitMs = 0;
  #cpuEndsAt: number | undefined;

  constructor(connection: SqliteConnection) {
    this.#connection = connection;
    connection.handle.function('check_deadline', (_key: unknown) => {
      if (this.#hasPassed()) throw new DeadlinePassed();
      return 1;
    });
  }

  /** Gives undefined if the read needs more than `ms`, or could not be stopped if it did. */
  tryRun(statement: Statement, ms: number): QueryResult | undefined {
    if (statement.params.length > MOST_PARAMETERS) return undefined;
    const { sql, readsVirtualTable } = this.#rewriteOf(statement);
    if (!sql || (readsVirtualTable && !this.#isSmallFile())) return undefined;
    return this.#run(sql, statement, ms, MOST_WAITING * ms);
  }

  /**
   * Runs a read that can run nowhere else, even if it cannot be stopped, and only time on the processor counts,
   * so that a busy machine or a cold disk fails no read. Gives undefined if it was stopped.
   */
  mustRun(statement: Statement, ms: number): QueryResult | undefined {
    return this.#run(this.#rewriteOf(statement).sql ?? statement.sql, statement, ms, Infinity);
  }

  #run(sql: string, { params, reusable }: Statement, ms: number, longestWaitMs: number): QueryResult | undefined {
    this.#startedAt = performance.now();
    this.#limitMs = ms;
    this.#longestWaitMs = longestWaitMs;
    this.#cpuEndsAt = undefined;
    try {
      return this.#connection.run({ sql, params, reusable });
    } catch (error) {
      if (error instanceof DeadlinePassed) return undefined;
      throw error;
    }
  }

  #hasPassed(): boolean {
    const elapsed = performance.now() - this.#startedAt;
    if (elapsed < UNMETERED_MS) return false;
    this.#cpuEndsAt ??= cpuMs() + this.#limitMs - UNMETERED_MS;
    return elapsed > this.#limitMs && (elapsed > this.#longestWaitMs || cpuMs() > this.#cpuEndsAt);
  }

  #isSmallFile(): boolean {
    const sql = 'select page_count * page_size as bytes from pragma_page_count, pragma_page_size';
    return (this.#connection.run({ sql, params: [], reusable: true }).rows[0]!.bytes as number) < SMALL_FILE_BYTES;
  }

  #rewriteOf(statement: Statement): Rewrite {
    return remember(this.#rewrites, statement.sql, () => rewrite(this.#connection.handle, statement));
  }
}

function rewrite(handle: BetterSqlite.Database, { sql, params }: Statement): Rewrite {
  const planOf = (text: string): string[] =>
    handle
      .prepare<unknown[], { detail: string }>(`explain query plan ${text}`)
      .all(params.map(() => null))
      .map(({ detail }) => detail);
  const plan = planOf(sql);
  // Counting the entries of one index takes a few milliseconds for 100,000, and checking the deadline would double that.
  if (plan.length === 1 && plan[0]!.includes('COVERING INDEX') && PLAIN_COUNT.test(sql)) return { sql };
  if (plan.includes('RECURSIVE STEP')) return { sql: undefined };

  const words = Array.from(sql.matchAll(WORD), (match) => match.slice(1).join('').toLowerCase());
  const named = handle.prepare<[string], Table>(TABLES).all(JSON.stringify([...new Set(words)]));
  const readsVirtualTable = named.some(({ type }) => type === 'virtual');
  const tables = named.filter(({ type }) => type !== 'virtual');
  if (tables.length === 0) return { sql, readsVirtualTable };
  if (NEEDS_REAL_TABLE.test(sql) || tables.some(({ type }) => type === 'view')) return { sql: undefined };

  const checked = withChecks(sql, tables);
  const subqueries = (steps: string[]): number => steps.filter((step) => /^(MATERIALIZE|CO-ROUTINE)/.test(step)).length;
  try {
    const isMerged = subqueries(planOf(checked)) <= subqueries(plan);
    return { sql: isMerged ? checked : undefined, readsVirtualTable };
  } catch {
    // The statement itself is valid, so it uses something that only a real table has, such as "indexed by".
    return { sql: undefined };
  }
}

function withChecks(sql: string, tables: readonly Table[]): string {
  const isLong = sql.replace(COLUMN_NAMES, '').length > LONG_SQL;
  const standIns = tables.map(({ schema, name, key }) => {
    // Naming a column puts the test inside this table's loop. Every index holds the key, so none stops covering a query.
    const check = `check_deadline(${quoteName(key)})`;
    const test = isLong ? check : `case when random() & 15 then 1 else ${check} end`;
    const table = `${quoteName(schema)}.${quoteName(name)}`;
    return `${quoteName(name)} as not materialized (select * from ${table} where likelihood(${test}, 1.0))`;
  });
  const own = /^\s*with(\s+recursive)?\b/i.exec(sql);
  return own ? `${own[0]} ${standIns.join(', ')},${sql.slice(own[0].length)}` : `with ${standIns.join(', ')} ${sql}`;
}

// A process for slow reads loads this file while a caller waits, so it imports as little as it can.
import BetterSqlite from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import type { QueryResult, Row, SqlValue, Statement } from '../driver.ts';
import { foldCase, sortKey } from '../text.ts';

const PREPARED_STATEMENTS = 500;

/** better-sqlite3 binds every number as a float, which JSON functions and text comparisons can tell from an integer. */
function bindable(value: SqlValue): Exclude<SqlValue, boolean> {
  if (typeof value === 'boolean') return value ? 1n : 0n;
  return Number.isSafeInteger(value) ? BigInt(value as number) : value;
}

interface Prepared {
  statement: BetterSqlite.Statement;
  /** These are known only without `*`, whose columns can change with the table. */
  names: string[] | undefined;
  blank: Row;
}

/** Building rows here from lists of values takes half the time that better-sqlite3 does. */
function readRows({ statement, names, blank }: Prepared, values: unknown[]): Row[] {
  if (!names) return statement.all(values) as Row[];
  return (statement.all(values) as unknown[][]).map((cells) => {
    const row = { ...blank };
    for (let index = 0; index < names.length; index++) row[names[index]!] = cells[index];
    return row;
  });
}

export class SqliteConnection {
  readonly handle: BetterSqlite.Database;
  readonly #prepared = new LRUCache<string, Prepared>({ max: PREPARED_STATEMENTS });

  constructor(filename: string, options: BetterSqlite.Options) {
    this.handle = new BetterSqlite(filename, options);
    for (const [name, convert] of Object.entries({ fold_case: foldCase, sort_key: sortKey }))
      this.handle.function(name, { deterministic: true }, (text: unknown) =>
        typeof text === 'string' ? convert(text) : text,
      );
  }

  onlyReads({ sql }: Statement): boolean {
    const { reader, readonly } = this.#preparedFor(sql).statement;
    return reader && readonly;
  }

  run({ sql, params }: Statement): QueryResult {
    const prepared = this.#preparedFor(sql);
    const { statement } = prepared;
    const values = params.map(bindable);
    if (statement.reader) {
      const rows = readRows(prepared, values);
      return { rows, changes: rows.length };
    }
    const { changes, lastInsertRowid } = statement.run(values);
    return { rows: [], changes, lastId: lastInsertRowid };
  }

  #preparedFor(sql: string): Prepared {
    const known = this.#prepared.get(sql);
    if (known) return known;
    const statement = this.handle.prepare(sql);
    const hasFixedColumns = statement.reader && !sql.includes('*');
    const names = hasFixedColumns
      ? statement
          .raw()
          .columns()
          .map(({ name }) => name)
      : undefined;
    const prepared = { statement, names, blank: Object.fromEntries((names ?? []).map((name) => [name, null])) };
    this.#prepared.set(sql, prepared);
    return prepared;
  }
}

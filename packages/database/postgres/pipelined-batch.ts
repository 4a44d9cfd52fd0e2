import { randomBytes } from 'node:crypto';
import type { LRUCache } from 'lru-cache';
import type pg from 'pg';
import type { QueryResult, Row, Statement } from '../driver.ts';
import { numberParameters, parserFor, toWire, type Parser } from './values.ts';

export interface Pending {
  statement: Statement;
  resolve(result: QueryResult): void;
  reject(error: unknown): void;
}

/** A statement that one connection has prepared, with the columns that it gave the first time. */
export interface Prepared {
  name: string;
  columns: { name: string; parse: Parser }[];
  /** Copying this gives each row the same hidden class, which later property access and JSON depend on for speed. */
  blankRow: Row;
}

export interface PreparedStatements {
  /** The key is the SQL text. Without this cache, statements are unnamed. */
  known: LRUCache<string, Prepared> | undefined;
  /** The server should close the statements with these names. */
  stale: string[];
}

/** Such as "COMMIT", "UPDATE 3" or "INSERT 0 3". */
const TAG = /^(\S*).*?(\d+)?$/;

/** Behind a pooler, processes share backends, and one must never run a statement that another prepared. */
const NAME_PREFIX = `m${randomBytes(6).toString('hex')}_`;
let lastName = 0;

/**
 * Sends several statements in one round trip. pg's own queries each end in a Sync and ask for their columns again, and the
 * server answers each with a write of its own. `done` gets the requests that were skipped because an earlier one failed.
 * It uses pg's undocumented connection methods and message handlers, so package.json pins the version of pg.
 */
export class PipelinedBatch implements pg.Submittable {
  readonly #requests: readonly Pending[];
  readonly #statements: PreparedStatements;
  readonly #done: (skipped: Pending[]) => void;
  readonly #prepared: Prepared[] = [];
  #current = 0;
  #rows: Row[] = [];

  constructor(requests: readonly Pending[], statements: PreparedStatements, done: (skipped: Pending[]) => void) {
    this.#requests = requests;
    this.#statements = statements;
    this.#done = done;
  }

  submit(connection: pg.Connection): void {
    const { known, stale } = this.#statements;
    connection.stream.cork();
    for (const name of stale.splice(0)) connection.close({ type: 'S', name }, true);
    for (const { statement } of this.#requests) {
      let prepared = known?.get(statement.sql);
      if (!prepared) {
        prepared = { name: known ? `${NAME_PREFIX}${++lastName}` : '', columns: [], blankRow: {} };
        known?.set(statement.sql, prepared);
        connection.parse({ name: prepared.name, text: numberParameters(statement.sql), types: [] }, true);
        connection.describe({ type: 'S', name: prepared.name }, true);
      }
      this.#prepared.push(prepared);
      connection.bind({ statement: prepared.name, values: statement.params.map(toWire) }, true);
      connection.execute(null, true);
    }
    connection.sync();
    connection.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    const prepared = this.#prepared[this.#current]!;
    prepared.columns = fields.map(({ name, dataTypeID }) => ({ name, parse: parserFor(dataTypeID) }));
    prepared.blankRow = Object.fromEntries(fields.map(({ name }) => [name, null]));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const { columns, blankRow } = this.#prepared[this.#current]!;
    const row = { ...blankRow };
    for (let index = 0; index < columns.length; index++) {
      const text = fields[index];
      if (text != null) row[columns[index]!.name] = columns[index]!.parse(text);
    }
    this.#rows.push(row);
  }

  handleCommandComplete({ text }: { text: string }): void {
    const [, command, changes = 0] = TAG.exec(text)!;
    this.#requests[this.#current++]!.resolve({ rows: this.#rows, changes: Number(changes), command });
    this.#rows = [];
  }

  handleReadyForQuery(): void {
    this.#done([]);
  }

  handleError(error: unknown): void {
    const unfinished = this.#requests.slice(this.#current);
    // The server may not have prepared these, or a schema change may have outdated them.
    for (const { statement } of unfinished) this.#statements.known?.delete(statement.sql);
    unfinished[0]?.reject(error);
    this.#done(unfinished.slice(1));
  }
}

import { setImmediate } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { remember } from 'mortise-cms/internal';
import type { Cell, Row } from '../files/sheet.ts';

const MOST_WAVES = 200;
const BATCH_ROWS = 500;
const BATCH_BYTES = 2_000_000;
/** No statement goes through more rows than this, since the main thread waits for it. */
const STEP = 5000;

export interface BadRow {
  row: number;
  cause: string;
}

/** Rows are imported wave by wave, so that a document exists before another one links to it. */
export interface Position {
  wave: number;
  /** This is the number of the first row with the same key, so a document's locales are imported together. */
  first: number;
  number: number;
}

export type StoredRow = Row & Position;

export const START: Position = { wave: -1, first: 0, number: 0 };

/** Keeps all that grows with the table in a temporary database, so that memory does not. */
export class Scratch {
  readonly #db: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();

  constructor(path: string) {
    this.#db = new Sqlite(path);
    // One transaction that is never committed spares every write to disk that the cache does not force.
    this.#db.exec(`pragma journal_mode = off; pragma synchronous = off; pragma cache_size = -4000; begin;
      create table strings (id integer primary key, text);
      create table rows (number integer primary key, wave, first, cells);
      create index in_order on rows (wave, first, number);
      create table claims (name primary key, number) without rowid;
      create table needs (first, name, primary key (first, name)) without rowid;
      create table bad (row integer primary key, cause)`);
  }

  #sql(text: string): Sqlite.Statement {
    return remember(this.#statements, text, () => this.#db.prepare(text));
  }

  #value<Value>(text: string, ...values: unknown[]): Value | undefined {
    return this.#sql(text)
      .pluck()
      .get(...values) as Value | undefined;
  }

  addString(index: number, text: string): void {
    this.#sql('insert into strings values (?, ?)').run(index, text);
  }

  string(index: number): string | undefined {
    return this.#value('select text from strings where id = ?', index);
  }

  /** Gives the number that first claimed this name. */
  claim(name: string, number: number): number {
    if (this.#sql('insert or ignore into claims values (?, ?)').run(name, number).changes > 0) return number;
    return this.#value('select number from claims where name = ?', name)!;
  }

  /** Gives the size of what was stored. */
  addRow({ number, cells }: Row, first: number): number {
    const json = JSON.stringify(cells);
    this.#sql('insert into rows values (?, 0, ?, ?)').run(number, first, json);
    return json.length;
  }

  /** Says that a document links to whichever one claims this name. */
  addNeed(first: number, name: string): void {
    this.#sql('insert or ignore into needs values (?, ?)').run(first, name);
  }

  waveOf(name: string): number | undefined {
    return this.#value('select wave from claims join rows using (number) where name = ?', name);
  }

  /** Moves each document to a wave after those that it links to. Those that link in a circle share the last one. */
  async orderWaves(): Promise<void> {
    if (!this.#value('select 1 from needs')) return;
    const last = this.#value<number>('select max(number) from rows')!;
    const move = this
      .#sql(`update rows set wave = :wave + 1 where wave = :wave and first between :from and :to and exists (
      select 1 from needs n join claims c on c.name = n.name join rows other on other.number = c.number
      where n.first = rows.first and other.first <> rows.first and other.wave >= :wave)`);
    for (let wave = 0; wave < MOST_WAVES; wave++) {
      let moved = 0;
      for (let from = 0; from <= last; from += STEP) {
        moved += move.run({ wave, from, to: from + STEP - 1 }).changes;
        await setImmediate();
      }
      if (moved === 0 || !this.#value('select 1 from rows where wave = ?', wave)) return;
    }
  }

  /** Gives the next rows of one wave. It parts a document's rows only if they alone would fill a batch. */
  batchAfter({ wave, first, number }: Position): StoredRow[] {
    const sql = 'select * from rows where (wave, first, number) > (?, ?, ?) order by wave, first, number';
    const rows: StoredRow[] = [];
    let bytes = 0;
    for (const row of this.#sql(sql).iterate(wave, first, number) as Iterable<Position & { cells: string }>) {
      const isFull = rows.length >= BATCH_ROWS || bytes >= BATCH_BYTES;
      const last = rows.at(-1);
      if (last && (row.wave !== last.wave || (isFull && row.first !== last.first) || rows.length >= 2 * BATCH_ROWS))
        break;
      bytes += row.cells.length;
      rows.push({ ...row, cells: JSON.parse(row.cells) as Cell[] });
    }
    return rows;
  }

  addBadRow({ row, cause }: BadRow): void {
    this.#sql('insert or replace into bad values (?, ?)').run(row, cause);
  }

  badRows(after: number, limit: number): BadRow[] {
    return this.#sql('select * from bad where row > ? order by row limit ?').all(after, limit) as BadRow[];
  }

  close(): void {
    this.#db.close();
  }
}

import BetterSqlite from 'better-sqlite3';
import { remember } from '../utils/index.ts';

type Value = string | number | Buffer | null;

/** A temporary database keeps a transfer's memory flat. SQLite unlinks it at once, so even a kill leaves nothing. */
export class Scratch {
  readonly #handle = new BetterSqlite('');
  readonly #statements = new Map<string, BetterSqlite.Statement>();

  constructor(tables: string) {
    this.#handle.exec(`pragma journal_mode = off; begin;
      create table chunks (name text not null, bytes blob not null);
      create index chunks_name on chunks (name);
      ${tables}`);
  }

  /** Gives the number of rows that changed. */
  run(sql: string, ...params: Value[]): number {
    return this.#prepared(sql).run(params).changes;
  }

  get<Row>(sql: string, ...params: Value[]): Row | undefined {
    return this.#prepared(sql).get(params) as Row | undefined;
  }

  all<Row>(sql: string, ...params: Value[]): Row[] {
    return this.#prepared(sql).all(params) as Row[];
  }

  /** Nothing can be written until the loop ends. */
  each<Row>(sql: string, ...params: Value[]): Iterable<Row> {
    return this.#prepared(sql).iterate(params) as Iterable<Row>;
  }

  /** Replaces what was kept under the name. Gives the size. */
  async keepBytes(name: string, content: AsyncIterable<Buffer>): Promise<number> {
    this.run('delete from chunks where name = ?', name);
    let size = 0;
    for await (const chunk of content) {
      this.run('insert into chunks values (?, ?)', name, chunk);
      size += chunk.length;
    }
    return size;
  }

  *bytes(name: string): Generator<Buffer> {
    for (const { id } of this.all<{ id: number }>('select rowid as id from chunks where name = ? order by 1', name))
      yield this.get<{ bytes: Buffer }>('select bytes from chunks where rowid = ?', id)!.bytes;
  }

  close(): void {
    this.#handle.close();
  }

  #prepared(sql: string): BetterSqlite.Statement {
    return remember(this.#statements, sql, () => this.#handle.prepare(sql));
  }
}

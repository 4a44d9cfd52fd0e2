import type { Knex } from 'knex';
import type { Database } from './database.ts';
import { quoteName } from './dialect.ts';
import { listTables } from './tables.ts';

export type Migration = (knex: Knex, db: Database) => PromiseLike<unknown>;

export interface MigrateOptions {
  /** The owner rebuilds these tables from other data when they are empty, so a backup leaves them out. */
  derived?: boolean;
}

/** Records how far one owner's migrations have run, and the tables that they made. */
export interface Format {
  owner: string;
  version: number;
  tables: string[];
  derived: boolean;
}

export const FORMATS_TABLE = 'mortise_formats';

/** `db.formats` keeps the version of each owner's tables. */
export class Formats {
  readonly #db: Database;
  readonly #known = new Map<string, { steps: readonly Migration[]; derived: boolean }>();

  constructor(db: Database) {
    this.#db = db;
  }

  async stored(): Promise<Format[]> {
    if (!(await this.#db.hasTable(FORMATS_TABLE))) return [];
    const rows = await this.#db.select<{ format: string }>(`select format from ${FORMATS_TABLE} order by owner`);
    return rows.map(({ format }) => JSON.parse(format) as Format);
  }

  knows(owner: string): boolean {
    return this.#known.has(owner);
  }

  migrate(owner: string, steps: readonly Migration[], { derived = false }: MigrateOptions): Promise<void> {
    this.#known.set(owner, { steps, derived });
    return this.#advance(owner, steps.length);
  }

  /**
   * A restore calls this in its transaction. It makes every owner's tables anew, empty and in the given older formats, lets
   * `fill` load them, and migrates them to today's.
   */
  async replay(formats: readonly Format[], fill: () => Promise<void>): Promise<void> {
    const db = this.#db;
    const owned = (await this.stored()).filter(({ owner }) => this.knows(owner));
    const dropped = new Set(owned.flatMap(({ tables }) => tables));
    for (const table of (await listTables(db)).toReversed())
      if (dropped.has(table)) await db.write(`drop table ${quoteName(table)}`);
    for (const { owner } of owned) db.queue(`delete from ${FORMATS_TABLE} where owner = ?`, [owner]);
    for (const owner of this.#known.keys())
      await this.#advance(owner, formats.find((format) => format.owner === owner)?.version ?? 0);
    await fill();
    for (const [owner, { steps }] of this.#known) await this.#advance(owner, steps.length);
  }

  async #advance(owner: string, version: number): Promise<void> {
    const db = this.#db;
    const { steps, derived } = this.#known.get(owner)!;
    const current = async (): Promise<Format | undefined> =>
      (await this.stored()).find((format) => format.owner === owner);
    const found = (await current())?.version ?? 0;
    if (Math.max(found, version) > steps.length)
      throw new Error(
        `The data holds "${owner}" in format ${Math.max(found, version)}, but this version of Mortise knows only up to ${steps.length}. ` +
          'Upgrade Mortise, or restore a backup that this version wrote.',
      );
    if (found >= version) return;
    await db.transaction(async () => {
      db.lock('mortise:migrations');
      await db.write(`create table if not exists ${FORMATS_TABLE} (owner text primary key, format text not null)`);
      // Another node may have migrated before this one got the lock.
      const { version: from = 0, tables: had = [] } = (await current()) ?? {};
      if (from >= version) return;
      const others = new Set((await listTables(db)).filter((table) => !had.includes(table)));
      for (const step of steps.slice(from, version)) await step(db.connection, db);
      const format: Format = {
        owner,
        version,
        tables: (await listTables(db)).filter((table) => !others.has(table)),
        derived,
      };
      await db.write(
        `insert into ${FORMATS_TABLE} (owner, format) values (?, ?) on conflict (owner) do update set format = excluded.format`,
        [owner, JSON.stringify(format)],
      );
    });
  }
}

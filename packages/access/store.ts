import type { Database, SharedCache, SqlValue } from '../database/index.ts';
import { StrapiSecrets } from './strapi-compat/secrets.ts';

export const ACCESS_LOCK = 'mortise:access';

export type Columns = Record<string, SqlValue | undefined>;

/** Writes this package's tables under one lock, and clears every node's caches with each change. */
export class Store {
  readonly db: Database;
  readonly strapiSecrets: StrapiSecrets;
  readonly #marker: SharedCache<null>;

  constructor(db: Database, strapiSalt: () => string | undefined) {
    this.db = db;
    this.#marker = this.cache(() => null);
    this.strapiSecrets = new StrapiSecrets(this, strapiSalt);
  }

  cache<Value>(load: () => Value | Promise<Value>): SharedCache<Value> {
    return this.db.cache(ACCESS_LOCK, load);
  }

  change<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.db.transaction(async () => {
      this.db.lock(ACCESS_LOCK);
      await this.#marker.invalidate();
      return work();
    });
  }

  /** Gives the new row's id. */
  async insert(table: string, columns: Columns): Promise<number> {
    const now = new Date().toISOString();
    const entries = given({ ...columns, created_at: now, updated_at: now });
    const [row] = await this.db.write<{ id: number }>(
      `insert into ${table} (${entries.map(([name]) => name).join()}) values (${entries.map(() => '?').join()}) returning id`,
      entries.map(([, value]) => value),
    );
    return row!.id;
  }

  /** Leaves the columns that are undefined as they are. */
  async update(table: string, id: number, columns: Columns): Promise<void> {
    const entries = given({ ...columns, updated_at: new Date().toISOString() });
    await this.db.write(`update ${table} set ${entries.map(([name]) => `${name} = ?`).join()} where id = ?`, [
      ...entries.map(([, value]) => value),
      id,
    ]);
  }
}

const given = (columns: Columns): [string, SqlValue][] =>
  Object.entries(columns).filter((entry): entry is [string, SqlValue] => entry[1] !== undefined);

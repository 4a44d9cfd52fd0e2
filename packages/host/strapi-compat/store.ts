import type { Database, Migration } from '../../database/index.ts';

export interface StoreKey {
  type?: string;
  name?: string;
  key?: string;
  environment?: string;
  tag?: string;
}

export interface ScopedStore {
  /** Gives null for a key that is not set. */
  get<Value = unknown>(params?: StoreKey): Promise<Value | null>;
  set(params: StoreKey & { value: unknown }): Promise<void>;
  delete(params?: StoreKey): Promise<void>;
}

/** Keeps JSON settings in the database. `store({ type: 'plugin', name: 'shop' })` fills in those parts of each key. */
export interface Store extends ScopedStore {
  (defaults: StoreKey): ScopedStore;
  /** Lists every setting under its full key. */
  entries(): Promise<Entry<unknown>[]>;
}

type Entry<Value> = Record<'key' | 'environment' | 'tag', string> & { value: Value };

const migrations: Migration[] = [
  (knex) =>
    knex.schema.createTable('mortise_store', (table) => {
      table.text('key').notNullable();
      table.text('environment').notNullable();
      table.text('tag').notNullable();
      table.text('value').notNullable();
      table.primary(['key', 'environment', 'tag']);
    }),
  // `strapi.db.query('strapi::core-store')` tells the settings apart by an id.
  async (knex) => {
    await knex.raw('create table mortise_store_copy as select * from mortise_store');
    await knex.schema.dropTable('mortise_store');
    await knex.schema.createTable('mortise_store', (table) => {
      table.bigIncrements('id');
      for (const column of ['key', 'environment', 'tag', 'value']) table.text(column).notNullable();
      table.unique(['key', 'environment', 'tag']);
    });
    await knex.raw(`insert into mortise_store (key, environment, tag, value)
      select key, environment, tag, value from mortise_store_copy order by key`);
    await knex.schema.dropTable('mortise_store_copy');
  },
];

const MATCH = 'key = ? and environment = ? and tag = ?';
export const UPSERT = `insert into mortise_store (key, environment, tag, value) values (?, ?, ?, ?)
  on conflict (key, environment, tag) do update set value = excluded.value`;

export async function openStore(db: Database): Promise<Store> {
  await db.migrate('store', migrations);
  const scoped = (defaults: StoreKey): ScopedStore => {
    const locate = (params?: StoreKey): string[] => {
      const { type = 'core', name, key, environment, tag } = { ...defaults, ...params };
      return [[type, name, key].filter(Boolean).join('_'), environment ?? '', tag ?? ''];
    };
    return {
      async get<Value>(params?: StoreKey): Promise<Value | null> {
        const [row] = await db.select<{ value: string }>(
          `select value from mortise_store where ${MATCH}`,
          locate(params),
        );
        return row ? (JSON.parse(row.value) as Value) : null;
      },
      async set(params): Promise<void> {
        await db.write(UPSERT, [...locate(params), JSON.stringify(params.value ?? null)]);
      },
      async delete(params): Promise<void> {
        await db.write(`delete from mortise_store where ${MATCH}`, locate(params));
      },
    };
  };
  async function entries(): Promise<Entry<unknown>[]> {
    const rows = await db.select<Entry<string>>(
      'select key, environment, tag, value from mortise_store order by key, environment, tag',
    );
    return rows.map((row) => ({ ...row, value: JSON.parse(row.value) }));
  }
  return Object.assign(scoped, scoped({}), { entries });
}

import { outsideChangeSet } from '../utils/index.ts';
import type { Database } from './database.ts';
import type { Migration } from './migrations.ts';

/** A node trusts the generations that it read for this long. Then it must read them again, or fail. */
const TRUSTED_MS = 500;

export const cacheMigrations: Migration[] = [
  (knex) =>
    knex.schema.createTable('mortise_generations', (table) => {
      table.text('name').primary();
      table.bigInteger('generation').notNullable();
    }),
];

/** Holds a promise, and its value once it has resolved. */
class Loading<Value> {
  readonly promise: Promise<Value>;
  loaded: { value: Value } | undefined;

  constructor(read: () => Promise<Value>) {
    this.promise = read().then((value) => (this.loaded = { value }).value);
  }
}

/** Keeps a counter for each cache in the database, so that other processes can invalidate the cache. */
export class Generations {
  readonly #db: Database;
  #loading: Loading<Map<string, number>> | undefined;
  #readAt = 0;

  constructor(db: Database) {
    this.#db = db;
  }

  get known(): Map<string, number> | undefined {
    return this.#isTrusted() ? this.#loading?.loaded?.value : undefined;
  }

  read(): Promise<Map<string, number>> {
    if (!this.#loading || !this.#isTrusted()) {
      this.#readAt = performance.now();
      this.#loading = new Loading(() => this.select());
    }
    return this.#loading.promise;
  }

  async select(): Promise<Map<string, number>> {
    const rows = await this.#db.select<{ name: string; generation: number }>('select * from mortise_generations');
    return new Map(rows.map(({ name, generation }) => [name, generation]));
  }

  async advance(name: string): Promise<void> {
    await this.#db.write(
      `insert into mortise_generations (name, generation) values (?, 1)
       on conflict (name) do update set generation = mortise_generations.generation + 1`,
      [name],
    );
    outsideChangeSet(() => this.#db.afterCommit(() => (this.#loading = undefined)));
  }

  #isTrusted(): boolean {
    return performance.now() - this.#readAt < TRUSTED_MS;
  }
}

export class SharedCache<Value> {
  readonly #db: Database;
  readonly #generations: Generations;
  readonly #name: string;
  readonly #load: () => Value | Promise<Value>;
  #entry: { generation: number; loading: Loading<Value> } | undefined;

  constructor(db: Database, generations: Generations, name: string, load: () => Value | Promise<Value>) {
    this.#db = db;
    this.#generations = generations;
    this.#name = name;
    // All callers share the value, so it must never hold what is staged.
    this.#load = () => outsideChangeSet(load);
  }

  get(): Promise<Value> {
    const transaction = this.#db.current;
    const { known } = this.#generations;
    const entry = this.#entry;
    const isFresh = known && entry?.generation === (known.get(this.#name) ?? 0) && entry.loading.loaded;
    if (isFresh && !transaction?.staleCaches.has(this.#name)) return entry.loading.promise;
    return transaction ? this.#getInTransaction() : this.#getShared();
  }

  /** Call it in the transaction that changes what the value is derived from. */
  invalidate(): Promise<void> {
    this.#db.current?.staleCaches.add(this.#name);
    return this.#generations.advance(this.#name);
  }

  async #getShared(): Promise<Value> {
    const generation = (await this.#generations.read()).get(this.#name) ?? 0;
    if (this.#entry?.generation !== generation) {
      this.#entry = { generation, loading: new Loading(async () => this.#load()) };
      this.#entry.loading.promise.catch(() => (this.#entry = undefined));
    }
    return this.#entry.loading.promise;
  }

  /**
   * A transaction reads what is missing on its own connection. If it waited for another, transactions that hold all of
   * a pooler's connections would wait for ever. What it reads is not kept, since it may yet roll back.
   */
  async #getInTransaction(): Promise<Value> {
    if (this.#db.current?.staleCaches.has(this.#name)) return this.#load();
    const { known } = this.#generations;
    const generation = (known ?? (await this.#generations.select())).get(this.#name) ?? 0;
    const kept = this.#entry?.generation === generation ? this.#entry.loading.loaded : undefined;
    if (!known || !kept) this.#db.detached(() => this.#getShared()).catch(() => {});
    return kept ? kept.value : this.#load();
  }
}

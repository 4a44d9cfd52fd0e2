// A count takes longer the more rows it finds, and each page of a list asks for the same one.
import { LRUCache } from 'lru-cache';
import { MEGABYTE } from '../utils/index.ts';
import type { SqlValue } from './driver.ts';

/** A smaller count costs little more than reading the database's version. */
const LARGE = 2000;
const MOST_COUNTS = 1000;

/** Quoted text keeps one parameter from reading as several, or as a number. */
const keyOf = (sql: string, params: readonly SqlValue[]): string =>
  `${sql}\0${params.map((value) => (typeof value === 'bigint' ? value : JSON.stringify(value))).join()}`;

/** Keeps large counts for as long as nothing is committed, on any node. */
export class LargeCounts {
  readonly #readVersion: () => Promise<string>;
  readonly #counts = new LRUCache<string, { total: number; version?: string }>({
    max: MOST_COUNTS,
    maxSize: MEGABYTE,
    sizeCalculation: (_count, key) => key.length,
  });

  constructor(readVersion: () => Promise<string>) {
    this.#readVersion = readVersion;
  }

  async get(sql: string, params: readonly SqlValue[], count: () => Promise<number>): Promise<number> {
    const kept = this.#counts.size > 0 ? this.#counts.get(keyOf(sql, params)) : undefined;
    // Only a count that was large before is worth this statement. It comes first, so that no total is older than its version.
    const version = kept && (await this.#readVersion());
    if (kept && kept.version === version) return kept.total;
    const total = await count();
    if (total >= LARGE) this.#counts.set(keyOf(sql, params), { total, version });
    else if (kept) this.#counts.delete(keyOf(sql, params));
    return total;
  }
}

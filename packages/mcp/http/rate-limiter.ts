import { LRUCache } from 'lru-cache';
import type { Database } from '../../database/index.ts';
import type { McpRate } from '../types/index.ts';
import { HttpError } from './responder.ts';

/** A node reserves a limit in this many parts, so a high limit costs few writes and is never exceeded. */
const DRAWS_A_WINDOW = 50;
const SWEEP_EVERY_MS = 60_000;

interface Allowance {
  windowEnd: number;
  left: number;
  /** The database has no more for this window. */
  isLast: boolean;
  drawing?: Promise<void>;
}

function tooMany({ limit, windowSeconds = 60 }: McpRate, { windowEnd }: Allowance): HttpError {
  const seconds = Math.max(1, Math.ceil((windowEnd - Date.now()) / 1000));
  const message = `Too many requests: the limit is ${limit} in ${windowSeconds} seconds. Try again in ${seconds} seconds.`;
  return new HttpError(429, message, { headers: { 'retry-after': String(seconds) } });
}

/** Counts requests in fixed windows, in the database, so that a limit holds for all nodes together. */
export class RateLimiter {
  readonly #db: Database;
  readonly #allowances = new LRUCache<string, Allowance>({ max: 10_000 });
  #sweptAt = 0;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Throws a 429 when the bucket has fewer than `count` requests left. */
  async take(bucket: string, rate: McpRate, count: number = 1): Promise<void> {
    const allowance = this.#allowance(bucket, rate);
    while (allowance.left < count) {
      if (allowance.isLast) throw tooMany(rate, allowance);
      await (allowance.drawing ??= this.#draw(bucket, rate, allowance).finally(() => (allowance.drawing = undefined)));
    }
    allowance.left -= count;
  }

  /** Throws a 429 if this node has found the bucket empty. It takes nothing. */
  assertNotEmpty(bucket: string, rate: McpRate): void {
    const allowance = this.#allowance(bucket, rate);
    if (allowance.isLast && allowance.left === 0) throw tooMany(rate, allowance);
  }

  #allowance(bucket: string, { windowSeconds = 60 }: McpRate): Allowance {
    const length = windowSeconds * 1000;
    const windowEnd = (Math.floor(Date.now() / length) + 1) * length;
    let allowance = this.#allowances.get(bucket);
    if (allowance?.windowEnd !== windowEnd)
      this.#allowances.set(bucket, (allowance = { windowEnd, left: 0, isLast: false }));
    return allowance;
  }

  async #draw(bucket: string, { limit }: McpRate, allowance: Allowance): Promise<void> {
    const share = Math.ceil(limit / DRAWS_A_WINDOW);
    const [{ used }] = (await this.#db.write<{ used: number }>(
      `insert into mortise_mcp_rates (bucket, window_end, used) values (?, ?, ?)
       on conflict (window_end, bucket) do update set used = mortise_mcp_rates.used + excluded.used returning used`,
      [bucket, allowance.windowEnd, share],
    )) as [{ used: number }];
    allowance.left += Math.max(0, share - Math.max(0, used - limit));
    allowance.isLast = used >= limit;
    if (Date.now() - this.#sweptAt < SWEEP_EVERY_MS) return;
    this.#sweptAt = Date.now();
    await this.#db.write('delete from mortise_mcp_rates where window_end < ?', [this.#sweptAt - SWEEP_EVERY_MS]);
  }
}

import { LRUCache } from 'lru-cache';
import type { SharedCache } from '../database/index.ts';
import { outsideChangeSet, remember } from '../utils/index.ts';
import type { Store } from './store.ts';
import type { Token } from './tokens.ts';

/** The capacity counts permission rules, since a caller's memory grows with them. */
const CAPACITY = 200_000;
const SIZE_OF_ENTRY = 20;
const RECORD_USE_EVERY_MS = 60_000;

export interface LoadedCaller<Value> {
  value: Value;
  token?: Token;
  size?: number;
  /** Set this for a value that depends on more than this package's tables. */
  freshForMs?: number;
}

interface Entry<Value> extends LoadedCaller<Value> {
  validUntil: number;
  recordedUseAt: number;
}

/** Caches callers until anything about access changes. Misses are not kept, so guesses take no memory. */
export class CallerCache<Value> {
  readonly #store: Store;
  readonly #entries: SharedCache<LRUCache<string, Entry<Value>>>;

  constructor(store: Store) {
    this.#store = store;
    this.#entries = store.cache(
      () => new LRUCache({ maxSize: CAPACITY, sizeCalculation: ({ size = 0 }) => size + SIZE_OF_ENTRY }),
    );
  }

  /** With `isUse`, this also records that the token was used. */
  async get(
    key: string,
    isUse: boolean,
    load: () => Promise<LoadedCaller<Value> | undefined>,
  ): Promise<Value | undefined> {
    const entries = await this.#entries.get();
    const now = Date.now();
    let entry = entries.get(key);
    if (!entry || entry.validUntil <= now) {
      entries.delete(key);
      const loaded = await load();
      if (!loaded) return undefined;
      // Requests that arrive together end up with one object.
      entry = remember(entries, key, () => toEntry(loaded, now));
    }
    if (isUse && entry.token && now - entry.recordedUseAt > RECORD_USE_EVERY_MS) {
      entry.recordedUseAt = now;
      this.#recordUse(entry.token.id, now);
    }
    return entry.value;
  }

  #recordUse(tokenId: number, now: number): void {
    const { db } = this.#store;
    db.detached(() =>
      outsideChangeSet(() =>
        db.write('update mortise_tokens set last_used_at = ? where id = ?', [new Date(now).toISOString(), tokenId]),
      ),
    ).catch((error: unknown) => db.log.warn("Could not record a token's last use", error));
  }
}

function toEntry<Value>(loaded: LoadedCaller<Value>, now: number): Entry<Value> {
  const { token, freshForMs = Infinity } = loaded;
  return {
    ...loaded,
    validUntil: Math.min(now + freshForMs, token?.expiresAt ? Date.parse(token.expiresAt) : Infinity),
    recordedUseAt: token?.lastUsedAt ? Date.parse(token.lastUsedAt) : 0,
  };
}

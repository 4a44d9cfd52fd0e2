import { createHmac } from 'node:crypto';
import type { SharedCache } from '../../database/index.ts';
import type { Store } from '../store.ts';

/** This marks a `secret_hash` that Strapi made, which is an HMAC with the app's `admin.apiToken.salt`. */
export const STRAPI_HASH = 'strapi:';

/** Recognizes the secrets of tokens that were imported from Strapi. Any other text costs no query. */
export class StrapiSecrets {
  readonly salt: () => string | undefined;
  readonly #ids: SharedCache<Map<string, number>>;

  constructor(store: Pick<Store, 'db' | 'cache'>, salt: () => string | undefined) {
    this.salt = salt;
    this.#ids = store.cache(async () => {
      const rows = await store.db.select<{ hash: string; id: number }>(
        `select secret_hash as hash, id from mortise_tokens where secret_hash like '${STRAPI_HASH}%'`,
      );
      return new Map(rows.map(({ hash, id }) => [hash, id]));
    });
  }

  async tokenIdOf(secret: string): Promise<number | undefined> {
    const salt = this.salt();
    if (!salt) return undefined;
    const ids = await this.#ids.get();
    return ids.size > 0 ? ids.get(STRAPI_HASH + createHmac('sha512', salt).update(secret).digest('hex')) : undefined;
  }
}

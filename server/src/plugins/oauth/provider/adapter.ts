import { SECOND_MS } from 'mortise-cms/internal';
import type { Adapter, AdapterPayload } from 'oidc-provider';
import { InvalidGrant } from 'oidc-provider/lib/helpers/errors.js';
import { Provider } from 'oidc-provider/lib/provider.js';
import { digest } from '../records.ts';
import type { OAuthServer } from '../server.ts';
import { REFRESH_GRACE, UNUSED_LIFETIMES, USED_CLIENT_LIFETIME } from './lifetimes.ts';

/** Anyone can make these, so there are at most this many of each that no admin has answered. */
const MOST_UNUSED: Record<string, number> = { Client: 1000, ClientDocument: 1000, Interaction: 1000 };

const REUSED = 'A code or refresh token was used twice, so one of them may have been stolen.';

const nothing = async (): Promise<undefined> => undefined;

/** Stores one kind of record for oidc-provider. */
export function adapterFor({ strapi, records }: OAuthServer, kind: string): Adapter {
  async function save(id: string, payload: AdapterPayload, seconds: number = 0): Promise<void> {
    const { client_secret: secret, grantId, clientId } = payload;
    const stored = { ...payload, client_secret: secret && digest(secret) };
    await records.save(kind, id, stored, UNUSED_LIFETIMES[kind] ?? seconds);
    if (MOST_UNUSED[kind]) await records.trimUnused(kind, MOST_UNUSED[kind]);
    if (!kind.endsWith('Token')) return;
    await records.extendExpiry('Grant', grantId!, seconds);
    const clientKind = URL.canParse(clientId!) ? 'ClientDocument' : 'Client';
    await records.extendExpiry(clientKind, clientId!, USED_CLIENT_LIFETIME);
    await records.use(clientKind, clientId!);
  }

  /** A refresh token counts as unused until its grace period is over. */
  async function find(id: string): Promise<AdapterPayload | undefined> {
    const record = await records.find(kind, id);
    const isInGrace = kind === 'RefreshToken' && Date.now() - Number(record?.consumed) < REFRESH_GRACE * SECOND_MS;
    return isInGrace ? { ...record, consumed: undefined } : record;
  }

  return {
    // The panel keeps the sign-in. Sessions are not stored here, so every request reaches the consent page.
    upsert: kind === 'Session' ? nothing : (...record) => strapi.db.transaction(() => save(...record), { short: true }),
    find,
    destroy(id) {
      if (kind !== 'Grant') return records.remove(kind, id);
      return records.endGrant(
        Number(id),
        Provider.ctx?.oidc.route === 'revocation' ? 'The client signed out.' : REUSED,
      );
    },
    /** The library found the record unused, but another request may have used it since. */
    async consume(id) {
      if (await records.use(kind, id)) return;
      const record = await find(id);
      if (record && !record.consumed) return;
      if (record) await records.endGrant(Number(record.grantId), REUSED);
      throw new InvalidGrant('used twice');
    },
    // The library also destroys the grant, which deletes its tokens.
    revokeByGrantId: nothing,
    findByUid: nothing,
    findByUserCode: nothing,
  };
}

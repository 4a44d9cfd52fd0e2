import { hash, randomUUID } from 'node:crypto';
import type { Core } from 'mortise-cms/internal';
import type { AdapterPayload } from 'oidc-provider';

const TABLE = 'mortise_oauth_records';

/** Codes, tokens and client secrets are long and random, so a slow or salted hash would add nothing. */
export const digest = (secret: string): string => hash('sha256', secret);

const inSeconds = (seconds: number): number => Date.now() + seconds * 1000;

/**
 * Stores clients, pending sign-ins, grants, codes and tokens. Each is keyed by the hash of its id, since most ids are
 * secrets. A grant has the id of its admin token.
 */
export class Records {
  readonly #strapi: Core.Strapi;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  async find(kind: string, id: string): Promise<AdapterPayload | undefined> {
    const [row] = await this.#strapi.db.select<{ payload: string; used_at: number | null }>(
      `select payload, used_at from ${TABLE} where kind = ? and id_hash = ? and expires_at > ?`,
      [kind, digest(id), Date.now()],
    );
    return row && { ...(JSON.parse(row.payload) as AdapterPayload), jti: id, consumed: row.used_at ?? undefined };
  }

  async save(kind: string, id: string, payload: AdapterPayload, seconds: number): Promise<void> {
    const grantId = kind === 'Grant' ? id : payload.grantId;
    await this.#strapi.db.write(
      `insert into ${TABLE} (kind, id_hash, payload, token_id, expires_at) values (?, ?, ?, ?, ?)
       on conflict (kind, id_hash) do update set payload = excluded.payload`,
      [
        kind,
        digest(id),
        JSON.stringify({ ...payload, jti: undefined }),
        grantId ? Number(grantId) : null,
        inSeconds(seconds),
      ],
    );
  }

  /** Marks a record as used. Only the first caller, on any node, gets true. */
  async use(kind: string, id: string): Promise<boolean> {
    const rows = await this.#strapi.db.write(
      `update ${TABLE} set used_at = ? where kind = ? and id_hash = ? and used_at is null returning kind`,
      [Date.now(), kind, digest(id)],
    );
    return rows.length > 0;
  }

  async extendExpiry(kind: string, id: string, seconds: number): Promise<void> {
    const until = inSeconds(seconds);
    await this.#strapi.db.write(
      `update ${TABLE} set expires_at = ? where kind = ? and id_hash = ? and expires_at < ?`,
      [until, kind, digest(id), until],
    );
  }

  async remove(kind: string, id: string): Promise<void> {
    await this.#strapi.db.write(`delete from ${TABLE} where kind = ? and id_hash = ?`, [kind, digest(id)]);
  }

  /** Deletes the oldest unused records of a kind, and keeps at most `most`. */
  async trimUnused(kind: string, most: number): Promise<void> {
    await this.#strapi.db.write(
      `delete from ${TABLE} where kind = ? and used_at is null and expires_at <=
         (select expires_at from ${TABLE} where kind = ? and used_at is null order by expires_at desc limit 1 offset ?)`,
      [kind, kind, most],
    );
  }

  /** Revokes the grant's token, which is what stops its access tokens on every node. */
  async endGrant(tokenId: number, reason: string): Promise<void> {
    const { db, access, audit } = this.#strapi;
    const revoked = await db.transaction(async () => {
      db.lock(`mortise:oauth:${tokenId}`);
      await db.write(`delete from ${TABLE} where token_id = ?`, [tokenId]);
      return (await access.tokens.getById(tokenId)) && access.tokens.revoke(tokenId);
    });
    if (!revoked) return;
    audit.record({
      callId: randomUUID(),
      kind: 'oauth',
      name: 'oauth.revoke',
      outcome: 'ok',
      startedAt: Date.now(),
      durationMs: 0,
      userId: revoked.ownerId ?? undefined,
      tokenId,
      tokenName: revoked.name,
      message: reason,
    });
  }

  async sweep(): Promise<void> {
    const { db } = this.#strapi;
    const now = Date.now();
    const lapsed = await db.select<{ token_id: number }>(
      `select token_id from ${TABLE} where kind = 'Grant' and expires_at <= ?`,
      [now],
    );
    for (const { token_id } of lapsed) await this.endGrant(token_id, 'The client no longer uses this grant.');
    await db.write(`delete from ${TABLE} where expires_at <= ?`, [now]);
  }
}

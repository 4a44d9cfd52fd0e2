import { setTimeout as sleep } from 'node:timers/promises';
import { currentActor, currentChangeSet, errors, type Core } from 'mortise-cms/internal';

export interface LeaseTarget {
  uid: string;
  /** A lease covers every locale and status of the document, since they share fields. */
  documentId: string;
  /** This tells one person's browser tabs apart, so that closing one leaves the other's lease. */
  tab?: string;
}

export interface Lease {
  expiresAt: string;
  /** This says who else holds the document. Only a person can get a lease that is shared. */
  sharedWith: 'person' | 'agent' | null;
}

interface OtherLease {
  holder: string;
  expires_at: number;
}

const DEFAULT_SECONDS = 90;
const WATCH_SLACK_MS = 5 * 60_000;
/** Another node may go on trusting its cache for this long. */
const CACHE_LAG_MS = 500;
const AGENT = 'agent:';

/** A lease that is taken inside a change set meets only those of the same set, and so holds nothing on the live site. */
function scopedType({ uid }: LeaseTarget): string {
  const id = currentChangeSet()?.id;
  return id ? `${uid}@${id}` : uid;
}

function refusal({ uid, documentId }: LeaseTarget, otherLease: OtherLease): Error {
  const retryAfterSeconds = Math.ceil((otherLease.expires_at - Date.now()) / 1000);
  return new errors.ConflictError(
    `Someone else is editing the ${uid} ${documentId}, so nothing was changed. ` +
      'Tell the user, and try again once it is closed. Do not try another tool.',
    { leased: true, retryAfterSeconds },
  );
}

/** A lease stops agents from changing a document that someone else is editing. Check permissions before taking one. */
export class Leases {
  readonly #strapi: Core.Strapi;
  readonly #watched;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
    this.#watched = strapi.db.cache('leases', async (): Promise<Map<string, number>> => {
      const rows = await strapi.db.select<{ type: string; until: number }>(
        'select type, max(watched_until) as until from mortise_leases group by type',
      );
      return new Map(rows.map(({ type, until }) => [type, until]));
    });
  }

  /** Takes or renews a lease. An agent gets a ConflictError while anyone else has one; a person never does. */
  async take(target: LeaseTarget, seconds: number = DEFAULT_SECONDS): Promise<Lease> {
    const { db, content } = this.#strapi;
    const { uid, documentId } = target;
    const holder = this.#holder(target);
    const expiresAt = Date.now() + seconds * 1000;
    if (this.#isStaging()) return { expiresAt: new Date(expiresAt).toISOString(), sharedWith: null };
    const watchedUntil = await this.#watchedUntil(scopedType(target));

    const write = async (): Promise<OtherLease | undefined> => {
      // The lock waits for a write that is under way, and for others who want a lease on the same document.
      const rows = currentChangeSet() ? undefined : await content.storage.lock(content.model(uid), documentId);
      if (rows?.length === 0) throw new errors.NotFoundError(`There is no ${uid} ${documentId}.`);
      const otherLease = await this.#otherLease(target, holder);
      if (otherLease && holder.startsWith(AGENT)) throw refusal(target, otherLease);
      await db.write(
        `insert into mortise_leases (type, document_id, holder, expires_at, watched_until) values (?, ?, ?, ?, ?)
         on conflict (type, document_id, holder)
         do update set expires_at = excluded.expires_at, watched_until = excluded.watched_until`,
        [scopedType(target), documentId, holder, expiresAt, Math.max(watchedUntil, expiresAt + WATCH_SLACK_MS)],
      );
      if (watchedUntil < expiresAt) {
        await this.#watched.invalidate();
        await db.write('delete from mortise_leases where watched_until < ?', [Date.now()]);
      }
      return otherLease;
    };
    const otherLease = await db.transaction(write, { short: true });

    // The first lease on a type is not confirmed before every node knows to look for it.
    if (watchedUntil < Date.now() && db.dialect.name === 'postgres' && !db.inTransaction()) await sleep(CACHE_LAG_MS);
    const sharedWith = otherLease ? (otherLease.holder.startsWith(AGENT) ? 'agent' : 'person') : null;
    return { expiresAt: new Date(expiresAt).toISOString(), sharedWith };
  }

  /** Ends the current actor's own lease, if there is one. */
  async release(target: LeaseTarget): Promise<void> {
    if (this.#isStaging()) return;
    await this.#strapi.db.write(
      'update mortise_leases set expires_at = 0 where type = ? and document_id = ? and holder = ?',
      [scopedType(target), target.documentId, this.#holder(target)],
    );
  }

  /** Lists who else holds the document: the id of each person's user, and null for an agent. */
  async others(target: LeaseTarget): Promise<(number | null)[]> {
    const leases = await this.#strapi.db.select<OtherLease>(
      'select holder from mortise_leases where type = ? and document_id = ? and holder <> ? and expires_at > ?',
      [scopedType(target), target.documentId, this.#holder(target), Date.now()],
    );
    return [...new Set(leases.map(({ holder }) => (holder.startsWith(AGENT) ? null : Number(holder.split(':')[1]))))];
  }

  /** Throws if an agent is acting and someone else holds the document. Every change to content passes through it. */
  async assertFree(target: LeaseTarget): Promise<void> {
    const otherLease = await this.#blockingLease(target);
    if (otherLease) throw refusal(target, otherLease);
  }

  /** Says whether `assertFree` would throw. */
  async isHeld(target: LeaseTarget): Promise<boolean> {
    return (await this.#blockingLease(target)) !== undefined;
  }

  async #blockingLease(target: LeaseTarget): Promise<OtherLease | undefined> {
    if (!this.#isAgent() || this.#isStaging() || (await this.#watchedUntil(target.uid)) < Date.now()) return undefined;
    return this.#otherLease(target, this.#holder(target));
  }

  /** An agent that works in a change set overwrites nobody's work, and must not shut others out of the live site. */
  #isStaging(): boolean {
    return currentChangeSet() !== undefined && this.#isAgent();
  }

  #isAgent(): boolean {
    return currentActor().via === 'mcp' || this.#strapi.ai.mcp.currentCall() !== undefined;
  }

  #holder({ tab = '' }: LeaseTarget): string {
    const { userId, tokenId } = currentActor();
    return this.#isAgent() ? `${AGENT}${userId}:${tokenId}` : `person:${userId}:${tab}`;
  }

  async #watchedUntil(uid: string): Promise<number> {
    return (await this.#watched.get()).get(uid) ?? 0;
  }

  /** People come first, and among them the lease that lasts longest. */
  async #otherLease(target: LeaseTarget, holder: string): Promise<OtherLease | undefined> {
    const [otherLease] = await this.#strapi.db.select<OtherLease>(
      `select holder, expires_at from mortise_leases
       where type = ? and document_id = ? and holder <> ? and expires_at > ?
       order by holder like '${AGENT}%', expires_at desc limit 1`,
      [scopedType(target), target.documentId, holder, Date.now()],
    );
    return otherLease;
  }
}

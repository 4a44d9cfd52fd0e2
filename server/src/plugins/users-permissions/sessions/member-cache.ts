import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { Content, Core } from 'mortise-cms/internal';
import { codeLookups } from '../codes.ts';
import { isBuiltIn, PLUGIN, serviceOf, USER, type Member } from '../names.ts';
import { roleCacheOf } from '../roles/role-cache.ts';
import { settingOf } from '../settings.ts';
import { followCredentials, readMemberRow, type MemberRow } from './credentials.ts';

/** A change on another node, or one made with SQL, is noticed within this time. */
const TRUSTED_MS = 500;
const CAPACITY = 5000;

interface Known {
  row: MemberRow;
  mayAct: boolean;
  /** The document is kept for as long as its row and the roles stay the same. */
  document?: { member: Member; rolesVersion: object };
}

interface Entry {
  readAt: number;
  known: Promise<Known | undefined>;
}

export function toMemberId(given: unknown): number | undefined {
  const isId = (typeof given === 'number' || typeof given === 'string') && /^\d{1,9}$/.test(String(given));
  return isId ? Number(given) : undefined;
}

/** Each request gets a copy to change, which has the secrets too. They stay out of JSON and logs. */
function copyOf(member: Member): Member {
  const copy = structuredClone(member);
  for (const name of Object.getOwnPropertyNames(member))
    if (!Object.hasOwn(copy, name)) Object.defineProperty(copy, name, Object.getOwnPropertyDescriptor(member, name)!);
  return copy;
}

/** Keeps signed-in members, at the cost of one statement for each of them in half a second. */
export class MemberCache {
  readonly #strapi: Core.Strapi;
  readonly #entries = new LRUCache<number, Entry>({ max: CAPACITY });

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
  }

  /** Gives undefined if there is no such member. */
  async sessionsEndedAt(id: unknown): Promise<number | undefined> {
    return (await this.#get(id))?.row._sessionsEndedAt ?? undefined;
  }

  /** Gives a member with their role, unless they are blocked or have yet to confirm their address. */
  async activeMember(id: unknown): Promise<Member | null> {
    const known = await this.#get(id);
    if (!known?.mayAct) return null;
    const { db, content } = this.#strapi;
    const service = serviceOf(this.#strapi, 'user');
    // The app's own service or hooks may add anything, which would go stale.
    if (
      !isBuiltIn(service.fetchAuthenticatedUser) ||
      db.lifecycles.hasHooks(content.model(USER), 'FindOne', codeLookups)
    )
      return service.fetchAuthenticatedUser(known.row.id);
    const rolesVersion = await roleCacheOf(this.#strapi).version();
    if (known.document?.rolesVersion !== rolesVersion) {
      const member = await service.fetchAuthenticatedUser(known.row.id);
      if (!member) return null;
      known.document = { member, rolesVersion };
    }
    return copyOf(known.document.member);
  }

  onChange(change: Content.Change): void {
    if (change.model.uid !== USER) return;
    followCredentials(this.#strapi.db, change);
    this.forget((change.after ?? change.before)!.id);
  }

  forget(id: number): void {
    this.#strapi.db.afterCommit(() => void this.#entries.delete(id));
  }

  async #get(given: unknown): Promise<Known | undefined> {
    const id = toMemberId(given);
    if (id === undefined) return undefined;
    // What a transaction reads may yet be rolled back.
    if (this.#strapi.db.inTransaction()) return this.#read(id, undefined);
    const [earlier, now] = [this.#entries.get(id), performance.now()];
    if (earlier && now - earlier.readAt < TRUSTED_MS) return earlier.known;
    const known = this.#read(id, earlier);
    this.#entries.set(id, { readAt: now, known });
    known.catch(() => this.#entries.delete(id));
    return known;
  }

  async #read(id: number, earlier: Entry | undefined): Promise<Known | undefined> {
    const row = await readMemberRow(this.#strapi, id);
    if (!row) return undefined;
    const mustConfirm = !row.confirmed && (await settingOf(this.#strapi, 'advanced')).email_confirmation;
    const before = await earlier?.known.catch(() => undefined);
    const document = isDeepStrictEqual(before?.row, row) ? before?.document : undefined;
    return { row, mayAct: !row.blocked && !mustConfirm, document };
  }
}

export const memberCacheOf = (strapi: Core.Strapi): MemberCache => strapi.get<MemberCache>(`${PLUGIN}.members`);

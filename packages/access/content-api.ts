import { CallerCache } from './caller-cache.ts';
import type { Schemas } from './catalog.ts';
import type { AnonymousRole, ContentApiAuthenticator, ContentApiCaller } from './content-api-caller.ts';
import { ContentApiScopes, isReadScope } from './content-api-scopes.ts';
import { ContentApiTokens, type ContentApiToken } from './content-api-tokens.ts';
import type { GrantChecker, Granter } from './grant-checker.ts';
import type { Store } from './store.ts';
import { hashSecret, isSecret, inactiveReason } from './tokens.ts';

function createCaller(scopes: readonly string[], token?: ContentApiToken): ContentApiCaller {
  const granted = new Set(scopes);
  const can = (scope: string): boolean =>
    token?.type === 'full-access' || (token?.type === 'read-only' ? isReadScope(scope) : granted.has(scope));
  return { token: token && { id: token.id, name: token.name, type: token.type }, can };
}

/** Manages the Content API's tokens and the grants of anonymous callers. */
export class ContentApiAccess implements ContentApiAuthenticator {
  readonly scopes: ContentApiScopes;
  readonly tokens: ContentApiTokens;
  readonly #store: Store;
  readonly #grantChecker: GrantChecker;
  readonly #callers: CallerCache<ContentApiCaller>;
  #anonymousRole: AnonymousRole | undefined;

  constructor(store: Store, schemas: Schemas, grantChecker: GrantChecker) {
    this.scopes = new ContentApiScopes(schemas);
    this.tokens = new ContentApiTokens(store, this.scopes, grantChecker);
    this.#store = store;
    this.#grantChecker = grantChecker;
    this.#callers = new CallerCache(store);
  }

  async authenticate(secret?: string): Promise<ContentApiCaller | undefined> {
    if (secret === undefined && this.#anonymousRole) return this.#anonymousRole.caller();
    if (secret === undefined)
      return this.#callers.get('anonymous', false, async () => ({ value: createCaller(await this.anonymousGrants()) }));
    const key = isSecret(secret) ? hashSecret(secret) : await this.#store.strapiSecrets.tokenIdOf(secret);
    if (key === undefined) return undefined;
    return this.#callers.get(String(key), true, async () => {
      const token = await this.tokens.find(secret);
      if (!token || inactiveReason(token)) return undefined;
      return { value: createCaller(token.permissions, token), token, size: token.permissions.length };
    });
  }

  /** Gives what a token may do, without counting as a use of it. */
  callerFor(token: ContentApiToken): ContentApiCaller {
    return createCaller(token.permissions, token);
  }

  registerScopes(source: () => Iterable<string>): void {
    this.scopes.register(source);
  }

  useAnonymousRole(role: AnonymousRole): void {
    this.#anonymousRole = role;
  }

  /** Hands the role the grants from before it was in use. */
  async moveAnonymousGrantsToRole(): Promise<void> {
    const { db } = this.#store;
    const role = this.#anonymousRole;
    if (!role || (await db.select('select 1 from mortise_anonymous_grants limit 1')).length === 0) return;
    await this.#store.change(async () => {
      const rows = await db.write<{ scope: string }>('delete from mortise_anonymous_grants returning scope');
      for (const { scope } of rows) await role.add(scope);
    });
  }

  async anonymousGrants(): Promise<string[]> {
    if (this.#anonymousRole) return (await this.#anonymousRole.list()).sort();
    const rows = await this.#store.db.select<{ scope: string }>('select scope from mortise_anonymous_grants');
    return rows.map(({ scope }) => scope).sort();
  }

  /** Throws unless an admin holds all that these scopes would open to others. */
  assertMayGrant(scopes: readonly string[], by?: Granter): Promise<void> {
    return this.#grantChecker.assertHoldsContent(by, scopes.every(isReadScope) ? 'read' : 'write');
  }

  grantAnonymous(scopes: readonly string[], by?: Granter): Promise<void> {
    return this.#store.change(async () => {
      await this.assertMayGrant(scopes, by);
      for (const scope of this.scopes.check(scopes))
        if (this.#anonymousRole) await this.#anonymousRole.add(scope);
        else
          await this.#store.db.write('insert into mortise_anonymous_grants (scope) values (?) on conflict do nothing', [
            scope,
          ]);
    });
  }

  revokeAnonymous(scopes: readonly string[]): Promise<void> {
    return this.#store.change(async () => {
      // A grant can outlive its route, and must still be removable.
      const granted = await this.anonymousGrants();
      this.scopes.check(scopes.filter((scope) => !granted.includes(scope)));
      for (const scope of scopes)
        if (this.#anonymousRole) await this.#anonymousRole.remove(scope);
        else await this.#store.db.write('delete from mortise_anonymous_grants where scope = ?', [scope]);
    });
  }
}

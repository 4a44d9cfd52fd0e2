import type { Database } from '../database/index.ts';
import { errors, isId } from '../utils/index.ts';
import { compileRules, createCaller } from './ability.ts';
import { createActionProvider, type ActionProvider } from './actions.ts';
import { AdminTokens, type AdminToken } from './admin-tokens.ts';
import { CallerCache, type LoadedCaller } from './caller-cache.ts';
import { MCP_USE, PROPOSE_ONLY, type Authenticator, type Caller, type CallerToken, type Limits } from './caller.ts';
import type { Catalog, Schemas } from './catalog.ts';
import { createConditionProvider, STABLE_CONDITIONS, type ConditionProvider } from './conditions.ts';
import type { ContentApiToken } from './content-api-tokens.ts';
import { ContentApiAccess } from './content-api.ts';
import {
  applyDefaultGrants,
  assertDefaultsFit,
  BUILT_IN_GRANTS,
  createBuiltInRoles,
  type DefaultGrants,
} from './default-grants.ts';
import { GrantChecker } from './grant-checker.ts';
import { expand, intersect } from './grants.ts';
import { type Id } from './input.ts';
import { createNarrowing } from './narrowing.ts';
import { parsePermissions, type Permission, type PermissionInput } from './permissions.ts';
import { Roles } from './roles.ts';
import { Sessions } from './sessions.ts';
import { Store } from './store.ts';
import type { AdminImport, ImportedAdmins } from './strapi-compat/import-admins.ts';
import { migrations } from './tables.ts';
import { hashSecret, isSecret, inactiveReason, unknownToken } from './tokens.ts';
import { Users } from './users.ts';

/** A plugin's condition may depend on anything, such as the time of day, so it is asked again this often. */
const CONDITIONS_FRESH_MS = 500;

const toCallerToken = ({ id, name, scopes, adminPermissions }: AdminToken): CallerToken => ({
  id,
  name,
  scopes,
  ...(adminPermissions.some(({ action }) => action === PROPOSE_ONLY) && { isProposer: true }),
});

/** `strapi.access` authenticates callers, and manages users, roles and tokens. */
export class Access implements Authenticator, Catalog {
  readonly actions: ActionProvider = createActionProvider();
  readonly conditions: ConditionProvider;
  readonly schemas: Schemas;
  readonly users: Users;
  readonly roles: Roles;
  readonly sessions: Sessions;
  readonly tokens: AdminTokens;
  readonly contentApi: ContentApiAccess;
  readonly #store: Store;
  readonly #grantChecker: GrantChecker;
  readonly #callers: CallerCache<Caller>;
  readonly #defaults: DefaultGrants[] = [];

  /** `strapiSalt` gives the salt with which Strapi hashed the tokens that were imported from it. */
  constructor(db: Database, schemas: Schemas, strapiSalt: () => string | undefined = () => undefined) {
    this.#store = new Store(db, strapiSalt);
    this.#grantChecker = new GrantChecker(this.#store, this);
    this.#callers = new CallerCache(this.#store);
    this.conditions = createConditionProvider(db);
    this.schemas = schemas;
    this.users = new Users(this.#store, this.#grantChecker);
    this.roles = new Roles(this.#store, this, this.#grantChecker);
    this.sessions = new Sessions(db);
    this.tokens = new AdminTokens(this.#store, this, this.#grantChecker);
    this.contentApi = new ContentApiAccess(this.#store, schemas, this.#grantChecker);
  }

  /** Creates the tables and the built-in roles. */
  async migrate(): Promise<void> {
    await this.#store.db.migrate('access', migrations);
    await createBuiltInRoles(this.#store);
  }

  /** Gives each grant to its role once, so an admin's removal sticks. The actions may be registered later. */
  async grantByDefault(defaults: DefaultGrants): Promise<void> {
    this.#defaults.push(defaults);
    await applyDefaultGrants(this.#store, defaults);
  }

  /** Refuses a default grant of an unknown action. Call it once every action is registered. */
  checkDefaultGrants(): void {
    for (const defaults of this.#defaults) assertDefaultsFit(this, defaults);
  }

  async authenticate(secret: string): Promise<Caller | undefined> {
    if (isSecret(secret)) return this.#cached(hashSecret(secret), true, () => this.#loadToken(secret));
    const id = await this.#store.strapiSecrets.tokenIdOf(secret);
    return id === undefined ? undefined : this.#cached(`token ${id}`, true, () => this.#loadToken(id));
  }

  callerForUser(userId: number): Promise<Caller | undefined> {
    return this.#cached(`user ${userId}`, false, () => this.#load(userId));
  }

  /** Pass `isUse` to record a use of the token, as an OAuth sign-in does. */
  async callerForToken(reference: Id, { isUse = false }: { isUse?: boolean } = {}): Promise<Caller> {
    const id = isId(reference) ? reference : (await this.tokens.get(reference)).id;
    const caller = await this.#cached(`token ${id}`, isUse, () => this.#loadToken(id));
    if (caller) return caller;
    const token = await this.tokens.get(id);
    const why = inactiveReason(token) ?? 'owned by an admin who is inactive or blocked';
    throw new errors.UnauthorizedError(`The token "${token.name}" is ${why}.`);
  }

  /** Returns the caller that a token would be, to preview it before it is issued. */
  async callerForDraft(
    userId: number,
    permissions: readonly PermissionInput[],
    scopes: string[],
  ): Promise<Caller | undefined> {
    const draft = { id: 0, name: 'draft', adminPermissions: parsePermissions(permissions), scopes };
    return (await this.#load(userId, draft as AdminToken))?.value;
  }

  /** Features that export any content, such as webhooks, need unrestricted read access. */
  assertReadsEverything(user: { id: Id }): Promise<void> {
    return this.#grantChecker.assertHoldsContent(user, 'read');
  }

  /** Lists tokens of both kinds, including revoked ones. */
  async allTokens(): Promise<(AdminToken | ContentApiToken)[]> {
    return [...(await this.tokens.all()), ...(await this.contentApi.tokens.all())].sort((a, b) => a.id - b.id);
  }

  /** Finds a token of either kind by id, name or secret, and prefers one that is not revoked. The error names `suggested`. */
  async getToken(
    reference: Id,
    suggested?: readonly (AdminToken | ContentApiToken)[],
  ): Promise<AdminToken | ContentApiToken> {
    const found = [await this.tokens.find(reference), await this.contentApi.tokens.find(reference)];
    const token = found.find((each) => each && !each.revokedAt) ?? found.find(Boolean);
    if (!token) throw unknownToken(reference, suggested ?? (await this.allTokens()));
    return token;
  }

  /** Stores the admins, roles and tokens of a Strapi database. Call it once every action and route is registered. */
  async importFromStrapi(source: AdminImport): Promise<ImportedAdmins> {
    const { importAdmins } = await import('./strapi-compat/import-admins.ts');
    return importAdmins({
      ...source,
      store: this.#store,
      catalog: this,
      grantChecker: this.#grantChecker,
      defaults: [BUILT_IN_GRANTS, ...this.#defaults],
      scopes: this.contentApi.scopes.list(),
    });
  }

  narrowing(limits: Limits): (caller: Caller) => Caller {
    return createNarrowing(this, limits);
  }

  /** Returns the permissions of a user's roles. A super admin has the one action `*`. */
  async permissionsOf(userId: Id): Promise<Permission[]> {
    return (await this.#grantChecker.loadUser(userId))?.permissions ?? [];
  }

  #cached(
    key: string,
    isUse: boolean,
    load: () => Promise<LoadedCaller<Caller> | undefined>,
  ): Promise<Caller | undefined> {
    return this.#callers.get(`${this.actions.version + this.conditions.version} ${key}`, isUse, load);
  }

  async #loadToken(reference: Id): Promise<LoadedCaller<Caller> | undefined> {
    const token = await this.tokens.find(reference);
    return token?.ownerId && !inactiveReason(token) ? this.#load(token.ownerId, token) : undefined;
  }

  async #load(userId: number, token?: AdminToken): Promise<LoadedCaller<Caller> | undefined> {
    const owner = await this.#grantChecker.loadUser(userId);
    if (!owner) return undefined;
    const { user } = owner;
    const asked = token && expand(this, [...parsePermissions([MCP_USE]), ...token.adminPermissions]);
    const grants = asked ? intersect(asked, owner.grants) : owner.grants;
    const rules = await compileRules(grants, { conditions: this.conditions, user, log: this.#store.db.log });
    const conditions = grants.flatMap((grant) => grant.conditional).flatMap((permission) => permission.conditions);
    return {
      value: createCaller(user, token && toCallerToken(token), rules),
      token,
      size: rules.length,
      freshForMs: conditions.every((id) => STABLE_CONDITIONS.includes(id)) ? undefined : CONDITIONS_FRESH_MS,
    };
  }
}

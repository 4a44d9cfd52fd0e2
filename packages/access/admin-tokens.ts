import { z } from 'zod';
import { errors, toId } from '../utils/index.ts';
import { PROPOSE_ONLY } from './caller.ts';
import type { Catalog } from './catalog.ts';
import type { GrantChecker, Granter } from './grant-checker.ts';
import { coversPath, expand, intersect, type Grant } from './grants.ts';
import { label, parse, type Id } from './input.ts';
import {
  addedTo,
  assertKnown,
  describePermission,
  parsePermissions,
  type Permission,
  type PermissionInput,
} from './permissions.ts';
import type { Store } from './store.ts';
import { Tokens, type Issued, type Token, type TokenDetails } from './tokens.ts';

interface Rights {
  adminPermissions: Permission[];
  scopes: string[];
}

interface RightsInput {
  adminPermissions?: readonly PermissionInput[];
  /** Default: `['*']`. */
  scopes?: readonly string[] | null;
}

export type AdminToken = Token & Rights;
export type AdminTokenInput = TokenDetails & RightsInput & { adminUserOwner?: Id | { id: Id } | null };

const scopesSchema = z
  .array(label.regex(/^(\*|[^\s*]+:(read|write))$/, 'must be *, domain:read or domain:write'))
  .min(1, 'name at least one, or leave them out for *')
  .max(1000);

/** Describes what a permission names that the owner lacks. What it leaves open is limited to what they hold. */
function beyondOwner(catalog: Catalog, permission: Permission, held: readonly Grant[]): string | undefined {
  const wanted = expand(catalog, [permission]);
  const common = intersect(wanted, held);
  if (wanted.length > 0 && common.length === 0) return describePermission(permission);
  for (const list of ['fields', 'locales'] as const) {
    const given = common.flatMap((grant) => grant[list] ?? []);
    const asked = new Set(common.some((grant) => grant[list]) ? permission.properties[list] : []);
    const missing = [...asked].filter((path) => !given.some((inner) => coversPath([path], inner)));
    if (missing.length > 0) return `${describePermission(permission)} (${list}: ${missing.join(', ')})`;
  }
  return undefined;
}

/** The service `admin::api-token-admin`. */
export class AdminTokens extends Tokens<Rights, RightsInput> {
  readonly #catalog: Catalog;
  readonly #grantChecker: GrantChecker;

  constructor(store: Store, catalog: Catalog, grantChecker: GrantChecker) {
    super(store, 'admin');
    this.#catalog = catalog;
    this.#grantChecker = grantChecker;
  }

  /** The owner is the granter unless `adminUserOwner` names another. */
  async create(input: AdminTokenInput, by?: Granter): Promise<Issued<AdminToken>> {
    const owner = input.adminUserOwner ?? by;
    if (owner === undefined) throw new errors.ValidationError('An admin token needs an owner: set adminUserOwner.');
    return this.issue(input, toId(typeof owner === 'object' ? owner.id : owner), by);
  }

  /** Lists a user's tokens that are not revoked, or everyone's for a super admin. */
  async list(by?: Granter): Promise<AdminToken[]> {
    const user = by && (await this.#grantChecker.loadUser(by.id))?.user;
    const tokens = await this.all();
    return tokens.filter(({ revokedAt, ownerId }) => !revokedAt && (!by || user?.isSuperAdmin || user?.id === ownerId));
  }

  protected async checkRights(input: RightsInput, ownerId: number | null, current?: Rights): Promise<Rights> {
    const owner = await this.#grantChecker.loadUser(ownerId ?? 0);
    if (!owner) throw new errors.ValidationError("A token's owner must be an admin who is active and not blocked.");
    const scopes = parse('scopes', scopesSchema, input.scopes ?? current?.scopes ?? ['*']);
    const adminPermissions = parsePermissions(input.adminPermissions ?? current?.adminPermissions ?? []);
    const added = addedTo(current?.adminPermissions ?? [], adminPermissions);
    for (const permission of added) if (permission.action !== PROPOSE_ONLY) assertKnown(this.#catalog, permission);
    const exceeding = added.flatMap((permission) => beyondOwner(this.#catalog, permission, owner.grants) ?? []);
    if (exceeding.length > 0)
      throw new errors.ValidationError(
        `A token cannot do more than its owner, and ${owner.user.email} does not hold: ${exceeding.join(', ')}.`,
      );
    return { adminPermissions, scopes };
  }

  protected assertManages(by: Granter, { ownerId }: Pick<Token, 'ownerId'>): Promise<void> {
    return this.#grantChecker.assertManages(by, ownerId ?? 0);
  }
}

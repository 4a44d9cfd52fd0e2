import { errors, toId } from '../utils/index.ts';
import { CONTENT_VERBS, contentAction } from './actions.ts';
import type { CallerUser } from './caller.ts';
import { isGrantedByNameOnly, type Catalog } from './catalog.ts';
import { ALL, covers, expand, type Grant } from './grants.ts';
import { type Id } from './input.ts';
import { ANY, describePermission, parsePermissions, type Permission } from './permissions.ts';
import { includesSuperAdmin, readRoles, readUsers, type Role } from './records.ts';
import type { Store } from './store.ts';

/** A change without a granting admin comes from the app's code or the command line, and is trusted. */
export type Granter = { id: Id } | undefined;

export interface UserPermissions {
  user: CallerUser;
  permissions: Permission[];
  grants: Grant[];
}

/** Loads users' permissions, and checks that nobody grants more than they hold. */
export class GrantChecker {
  readonly #store: Store;
  readonly #catalog: Catalog;

  constructor(store: Store, catalog: Catalog) {
    this.#store = store;
    this.#catalog = catalog;
  }

  /** Returns undefined for a user who is missing, inactive or blocked. */
  async loadUser(userId: Id): Promise<UserPermissions | undefined> {
    const [found] = await readUsers(this.#store.db, { id: toId(userId) });
    if (!found?.isActive || found.blocked) return undefined;
    const { id, documentId, email, firstname, lastname, username, roles } = found;
    const isSuperAdmin = includesSuperAdmin(roles);
    const held = (await readRoles(this.#store.db)).filter((role) => roles.some((own) => own.id === role.id));
    const permissions = isSuperAdmin ? parsePermissions([ANY]) : held.flatMap((role) => role.permissions);
    // One user object serves many calls, so a plugin must not be able to change it.
    const user = Object.freeze({ id, documentId, email, firstname, lastname, username, roles, isSuperAdmin });
    return { user, permissions, grants: expand(this.#catalog, permissions, isSuperAdmin) };
  }

  async assertHolds(by: Granter, permissions: readonly Permission[]): Promise<void> {
    const granter = await this.#limited(by);
    if (!granter) return;
    const exceeding = permissions.filter((permission) => {
      // An unregistered action may be registered later, and the granter might not hold it then.
      const isKnown = this.#catalog.actions.has(permission.action);
      return !isKnown || !expand(this.#catalog, [permission]).every((grant) => covers(granter.grants, grant));
    });
    if (exceeding.length > 0)
      throw new errors.ForbiddenError(
        `You cannot grant what you do not hold: ${exceeding.map(describePermission).join(', ')}.`,
      );
  }

  /** Gives the parts of these permissions whose action the granter does not hold on their subject at all. */
  async outOfReach(by: Granter, permissions: readonly Permission[]): Promise<Permission[]> {
    const granter = await this.#limited(by);
    if (!granter) return [];
    const isHeld = ({ action, subject }: Grant): boolean =>
      granter.grants.some((held) => held.action === action && [subject, ALL].includes(held.subject));
    return permissions.flatMap((permission) => {
      const grants = expand(this.#catalog, [permission]);
      if (!grants.some(isHeld)) return permission;
      const others = grants.filter((grant) => grant.subject !== ANY && !isHeld(grant));
      return others.map(({ subject }) => ({ ...permission, subject }));
    });
  }

  async assertHoldsRoles(by: Granter, roles: readonly Role[]): Promise<void> {
    if (includesSuperAdmin(roles) && (await this.#limited(by)))
      throw new errors.ForbiddenError('Only a super admin can make, change or remove a super admin.');
    const registered = roles
      .flatMap((role) => role.permissions)
      .filter(({ action }) => this.#catalog.actions.has(action));
    await this.assertHolds(by, registered);
  }

  /** The Content API knows no fields, locales or conditions, so opening it takes the content actions without any. */
  assertHoldsContent(by: Granter, level: 'read' | 'write'): Promise<void> {
    const verbs = level === 'read' ? ['read'] : CONTENT_VERBS;
    const { schemas } = this.#catalog;
    const subjects = [ANY, ...Object.keys(schemas.contentTypes).filter((uid) => isGrantedByNameOnly(schemas, uid))];
    const wanted = subjects.flatMap((subject) => verbs.map((verb) => ({ action: contentAction(verb), subject })));
    return this.assertHolds(by, parsePermissions(wanted));
  }

  async assertManages(by: Granter, ownerId: number): Promise<void> {
    const granter = await this.#limited(by);
    if (granter && granter.user.id !== ownerId)
      throw new errors.ForbiddenError("Only a super admin can manage another user's tokens.");
  }

  /** Returns undefined when nothing limits the granter. */
  async #limited(by: Granter): Promise<UserPermissions | undefined> {
    if (!by) return undefined;
    const granter = await this.loadUser(by.id);
    if (!granter) throw new errors.ForbiddenError('Your account is not active.');
    return granter.user.isSuperAdmin ? undefined : granter;
  }
}

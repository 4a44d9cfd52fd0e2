import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { errors } from '../utils/index.ts';
import { SUPER_ADMIN_ONLY } from './caller.ts';
import type { Catalog } from './catalog.ts';
import type { GrantChecker, Granter } from './grant-checker.ts';
import { covers, expand } from './grants.ts';
import { description, filterWhere, label, parse, type Id, type Where } from './input.ts';
import {
  addedTo,
  ANY,
  assertKnown,
  describePermission,
  parsePermissions,
  withoutRepeats,
  type Permission,
  type PermissionInput,
} from './permissions.ts';
import { includesSuperAdmin, matchRole, pickRole, readRoles, SUPER_ADMIN_CODE, type Role } from './records.ts';
import type { Store } from './store.ts';

const roleName = label.regex(/\D/, 'must not be a number');
const roleSchema = z.object({ name: roleName, code: roleName.optional(), description: description.nullish() });

export type RoleInput = z.input<typeof roleSchema>;

/** The service `admin::role`. A role is named by its id, code or name. */
export class Roles {
  readonly #store: Store;
  readonly #catalog: Catalog;
  readonly #grantChecker: GrantChecker;

  constructor(store: Store, catalog: Catalog, grantChecker: GrantChecker) {
    this.#store = store;
    this.#catalog = catalog;
    this.#grantChecker = grantChecker;
  }

  async find(where?: Where): Promise<Role[]> {
    return filterWhere(await readRoles(this.#store.db), where);
  }

  async findOne(where?: Where): Promise<Role | null> {
    return (await this.find(where))[0] ?? null;
  }

  async count(where?: Where): Promise<number> {
    return (await this.find(where)).length;
  }

  async exists(where?: Where): Promise<boolean> {
    return (await this.count(where)) > 0;
  }

  async get(role: Id): Promise<Role> {
    return pickRole(await this.find(), role);
  }

  getSuperAdmin(): Promise<Role> {
    return this.get(SUPER_ADMIN_CODE);
  }

  hasSuperAdminRole(user: { roles?: readonly { code: string }[] }): boolean {
    return includesSuperAdmin(user.roles ?? []);
  }

  async getUsersCount(role: Id): Promise<number> {
    const { id } = await this.get(role);
    return (await this.#store.db.select('select 1 from mortise_user_roles where role_id = ?', [id])).length;
  }

  async create(input: RoleInput): Promise<Role> {
    const { code = `role-${randomBytes(6).toString('hex')}`, ...role } = parse('role', roleSchema, input);
    return this.#store.change(async () => {
      await this.#assertFree([role.name, code]);
      return this.get(await this.#store.insert('mortise_roles', { ...role, code, permissions: '[]' }));
    });
  }

  /** A role's code never changes. */
  async update(where: { id: Id }, input: Partial<RoleInput>): Promise<Role> {
    const changes = parse('role', roleSchema.omit({ code: true }).partial(), input);
    return this.#store.change(async () => {
      const { id } = await this.get(where.id);
      if (changes.name) await this.#assertFree([changes.name], id);
      await this.#store.update('mortise_roles', id, changes);
      return this.get(id);
    });
  }

  deleteByIds(roles: readonly Id[], by?: Granter): Promise<Role[]> {
    return this.#store.change(async () => {
      const found = await Promise.all(roles.map((role) => this.#editable(role)));
      const kept = await this.#grantChecker.outOfReach(
        by,
        found.flatMap((role) => role.permissions),
      );
      if (kept.some(({ action }) => this.#catalog.actions.has(action)))
        throw new errors.ForbiddenError('You cannot delete a role that has permissions which you do not hold.');
      for (const { id, name } of found) {
        if ((await this.getUsersCount(id)) > 0)
          throw new errors.ValidationError(`The role ${name} still has users. Give them another role first.`);
        await this.#store.db.write('delete from mortise_roles where id = ?', [id]);
      }
      return found;
    });
  }

  /** Replaces the role's permissions. Those that the granter does not hold stay. */
  assignPermissions(role: Id, permissions: readonly PermissionInput[], by?: Granter): Promise<Permission[]> {
    return this.#edit(role, by, () => parsePermissions(permissions));
  }

  addPermissions(role: Id, permissions: readonly PermissionInput[], by?: Granter): Promise<Permission[]> {
    return this.#edit(role, by, (held) => [...held, ...parsePermissions(permissions)]);
  }

  /** Takes each action away on its subject, or on every subject if it names none. */
  removePermissions(role: Id, permissions: readonly PermissionInput[]): Promise<Permission[]> {
    return this.#edit(role, undefined, (held) =>
      parsePermissions(permissions).reduce((left, removed) => this.#without(left, removed), held),
    );
  }

  #without(held: readonly Permission[], removed: Permission): Permission[] {
    const { action, subject } = removed;
    if (!held.some((permission) => permission.action === action))
      assertKnown(this.#catalog, { ...removed, subject: ANY });
    if (subject === null || subject === ANY) return held.filter((permission) => permission.action !== action);
    const subjects = this.#catalog.actions.get(action)?.subjects;
    if (!held.some((permission) => permission.subject === subject)) assertKnown(this.#catalog, removed);
    return held.flatMap((permission) => {
      if (permission.action !== action) return [permission];
      if (permission.subject !== ANY && permission.subject !== null)
        return permission.subject === subject ? [] : [permission];
      if (!subjects)
        throw new errors.ValidationError(`Cannot take away only ${describePermission(removed)}. Name no subject.`);
      return subjects.filter((uid) => uid !== subject).map((uid) => ({ ...permission, subject: uid }));
    });
  }

  #edit(reference: Id, by: Granter, change: (held: Permission[]) => Permission[]): Promise<Permission[]> {
    return this.#store.change(async () => {
      const role = await this.#editable(reference);
      const wanted = change(role.permissions);
      const kept = this.#beyond(wanted, await this.#grantChecker.outOfReach(by, role.permissions));
      const added = addedTo(role.permissions, wanted);
      const permissions = withoutRepeats([...wanted, ...kept]);
      for (const permission of added) assertFitsRole(this.#catalog, permission);
      await this.#grantChecker.assertHolds(by, this.#beyond(role.permissions, added));
      await this.#store.update('mortise_roles', role.id, { permissions: JSON.stringify(permissions) });
      return permissions;
    });
  }

  /** Gives those of `permissions` that allow more than `held` does, or that are not registered. */
  #beyond(held: readonly Permission[], permissions: readonly Permission[]): Permission[] {
    const grants = expand(this.#catalog, held);
    return permissions.filter((permission) => {
      const wanted = expand(this.#catalog, [permission]);
      return wanted.length === 0 || !wanted.every((grant) => covers(grants, grant));
    });
  }

  async #editable(reference: Id): Promise<Role> {
    const role = await this.get(reference);
    if (role.code === SUPER_ADMIN_CODE)
      throw new errors.ValidationError('The super admin role always exists and holds everything. Use another role.');
    return role;
  }

  async #assertFree(names: readonly string[], ownId?: number): Promise<void> {
    const others = (await this.find()).filter(({ id }) => id !== ownId);
    const taken = names.find((name) => matchRole(others, name));
    if (taken) throw new errors.ValidationError(`A role named "${taken}" already exists.`);
  }
}

export function assertFitsRole(catalog: Catalog, permission: Permission): void {
  if (permission.action === ANY || permission.action === SUPER_ADMIN_ONLY)
    throw new errors.ValidationError(`Only the super admin role holds "${permission.action}".`);
  assertKnown(catalog, permission);
}

import { errors, type Content, type Core } from 'mortise-cms/internal';
import { PERMISSION, PLUGIN, ROLE, serviceOf, USER, type Id } from '../names.ts';
import { enabledActions, fitsTree, setAction, type ActionTree } from '../roles/action-tree.ts';
import { ownerRelations } from '../roles/ownership.ts';
import { toMemberId } from '../sessions/member-cache.ts';

export interface RoleInput extends Content.Values {
  name?: string;
  description?: string;
  type?: string;
  permissions?: ActionTree;
}

export interface RoleService {
  /** Each role has the count of its members in `nb_users`. */
  find(): Promise<Content.Document[]>;
  /** The role's `permissions` hold every action, enabled or not. */
  findOne(id: Id): Promise<Content.Document>;
  createRole(role: RoleInput): Promise<Content.Document>;
  /** `permissions` replaces all that the role has, unless it is left out. */
  updateRole(id: Id, changes: RoleInput): Promise<void>;
  /** The role's members get the other role. */
  deleteRole(id: Id, otherRoleId: Id): Promise<void>;
  /** Lists the values that `ownedBy` can have in a permission for this type. */
  ownerRelations(uid: string): string[];
}

const typeFor = (name: string): string =>
  (
    name
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/\p{L}+|\p{N}+/gu) ?? []
  ).join('_');

async function findRole({ db }: Core.Strapi, given: Id): Promise<Content.Document> {
  const id = toMemberId(given);
  const role = id && (await db.query(ROLE).findOne({ where: { id }, populate: ['permissions'] }));
  if (!role) throw new errors.NotFoundError('Role not found');
  return role;
}

async function setPermissions({ db }: Core.Strapi, role: Content.Document, tree: unknown): Promise<void> {
  const permissions = db.query(PERMISSION);
  const wanted = enabledActions(tree);
  const held: Content.Document[] = role.permissions ?? [];
  for (const { id, action, ownedBy } of held) {
    const state = wanted.get(action);
    if (!state && fitsTree(action)) await permissions.delete({ where: { id } });
    else if (state?.ownedBy !== undefined && state.ownedBy !== ownedBy)
      await permissions.update({ where: { id }, data: { ownedBy: state.ownedBy } });
  }
  for (const { action } of held) wanted.delete(action);
  for (const [action, { ownedBy }] of wanted) await permissions.create({ data: { action, role: role.id, ownedBy } });
}

export function roleService({ strapi }: { strapi: Core.Strapi }): RoleService {
  const { db } = strapi;
  const change = <Result>(work: () => Promise<Result>): Promise<Result> =>
    db.transaction(() => {
      db.lock(PLUGIN);
      return work();
    });

  return {
    async find() {
      const roles = await db.query(ROLE).findMany();
      for (const role of roles) role.nb_users = await db.query(USER).count({ where: { role: { id: role.id } } });
      return roles;
    },

    async findOne(id) {
      const role = await findRole(strapi, id);
      const permissions = serviceOf(strapi, 'users-permissions').getActions();
      for (const { action, ownedBy } of role.permissions)
        setAction(permissions, action, { enabled: true, policy: '', ...(ownedBy && { ownedBy }) });
      return { ...role, permissions };
    },

    async createRole({ permissions, users: _users, ...data }) {
      if (typeof data.name !== 'string' || !data.name) throw new errors.ValidationError('A role needs a name.');
      const type = data.type || typeFor(data.name);
      return change(async () => {
        const role = await db.query(ROLE).create({ data: { ...data, type } });
        await setPermissions(strapi, role, permissions);
        return role;
      });
    },

    updateRole: (id, { name, description, permissions }) =>
      change(async () => {
        const role = await findRole(strapi, id);
        await db.query(ROLE).update({ where: { id: role.id }, data: { name, description } });
        if (permissions !== undefined) await setPermissions(strapi, role, permissions);
      }),

    deleteRole: (given, otherRoleId) =>
      change(async () => {
        const { id } = await findRole(strapi, given);
        await db.query(USER).updateMany({ where: { role: { id } }, data: { role: otherRoleId } });
        await db.query(PERMISSION).deleteMany({ where: { role: { id } } });
        await db.query(ROLE).delete({ where: { id } });
      }),

    ownerRelations: (uid) => ownerRelations(strapi, uid),
  };
}

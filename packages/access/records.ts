import type { Database } from '../database/index.ts';
import { errors, remember, suggest } from '../utils/index.ts';
import type { Id } from './input.ts';
import type { Permission } from './permissions.ts';

export const SUPER_ADMIN_CODE = 'strapi-super-admin';

export const includesSuperAdmin = (roles: readonly { code: string }[]): boolean =>
  roles.some(({ code }) => code === SUPER_ADMIN_CODE);

export interface Role {
  id: number;
  code: string;
  name: string;
  description: string | null;
  /** The list is empty for the super admin, who holds everything. */
  permissions: Permission[];
  createdAt: string;
  updatedAt: string;
}

type RoleSummary = Pick<Role, 'id' | 'code' | 'name'>;

export interface User {
  id: number;
  documentId: string;
  email: string;
  username: string | null;
  firstname: string | null;
  lastname: string | null;
  isActive: boolean;
  blocked: boolean;
  roles: RoleSummary[];
  createdAt: string;
  updatedAt: string;
}

export const TIMESTAMPS = 'created_at as "createdAt", updated_at as "updatedAt"';

export async function readRoles(db: Database): Promise<Role[]> {
  const rows = await db.select<Omit<Role, 'permissions'> & { permissions: string }>(
    `select id, code, name, description, permissions, ${TIMESTAMPS} from mortise_roles order by id`,
  );
  return rows.map((row) => ({ ...row, permissions: JSON.parse(row.permissions) as Permission[] }));
}

const normalizeName = (text: string): string =>
  text
    .trim()
    .toLowerCase()
    .replace(/^strapi-/, '')
    .replace(/[\s_-]+/g, '-');

/** Matches an id, code or name: `strapi-super-admin`, `Super Admin` and `super-admin` are one role. */
export const matchRole = (roles: readonly Role[], reference: Id): Role | undefined =>
  roles.find(({ id }) => String(id) === String(reference)) ??
  roles.find(({ code, name }) => [code, name].map(normalizeName).includes(normalizeName(String(reference))));

export function pickRole(roles: readonly Role[], reference: Id): Role {
  const role = matchRole(roles, reference);
  if (role) return role;
  const names = roles.map(({ name }) => normalizeName(name));
  throw new errors.NotFoundError(`Unknown role "${reference}". ${suggest(String(reference), names)}`);
}

export async function readUsers(db: Database, only: { id?: number; email?: string } = {}): Promise<User[]> {
  const [column] = Object.keys(only);
  const rows = await db.select<Omit<User, 'roles'> & { roleId: number | null; code: string; name: string }>(
    `select u.id, document_id as "documentId", email, username, firstname, lastname, is_active as "isActive", blocked,
       u.created_at as "createdAt", u.updated_at as "updatedAt", r.id as "roleId", r.code, r.name
     from mortise_users u
     left join mortise_user_roles on user_id = u.id left join mortise_roles r on r.id = role_id
     ${column ? `where u.${column} = ?` : ''} order by u.id, r.id`,
    Object.values(only),
  );
  const users = new Map<number, User>();
  for (const { roleId, code, name, ...row } of rows) {
    const flags = { isActive: Boolean(row.isActive), blocked: Boolean(row.blocked) };
    const user = remember(users, row.id, () => ({ ...row, ...flags, roles: [] }));
    if (roleId !== null) user.roles.push({ id: roleId, code, name });
  }
  return [...users.values()];
}

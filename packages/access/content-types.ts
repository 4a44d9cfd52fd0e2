// Users and roles are exposed as content types, so that queries and relations reach them. No hash is selected.
import type { Dialect } from '../database/index.ts';

const TEXT = { type: 'string' };
const PRIVATE_FLAG = { type: 'boolean', private: true };
const LINKS = { type: 'relation', relation: 'manyToMany', private: true };

const SYSTEM_COLUMNS = `id, created_at, updated_at, created_at as published_at, cast('' as text) as locale,
  cast(null as bigint) as created_by_id, cast(null as bigint) as updated_by_id, false as _draft, 1 as _version`;
const WITH_ROLES = 'mortise_user_roles held join mortise_roles r on r.id = held.role_id';

interface AccessType {
  schema: { uid: string; attributes: Record<string, { type: string; [option: string]: unknown }> };
  rows: string;
  links?: string;
  readAction: string;
}

export function accessContentTypes(dialect: Dialect): AccessType[] {
  const isSqlite = dialect.name === 'sqlite';
  // Content sorts by code point.
  const texts = (...names: string[]): string =>
    names.map((name) => (isSqlite ? name : `${name} collate "C" as ${name}`)).join(', ');
  return [
    {
      schema: {
        uid: 'admin::user',
        attributes: {
          firstname: TEXT,
          lastname: TEXT,
          username: TEXT,
          email: { type: 'email', private: true },
          isActive: PRIVATE_FLAG,
          blocked: PRIVATE_FLAG,
          roles: { ...LINKS, target: 'admin::role', inversedBy: 'users' },
        },
      },
      rows: `select ${SYSTEM_COLUMNS}, ${texts('document_id', 'firstname', 'lastname', 'username', 'email')},
        is_active, blocked, (select ${isSqlite ? 'json_group_array' : 'json_agg'}(r.code order by r.id)
          from ${WITH_ROLES} where held.user_id = mortise_users.id) as roles
        from mortise_users`,
      links: `select 'admin::user/roles' as relation, held.user_id as row_id, 0 as item, r.code as target,
        '' as target_locale, held.user_id as linked_at from ${WITH_ROLES}`,
      readAction: 'admin::users.read',
    },
    {
      schema: {
        uid: 'admin::role',
        attributes: {
          name: TEXT,
          code: TEXT,
          description: TEXT,
          users: { ...LINKS, target: 'admin::user', mappedBy: 'roles' },
        },
      },
      // A role's code never changes, so it serves as the documentId.
      rows: `select *, code as document_id from (
        select ${SYSTEM_COLUMNS}, ${texts('name', 'code', 'description')}, null as users from mortise_roles) roles`,
      readAction: 'admin::roles.read',
    },
  ];
}

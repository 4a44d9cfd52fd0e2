import { randomBytes } from 'node:crypto';
import { continueIds, shapeOf } from '../../database/index.ts';
import { isBcryptHash, isId, remember } from '../../utils/index.ts';
import { MCP_USE } from '../caller.ts';
import type { Catalog } from '../catalog.ts';
import { isReadScope } from '../content-api-scopes.ts';
import { applyDefaultGrants, type DefaultGrants } from '../default-grants.ts';
import type { GrantChecker } from '../grant-checker.ts';
import { covers, expand } from '../grants.ts';
import { describePermission, parsePermissions, type Permission } from '../permissions.ts';
import { matchRole, readRoles, readUsers, SUPER_ADMIN_CODE } from '../records.ts';
import type { Columns, Store } from '../store.ts';
import { adminPermissionsOf, customScopesOf, type OnDifference, type StrapiPermission } from './rights.ts';
import { STRAPI_HASH } from './secrets.ts';

type Text = string | null;
type Entry<Texts extends string, Others> = Record<Texts, Text> & Others & { id: number; createdAt: Text };

/** These are the entries of Strapi's admin types. A relation is a list of ids, and what older versions lack is absent. */
interface StrapiEntries {
  'admin::role': Entry<'name' | 'code' | 'description', object>;
  'admin::permission': StrapiPermission & { role?: number[]; apiToken?: number[] };
  'admin::user': Entry<
    'documentId' | 'email' | 'username' | 'firstname' | 'lastname' | 'password' | 'registrationToken',
    { isActive: boolean | null; blocked: boolean | null; roles?: number[] }
  >;
  'admin::api-token': Entry<
    'name' | 'description' | 'kind' | 'type' | 'accessKey' | 'lifespan' | 'expiresAt' | 'lastUsedAt',
    { adminUserOwner?: number[] }
  >;
  'admin::api-token-permission': { action: string; token?: number[] };
}

export interface AdminImport {
  entries: ReadonlyMap<string, readonly object[]>;
  count(what: string): void;
  note(text: string): void;
}

/** These give what each of Strapi's ids has become. */
export interface ImportedAdmins {
  users: Map<number, { id: number; documentId: string }>;
  roles: Map<number, { id: number; documentId: string }>;
}

interface Job extends AdminImport, ImportedAdmins {
  store: Store;
  catalog: Catalog;
  grantChecker: GrantChecker;
  defaults: readonly DefaultGrants[];
  scopes: readonly string[];
}

const entriesOf = <Uid extends keyof StrapiEntries>({ entries }: Job, uid: Uid): StrapiEntries[Uid][] =>
  (entries.get(uid) ?? []) as StrapiEntries[Uid][];

const permissionsOf = (job: Job, holder: 'role' | 'apiToken', id: number): StrapiPermission[] =>
  entriesOf(job, 'admin::permission').filter((permission) => permission[holder]?.includes(id));

/** Runs `work`, and then reports its differences, with one line for each kind. */
async function noting<Result>(job: Job, who: string, work: (differs: OnDifference) => Result): Promise<Result> {
  const differences = new Map<string, Set<string>>();
  const result = await work((difference, item) => remember(differences, difference, () => new Set()).add(item));
  for (const [difference, items] of differences) job.note(`${who} ${difference}: ${[...items].join(', ')}`);
  return result;
}

/** A new row keeps Strapi's id unless this site has ever used it, since revisions and audit entries name ids. */
async function save(
  { store }: Job,
  table: string,
  existingId: number | undefined,
  { id, createdAt }: { id: number; createdAt: Text },
  columns: Columns,
): Promise<number> {
  let savedId = existingId;
  if (savedId === undefined) {
    const shape = await shapeOf(store.db, table);
    savedId = await store.insert(table, { ...columns, id: Math.max(id, (shape.lastId ?? 0) + 1) });
    await continueIds(store.db, { ...shape, lastId: savedId });
  }
  await store.update(table, savedId, { ...columns, created_at: createdAt ?? undefined });
  return savedId;
}

async function importRoles(job: Job): Promise<void> {
  const { store, catalog, roles } = job;
  const given = entriesOf(job, 'admin::role');
  const existing = await readRoles(store.db);
  const unmatched = existing.filter(({ code }) => code !== SUPER_ADMIN_CODE && !given.some((one) => one.code === code));
  for (const role of given) {
    const [code, name] = [role.code ?? `role-${role.id}`, role.name ?? `Role ${role.id}`];
    const same = existing.find((one) => one.code === code) ?? (isId(name) ? undefined : matchRole(unmatched, name));
    if (same && unmatched.includes(same)) unmatched.splice(unmatched.indexOf(same), 1);
    const columns = { code, name, description: role.description, permissions: '[]' };
    roles.set(role.id, { id: await save(job, 'mortise_roles', same?.id, role, columns), documentId: code });
    job.count('admin roles');
  }
  // Each default is granted only once. Granting them before the permissions are replaced keeps a later start from it.
  for (const defaults of job.defaults) await applyDefaultGrants(store, defaults);
  for (const { id, code, name } of given) {
    if (code === SUPER_ADMIN_CODE) continue;
    const kept = await noting(job, `The role "${name}"`, (differs) =>
      adminPermissionsOf(catalog, permissionsOf(job, 'role', id), differs),
    );
    const permissions = JSON.stringify([...parsePermissions([MCP_USE]), ...kept]);
    await store.update('mortise_roles', roles.get(id)!.id, { permissions });
  }
  job.note(`Each imported role got ${MCP_USE}, since Strapi asks for no permission to use MCP`);
  job.note('The super admin role holds every permission, including those that only Mortise has');
}

async function importUsers(job: Job): Promise<void> {
  const { db } = job.store;
  const others = new Map((await readUsers(db)).map((user) => [user.email, user]));
  const documentIds = new Set([...others.values()].map(({ documentId }) => documentId));
  const seen = new Set<string>();
  for (const user of entriesOf(job, 'admin::user')) {
    const email = user.email?.trim().toLowerCase();
    if (!email || seen.has(email)) {
      job.note(`Skipped the admin with the id ${user.id}, whose email address is missing or another admin's too`);
      continue;
    }
    const same = others.get(email);
    others.delete(email);
    seen.add(email);
    const free = user.documentId && !documentIds.has(user.documentId) ? user.documentId : undefined;
    const documentId = same?.documentId ?? free ?? randomBytes(12).toString('hex');
    const id = await save(job, 'mortise_users', same?.id, user, {
      document_id: documentId,
      email,
      username: user.username,
      firstname: user.firstname,
      lastname: user.lastname,
      password_hash: isBcryptHash(user.password) ? user.password : null,
      is_active: user.isActive === true,
      blocked: user.blocked === true,
    });
    for (const table of ['mortise_sessions', 'mortise_user_roles'])
      await db.write(`delete from ${table} where user_id = ?`, [id]);
    for (const role of new Set(user.roles?.flatMap((roleId) => job.roles.get(roleId) ?? [])))
      await db.write('insert into mortise_user_roles (user_id, role_id) values (?, ?)', [id, role.id]);
    if (!user.isActive && user.registrationToken) job.note(`Strapi's invitation of ${email} has ended. Send a new one`);
    else if (!isBcryptHash(user.password)) job.note(`The admin ${email} has no password`);
    job.users.set(user.id, { id, documentId });
    job.count('admins');
  }
  for (const email of others.keys()) job.note(`Kept this site's admin ${email}, whom Strapi does not have`);
}

type StrapiToken = StrapiEntries['admin::api-token'];

async function adminRightsOf(job: Job, token: StrapiToken, ownerId: number, differs: OnDifference): Promise<object> {
  const adminPermissions = adminPermissionsOf(job.catalog, permissionsOf(job, 'apiToken', token.id), differs);
  const owner = await job.grantChecker.loadUser(ownerId);
  const isHeld = (permission: Permission): boolean =>
    !owner || expand(job.catalog, [permission]).every((grant) => covers(owner.grants, grant));
  for (const permission of adminPermissions)
    if (!isHeld(permission)) differs("is limited to its owner's rights in", describePermission(permission));
  return { adminPermissions, scopes: ['*'] };
}

function contentApiRightsOf(job: Job, { id, type }: StrapiToken, differs: OnDifference): object {
  if (type === 'read-only')
    for (const scope of job.scopes)
      if (/find(One)?$/.test(scope) && !isReadScope(scope)) differs('lost actions not named find or findOne', scope);
  if (type === 'read-only' || type === 'full-access') return { type, permissions: [] };
  const own = entriesOf(job, 'admin::api-token-permission').filter(({ token }) => token?.includes(id));
  const actions = type === 'custom' ? own.map(({ action }) => action) : [];
  return { type: 'custom', permissions: customScopesOf(actions, job.scopes, differs) };
}

async function importTokens(job: Job): Promise<void> {
  const { store } = job;
  const given = entriesOf(job, 'admin::api-token');
  const earlier = await store.db.select<{ id: number; name: string; hash: string; revokedAt: Text }>(
    `select id, name, secret_hash as hash, revoked_at as "revokedAt" from mortise_tokens
     where secret_hash like '${STRAPI_HASH}%'`,
  );
  const now = new Date().toISOString();
  // What an earlier import brought stays revoked unless Strapi still has it.
  for (const { id, revokedAt } of earlier) await store.update('mortise_tokens', id, { revoked_at: revokedAt ?? now });
  const remaining = new Map(earlier.map((token) => [token.hash, token]));
  const seen = new Set<string>();
  for (const token of given) {
    const name = token.name && !isId(token.name) ? token.name : `Token ${token.name ?? token.id}`;
    const [who, hash, kind] = [`The token "${name}"`, STRAPI_HASH + token.accessKey, token.kind ?? 'content-api'];
    const ownerId = kind === 'admin' ? job.users.get(token.adminUserOwner?.[0] ?? 0)?.id : undefined;
    if (!token.accessKey || seen.has(hash) || (kind !== 'content-api' && ownerId === undefined)) {
      job.note(`${who} was skipped, since it has no owner or no secret of its own`);
      continue;
    }
    const same = remaining.get(hash);
    remaining.delete(hash);
    seen.add(hash);
    if (same?.revokedAt) {
      job.note(`${who} stays revoked`);
      continue;
    }
    const rights = await noting(job, who, (differs) =>
      ownerId ? adminRightsOf(job, token, ownerId, differs) : contentApiRightsOf(job, token, differs),
    );
    const renamed = await store.db.write<{ name: string }>(
      `update mortise_tokens set name = name || ' (' || id || ')' where name = ? and revoked_at is null returning name`,
      [name],
    );
    for (const other of renamed) job.note(`This site's token "${name}" is now named "${other.name}"`);
    await save(job, 'mortise_tokens', same?.id, token, {
      kind,
      name,
      description: token.description,
      secret_hash: hash,
      owner_id: ownerId ?? null,
      rights: JSON.stringify(rights),
      lifespan: token.lifespan ? Number(token.lifespan) : null,
      expires_at: token.expiresAt,
      last_used_at: token.lastUsedAt,
      revoked_at: null,
    });
    job.count('tokens');
  }
  for (const { name, revokedAt } of remaining.values())
    if (!revokedAt) job.note(`Revoked the token "${name}", which Strapi no longer has`);
  const own = await store.db.select<{ name: string }>(
    `select name from mortise_tokens where secret_hash not like '${STRAPI_HASH}%' and revoked_at is null order by id`,
  );
  for (const { name } of own) job.note(`Kept this site's token "${name}", which Strapi does not have`);
  if (given.length > 0 && !store.strapiSecrets.salt())
    job.note('The tokens work only once config/admin has the apiToken.salt that Strapi had');
}

/** Adds Strapi's roles, admins and tokens, and overwrites those with the same code or name, email address or secret. */
export function importAdmins(context: Omit<Job, keyof ImportedAdmins>): Promise<ImportedAdmins> {
  const job: Job = { ...context, users: new Map(), roles: new Map() };
  return job.store.change(async () => {
    await importRoles(job);
    await importUsers(job);
    await importTokens(job);
    return { users: job.users, roles: job.roles };
  });
}

import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { SharedCache } from '../database/index.ts';
import { errors, toId } from '../utils/index.ts';
import type { GrantChecker, Granter } from './grant-checker.ts';
import { filterWhere, line, parse, type Id, type Where } from './input.ts';
import { hashPassword, verifyPassword } from './passwords.ts';
import { includesSuperAdmin, pickRole, readRoles, readUsers, type User } from './records.ts';
import type { Columns, Store } from './store.ts';

const email = z
  .string()
  .trim()
  .toLowerCase()
  .max(255)
  .pipe(z.email({ pattern: z.regexes.html5Email }));
const reference = z.union([z.number(), z.string()]);

const userSchema = z.object({
  email,
  username: line.nullish(),
  firstname: line.nullish(),
  lastname: line.nullish(),
  /** Without one the user can own tokens, and cannot sign in. */
  password: z.string().min(8, 'must have at least 8 characters').max(1024).nullish(),
  /** Default: false, as in Strapi. */
  isActive: z.boolean().optional(),
  blocked: z.boolean().optional(),
  roles: z.array(z.union([reference, z.object({ id: reference }).transform(({ id }) => id)])).optional(),
});

export type UserInput = z.input<typeof userSchema>;
type UserName = Pick<User, 'id' | 'firstname' | 'lastname'>;
type Changes = Partial<z.output<typeof userSchema>>;

const toColumns = async (user: Changes): Promise<Columns> => ({
  email: user.email,
  username: user.username,
  firstname: user.firstname,
  lastname: user.lastname,
  password_hash: user.password && (await hashPassword(user.password)),
  is_active: user.isActive,
  blocked: user.blocked,
});

export const isActiveSuperAdmin = ({ isActive, blocked, roles }: User): boolean =>
  isActive && !blocked && includesSuperAdmin(roles);

/** The service `admin::user`. */
export class Users {
  readonly #store: Store;
  readonly #grantChecker: GrantChecker;
  readonly #names: SharedCache<Map<number, UserName>>;

  constructor(store: Store, grantChecker: GrantChecker) {
    this.#store = store;
    this.#grantChecker = grantChecker;
    this.#names = store.cache(async () => {
      const rows = await store.db.select<UserName>('select id, firstname, lastname from mortise_users');
      return new Map(rows.map((row) => [row.id, row]));
    });
  }

  async findMany(where?: Where): Promise<User[]> {
    return filterWhere(await readUsers(this.#store.db), where);
  }

  async count(where?: Where): Promise<number> {
    return (await this.findMany(where)).length;
  }

  async exists(where?: Where): Promise<boolean> {
    return (await this.count(where)) > 0;
  }

  async findOne(id: Id): Promise<User | null> {
    return (await readUsers(this.#store.db, { id: toId(id) }))[0] ?? null;
  }

  /** Names are cached, since every document shows who made it. */
  async nameOf(id: number): Promise<UserName | undefined> {
    const name = (await this.#names.get()).get(id);
    return name && { ...name };
  }

  async idsWithPassword(): Promise<number[]> {
    const sql = 'select id from mortise_users where password_hash is not null';
    return (await this.#store.db.select<{ id: number }>(sql)).map(({ id }) => id);
  }

  async findOneByEmail(address: string): Promise<User | null> {
    const { data } = email.safeParse(address);
    return data ? ((await readUsers(this.#store.db, { email: data }))[0] ?? null) : null;
  }

  /** Returns the user if the password is right and they may sign in. The caller throttles attempts. */
  async checkCredentials(address: string, password: string): Promise<User | null> {
    const user = await this.findOneByEmail(address);
    const [row] = await this.#store.db.select<{ password_hash: string | null }>(
      'select password_hash from mortise_users where id = ?',
      [user?.id ?? 0],
    );
    return (await verifyPassword(password, row?.password_hash)) && user?.isActive && !user.blocked ? user : null;
  }

  async create(input: UserInput, by?: Granter): Promise<User> {
    const user = parse('user', userSchema, input);
    const columns = await toColumns({ ...user, isActive: user.isActive ?? false, blocked: user.blocked ?? false });
    return this.#store.change(async () => {
      await this.#assertEmailFree(user.email);
      const roleIds = await this.#roleIds(user.roles ?? [], by);
      const id = await this.#store.insert('mortise_users', {
        ...columns,
        document_id: randomBytes(12).toString('hex'),
      });
      await this.#setRoles(id, roleIds);
      return (await this.findOne(id))!;
    });
  }

  async updateById(id: Id, input: Partial<UserInput>, by?: Granter): Promise<User> {
    const changes = parse('user', userSchema.partial(), input);
    const columns = await toColumns(changes);
    return this.#change(id, by, async (user) => {
      if (changes.email && changes.email !== user.email) await this.#assertEmailFree(changes.email);
      if (changes.roles) await this.#setRoles(user.id, await this.#roleIds(changes.roles, by));
      await this.#store.update('mortise_users', user.id, columns);
      if (changes.password !== undefined || changes.blocked || changes.isActive === false)
        await this.#store.db.write('delete from mortise_sessions where user_id = ?', [user.id]);
      return (await this.findOne(user.id))!;
    });
  }

  async resetPasswordByEmail(address: string, password: string): Promise<void> {
    await this.updateById((await this.getByEmail(address)).id, { password });
  }

  async getByEmail(address: string): Promise<User> {
    const user = await this.findOneByEmail(address);
    if (!user) throw new errors.NotFoundError(`No admin has the email address ${address}.`);
    return user;
  }

  /** The user's tokens are revoked and kept, so that their work can still be found and undone. */
  deleteById(id: Id, by?: Granter): Promise<User> {
    return this.#change(id, by, async (user) => {
      await this.#store.db.write(
        'update mortise_tokens set owner_id = null, revoked_at = coalesce(revoked_at, ?) where owner_id = ?',
        [new Date().toISOString(), user.id],
      );
      await this.#store.db.write('delete from mortise_users where id = ?', [user.id]);
      return user;
    });
  }

  sanitizeUser<Given extends object>(user: Given): Omit<Given, 'password'> {
    const { password: _password, ...rest } = user as Given & { password?: unknown };
    return rest;
  }

  #change(id: Id, by: Granter, work: (user: User) => Promise<User>): Promise<User> {
    return this.#store.change(async () => {
      const user = await this.findOne(id);
      if (!user) throw new errors.NotFoundError(`No admin has the id ${id}.`);
      // Whoever can set a user's password can act as them, so the granter must hold all their permissions.
      const held = user.roles.map((role) => role.id);
      await this.#roleIds(held, by);
      // The command line can always set a password, so only an admin's change can lock everyone out.
      const keepsSignIn = by !== undefined && (await this.#superAdminCanSignIn());
      const result = await work(user);
      if (isActiveSuperAdmin(user) && !(await this.findMany()).some(isActiveSuperAdmin))
        throw new errors.ValidationError(`${user.email} is the last active super admin. Make another one first.`);
      if (keepsSignIn && !(await this.#superAdminCanSignIn()))
        throw new errors.ValidationError(
          `${user.email} is the last active super admin who can sign in. Make another one, with a password, first.`,
        );
      return result;
    });
  }

  async #superAdminCanSignIn(): Promise<boolean> {
    const withPassword = await this.idsWithPassword();
    return (await this.findMany()).some((user) => isActiveSuperAdmin(user) && withPassword.includes(user.id));
  }

  async #assertEmailFree(address: string): Promise<void> {
    if (await this.findOneByEmail(address))
      throw new errors.ValidationError(`An admin with the email address ${address} already exists.`);
  }

  async #roleIds(references: readonly Id[], by: Granter): Promise<Set<number>> {
    const all = await readRoles(this.#store.db);
    const roles = references.map((role) => pickRole(all, role));
    await this.#grantChecker.assertHoldsRoles(by, roles);
    return new Set(roles.map(({ id }) => id));
  }

  async #setRoles(userId: number, roleIds: Iterable<number>): Promise<void> {
    const { db } = this.#store;
    await db.write('delete from mortise_user_roles where user_id = ?', [userId]);
    for (const roleId of roleIds)
      await db.write('insert into mortise_user_roles (user_id, role_id) values (?, ?)', [userId, roleId]);
  }
}

// Plugins such as Config Sync change roles through `strapi.db.query`, where Strapi has one row for each permission.
import { hash } from 'node:crypto';
import { ACCESS_LOCK, filterWhere, MCP_USE, type Permission, type Role } from '../../access/index.ts';
import type { EntityParams, EntityQuery, Values } from '../../content/index.ts';
import { errors, isRecord, toArray } from '../../utils/index.ts';
import type { Strapi } from '../strapi.ts';

type Row = Permission & { id: number; actionParameters: object };
type Where = Parameters<typeof filterWhere>[1];

interface Found {
  role: Role;
  permission: Permission;
  row: Row;
}

const idOf = (role: Role, permission: Permission): number =>
  parseInt(hash('sha1', JSON.stringify([role.id, permission])).slice(0, 12), 16);

/** `strapi.db.query('admin::permission')`. Its `where` takes equal values, and a role's id or attributes. */
export class PermissionQuery {
  readonly #strapi: Strapi;

  constructor(strapi: Strapi) {
    this.#strapi = strapi;
  }

  async findMany({ where, offset = 0, limit = Infinity }: EntityParams = {}): Promise<Row[]> {
    return (await this.#find(where)).slice(offset, offset + limit).map(({ row }) => row);
  }

  async findOne({ where }: EntityParams = {}): Promise<Row | null> {
    return (await this.#find(where))[0]?.row ?? null;
  }

  async count({ where }: EntityParams = {}): Promise<number> {
    return (await this.#find(where)).length;
  }

  create({ data = {} }: EntityParams): Promise<Values> {
    return this.#change(async () => {
      await this.#grant(
        await this.#strapi.access.roles.get(Number(isRecord(data.role) ? data.role.id : data.role)),
        data,
      );
      return data;
    });
  }

  update({ where, data }: EntityParams): Promise<Values | null> {
    return this.#change(async () => {
      const found = await this.#revoke(where);
      if (found) await this.#grant(found.role, { ...found.row, ...data });
      return found ? { ...found.row, ...data } : null;
    });
  }

  delete({ where }: EntityParams): Promise<Row | null> {
    return this.#change(async () => (await this.#revoke(where))?.row ?? null);
  }

  #change<Result>(work: () => Promise<Result>): Promise<Result> {
    const { db } = this.#strapi;
    return db.transaction(async () => {
      db.lock(ACCESS_LOCK);
      return work();
    });
  }

  #isLocalized(subject: unknown): boolean {
    return this.#strapi.contentTypes[String(subject)]?.pluginOptions?.i18n?.localized === true;
  }

  /** Strapi has no permission to use MCP, so files that it wrote must not take ours away. */
  async #find(where: EntityParams['where']): Promise<Found[]> {
    const { role: wanted, ...rest } = (where ?? {}) as Values;
    const roles = await this.#strapi.access.roles.find(
      (wanted === undefined || isRecord(wanted) ? wanted : { id: wanted }) as Where,
    );
    const { codes } = await this.#strapi.content.locales();
    return roles.flatMap((role) =>
      role.permissions.flatMap((permission) => {
        const { action, subject, properties } = permission;
        const everyLocale = this.#isLocalized(subject) && !properties.locales && { locales: [...codes] };
        const row = {
          id: idOf(role, permission),
          ...permission,
          actionParameters: {},
          properties: { ...properties, ...everyLocale },
        };
        return action !== MCP_USE && filterWhere([row], rest as Where).length > 0 ? [{ role, permission, row }] : [];
      }),
    );
  }

  async #revoke(where: EntityParams['where']): Promise<Found | undefined> {
    if (Object.keys(where ?? {}).length === 0) throw new errors.ValidationError('"where" is missing or empty.');
    const [found] = await this.#find(where);
    const kept = found?.role.permissions.filter((permission) => permission !== found.permission);
    if (found && kept) await this.#strapi.access.roles.assignPermissions(found.role.id, kept);
    return found;
  }

  async #grant(role: Role, { action, subject, properties, conditions }: Values): Promise<void> {
    const { access, log } = this.#strapi;
    // The super admin holds every permission already.
    if (access.roles.hasSuperAdminRole({ roles: [role] })) return;
    const { fields, locales } = (properties ?? {}) as Permission['properties'];
    // In Strapi a permission without locales covers none, and here it would cover all.
    const limits = { fields, locales: this.#isLocalized(subject) && locales === undefined ? [] : locales };
    const permission = { action, subject, conditions, properties: limits } as Permission;
    try {
      await access.roles.addPermissions(role.id, [permission]);
    } catch (error) {
      // Strapi's roles hold permissions for its own panel, which must not stop the rest from being granted.
      if (!(error instanceof errors.ValidationError)) throw error;
      log.warn(`The role ${role.name} is not given ${permission.action}. ${error.message}`);
    }
  }
}

/** `strapi.db.query('admin::role')`. It reads as any type does, adds `permissions`, and writes through the service. */
export function roleQuery(strapi: Strapi, query: EntityQuery): EntityQuery {
  const { roles } = strapi.access;
  const readMany = query.findMany.bind(query);

  async function findMany({ populate, ...params }: EntityParams = {}): Promise<Values[]> {
    const names = isRecord(populate) ? Object.keys(populate) : toArray<unknown>(populate);
    if (!names.includes('permissions')) return readMany({ ...params, populate });
    const rows = await readMany({ ...params, populate: names.filter((name) => name !== 'permissions') as string[] });
    const permissions = new PermissionQuery(strapi);
    return Promise.all(
      rows.map(async (row) => ({ ...row, permissions: await permissions.findMany({ where: { role: row.id } }) })),
    );
  }

  const findOne = async (params?: EntityParams): Promise<Values | null> =>
    (await findMany({ ...params, limit: 1 }))[0] ?? null;

  async function change(
    { where }: EntityParams,
    write: (id: number) => Promise<Role | undefined>,
  ): Promise<Role | null> {
    if (Object.keys(where ?? {}).length === 0) throw new errors.ValidationError('"where" is missing or empty.');
    const role = await findOne({ where });
    return (role && (await write(Number(role.id)))) ?? null;
  }

  return Object.assign(query, {
    findMany,
    findOne,
    create: ({ data }: EntityParams) => roles.create(data as { name: string }),
    update: (params: EntityParams) => change(params, (id) => roles.update({ id }, params.data ?? {})),
    delete: (params: EntityParams) => change(params, async (id) => (await roles.deleteByIds([id]))[0]),
  });
}

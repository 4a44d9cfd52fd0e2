import type { Content, EntityParams, ExternalType, Values } from '../../content/index.ts';
import type { Database } from '../../database/index.ts';
import { errors } from '../../utils/index.ts';
import type { Strapi } from '../strapi.ts';
import { UPSERT } from './store.ts';

export const CORE_STORE_UID = 'strapi::core-store';

const VIEW_SETTINGS = 'plugin_content_manager_configuration';

const FIELDS = ['key', 'value', 'type', 'environment', 'tag'];

/** Lets queries read the settings of `strapi.store`, in the shape of Strapi's table. */
export const coreStoreType: ExternalType = {
  schema: { uid: CORE_STORE_UID, attributes: Object.fromEntries(FIELDS.map((name) => [name, { type: 'text' }])) },
  rows: `select id, key, value, nullif(environment, '') as environment, nullif(tag, '') as tag,
    case when value like '"%' then 'string' when value in ('true', 'false') then 'boolean'
      when substr(value, 1, 1) in ('{', '[', 'n') then 'object' else 'number' end as type,
    key as document_id, cast('' as text) as locale, null as created_at, null as updated_at, null as published_at,
    cast(null as bigint) as created_by_id, cast(null as bigint) as updated_by_id, false as _draft, 1 as _version
    from mortise_store`,
  // No such permission can be granted, so only the app's own code reads the settings.
  readAction: 'strapi::core-store.read',
};

function columnsOf({ key, value = null, environment, tag }: Values): string[] {
  if (typeof key !== 'string' || key === '') throw new errors.ValidationError('A setting needs a "key", as text.');
  const json = typeof value === 'string' ? value : JSON.stringify(value);
  try {
    JSON.parse(json);
  } catch {
    throw new errors.ValidationError(`The "value" of the setting "${key}" must be JSON. Use JSON.stringify().`);
  }
  return [key, (environment ?? '') as string, (tag ?? '') as string, json];
}

const plain = ({ documentId: _documentId, ...row }: Values): Values => row;

/** `strapi.db.query('strapi::core-store')`. A row's `type` follows from its value. */
export class CoreStoreQuery {
  readonly #strapi: Strapi;
  readonly #content: Content;
  readonly #db: Database;

  constructor(strapi: Strapi) {
    this.#strapi = strapi;
    this.#content = strapi.content;
    this.#db = strapi.content.db;
  }

  async findMany(params: EntityParams = {}): Promise<Values[]> {
    await this.#addViewSettings(params);
    const query = { select: FIELDS, ...params, populate: undefined };
    return (await this.#content.query(CORE_STORE_UID).findMany(query)).map(plain);
  }

  async findOne(params?: EntityParams): Promise<Values | null> {
    return (await this.findMany({ ...params, limit: 1 }))[0] ?? null;
  }

  async count(params: EntityParams = {}): Promise<number> {
    await this.#addViewSettings(params);
    return this.#content.query(CORE_STORE_UID).count(params);
  }

  findWithCount(params?: EntityParams): Promise<[Values[], number]> {
    return Promise.all([this.findMany(params), this.count(params)]);
  }

  /** A key has one value, so creating it again replaces the value. */
  async create({ data = {} }: EntityParams): Promise<Values | null> {
    const [row] = await this.#db.write<{ id: number }>(`${UPSERT} returning id`, columnsOf(data));
    return this.findOne({ where: { id: row!.id } });
  }

  createMany({ data }: { data: Values[] }): Promise<{ count: number; ids: unknown[] }> {
    return this.#db.transaction(async () => {
      const ids: unknown[] = [];
      for (const values of data) ids.push((await this.create({ data: values }))!.id);
      return { count: ids.length, ids };
    });
  }

  async update(params: EntityParams): Promise<Values | null> {
    const [row] = await this.#each(params, 1, (found) => this.#update(found, params.data));
    return row ? this.findOne({ where: { id: row.id } }) : null;
  }

  async updateMany(params: EntityParams): Promise<{ count: number }> {
    return { count: (await this.#each(params, undefined, (row) => this.#update(row, params.data))).length };
  }

  async delete(params: EntityParams): Promise<Values | null> {
    return (await this.#each(params, 1, (row) => this.#delete(row)))[0] ?? null;
  }

  async deleteMany(params: EntityParams = {}): Promise<{ count: number }> {
    return { count: (await this.#each(params, undefined, (row) => this.#delete(row))).length };
  }

  /** The content manager's view settings are stored only once a query names them. */
  async #addViewSettings({ where, filters }: EntityParams): Promise<void> {
    const key = ((where ?? filters) as Values | undefined)?.key;
    if (!JSON.stringify(key ?? '').includes(VIEW_SETTINGS)) return;
    const { storeViewSettings } = await import('./view-settings.ts');
    await storeViewSettings(this.#strapi, VIEW_SETTINGS, typeof key === 'string' ? key : undefined);
  }

  #update(row: Values, data?: Values): Promise<unknown> {
    const sql = 'update mortise_store set key = ?, environment = ?, tag = ?, value = ? where id = ?';
    const given = Object.entries(data ?? {}).filter(([, value]) => value !== undefined);
    return this.#db.write(sql, [...columnsOf({ ...row, ...Object.fromEntries(given) }), row.id as number]);
  }

  #delete(row: Values): Promise<unknown> {
    return this.#db.write('delete from mortise_store where id = ?', [row.id as number]);
  }

  async #each({ where }: EntityParams, limit: 1 | undefined, write: (row: Values) => unknown): Promise<Values[]> {
    if (limit && Object.keys(where ?? {}).length === 0)
      throw new errors.ValidationError('"where" is missing or empty. Say which setting to change.');
    return this.#db.transaction(async () => {
      const rows = await this.findMany({ where, limit });
      for (const row of rows) await write(row);
      return rows;
    });
  }
}

import type { Knex } from 'knex';
import { ComponentQuery, type EntityQuery, type Model } from '../../content/index.ts';
import type { Strapi } from '../strapi.ts';
import { PermissionQuery, roleQuery } from './admin-records.ts';
import { CORE_STORE_UID, CoreStoreQuery } from './core-store.ts';

function metadataOf(strapi: Strapi, model: Model): object {
  const fields = [...model.fields.values()].filter(({ kind }) => kind !== 'localizations');
  const schema = strapi.getModel(model.uid);
  const columns = fields.filter(({ kind }) => kind === 'scalar');
  return {
    uid: model.uid,
    singularName: schema?.modelName,
    tableName: model.table,
    attributes: Object.fromEntries(
      fields.map(({ name, kind, attribute, column }) => [
        name,
        { ...attribute, ...schema?.attributes[name], ...(kind === 'scalar' && { columnName: column }) },
      ]),
    ),
    columnToAttribute: Object.fromEntries(columns.map(({ name, column }) => [column, name])),
  };
}

/**
 * Strapi keeps relations and components in tables of their own, so a plugin takes a column with such a name for a
 * leftover, and the Navigation plugin drops it. `hasColumn` therefore denies those columns, once knex is first used.
 */
function hideLinkColumns({ db, content }: Strapi): void {
  const isHidden = (table: string, column: string): boolean =>
    content
      .contentTypes()
      .filter((model) => model.table === table)
      .some(({ stored }) => stored.some((field) => field.column === column && field.kind !== 'scalar'));

  function get(): Knex {
    const knex = Reflect.get(Object.getPrototypeOf(db), 'connection', db) as Knex;
    const client = knex.client as Knex.Client;
    const createBuilder = client.schemaBuilder.bind(client);
    client.schemaBuilder = () => {
      const builder = createBuilder();
      const hasColumn = builder.hasColumn.bind(builder);
      builder.hasColumn = (table, column) =>
        isHidden(table, column) ? Promise.resolve(false) : hasColumn(table, column);
      return builder;
    };
    Object.defineProperty(db, 'connection', { value: knex });
    return knex;
  }
  Object.defineProperty(db, 'connection', { configurable: true, get });
}

/** Adds what Strapi's `strapi.db` has for code that writes its own SQL. */
export function addDatabaseMembers(strapi: Strapi): void {
  const { db, content } = strapi;
  const entries = (): Map<string, object> =>
    new Map(content.contentTypes().map((model) => [model.uid, metadataOf(strapi, model)]));
  hideLinkColumns(strapi);
  Object.assign(db.dialect, { client: db.dialect.name });
  Object.assign(db, {
    getConnection: (table?: string) => (table ? db.connection(table) : db.connection),
    getSchemaConnection: () => db.connection.schema,
    config: strapi.config.get('database', { connection: { client: db.dialect.name } }),
    metadata: {
      get: (uid: string) => metadataOf(strapi, content.model(uid)),
      has: (uid: string) => entries().has(uid),
      keys: () => entries().keys(),
      values: () => entries().values(),
      entries: () => entries().entries(),
      forEach: (visit: (metadata: object, uid: string) => void) => entries().forEach(visit),
      [Symbol.iterator]: () => entries().entries(),
    },
  });
}

/** `strapi.db.query(uid)`. Its writes send no events, but change listeners and revisions still get them. */
export function queryOf(strapi: Strapi, uid: string): EntityQuery {
  const { content } = strapi;
  if (uid === 'admin::role') return roleQuery(strapi, content.query(uid));
  // These have only the methods that make sense for them, and Strapi's types do not tell them apart either.
  if (uid === CORE_STORE_UID) return new CoreStoreQuery(strapi) as unknown as EntityQuery;
  if (uid === 'admin::permission') return new PermissionQuery(strapi) as unknown as EntityQuery;
  const model = content.models.get(uid);
  if (model?.kind === 'component') return new ComponentQuery(model) as unknown as EntityQuery;
  return content.query(uid, { isSilent: true });
}

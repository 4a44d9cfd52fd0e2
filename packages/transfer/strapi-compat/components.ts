import type { Model, Values } from '../../content/index.ts';
import { errors } from '../../utils/index.ts';
import type { Scratch } from '../scratch.ts';
import { componentsTableName, tableName } from './names.ts';
import type { StrapiSchema, StrapiTables } from './tables.ts';

const componentsIn = ({ component, components }: StrapiSchema['attributes'][string]): string[] =>
  component ? [component] : (components ?? []);

/** Strapi stores no schemas of components, so the app's own are used. This adds those that `holder` can contain. */
export function addComponentSchemas(
  tables: StrapiTables,
  models: ReadonlyMap<string, Model>,
  holder: StrapiSchema,
): void {
  for (const uid of Object.values(holder.attributes).flatMap(componentsIn)) {
    const own = models.get(uid)?.schema;
    if (!own || tables.schemas.has(uid)) continue;
    const { collectionName = uid, attributes } = own;
    const schema = { uid, collectionName, modelName: uid.slice(uid.indexOf('.') + 1), attributes };
    tables.schemas.set(uid, schema);
    addComponentSchemas(tables, models, schema);
  }
}

/** Keeps components in the scratch database, from where each entry gathers its own. */
export class Components {
  readonly #tables: StrapiTables;
  readonly #scratch: Scratch;

  constructor(tables: StrapiTables, scratch: Scratch) {
    this.#tables = tables;
    this.#scratch = scratch;
    scratch.run('create table components (type text, id integer, data text, primary key (type, id))');
    scratch.run(`create table placements (holder_type text, holder_id integer, field text, position real,
      type text, id integer)`);
    scratch.run('create index placements_holder on placements (holder_type, holder_id, field, position)');
  }

  async read(schema: StrapiSchema, advance: (amount: number) => void): Promise<void> {
    const table = tableName(schema.collectionName);
    const known = ['id', ...this.#tables.columnsOf(schema).map(([, column]) => column)];
    const unknown = [...(this.#tables.source.tables.get(table) ?? [])].filter(
      (column) => !known.includes(column) && !/^target_(id|type)$/.test(column),
    );
    for await (const [row, values] of this.#tables.entries(schema)) {
      const lost = unknown.find((column) => row[column] != null);
      if (lost)
        throw new errors.ValidationError(
          `${schema.uid}: Strapi has values in ${table}.${lost}, and the component here has no such attribute. ` +
            'Add it to the schema.',
        );
      this.#scratch.run(
        'insert into components values (?, ?, ?)',
        schema.uid,
        row.id as number,
        JSON.stringify(values),
      );
      advance(1);
    }
  }

  /** Reads which components each row of this type holds. */
  async readPlacements({ uid, collectionName }: StrapiSchema): Promise<void> {
    for await (const row of this.#tables.rows(componentsTableName(collectionName))) {
      const values = [row.entity_id, row.field, row.order, row.component_type, row.cmp_id] as (
        string | number | null
      )[];
      this.#scratch.run('insert into placements values (?, ?, ?, ?, ?, ?)', uid, ...values);
    }
  }

  /** Gives the components of one row by attribute. Like Strapi, it ignores those that the schema no longer has. */
  heldBy({ uid, attributes }: StrapiSchema, holderId: number): Values {
    const held: Values = {};
    for (const [field, attribute] of Object.entries(attributes)) {
      const [allowed, isZone] = [componentsIn(attribute), attribute.type === 'dynamiczone'];
      if (allowed.length === 0) continue;
      const placed = this.#scratch.all<{ type: string; id: number; data: string }>(
        `select c.* from placements p cross join components c on c.type = coalesce(?, p.type) and c.id = p.id
         where p.holder_type = ? and p.holder_id = ? and p.field = ? order by p.position, p.rowid`,
        attribute.component ?? null,
        uid,
        holderId,
        field,
      );
      const items = placed
        .filter(({ type }) => allowed.includes(type))
        .map(({ type, id, data }) => ({
          id,
          ...(isZone && { __component: type }),
          ...(JSON.parse(data) as Values),
          ...this.heldBy(this.#tables.schemas.get(type)!, id),
        }));
      held[field] = isZone || attribute.repeatable ? items : (items[0] ?? null);
    }
    return held;
  }
}

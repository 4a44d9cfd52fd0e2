import { FILE_UID, SCALARS, type Attribute, type Values } from '../../content/index.ts';
import { quoteName } from '../../database/index.ts';
import { errors } from '../../utils/index.ts';
import { columnName, linkTableName, tableName } from './names.ts';
import type { SourceRow, StrapiSource } from './source.ts';

type Column = { name: string } | undefined;

/** A schema may name its own columns and link table. */
export interface StrapiAttribute extends Attribute {
  columnName?: string;
  useJoinTable?: boolean;
  joinColumn?: Column;
  joinTable?: {
    name: string;
    joinColumn: Column;
    inverseJoinColumn: Column;
    orderColumnName?: string;
    inverseOrderColumnName?: string;
  };
}

export interface StrapiSchema {
  uid: string;
  collectionName: string;
  modelName: string;
  attributes: Record<string, StrapiAttribute>;
}

/** This has the form of a link in an archive. */
export interface Link {
  left: { type: string; field: string; ref: unknown; pos?: unknown };
  right: { type: unknown; ref: unknown; field?: unknown; pos?: unknown };
}

/** Each of these is the name of a column, except `table`. */
interface LinkColumns {
  table: string;
  holder: string;
  target: string;
  targetType?: string;
  position?: string;
  inversePosition?: string;
}

/** Early releases of Strapi 5 wrote JSON twice over, and Strapi gives text that is not JSON as it is. */
export function parseJson(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  try {
    const parsed: unknown = JSON.parse(value);
    return typeof parsed === 'string' ? JSON.parse(parsed) : parsed;
  } catch {
    return value;
  }
}

/** Gives a column's value as Strapi's export has it. */
export function decode(type: string, value: unknown): unknown {
  if (value == null) return null;
  if (type === 'json' || type === 'blocks') return parseJson(value);
  if (type === 'boolean') return SCALARS.boolean.read(value) ?? null;
  if (type === 'date' && typeof value === 'number') return new Date(value).toJSON()?.slice(0, 10) ?? null;
  if (type !== 'datetime' && type !== 'timestamp') return value;
  return new Date(value as string | number | Date).toJSON();
}

export const isScalar = ({ type }: Attribute): boolean => Object.hasOwn(SCALARS, type);

/** Reads the rows and links of Strapi's types, and remembers which tables it has read. */
export class StrapiTables {
  readonly unread: Set<string>;
  readonly source: StrapiSource;
  readonly schemas: Map<string, StrapiSchema> = new Map();

  constructor(source: StrapiSource) {
    this.source = source;
    this.unread = new Set(source.tables.keys());
  }

  /** A table that is missing gives no rows. */
  async *rows(table: string): AsyncGenerator<SourceRow> {
    this.unread.delete(table);
    const columns = this.source.tables.get(table);
    if (columns)
      yield* this.source.select(`select * from ${quoteName(table)}${columns.has('id') ? ' order by id' : ''}`);
  }

  /** Maps each scalar attribute to its column. */
  columnsOf({ attributes }: StrapiSchema): [name: string, column: string, type: string][] {
    return Object.entries(attributes)
      .filter(([, attribute]) => isScalar(attribute))
      .map(([name, attribute]) => [name, attribute.columnName ?? columnName(name), attribute.type]);
  }

  /** Yields each row with the values of its scalar attributes. */
  async *entries(schema: StrapiSchema): AsyncGenerator<[row: SourceRow, values: Values]> {
    const [table, columns] = [tableName(schema.collectionName), this.columnsOf(schema)];
    this.#assertHas(
      schema.uid,
      table,
      columns.map(([, column]) => column),
    );
    for await (const row of this.rows(table))
      yield [row, Object.fromEntries(columns.map(([name, column, type]) => [name, decode(type, row[column])]))];
  }

  /** Yields the links that a type holds, except its creators. */
  async *links(schema: StrapiSchema): AsyncGenerator<Link> {
    for (const [field, attribute] of Object.entries(schema.attributes)) {
      const columns = this.#sharedColumns(schema, field, attribute) ?? this.#linkColumns(schema, field, attribute);
      if (!columns) continue;
      const { table, holder, target, targetType, position = '', inversePosition = '' } = columns;
      this.#assertHas(`${schema.uid}.${field}`, table, [holder, target]);
      for await (const row of this.rows(table)) {
        if (row[holder] == null || row[target] == null) continue;
        const type = targetType ? row[targetType] : attribute.target;
        yield {
          left: { type: schema.uid, field, ref: row[holder], pos: row[position] },
          right: {
            type,
            ref: row[target],
            pos: row[inversePosition],
            ...(schema.uid === FILE_UID && { field: row.field }),
          },
        };
      }
    }
  }

  /** When both sides of a relation say `inversedBy`, Strapi reads both from the table of the side that it loads last. */
  #sharedColumns(
    schema: StrapiSchema,
    field: string,
    { target = '', inversedBy = '' }: Attribute,
  ): LinkColumns | undefined {
    const other = this.schemas.get(target);
    const opposite = other?.attributes[inversedBy];
    if (!other || opposite?.inversedBy !== field || opposite.target !== schema.uid) return undefined;
    const theirs = this.#linkColumns(other, inversedBy, opposite);
    if (!theirs || !this.source.tables.has(theirs.table)) return undefined;
    const [uids, fields] = [[...this.schemas.keys()], Object.keys(schema.attributes)];
    const isLast =
      (uids.indexOf(schema.uid) - uids.indexOf(target) || fields.indexOf(field) - fields.indexOf(inversedBy)) >= 0;
    if (isLast && this.source.tables.has(linkTableName(schema.collectionName, field, 'lnk'))) return undefined;
    const { table, holder, position, inversePosition } = theirs;
    return { table, holder: theirs.target, target: holder, position: inversePosition, inversePosition: position };
  }

  #linkColumns(schema: StrapiSchema, field: string, attribute: StrapiAttribute): LinkColumns | undefined {
    const { collectionName, modelName } = schema;
    const { type, relation = '', target = '', mappedBy, inversedBy, joinTable } = attribute;
    if (type !== 'relation' || mappedBy || ['localizations', 'createdBy', 'updatedBy'].includes(field))
      return undefined;
    const inRow = { table: tableName(collectionName), holder: 'id' };
    if (relation === 'morphToOne') return { ...inRow, target: 'target_id', targetType: 'target_type' };
    if (relation === 'morphToMany')
      return {
        table: linkTableName(collectionName, field, 'mph'),
        holder: columnName(modelName, 'id'),
        target: columnName(field, 'id'),
        targetType: columnName(field, 'type'),
        inversePosition: 'order',
      };
    const targetName = this.schemas.get(target)?.modelName;
    if (relation.startsWith('morph') || targetName === undefined) return undefined;
    if (attribute.useJoinTable === false)
      return { ...inRow, target: attribute.joinColumn?.name ?? columnName(field, 'id') };
    const isCircular = columnName(modelName) === columnName(targetName);
    const inverseOrder = columnName(modelName, 'ord', isCircular && relation === 'manyToMany' ? 'inv' : undefined);
    return {
      table: joinTable?.name ?? linkTableName(collectionName, field, 'lnk'),
      holder: joinTable?.joinColumn?.name ?? columnName(modelName, 'id'),
      target: joinTable?.inverseJoinColumn?.name ?? columnName(targetName, 'id', isCircular ? 'inv' : undefined),
      position: relation.endsWith('Many') ? (joinTable?.orderColumnName ?? columnName(targetName, 'ord')) : undefined,
      inversePosition:
        inversedBy && relation.startsWith('many') ? (joinTable?.inverseOrderColumnName ?? inverseOrder) : undefined,
    };
  }

  #assertHas(owner: string, table: string, columns: readonly string[]): void {
    const present = this.source.tables.get(table);
    const missing = columns.find((column) => !present?.has(column));
    if (present && missing === undefined) return;
    throw new errors.ValidationError(
      `Strapi's database has no ${present ? `column ${missing} in ` : 'table '}${table}, for ${owner}. ` +
        "Start Strapi once with the app's present schemas, and try again.",
    );
  }
}

import { isIndexOverflow, isUniqueViolation, quoteName, sortKey, type Dialect } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import { indexableField, type Field, type Model, type ScalarField } from '../schema/model.ts';
import { storageOf, type Storage } from '../schema/scalars.ts';
import { indexName } from './names.ts';
import { storedPrefix } from './sort-prefixes.ts';

/** Lists are usually sorted by these types. Few schemas say so, and without an index each page sorts the table. */
const ORDERED: readonly Storage[] = ['integer', 'biginteger', 'decimal', 'float', 'date', 'datetime'];

const MAX_FACETS = 6;

export const isUnique = (field: Field): field is ScalarField =>
  field.kind === 'scalar' && (field.type === 'uid' || field.attribute.unique === true) && storageOf(field) !== 'json';

/** A facet is a field with few values. */
export const isFacet = (field: Field): boolean =>
  field.kind === 'scalar' && (field.type === 'enumeration' || field.type === 'boolean');

/** Such text sorts as in a dictionary. Document ids and locale codes sort by code point. */
export const isWords = (field: Field): boolean =>
  field.kind === 'scalar' && storageOf(field) === 'text' && field.name !== 'documentId' && field.name !== 'locale';

const codePointOrder = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

const keyedFields = new WeakMap<Field, boolean>();

/** Most enumerations need no sort key, as their values have the same order without one. */
export const needsSortKey = (field: Field): boolean =>
  remember(keyedFields, field, () => {
    if (field.kind !== 'scalar' || field.type !== 'enumeration') return isWords(field);
    const keys = (field.attribute.enum ?? []).toSorted(codePointOrder).map(sortKey);
    return keys.some((key, index) => index > 0 && codePointOrder(keys[index - 1]!, key) > 0);
  });

const prefixedFields = new WeakMap<Field, boolean>();

/** The indexes of such a field hold its sort prefix in place of its value. */
export const hasPrefixIndex = (field: Field): boolean =>
  remember(prefixedFields, field, () => {
    const { parent, column } = field;
    const hasTable = parent.kind !== 'component' && !parent.external;
    return hasTable && needsSortKey(field) && indexedColumns(parent).flat().includes(column);
  });

const uniqueIndexName = (field: ScalarField): string => indexName(field.parent.table, `${field.column}_unique`);

/** Gives the fields of each unique index that a schema declares, unless it only repeats an attribute's `unique`. */
export const uniqueSets = (model: Model): Field[][] =>
  (model.schema.indexes ?? [])
    .filter(({ type }) => type === 'unique')
    .map(({ columns }) => columns.map((name) => indexableField(model, name)!))
    .filter((fields) => fields.length > 1 || !isUnique(fields[0]!));

const uniqueSetName = (model: Model, fields: Field[]): string =>
  indexName(model.table, `${fields.map(({ column }) => column).join('+')}_unique_set`);

/** Each status and each locale has its own rows, which would otherwise collide with those of their own document. */
const uniqueSetColumns = (fields: Field[]): string[] => [
  ...new Set([...fields.map(({ column }) => column), 'locale', '_draft']),
];

/** Gives the columns of each index for filters and sorts, without the status and locale that all start with. */
export function indexedColumns(model: Model): string[][] {
  const automatic = [...model.fields.values()].filter(
    (field) => field.kind === 'scalar' && (isUnique(field) || ORDERED.includes(storageOf(field))),
  );
  const declared = (model.schema.indexes ?? []).map(({ columns }) =>
    columns.map((name) => indexableField(model, name)!),
  );
  return [...automatic.map((field) => [field]), ...declared].map((fields) => fields.map(({ column }) => column));
}

/** These end each sorted index, so that filtering and counting on them reads no row. */
const facetsOf = (model: Model): string[] =>
  model.declared
    .filter(isFacet)
    .slice(0, MAX_FACETS)
    .map(({ column }) => column);

/** Gives the statement that creates each of a table's indexes, by name. */
export function indexesOf(model: Model, dialect: Dialect): Record<string, string> {
  const indexes: Record<string, string> = {};
  const add = (name: string, kind: string, definition: string): void => {
    indexes[name] = `create ${kind} ${quoteName(name)} on ${quoteName(model.table)} ${definition}`;
  };
  // Ties go by ascending id either way, so only one direction can be read straight off an index. Most lists descend.
  const descending = dialect.name === 'postgres' ? 'desc nulls last' : 'desc';
  const uniqueColumns = model.declared.filter(isUnique).map(({ column }) => column);
  const prefixed = model.declared.filter(hasPrefixIndex).map(({ column }) => column);
  const keysOf = (column: string): string[] => {
    if (!prefixed.includes(column)) return [`${quoteName(column)} ${descending}`];
    // PostgreSQL's entries have no room for a long text beside its prefix.
    const text = dialect.name === 'sqlite' ? [quoteName(column)] : [];
    return [`${storedPrefix(dialect, column)} ${descending}`, ...text];
  };
  add(indexName(model.table, '_document'), 'unique index', '(document_id, locale, _draft)');
  for (const columns of indexedColumns(model)) {
    const keys = columns.filter((column) => column !== 'id').flatMap(keysOf);
    const facets = uniqueColumns.includes(columns[0]!) ? [] : facetsOf(model).filter((one) => !columns.includes(one));
    const all = ['_draft', 'locale', ...keys, 'id', ...facets.map(quoteName)];
    add(indexName(model.table, columns.join('+')), 'index', `(${all.join(', ')})`);
  }
  for (const field of model.declared.filter(isUnique)) {
    const column = quoteName(field.column);
    // As in Strapi, drafts and empty text may collide.
    const filled = storageOf(field) === 'text' ? `${column} <> ''` : `${column} is not null`;
    add(uniqueIndexName(field), 'unique index', `(locale, ${column}) where not _draft and ${filled}`);
  }
  for (const fields of uniqueSets(model))
    add(uniqueSetName(model, fields), 'unique index', `(${uniqueSetColumns(fields).map(quoteName).join(', ')})`);
  return indexes;
}

/** Finds the unique field that a database error is about. PostgreSQL names the index, and SQLite the columns. */
export function violatedField(error: unknown, models: Iterable<Model>): ScalarField | undefined {
  if (!isUniqueViolation(error)) return undefined;
  const { constraint } = error as { constraint?: string };
  return [...models]
    .filter(({ kind }) => kind !== 'component')
    .flatMap((model) => model.declared.filter(isUnique))
    .find(
      (field) =>
        constraint === uniqueIndexName(field) || error.message.endsWith(`, ${field.parent.table}.${field.column}`),
    );
}

/** Finds the fields of the declared unique index that a database error is about. */
export function violatedSet(error: unknown, models: Iterable<Model>): Field[] | undefined {
  if (!isUniqueViolation(error)) return undefined;
  const { constraint } = error as { constraint?: string };
  for (const model of models)
    for (const fields of model.kind === 'component' ? [] : uniqueSets(model)) {
      const columns = uniqueSetColumns(fields).map((column) => `${model.table}.${column}`);
      if (constraint === uniqueSetName(model, fields) || error.message.endsWith(`: ${columns.join(', ')}`))
        return fields;
    }
  return undefined;
}

/** Gives the text fields of declared indexes, if a database error says that their values are too long to index. */
export function overlongFields(error: unknown, model: Model): string[] {
  const names = isIndexOverflow(error) ? (model.schema.indexes ?? []).flatMap(({ columns }) => columns) : [];
  return [...new Set(names.map((name) => indexableField(model, name)!))]
    .filter((field) => field.kind === 'scalar' && storageOf(field) === 'text' && !isFacet(field))
    .map(({ name }) => name);
}

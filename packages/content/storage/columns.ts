import { quoteName, type Dialect, type Row, type SqlValue } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import { isDeclared, type Field, type Model, type StoredRow } from '../schema/model.ts';
import { storageOf, type Storage } from '../schema/scalars.ts';

export interface Column {
  name: string;
  /** This is the column's name, quoted for SQL. */
  sql: string;
  storage: Storage;
}

// Text compares by code point on both databases. `json`, unlike `jsonb`, keeps the order of keys, as SQLite does.
const SQL_TYPES: Record<Storage, { sqlite: string; postgres: string }> = {
  text: { sqlite: 'text', postgres: 'text collate "C"' },
  integer: { sqlite: 'integer', postgres: 'bigint' },
  biginteger: { sqlite: 'integer', postgres: 'bigint' },
  decimal: { sqlite: 'real', postgres: 'numeric' },
  float: { sqlite: 'real', postgres: 'double precision' },
  boolean: { sqlite: 'integer', postgres: 'boolean' },
  date: { sqlite: 'text', postgres: 'date' },
  time: { sqlite: 'text', postgres: 'time(3)' },
  datetime: { sqlite: 'text', postgres: 'timestamptz(3)' },
  json: { sqlite: 'text', postgres: 'json' },
};

export const sqlType = (storage: Storage, dialect: Dialect): string => SQL_TYPES[storage][dialect.name];

export function castTo(storage: Storage, expression: string, dialect: Dialect): string {
  const [type, collation] = sqlType(storage, dialect).split(' collate ');
  return collation ? `(cast(${expression} as ${type}) collate ${collation})` : `cast(${expression} as ${type})`;
}

export function storageOfField(field: Field): Storage {
  if (field.kind === 'scalar') return storageOf(field);
  return field.kind === 'creator' ? 'integer' : 'json';
}

const STATE_COLUMNS: Column[] = [
  { name: '_draft', sql: '_draft', storage: 'boolean' },
  { name: '_version', sql: '_version', storage: 'integer' },
];

const columnsByModel = new WeakMap<Model, Column[]>();

export const columnsOf = (model: Model): Column[] =>
  remember(columnsByModel, model, () => [
    ...STATE_COLUMNS,
    ...[...model.fields.values()]
      .filter(({ kind, system }) => kind !== 'localizations' && !(kind === 'morph' && system))
      .map((field) => ({ name: field.name, sql: quoteName(field.column), storage: storageOfField(field) })),
  ]);

const storedColumns = new WeakMap<Model['stored'], Column[]>();

/** These include the columns that this node's schemas do not declare, which a copy of a row must carry along. */
export const storedColumnsOf = (model: Model): Column[] =>
  remember(storedColumns, model.stored, () => [
    ...columnsOf(model),
    ...model.stored
      .filter((field) => !isDeclared(field))
      .map((field) => ({ name: field.name, sql: quoteName(field.column), storage: storageOfField(field) })),
  ]);

export const selectList = (columns: readonly Column[], alias: string): string =>
  columns
    .map(({ name, sql, storage }) =>
      storage === 'biginteger' ? `cast(${alias}.${sql} as text) as "${name}"` : `${alias}.${sql} as "${name}"`,
    )
    .join(', ');

export function encode(storage: Storage, value: unknown): SqlValue {
  if (value == null) return null;
  return storage === 'json' ? JSON.stringify(value) : (value as SqlValue);
}

const DECODERS: Partial<Record<Storage, (value: unknown) => unknown>> = {
  json: (text) => JSON.parse(text as string),
  boolean: Boolean,
  // PostgreSQL leaves out trailing zeros.
  time: (text) => `${(text as string).slice(0, 8)}.${(text as string).slice(9).padEnd(3, '0')}`,
};

/** Turns what the driver gave into stored values, in place. */
export function decodeRows(columns: readonly Column[], rows: Row[]): StoredRow[] {
  for (const { name, storage } of columns) {
    const decode = DECODERS[storage];
    if (decode) for (const row of rows) if (row[name] !== null) row[name] = decode(row[name]);
  }
  return rows as StoredRow[];
}

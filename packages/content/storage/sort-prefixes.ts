// An index on text holds the start of its letters without case and accents, which is called its sort prefix.
// PostgreSQL indexes a function of the column. SQLite could too, but then no other client could write to the file.
// There, plain text is indexed by its lower case, and triggers keep the prefix of any other text in a column beside it.
import {
  isPlainInSqlite,
  PREFIX_COLUMN,
  PREFIX_LENGTH,
  prefixInSqlite,
  quoteName,
  type Database,
  type Dialect,
} from '../../database/index.ts';
import type { Layout } from '../evolution/layout.ts';
import { indexName } from './names.ts';

const prefixColumn = (column: string): string => quoteName(PREFIX_COLUMN + column);

const plainPrefix = (text: string): string => `lower(substr(${text}, 1, ${PREFIX_LENGTH}))`;

/** Gives the expression that a column's indexes hold. An index definition passes no `row`. */
export function storedPrefix(dialect: Dialect, column: string, row?: string): string {
  const qualifier = row ? `${row}.` : '';
  const text = qualifier + quoteName(column);
  return dialect.name === 'postgres'
    ? `mortise_sort_prefix(${text})`
    : `coalesce(${qualifier}${prefixColumn(column)}, ${plainPrefix(text)})`;
}

/** Gives the prefix that an index would hold for any text. The database computes both, so they always agree. */
export const computedPrefix = (dialect: Dialect, text: string): string =>
  dialect.name === 'postgres'
    ? `mortise_sort_prefix(${text})`
    : `iif(${isPlainInSqlite(text)}, ${plainPrefix(text)}, ${prefixInSqlite(text)})`;

const prefixedColumns = ({ fields, indexes }: Layout): string[] =>
  Object.values(fields)
    .map(({ column }) => column)
    .filter((column) => Object.values(indexes).some((sql) => sql.includes(prefixColumn(column))));

function keptColumns(from: Layout | undefined, to: Layout, rewrites: boolean): string[] {
  if (!from || rewrites || from.table !== to.table) return [];
  const wanted = prefixedColumns(to);
  return prefixedColumns(from).filter((column) => wanted.includes(column));
}

const triggerName = (table: string, column: string, event: string): string =>
  quoteName(indexName(table, `${column}_sort_${event}`));

/** Call it after a table's outdated indexes are dropped, and before its columns change. */
export async function dropPrefixes(db: Database, from: Layout, to: Layout, rewrites: boolean): Promise<void> {
  const kept = keptColumns(from, to, rewrites);
  for (const column of prefixedColumns(from).filter((one) => !kept.includes(one))) {
    for (const event of ['insert', 'update'])
      await db.write(`drop trigger if exists ${triggerName(from.table, column, event)}`);
    await db.write(`alter table ${quoteName(from.table)} drop column ${prefixColumn(column)}`);
  }
}

/** Call it after a table's columns have changed, and before its indexes are made. */
export async function addPrefixes(
  db: Database,
  from: Layout | undefined,
  to: Layout,
  rewrites: boolean,
): Promise<void> {
  const kept = keptColumns(from, to, rewrites);
  const table = quoteName(to.table);
  for (const column of prefixedColumns(to).filter((one) => !kept.includes(one))) {
    const [name, prefix] = [quoteName(column), prefixColumn(column)];
    const fill = (text: string): string =>
      `update ${table} set ${prefix} = iif(${isPlainInSqlite(text)}, null, ${prefixInSqlite(text)})`;
    await db.write(`alter table ${table} add column ${prefix} text`);
    await db.write(`${fill(`${table}.${name}`)} where not ${isPlainInSqlite(name)}`);
    for (const [event, clause] of Object.entries({ insert: 'insert', update: `update of ${name}` }))
      await db.write(
        `create trigger ${triggerName(to.table, column, event)} after ${clause} on ${table}
         when new.${prefix} is not null or not ${isPlainInSqlite(`new.${name}`)}
         begin ${fill(`new.${name}`)} where id = new.id; end`,
      );
  }
}

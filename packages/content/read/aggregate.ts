import { textOfSortKey, type Database, type Row } from '../../database/index.ts';
import { currentSetId } from '../change-sets/overlay.ts';
import { countable } from '../change-sets/sources.ts';
import { compileCondition, compileSortValue, onlyWhen } from '../query/compile.ts';
import { enforce, LIMITS } from '../query/limits.ts';
import type { Aggregation, Output } from '../query/parse-aggregate.ts';
import type { Query, SortValue, Visibility } from '../query/tree.ts';
import { decodeRows } from '../storage/columns.ts';
import { needsSortKey } from '../storage/indexes.ts';
import { Select } from './select.ts';

/** SQLite adds decimals as doubles, so a total is rounded to the digits that a double keeps. */
const SIGNIFICANT_DIGITS = 15;

const isSortKey = (value: SortValue): boolean =>
  'inner' in value ? isSortKey(value.inner) : needsSortKey(value.field);

function finish({ reducer, storage, value: source }: Output, value: unknown): unknown {
  if (reducer === 'sum') value ??= 0;
  if (value === null) return null;
  if (storage === 'text' && isSortKey(source!)) return textOfSortKey(value as string);
  if (storage === 'biginteger') return String(value as string);
  const rounded = (reducer === 'sum' || reducer === 'avg') && storage !== 'integer';
  return rounded ? Number(Number(value).toPrecision(SIGNIFICANT_DIGITS)) : value;
}

/** Groups and totals in the database. A value that the caller may not read counts as null. */
export async function aggregateRows(
  db: Database,
  query: Query,
  { over, outputs, sort }: Aggregation,
  visibility: Visibility,
): Promise<Row[]> {
  const { sql, table, where } = new Select(db, query, visibility, true);
  const scope = { root: query.selection.model, row: 't' };
  const items = over && sql.items(sql.inside(scope, over.field));
  const compile = (value: SortValue): string =>
    items && value.field === over.field && 'inner' in value
      ? onlyWhen(sql, scope, value.when, compileSortValue(sql, items.scope, value.inner, 'asc'))
      : compileSortValue(sql, scope, value, 'asc');
  const isInSet = currentSetId() !== undefined;
  const operands = outputs.map(({ value }) => value && compile(value));
  const columns = outputs.map(({ reducer }, index) => {
    const operand = !operands[index] ? '*' : isInSet ? `v${index}` : operands[index];
    return `${!reducer ? operand : reducer === 'countDistinct' ? `count(distinct ${operand})` : `${reducer}(${operand})`} as c${index + 1}`;
  });
  const groups = outputs.flatMap(({ reducer }, index) => (reducer ? [] : index + 1));
  const order = [...sort, ...groups.map((position) => ({ position, descending: false }))].map(
    ({ position, descending }) => `grouped.c${position} ${descending ? 'desc nulls last' : 'asc nulls first'}`,
  );
  const exact = outputs.map(
    ({ storage }, index) =>
      (storage === 'biginteger' ? `cast(c${index + 1} as text)` : `c${index + 1}`) + ` as "${index}"`,
  );
  let source = `${table}${items ? `, ${items.from}` : ''}
       where ${where}${over ? ` and ${compileCondition(sql, scope, over.when)}` : ''}`;
  if (isInSet) {
    const values = operands.map((operand, index) => `${operand ?? 1} as v${index}`);
    source = `${countable(db.dialect, `select ${values.join(', ')} from ${source}`)} found`;
  }
  const rows = await sql.select(
    `select ${exact.join(', ')} from (
       select ${columns.join(', ')} from ${source}
       ${groups.length > 0 ? `group by ${groups.join(', ')}` : ''}) grouped
     ${order.length > 0 ? `order by ${order.join(', ')}` : ''} limit ${sql.bind(Math.min(query.limit ?? Infinity, LIMITS.groups + 1))}`,
  );
  enforce('groups', rows.length, 'Too many groups', 'Give a limit, or narrow the filters.');
  decodeRows(
    outputs.map(({ storage }, index) => ({ name: String(index), sql: '', storage })),
    rows,
  );
  return rows.map((row) =>
    Object.fromEntries(outputs.map((output, index) => [output.name, finish(output, row[index])])),
  );
}

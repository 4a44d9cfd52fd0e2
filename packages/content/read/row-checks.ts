import type { Database } from '../../database/index.ts';
import type { Access } from '../guard/access.ts';
import { union, type Mask } from '../guard/mask.ts';
import { compileCondition, compileSort } from '../query/compile.ts';
import { Sql } from '../query/sql.ts';
import { ALWAYS, type Condition, type ItemQuery, type Visibility } from '../query/tree.ts';
import type { Item, Model, StoredRow } from '../schema/model.ts';
import { castTo, columnsOf, encode } from '../storage/columns.ts';

/** Makes a table `t` of a row in memory, so that only the database ever evaluates a condition. */
function asTable(sql: Sql, model: Model, row: StoredRow): string {
  const columns = columnsOf(model).map(
    (column) =>
      `${castTo(column.storage, sql.bind(encode(column.storage, row[column.name])), sql.dialect)} as ${column.sql}`,
  );
  return `(select ${columns.join(', ')}) t`;
}

export async function rowMatches(db: Database, model: Model, row: StoredRow, condition: Condition): Promise<boolean> {
  if (condition === ALWAYS) return true;
  const sql = new Sql(db, row._draft || !model.draftAndPublish ? 'draft' : 'published');
  const where = compileCondition(sql, { root: model, row: 't', isInMemory: true }, condition);
  return (await sql.select(`select 1 from ${asTable(sql, model, row)} where ${where}`)).length > 0;
}

/** The fields of this row that the access allows, or undefined if it does not allow the row. */
export async function maskForRow(db: Database, access: Access, row: StoredRow): Promise<Mask | undefined> {
  let allowed: Mask | undefined;
  for (const { mask, locales, condition } of access.grants) {
    if (allowed === true) break;
    if (locales && !locales.includes(row.locale)) continue;
    if (condition === ALWAYS || (await rowMatches(db, access.model, row, condition)))
      allowed = allowed ? union(allowed, mask) : mask;
  }
  return allowed;
}

export async function selectItems(
  db: Database,
  holder: { model: Model; row: StoredRow; visibility: Visibility },
  items: readonly Item[],
  { where, sort }: ItemQuery,
): Promise<Item[]> {
  const sql = new Sql(db, holder.visibility);
  const source = castTo('json', sql.bind(JSON.stringify(items)), sql.dialect);
  const { from, scope, position } = sql.items({
    root: holder.model,
    row: 't',
    isInMemory: true,
    json: { source, path: [] },
  });
  const rows = await sql.select(
    `select ${position} as position from ${asTable(sql, holder.model, holder.row)}, ${from}
     where ${compileCondition(sql, scope, where)} order by ${compileSort(sql, scope, sort, position)}`,
  );
  const first = sql.dialect.name === 'sqlite' ? 0 : 1;
  return rows.map((row) => items[(row.position as number) - first]!);
}

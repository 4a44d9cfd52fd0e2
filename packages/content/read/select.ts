import type { Database } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import type { Access } from '../guard/access.ts';
import { NO_FIELDS, unite, type Mask } from '../guard/mask.ts';
import { compileCondition, compileSort } from '../query/compile.ts';
import { findsByKey } from '../query/selectivity.ts';
import { Sql, type Scope } from '../query/sql.ts';
import type { Query, Selection, Visibility } from '../query/tree.ts';
import { rowSource } from '../schema/external.ts';
import type { StoredRow } from '../schema/model.ts';
import { columnsOf, decodeRows, selectList, type Column } from '../storage/columns.ts';
import { watched } from './slow-queries.ts';

const ALWAYS_READ = ['id', 'documentId', 'locale', 'updatedAt', '_draft', '_version'];
const projections = new WeakMap<Selection, { columns: Column[]; list: string }>();

const narrows = ({ children }: Selection): boolean =>
  children.some(
    (child) =>
      'items' in child && (child.narrowed || [...child.items.values()].some(({ selection }) => narrows(selection))),
  );

function projectionOf(selection: Selection): { columns: Column[]; list: string } {
  return remember(projections, selection, () => {
    const fields = [...selection.scalars, ...selection.children.map(({ field }) => field)];
    const names = new Set([...ALWAYS_READ, ...fields.map(({ name }) => name)]);
    // Filtering items may have to check a grant's condition, which can be about any column.
    const columns = columnsOf(selection.model).filter(({ name }) => names.has(name) || narrows(selection));
    return { columns, list: selectList(columns, 't') };
  });
}

/** One query's SQL in pieces, over its table as `t`. */
export class Select {
  readonly sql: Sql;
  readonly table: string;
  readonly where: string;
  readonly #query: Query;
  readonly #scope: Scope;

  /** `scans` says that nothing but the query's own condition picks the rows. */
  constructor(db: Database, query: Query, visibility: Visibility, scans: boolean = false) {
    const { model } = query.selection;
    this.sql = new Sql(db, visibility);
    this.#query = query;
    this.#scope = { root: model, row: 't' };
    this.table = `${rowSource(model)} t`;
    const filtered = scans && !findsByKey(query.where) ? { isScanned: true, ...this.#scope } : this.#scope;
    this.where = `${this.sql.versionOf(model, 't')} and ${compileCondition(this.sql, filtered, query.where)}`;
  }

  /** Where the readable fields depend on the row, this also says which grants each row meets. */
  columns(): string {
    const { access, selection } = this.#query;
    const grants = access.varies ? access.grants : [];
    const flags = grants.map(
      ({ where }, index) => `, ${compileCondition(this.sql, this.#scope, where)} as _grant${index}`,
    );
    return projectionOf(selection).list + flags.join('');
  }

  order(tieBreak: string): string {
    return compileSort(this.sql, this.#scope, this.#query.sort, tieBreak);
  }

  rows(text: string): Promise<StoredRow[]> {
    return this.sql.select(text).then((rows) => decodeRows(projectionOf(this.#query.selection).columns, rows));
  }
}

/** The fields that the caller may read of a row that `Select` gave. */
export function maskOfSelected(access: Access, row: StoredRow): Mask {
  if (!access.varies) return access.mask;
  return access.grants.reduce((all, { mask }, index) => (row[`_grant${index}`] ? unite(all, mask) : all), NO_FIELDS);
}

export function selectRows(db: Database, query: Query, visibility: Visibility): Promise<StoredRow[]> {
  const select = new Select(db, query, visibility, true);
  const { sql, table, where } = select;
  const window = sql.window(query);
  const ordered = `from ${table} where ${where} order by ${select.order('t.id')}${window}`;
  // SQLite sorts whole rows, so there the page is found by its ids first. A cross join keeps their order.
  const text =
    window && query.sort.length > 0 && db.dialect.name === 'sqlite'
      ? `select ${select.columns()} from (select t.id ${ordered}) page cross join ${table} on t.id = page.id`
      : `select ${select.columns()} ${ordered}`;
  return watched(db, query, () => select.rows(text));
}

/** For lookups by id. Asking for no order leaves the database free to use the index that finds the rows. */
export function lookUpRows(db: Database, query: Query, visibility: Visibility): Promise<StoredRow[]> {
  const select = new Select(db, query, visibility);
  const order = query.sort.length > 0 ? ` order by ${select.order('t.id')}` : '';
  return select.rows(`select ${select.columns()} from ${select.table} where ${select.where}${order}`);
}

export async function countRows(db: Database, query: Query, visibility: Visibility): Promise<number> {
  const { sql, table, where } = new Select(db, query, visibility, true);
  const [row] = await watched(db, { ...query, sort: [] }, () =>
    sql.select(`select count(*) as total from ${table} where ${where}`),
  );
  return row!.total as number;
}

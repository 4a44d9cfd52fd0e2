import type { Database, Row } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import { currentSetId } from '../change-sets/overlay.ts';
import { countable, setOver, skippedRowSource, stagedDocumentsOf, stagedRowSource } from '../change-sets/sources.ts';
import type { Access } from '../guard/access.ts';
import { NO_FIELDS, union, type Mask } from '../guard/mask.ts';
import { compileCondition, compileSort, sortTerms } from '../query/compile.ts';
import { findsByIndex, findsByKey, linksToFew } from '../query/selectivity.ts';
import { Sql, type Scope } from '../query/sql.ts';
import type { Query, Selection, Visibility } from '../query/tree.ts';
import { FILE_UID, type StoredRow } from '../schema/model.ts';
import { tableSource } from '../schema/external.ts';
import { columnsOf, decodeRows, selectList, type Column } from '../storage/columns.ts';
import { ReadBudget } from './budget.ts';
import { logIfSlow } from './slow-queries.ts';
import { Yielder, USUAL_ROW_BYTES } from './yielder.ts';

const ALWAYS_READ = ['id', 'documentId', 'locale', 'updatedAt', '_draft', '_version'];
/** About what a short value and its punctuation take in JSON, besides the field's name. */
const SHORT_VALUE_BYTES = 16;
/** Stands for a value that was too long to load before its size was known. Text that equals it only costs a statement. */
const TOO_LONG = '(too long)';

const projections = new WeakMap<Selection, Projection>();

const filtersItems = ({ children }: Selection): boolean =>
  children.some(
    (child) =>
      'items' in child &&
      (child.narrowed || [...child.items.values()].some(({ selection }) => filtersItems(selection))),
  );

const bytesIn = (value: string): string => `octet_length(cast(${value} as text))`;

/** The columns of `t` that a selection needs, and the size of a row of them. */
class Projection {
  readonly columns: Column[];
  readonly list: string;
  readonly long: Column[];
  /** This is the size of a row without its text and JSON values. */
  readonly fixedBytes: number;
  readonly #capped = new Map<string, string>();

  constructor(selection: Selection) {
    const { model, scalars, children } = selection;
    const fields = [...scalars, ...children.map(({ field }) => field)];
    const names = new Set([...ALWAYS_READ, ...fields.map(({ name }) => name)]);
    if (model.uid === FILE_UID && names.has('alternativeText')) names.add('alternativeTexts');
    // Filtering items may have to check a grant's condition, which can be about any column.
    this.columns = columnsOf(model).filter(({ name }) => names.has(name) || filtersItems(selection));
    this.list = selectList(this.columns, 't');
    this.long = this.columns.filter(
      ({ name, storage }) => (storage === 'text' || storage === 'json') && !ALWAYS_READ.includes(name),
    );
    this.fixedBytes = fields.reduce((sum, { name }) => sum + name.length + SHORT_VALUE_BYTES, SHORT_VALUE_BYTES);
  }

  /** SQL for the size of a row's long values. SQLite knows the length of a bare column without loading it. */
  longBytes(isSqlite: boolean): string {
    const sizes = this.long.map(
      ({ sql }) => `coalesce(${isSqlite ? `octet_length(t.${sql})` : bytesIn(`t.${sql}`)}, 0)`,
    );
    return sizes.join(' + ') || '0';
  }

  /** Like `list`, with a marker for each value over `cap` bytes. On PostgreSQL, `t` is a subquery that selects `list`. */
  capped(cap: number, isSqlite: boolean): string {
    const entryFor = (column: Column): string => {
      const name = `"${column.name}"`;
      if (!this.long.includes(column)) return isSqlite ? selectList([column], 't') : `t.${name}`;
      const value = isSqlite ? `t.${column.sql}` : `cast(t.${name} as text)`;
      return `case when octet_length(${value}) > ${cap} then '${TOO_LONG}' else ${value} end as ${name}`;
    };
    return remember(this.#capped, `${cap} ${isSqlite}`, () => this.columns.map(entryFor).join(', '));
  }

  hasMarker(rows: readonly Row[]): boolean {
    return this.long.some(({ name }) => rows.some((row) => row[name] === TOO_LONG));
  }

  /** Takes a row from the driver, in which JSON is still text. */
  sizeOf(row: Row): number {
    let bytes = this.fixedBytes;
    for (const { name } of this.long) bytes += (row[name] as string | null)?.length ?? 0;
    return bytes;
  }
}

/** Up to this many rows are loaded before their size is known. */
export const FEW_ROWS = 500;

/** A SELECT of these columns. If `most` is given, it must stop at that many rows. */
export type Statement = (columns: string, most?: number) => string;

interface RowOptions {
  budget: ReadBudget | undefined;
  expected?: number;
  /** SQL for further columns, by name. */
  extra?: Record<string, string>;
}

export interface Ordering {
  /** These further result columns must follow the statement's own. */
  keys: string;
  order: string;
}

export const limitTo = (most: number | undefined): string => (most === undefined ? '' : ` limit ${most}`);

/** One query's SQL in pieces, over its table as `t`. */
export class Select {
  readonly sql: Sql;
  readonly table: string;
  readonly where: string;
  readonly #query: Query;
  readonly #scope: Scope;
  readonly #isSqlite: boolean;

  /** `scans` says that nothing but the query's own condition picks the rows. */
  constructor(db: Database, query: Query, visibility: Visibility, scans: boolean = false) {
    const { model } = query.selection;
    this.sql = new Sql(db, visibility);
    this.#query = query;
    this.#isSqlite = db.dialect.name === 'sqlite';
    this.#scope = { root: model, row: 't' };
    this.table = `${this.sql.rows(model, query.documentId)} t`;
    const filtered = scans && !findsByKey(query.where) ? { isScanned: true, ...this.#scope } : this.#scope;
    this.where = `${this.sql.versionOf(model, 't')} and ${compileCondition(this.sql, filtered, query.where)}`;
  }

  get #projection(): Projection {
    const { selection } = this.#query;
    return remember(projections, selection, () => new Projection(selection));
  }

  /** Inside a change set, SQLite uses its indexes only if the query orders by its result columns. */
  ordered(tieBreak: string): Ordering {
    const { sort } = this.#query;
    if (!this.#isSqlite || currentSetId() === undefined)
      return { keys: '', order: compileSort(this.sql, this.#scope, sort, tieBreak) };
    const terms = [...sortTerms(this.sql, this.#scope, sort), ...tieBreak.split(', ').map((term) => term.split(' '))];
    return {
      keys: terms.map(([key], index) => `, ${key} as _key${index}`).join(''),
      order: terms.map(([, direction = 'asc'], index) => `_key${index} ${direction}`).join(', '),
    };
  }

  /**
   * The statement's rows. With a budget, each has its size in `_bytes`, and rows that would not fit are never loaded.
   * A few small rows take one statement. Others are measured in the database first.
   */
  async rows(statement: Statement, { budget, expected = Infinity, extra }: RowOptions): Promise<StoredRow[]> {
    const projection = this.#projection;
    const others = [...Object.entries(extra ?? {}), ...this.#grantFlags()];
    const rest = others.map(([name, value]) => `, ${value} as ${name}`).join('');
    const selectAll = (): Promise<Row[]> => this.sql.select(statement(projection.list + rest));
    if (!budget) return this.#decode(await selectAll());

    const small = await this.#selectIfSmall(statement, expected, budget, rest, others);
    if (small) {
      budget.load(this.#noteSizes(small), small.length);
      return this.#decode(small);
    }
    await this.#measure(statement, budget);
    return budget.queueIfLarge(async () => {
      const rows = await selectAll();
      this.#noteSizes(rows);
      return this.#decode(rows);
    });
  }

  /** Sets each row's `_bytes`, and returns their sum. */
  #noteSizes(rows: Row[]): number {
    const projection = this.#projection;
    let bytes = 0;
    for (const row of rows) bytes += row._bytes = projection.sizeOf(row);
    return bytes;
  }

  async #decode(rows: Row[]): Promise<StoredRow[]> {
    const projection = this.#projection;
    const yielder = new Yielder();
    let start = 0;
    for (let index = 0; index < rows.length; index++)
      if (yielder.isDue(sizeOf(rows[index]!))) {
        decodeRows(projection.columns, rows.slice(start, index));
        start = index;
        await yielder.pause();
      }
    decodeRows(projection.columns, start === 0 ? rows : rows.slice(start));
    return rows as StoredRow[];
  }

  /** Where the readable fields depend on the row, these say which grants each row meets. */
  #grantFlags(): [string, string][] {
    const { varies, grants } = this.#query.access;
    return varies
      ? grants.map(({ where }, index) => [`_grant${index}`, compileCondition(this.sql, this.#scope, where)])
      : [];
  }

  /** Gives undefined if there are many rows, or if a value is longer than its share of the budget. */
  async #selectIfSmall(
    statement: Statement,
    expected: number,
    budget: ReadBudget,
    rest: string,
    others: [string, string][],
  ): Promise<Row[] | undefined> {
    const projection = this.#projection;
    const most = expected > 2 * FEW_ROWS ? FEW_ROWS + 1 : undefined;
    const values = (most ?? expected) * projection.long.length;
    // A power of two keeps the number of different statements small.
    const cap = 2 ** Math.ceil(Math.log2(Math.max(budget.bytesLeft / (values || 1), 1)));
    let text: string;
    if (expected <= 1 || values === 0) text = statement(projection.list + rest, most);
    else if (this.#isSqlite) text = statement(projection.capped(cap, true) + rest, most);
    else {
      // PostgreSQL would work out the lengths for every row that it sorts, and not only for the page.
      const columns = [projection.capped(cap, false), ...others.map(([name]) => `t.${name}`)];
      text = `select ${columns.join(', ')} from (${statement(projection.list + rest, most)}) t`;
    }
    const rows = await this.sql.select(text);
    return rows.length === most || projection.hasMarker(rows) ? undefined : rows;
  }

  async #measure(statement: Statement, budget: ReadBudget): Promise<void> {
    const projection = this.#projection;
    const sizes = statement(`${projection.longBytes(this.#isSqlite)} as bytes`, budget.maxRows + 1);
    const [sum] = await this.sql.select(
      `select count(*) as total, coalesce(sum(bytes), 0) as bytes from (${sizes}) sizes`,
    );
    const total = Number(sum!.total);
    budget.load(Number(sum!.bytes) + total * projection.fixedBytes, total);
  }
}

export const sizeOf = (row: Row): number => (row._bytes as number | undefined) ?? USUAL_ROW_BYTES;

export function maskOfSelected(access: Access, row: StoredRow): Mask {
  if (!access.varies) return access.mask;
  return access.grants.reduce((all, { mask }, index) => (row[`_grant${index}`] ? union(all, mask) : all), NO_FIELDS);
}

export function selectRows(db: Database, query: Query, visibility: Visibility): Promise<StoredRow[]> {
  const select = new Select(db, query, visibility, true);
  const { sql, table, where } = select;
  const { offset, limit } = query;
  const { keys, order } = select.ordered('t.id');
  const { model } = query.selection;
  const setId = offset > 2 * FEW_ROWS ? setOver(model) : undefined;
  const paged = setId === undefined ? table : `${skippedRowSource(db.dialect, setId, model)} t`;
  function statement(columns: string, most: number | undefined): string {
    const window = sql.window({ offset, limit: most === undefined ? limit : Math.min(most, limit ?? most) });
    const ordered = `from ${paged} where ${where} order by ${order}${window}`;
    // PostgreSQL would sort whole rows to skip them, where an index has all that it needs to find the page's ids.
    if (setId !== undefined && db.dialect.name === 'postgres' && visibility !== 'any')
      return `select ${columns} from ${table} where t.id = any(array(select t.id ${ordered}))
        and ${sql.versionOf(model, 't')} order by ${order}`;
    if (!window || query.sort.length === 0 || db.dialect.name !== 'sqlite')
      return `select ${columns}${keys} ${ordered}`;
    // SQLite sorts whole rows, so there the page is found by its ids first. A cross join keeps their order.
    if (!keys) return `select ${columns} from (select t.id ${ordered}) page cross join ${table} on t.id = page.id`;
    // Inside a change set, the join gives the live rows and the staged ones apart, so they are ordered again.
    return `with page as materialized (select t.id, t._draft${keys} ${ordered})
      select ${columns}, ${order
        .match(/_key\d+/g)!
        .map((key) => `page.${key} as ${key}`)
        .join(', ')}
      from page cross join ${table} on t.id = page.id and +t._draft = page._draft order by ${order}`;
  }
  // One document can always be read, however large it is.
  const budget = limit === 1 ? undefined : ReadBudget.of(query.access);
  return logIfSlow(db, query, () => select.rows(statement, { budget, expected: limit }));
}

/** Finds rows by key. Asking for no order leaves the database free to use that key's index. */
export function lookUpRows(
  db: Database,
  query: Query,
  visibility: Visibility,
  options: RowOptions = { budget: undefined },
): Promise<StoredRow[]> {
  const select = new Select(db, query, visibility);
  const { keys = '', order = '' } = query.sort.length > 0 ? select.ordered('t.id') : {};
  return select.rows(
    (columns, most) =>
      `select ${columns}${keys} from ${select.table} where ${select.where}${order && ` order by ${order}`}${limitTo(most)}`,
    options,
  );
}

/**
 * Asking of each live row whether the set has replaced it would keep a count from using an index alone. So a count of
 * many rows is that of the live site, less the rows that the set replaces, plus the set's own. These are one
 * statement, since a write between two would give a total that was never true.
 */
function countInSet({ sql, table, where }: Select, query: Query, setId: number): string {
  const { model } = query.selection;
  const countOf = (rows: string): string =>
    `select count(*) as total from ${countable(sql.dialect, `select 1 from ${rows} where ${where}`)} found`;
  if (setOver(model) === undefined || findsByKey(query.where) || linksToFew(query.where)) return countOf(table);
  const live = `${tableSource(model)} t`;
  const replaced = `${stagedDocumentsOf(setId, model, `cross join ${live}`)} and t.document_id = s.document_id`;
  const own = countOf(`${stagedRowSource(sql.dialect, setId, model)} t`);
  return `select (select count(*) from ${live} where ${where}) - (select count(*) from ${replaced} and ${where}) + (${own}) as total`;
}

export async function countRows(db: Database, query: Query, visibility: Visibility, upTo?: number): Promise<number> {
  const mayBeFew = upTo === undefined && db.dialect.name === 'postgres' && setOver(query.selection.model) !== undefined;
  if (mayBeFew && findsByIndex(query.where)) {
    // Correcting the live count takes a lookup for each of the set's documents, which a few matches are not worth.
    // SQLite would read the whole table for this count, since no index has all that it needs.
    const few = await countRows(db, query, visibility, FEW_ROWS);
    if (few < FEW_ROWS) return few;
  }
  const select = new Select(db, query, visibility, true);
  const { sql, table, where } = select;
  const setId = currentSetId();
  const all = `${table} where ${where}`;
  const counted = upTo === undefined ? all : `(select 1 from ${all}${sql.window({ offset: 0, limit: upTo })}) found`;
  const statement =
    setId === undefined || upTo !== undefined
      ? `select count(*) as total from ${counted}`
      : countInSet(select, query, setId);
  return logIfSlow(db, { ...query, sort: [] }, () => sql.count(statement));
}

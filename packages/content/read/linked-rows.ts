// Loads the rows of one populated relation, for all the documents of a level at once.
import { setImmediate } from 'node:timers/promises';
import type { Database, Row } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import { currentSetId } from '../change-sets/overlay.ts';
import {
  countable,
  linksOfRows,
  linkSource,
  setOver,
  stagedDocumentsOf,
  stagedRowSource,
} from '../change-sets/sources.ts';
import { enforce, LIMITS } from '../query/limits.ts';
import { narrow } from '../query/parse-query.ts';
import { ALWAYS, fieldIs, type JoinChild, type JoinField, type Query, type Visibility } from '../query/tree.ts';
import { tableSource } from '../schema/external.ts';
import type { Model, RelationField, StoredRow, Values } from '../schema/model.ts';
import { referencesIn, referenceTo, relationName, targetOf } from '../storage/links.ts';
import type { ReadBudget } from './budget.ts';
import { FEW_ROWS, limitTo, lookUpRows, Select, type Ordering, type Statement } from './select.ts';

/** A row, or a component in it, whose links are wanted. */
export interface Holder {
  model: Model;
  row: StoredRow;
  values: Values;
}

interface LinkRead<Field extends JoinField = JoinField> {
  db: Database;
  field: Field;
  query: Query;
  visibility: Visibility;
  budget: ReadBudget | undefined;
}

const distinct = <Value>(values: Value[]): Value[] => [...new Set(values)];

export function groupBy<Item>(items: readonly Item[], key: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) remember(groups, key(item), () => []).push(item);
  return groups;
}

export const enforcePopulated = (count: number): void =>
  enforce('populatedRows', count, 'Too many linked documents', 'Ask for a smaller page, a "limit" or a "count".');

// An inverse side stores no links, only the order that it was given for them, if any.
const TARGET_KEY = `l.target || ':' || l.target_locale`;

type RelationRead = LinkRead<RelationField>;

const atMost = (most: number = Infinity): string => limitTo(Math.min(most, LIMITS.populatedRows + 1));

const keyOf = ({ row }: Holder): string => `${row.documentId}:${row.locale}`;
const documentIdsOf = (holders: Holder[]): string[] => distinct(holders.map(({ row }) => row.documentId));

/** The FROM and WHERE of links as `l` and their owners as `t`. `part` narrows them to some of a change set's view. */
function rangeOf(select: Select, field: RelationField, isWanted: string, part?: [links: string, rows: string]): string {
  const { sql, where } = select;
  const { links, isOfRow } = part
    ? { links: part[0], isOfRow: 't.id = l.row_id' }
    : linksOfRows(sql.dialect, field.target);
  return `from ${links} l cross join ${part ? `${part[1]} t` : select.table} where ${isWanted}
   and ${sql.isRelation('l', relationName(field.target, field.owningField!))} and ${isOfRow} and ${where}`;
}

const stagedRangeOf = (select: Select, field: RelationField, isWanted: string, setId: number): string =>
  rangeOf(select, field, `${isWanted} and l.change_set = ${setId}`, [
    'mortise_change_set_links',
    stagedRowSource(select.sql.dialect, setId, field.target),
  ]);

/** If two documents link to one exclusive target, the later link wins. */
const orderOf = (select: Select, field: RelationField): Ordering =>
  select.ordered(field.many ? 'l.linked_at, l.row_id' : 'l.linked_at desc');

async function selectAll(
  select: Select,
  { field, query, budget }: RelationRead,
  holders: Holder[],
): Promise<StoredRow[]> {
  const range = rangeOf(select, field, select.sql.inList('l.target', documentIdsOf(holders)));
  // Without an order, the database can stop at the limit, and need not go through every link first.
  const { keys = '', order = '' } = query.sort.length > 0 ? orderOf(select, field) : {};
  const statement: Statement = (columns, most) =>
    `select ${columns}${keys} ${range} ${order && `order by ${order}`}${atMost(most)}`;
  const rows = await select.rows(statement, {
    budget,
    extra: { _holder: TARGET_KEY, _linked_at: 'l.linked_at' },
  });
  if (order) return rows;
  const direction = field.many ? 1 : -1;
  return rows.sort((a, b) => direction * (Number(a._linked_at) - Number(b._linked_at)) || a.id - b.id);
}

/**
 * Finds the ids in each holder's window, on SQLite inside a change set. It would go through all the live links that the
 * set has replaced, to find the first one that is left. But none can follow a window that the set's own links fill.
 */
function selectWindowIds(
  select: Select,
  { field, query }: RelationRead,
  targets: string,
  isOwn: string,
): Promise<Row[]> {
  const { sql } = select;
  const { keys, order } = orderOf(select, field);
  const setId = query.sort.length === 0 && field.many ? setOver(field.target) : undefined;
  let holders = `json_each(${targets}) h`;
  if (setId !== undefined) {
    const end = sql.window({ offset: query.offset + query.limit! - 1, limit: 1 });
    const last = `select l.linked_at ${stagedRangeOf(select, field, isOwn, setId)} order by l.linked_at ${end}`;
    holders = `(select h.value, coalesce((${last}), ${Number.MAX_SAFE_INTEGER}) as last from ${holders} limit -1 offset 0) h`;
  }
  const range = rangeOf(select, field, setId === undefined ? isOwn : `${isOwn} and l.linked_at <= h.last`);
  const window = `select l.row_id${keys} ${range} order by ${order} ${sql.window(query)}`;
  return sql.select(
    `select h.value as holder, (select json_group_array(row_id) from (${window})) as ids from ${holders}`,
  );
}

/** Reads only the query's window for each holder, however many documents link to it. The holders share a locale. */
async function selectWindows(select: Select, read: RelationRead, holders: Holder[]): Promise<StoredRow[]> {
  const { field, query, budget } = read;
  const { sql, table } = select;
  const { locale } = holders[0]!.row;
  const targets = sql.bind(sql.dialect.list(documentIdsOf(holders)));
  const isOwn = `l.target = h.value and l.target_locale = ${sql.bind(locale)}`;
  const { keys, order } = orderOf(select, field);
  if (keys) {
    // Inside a change set, SQLite would run the subquery again for each staged link, so the ids come first.
    const lists = await selectWindowIds(select, read, targets, isOwn);
    const links = lists.flatMap(({ holder, ids }) =>
      (JSON.parse(ids as string) as number[]).map((id) => ({ id, _holder: `${holder as string}:${locale}` })),
    );
    enforcePopulated(links.length);
    const rows = await rowsById(read, links);
    return links.flatMap(({ id, _holder }) => (rows.has(id) ? { _holder, ...rows.get(id)! } : []));
  }
  const isPostgres = sql.dialect.name === 'postgres';
  // PostgreSQL expects each target to have the average number of links. If a limit that it can see is above that, it
  // plans to read and sort all of them, where a popular target's first links are in order in the index.
  const limit =
    isPostgres && query.sort.length === 0
      ? `limit (select cast(${sql.bind(query.limit!)} as bigint)) offset cast(${sql.bind(query.offset)} as bigint)`
      : sql.window(query);
  const window = `${rangeOf(select, field, isOwn)} order by ${order} ${limit}`;
  const statement: Statement = (columns, most) =>
    isPostgres
      ? `select found.* from unnest(cast(${targets} as text[])) h(value), lateral (select ${columns} ${window}) found${atMost(most)}`
      : // SQLite has no lateral join, so there the subquery gives ids, and their rows and links are found again.
        `select ${columns} from json_each(${targets}) h cross join ${table} cross join ${linkSource(sql.dialect, field.target)} l
         where t.id in (select l.row_id ${window}) and l.relation = '${relationName(field.target, field.owningField!)}'
           and l.row_id = t.id and l.item = 0 and ${isOwn} order by ${order}${atMost(most)}`;
  return select.rows(statement, { budget, expected: holders.length * query.limit!, extra: { _holder: TARGET_KEY } });
}

/** The database cannot sort by an order that is stored in the holder. */
const hasOwnOrder = ({ field, query }: RelationRead, { values }: Holder): boolean =>
  query.sort.length === 0 && values[field.name] != null;

/** Whether `inverseRows` gives only the query's window for this holder, and not all of its links. */
const isWindowed = (read: RelationRead, holder: Holder): boolean =>
  read.query.limit !== undefined && read.visibility !== 'any' && !hasOwnOrder(read, holder);

async function inverseRows(read: RelationRead, holders: Holder[]): Promise<StoredRow[][]> {
  const { db, field, query, visibility } = read;
  // Holders that need all their links are read together, and the others by locale.
  const groupOf = (holder: Holder): string => (isWindowed(read, holder) ? holder.row.locale : '*');
  const found = new Map<string, Map<string, StoredRow[]>>();
  let total = 0;
  for (const [name, group] of groupBy(holders, groupOf)) {
    const rows = await (name === '*' ? selectAll : selectWindows)(new Select(db, query, visibility), read, group);
    enforcePopulated((total += rows.length));
    found.set(
      name,
      groupBy(rows, (row) => row._holder as string),
    );
  }
  total = 0;
  return holders.map((holder) => {
    const { row, values } = holder;
    const list = found.get(groupOf(holder))!.get(keyOf(holder)) ?? [];
    if (!hasOwnOrder(read, holder)) return list;
    // The same document can be a holder many times, and each time its list is sorted.
    enforcePopulated((total += list.length));
    const ranks = new Map(referencesIn(values, field).map((reference, rank) => [reference, rank]));
    const rankOf = (owner: StoredRow): number => ranks.get(referenceTo(owner, row.locale)) ?? ranks.size;
    return list.toSorted((a, b) => rankOf(a) - rankOf(b));
  });
}

const countsOf = (range: string, sign: '' | '-' = ''): string =>
  `select ${TARGET_KEY} as holder, ${sign}count(*) as total ${range} group by l.target, l.target_locale`;

/** PostgreSQL joins two unions row by row. So it counts the live links, less those that a set replaces, plus the set's own. */
function countsInSet(select: Select, field: RelationField, isWanted: string): string {
  const { dialect } = select.sql;
  const { target } = field;
  const setId = dialect.name === 'postgres' ? setOver(target) : undefined;
  if (setId === undefined)
    return countsOf(
      `from ${countable(dialect, `select l.target, l.target_locale ${rangeOf(select, field, isWanted)}`)} l`,
    );
  const live = rangeOf(select, field, isWanted, ['mortise_links', tableSource(target)]);
  const replaced = `${live} and t.document_id in (select s.document_id from ${stagedDocumentsOf(setId, target)})`;
  return [countsOf(live), countsOf(replaced, '-'), countsOf(stagedRangeOf(select, field, isWanted, setId))].join(
    ' union all ',
  );
}

async function inverseCounts({ db, field, query, visibility }: RelationRead, holders: Holder[]): Promise<number[]> {
  const select = new Select(db, query, visibility);
  const isWanted = select.sql.inList('l.target', documentIdsOf(holders));
  const rows = await select.sql.select(
    currentSetId() === undefined ? countsOf(rangeOf(select, field, isWanted)) : countsInSet(select, field, isWanted),
  );
  const totals = new Map<unknown, number>();
  for (const { holder, total } of rows) totals.set(holder, (totals.get(holder) ?? 0) + (total as number));
  return holders.map((holder) => totals.get(keyOf(holder)) ?? 0);
}

const KEYS_IN_A_STATEMENT = 2 * FEW_ROWS;

const withoutFields = (query: Query): Query => ({
  ...query,
  selection: { model: query.selection.model, scalars: [], children: [] },
});

/** Many keys are looked up in parts, with pauses for other requests, unless the rows must be sorted. */
async function lookUpBy(
  { db, query, visibility, budget }: LinkRead,
  name: 'id' | 'documentId',
  keys: unknown[],
  rowsForEach: number,
): Promise<StoredRow[]> {
  const size = query.sort.length > 0 ? keys.length : KEYS_IN_A_STATEMENT;
  let rows: StoredRow[] = [];
  for (let start = 0; start < keys.length; start += size) {
    if (start > 0) await setImmediate();
    const part = keys.slice(start, start + size);
    const lookup = narrow(query, fieldIs(query.selection.model, name, part));
    const found = await lookUpRows(db, lookup, visibility, { budget, expected: part.length * rowsForEach });
    rows = start === 0 ? found : rows.concat(found);
  }
  return rows;
}

async function rowsById(read: LinkRead, wanted: { id: number }[]): Promise<Map<number, StoredRow>> {
  const ids = distinct(wanted.map(({ id }) => id));
  const rows = await lookUpBy({ ...read, query: { ...read.query, sort: [] } }, 'id', ids, 1);
  return new Map(rows.map((row) => [row.id, row]));
}

const countLinks = (field: RelationField, holders: Holder[]): number =>
  holders.reduce((sum, { values }) => sum + referencesIn(values, field).length, 0);

async function ownedRows(read: RelationRead, holders: Holder[]): Promise<StoredRow[][]> {
  const { field, query, visibility } = read;
  const count = countLinks(field, holders);
  if (count === 0) return holders.map(() => []);
  enforcePopulated(count);
  const wanted = holders.map(({ row, values }) =>
    referencesIn(values, field).map((reference) => targetOf(reference, field, row.locale)),
  );
  const [documentIds, locales] = [new Set<string>(), new Set<string>()];
  for (const list of wanted)
    for (const { documentId, locale } of list) {
      documentIds.add(documentId);
      locales.add(locale);
    }
  const inLocales = narrow(query, field.target.localized ? fieldIs(field.target, 'locale', [...locales]) : ALWAYS);
  const versions = locales.size * (visibility === 'any' ? 2 : 1);
  const rows = await lookUpBy({ ...read, query: inLocales }, 'documentId', [...documentIds], versions);
  const found = groupBy(rows, ({ documentId }) => documentId);
  const lists = wanted.map((list) => {
    const linked: StoredRow[] = [];
    for (const { documentId, locale } of list)
      for (const row of found.get(documentId) ?? []) if (row.locale === locale) linked.push(row);
    return linked;
  });
  if (query.sort.length === 0) return lists;
  const ranks = new Map(rows.map((row, rank) => [row, rank]));
  return lists.map((list) => list.sort((a, b) => ranks.get(a)! - ranks.get(b)!));
}

async function localizations(read: LinkRead, holders: Holder[]): Promise<StoredRow[][]> {
  const { selection, sort } = read.query;
  if (!selection.model.localized) return holders.map(() => []);
  const rows = await lookUpBy(read, 'documentId', distinct(holders.map(({ row }) => row.documentId)), Infinity);
  if (sort.length === 0) rows.sort((a, b) => a.id - b.id);
  const found = groupBy(rows, ({ documentId }) => documentId);
  return holders.map(({ row }) => (found.get(row.documentId) ?? []).filter(({ locale }) => locale !== row.locale));
}

const isRelation = (read: LinkRead): read is RelationRead => read.field.kind === 'relation';
const isInverse = (read: LinkRead): read is RelationRead => isRelation(read) && Boolean(read.field.owningField);
const hasWindow = ({ offset, limit }: Query): boolean => offset > 0 || limit !== undefined;
const isWindowedInSql = (read: LinkRead, holder: Holder): boolean => isInverse(read) && isWindowed(read, holder);

async function readLists(read: LinkRead, holders: Holder[]): Promise<StoredRow[][]> {
  const { query, visibility } = read;
  let lists = await (isRelation(read)
    ? (read.field.owningField ? inverseRows : ownedRows)(read, holders)
    : localizations(read, holders));
  if (visibility === 'any' && query.selection.model.draftAndPublish)
    lists = lists.map((list, index) => {
      const { model, row } = holders[index]!;
      return model.draftAndPublish ? list.filter(({ _draft }) => _draft === row._draft) : list;
    });
  if (!hasWindow(query)) return lists;
  const { offset, limit = Infinity } = query;
  return lists.map((list, index) =>
    isWindowedInSql(read, holders[index]!) ? list : list.slice(offset, offset + limit),
  );
}

/** Whether the window leaves out none of the links that the holders store. */
const fitsWindow = (read: LinkRead, holders: Holder[]): boolean =>
  isRelation(read) &&
  !read.field.owningField &&
  read.query.offset === 0 &&
  holders.every(({ values }) => referencesIn(values, read.field).length <= read.query.limit!);

export async function linkedRows(
  db: Database,
  { field, query }: JoinChild,
  holders: Holder[],
  visibility: Visibility,
  budget?: ReadBudget,
): Promise<StoredRow[][]> {
  const read = { db, field, query, visibility, budget };
  if (!hasWindow(query) || fitsWindow(read, holders)) return readLists(read, holders);
  if (holders.every((holder) => isWindowedInSql(read, holder))) return readLists(read, holders);
  // The window is cut in memory, so it is found by ids first. Rows outside it then cost nothing of the budget.
  const lists = await readLists({ ...read, query: withoutFields(query), budget: undefined }, holders);
  enforcePopulated(lists.reduce((sum, { length }) => sum + length, 0));
  const byId = await rowsById(read, lists.flat());
  return lists.map((list) => list.flatMap(({ id }) => byId.get(id) ?? []));
}

export async function linkedCounts(
  db: Database,
  { field, query: given }: JoinChild,
  holders: Holder[],
  visibility: Visibility,
): Promise<number[]> {
  const query = withoutFields({ ...given, sort: [], offset: 0, limit: undefined });
  const read: LinkRead = { db, field, query, visibility, budget: undefined };
  if (isInverse(read) && visibility !== 'any') return inverseCounts(read, holders);
  return (await readLists(read, holders)).map(({ length }) => length);
}

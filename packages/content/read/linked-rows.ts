import type { Database } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import { enforce, LIMITS } from '../query/limits.ts';
import { narrow } from '../query/parse-query.ts';
import { ALWAYS, fieldIs, type JoinChild, type Query, type Visibility } from '../query/tree.ts';
import { linkSource } from '../schema/external.ts';
import type { Model, RelationField, StoredRow, Values } from '../schema/model.ts';
import { referencesIn, referenceTo, relationName, targetOf, type Target } from '../storage/links.ts';
import { lookUpRows, Select } from './select.ts';

/** A row, or a component in it, whose links are wanted. */
export interface Holder {
  model: Model;
  row: StoredRow;
  values: Values;
}

const keyOf = ({ documentId, locale }: Target): string => `${documentId}:${locale}`;
const distinct = <Value>(values: Value[]): Value[] => [...new Set(values)];

function groupBy(rows: StoredRow[], key: (row: StoredRow) => string): Map<string, StoredRow[]> {
  const groups = new Map<string, StoredRow[]>();
  for (const row of rows) remember(groups, key(row), () => []).push(row);
  return groups;
}

export const enforcePopulated = (count: number): void =>
  enforce('populatedRows', count, 'Too many linked documents', 'Ask for a smaller page, a "limit" or a "count".');

async function forward(
  db: Database,
  field: RelationField,
  query: Query,
  holders: Holder[],
  visibility: Visibility,
): Promise<StoredRow[][]> {
  const wanted = holders.map(({ row, values }) =>
    referencesIn(values, field).map((reference) => targetOf(reference, field, row.locale)),
  );
  const targets: Target[] = [];
  for (const list of wanted) for (const target of list) targets.push(target);
  if (targets.length === 0) return holders.map(() => []);
  enforcePopulated(targets.length);
  const { target: model } = field;
  const lookup = narrow(
    query,
    fieldIs(model, 'documentId', distinct(targets.map(({ documentId }) => documentId))),
    model.localized ? fieldIs(model, 'locale', distinct(targets.map(({ locale }) => locale))) : ALWAYS,
  );
  const rows = await lookUpRows(db, lookup, visibility);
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

function inverseRange({ sql, table, where }: Select, field: RelationField, holders: Holder[]): string {
  const documentIds = distinct(holders.map(({ row }) => row.documentId));
  const { locale } = holders[0]!.row;
  const isTarget =
    holders.length === 1
      ? `l.target = ${sql.bind(documentIds[0]!)} and l.target_locale = ${sql.bind(locale)}`
      : sql.inList('l.target', documentIds);
  return `from ${linkSource(field.target)} l cross join ${table} where ${isTarget}
    and ${sql.isRelation('l', relationName(field.target, field.owningField!))} and t.id = l.row_id and ${where}`;
}

const TARGET_KEY = `l.target || ':' || l.target_locale`;
const HOLDERS_AT_ONCE = 50;

/** The row on the inverse side holds no links, only the order that it was given for them, if any. */
async function inverse(
  db: Database,
  field: RelationField,
  query: Query,
  holders: Holder[],
  visibility: Visibility,
): Promise<StoredRow[][]> {
  const isPlaced = ({ values }: Holder): boolean => query.sort.length === 0 && values[field.name] != null;
  const rows: StoredRow[] = [];
  const read = async (some: Holder[], most: number): Promise<void> => {
    const select = new Select(db, query, visibility);
    // Of two documents that claim one target, the later claim holds.
    const order = select.order(field.many ? 'l.linked_at, l.row_id' : 'l.linked_at desc');
    const window = select.sql.window({ offset: 0, limit: Math.min(most, LIMITS.populatedRows + 1) });
    const text = `select ${select.columns()}, ${TARGET_KEY} as _holder ${inverseRange(select, field, some)} order by ${order}${window}`;
    for (const row of await select.rows(text)) rows.push(row);
    enforcePopulated(rows.length);
  };
  const { offset, limit } = query;
  if (limit === undefined || visibility === 'any') await read(holders, Infinity);
  else {
    // With a statement of its own, each holder's list ends at the limit, however many documents link to it.
    const each = [...new Map(holders.map((holder) => [keyOf(holder.row), holder])).values()];
    while (each.length > 0)
      await Promise.all(
        each.splice(0, HOLDERS_AT_ONCE).map((one) => read([one], isPlaced(one) ? Infinity : offset + limit)),
      );
  }
  const found = groupBy(rows, (row) => row._holder as string);
  return holders.map((holder) => {
    const { row, values } = holder;
    const list = found.get(keyOf(row)) ?? [];
    if (!isPlaced(holder)) return list;
    const ranks = new Map(referencesIn(values, field).map((reference, rank) => [reference, rank]));
    const rankOf = (owner: StoredRow): number => ranks.get(referenceTo(owner, row.locale)) ?? ranks.size;
    return list.toSorted((a, b) => rankOf(a) - rankOf(b));
  });
}

async function localizations(
  db: Database,
  query: Query,
  holders: Holder[],
  visibility: Visibility,
): Promise<StoredRow[][]> {
  const { model } = query.selection;
  if (!model.localized) return holders.map(() => []);
  const lookup = narrow(query, fieldIs(model, 'documentId', distinct(holders.map(({ row }) => row.documentId))));
  const rows = await lookUpRows(db, lookup, visibility);
  if (query.sort.length === 0) rows.sort((a, b) => a.id - b.id);
  const found = groupBy(rows, ({ documentId }) => documentId);
  return holders.map(({ row }) => (found.get(row.documentId) ?? []).filter(({ locale }) => locale !== row.locale));
}

/** For each holder, the rows that its field leads to. */
export async function linkedRows(
  db: Database,
  { field, query }: JoinChild,
  holders: Holder[],
  visibility: Visibility,
): Promise<StoredRow[][]> {
  let lists = await (field.kind === 'localizations'
    ? localizations(db, query, holders, visibility)
    : (field.owningField ? inverse : forward)(db, field, query, holders, visibility));
  if (visibility === 'any' && query.selection.model.draftAndPublish)
    lists = lists.map((list, index) => {
      const { model, row } = holders[index]!;
      return model.draftAndPublish ? list.filter(({ _draft }) => _draft === row._draft) : list;
    });
  const { offset, limit = Infinity } = query;
  return offset === 0 && limit === Infinity ? lists : lists.map((list) => list.slice(offset, offset + limit));
}

export async function linkedCounts(
  db: Database,
  child: JoinChild,
  holders: Holder[],
  visibility: Visibility,
): Promise<number[]> {
  const { field } = child;
  const query = { ...child.query, offset: 0, limit: undefined };
  if (field.kind !== 'relation' || !field.owningField || visibility === 'any')
    return (await linkedRows(db, { ...child, query }, holders, visibility)).map(({ length }) => length);
  const select = new Select(db, query, visibility);
  const rows = await select.sql.select(
    `select ${TARGET_KEY} as holder, count(*) as total ${inverseRange(select, field, holders)} group by l.target, l.target_locale`,
  );
  const totals = new Map(rows.map(({ holder, total }) => [holder, total as number]));
  return holders.map(({ row }) => totals.get(keyOf(row)) ?? 0);
}

import { setImmediate } from 'node:timers/promises';
import type { Database } from '../../database/index.ts';
import { narrow } from '../query/parse-query.ts';
import { ALWAYS, fieldIs, type JoinChild, type Query, type Visibility } from '../query/tree.ts';
import type { RelationField, StoredRow } from '../schema/model.ts';
import { referencesIn, targetOf } from '../storage/links.ts';
import type { ReadBudget } from './budget.ts';
import { distinct, enforcePopulated, groupBy, type Holder, type LinkRead } from './holders.ts';
import { inverseCounts, inverseRows, isWindowed } from './inverse-rows.ts';
import { FEW_ROWS, lookUpRows } from './select.ts';

const KEYS_IN_A_STATEMENT = 2 * FEW_ROWS;

/** The query, reading no more of each row than what names it. */
const withoutFields = (query: Query): Query => ({
  ...query,
  selection: { model: query.selection.model, scalars: [], children: [] },
});

/** Many keys are looked up in parts, with turns for other callers between them, unless the rows must be sorted. */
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

const countLinks = (field: RelationField, holders: Holder[]): number =>
  holders.reduce((sum, { values }) => sum + referencesIn(values, field).length, 0);

async function forward(read: LinkRead<RelationField>, holders: Holder[]): Promise<StoredRow[][]> {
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

const isRelation = (read: LinkRead): read is LinkRead<RelationField> => read.field.kind === 'relation';
const isInverse = (read: LinkRead): boolean => isRelation(read) && Boolean(read.field.owningField);
const hasWindow = ({ offset, limit }: Query): boolean => offset > 0 || limit !== undefined;
const isWindowedInSql = (read: LinkRead, holder: Holder): boolean =>
  isRelation(read) && isInverse(read) && isWindowed(read, holder);

async function readLists(read: LinkRead, holders: Holder[]): Promise<StoredRow[][]> {
  const { query, visibility } = read;
  let lists = await (isRelation(read)
    ? (read.field.owningField ? inverseRows : forward)(read, holders)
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

/** For each holder, the rows that its field leads to. */
export async function linkedRows(
  db: Database,
  { field, query }: JoinChild,
  holders: Holder[],
  visibility: Visibility,
  budget?: ReadBudget,
): Promise<StoredRow[][]> {
  const read = { db, field, query, visibility, budget };
  if (!hasWindow(query) || holders.every((holder) => isWindowedInSql(read, holder))) return readLists(read, holders);
  // The window is cut in memory, so it is found by ids first. Rows outside it then cost nothing of the budget.
  const lists = await readLists({ ...read, query: withoutFields(query), budget: undefined }, holders);
  enforcePopulated(lists.reduce((sum, { length }) => sum + length, 0));
  const ids = distinct(lists.flatMap((list) => list.map(({ id }) => id)));
  const rows = await lookUpBy({ ...read, query: { ...query, sort: [] } }, 'id', ids, 1);
  const byId = new Map(rows.map((row) => [row.id, row]));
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
  if (isRelation(read) && isInverse(read) && visibility !== 'any') return inverseCounts(read, holders);
  return (await readLists(read, holders)).map(({ length }) => length);
}

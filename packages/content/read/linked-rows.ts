import type { Database } from '../../database/index.ts';
import { narrow } from '../query/parse-query.ts';
import { ALWAYS, fieldIs, type JoinChild, type Query, type Visibility } from '../query/tree.ts';
import type { RelationField, StoredRow } from '../schema/model.ts';
import { referencesIn, targetOf, type Target } from '../storage/links.ts';
import { distinct, enforcePopulated, groupBy, type Holder } from './holders.ts';
import { inverseCounts, inverseRows } from './inverse-rows.ts';
import { lookUpRows } from './select.ts';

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
    : (field.owningField ? inverseRows : forward)(db, field, query, holders, visibility));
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
  return inverseCounts(db, field, query, holders, visibility);
}

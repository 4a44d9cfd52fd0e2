// Filters and sorts the items of a component field, for all the documents of a level.
import type { Database } from '../../database/index.ts';
import {
  ALWAYS,
  narrowsItems,
  type ComponentChild,
  type Condition,
  type ItemQuery,
  type SortValue,
  type Visibility,
} from '../query/tree.ts';
import { itemsOf, modelOfItem, type Item } from '../schema/model.ts';
import type { Holder } from './linked-rows.ts';
import { selectItems } from './row-checks.ts';
import { sizeOf } from './select.ts';
import type { Yielder } from './yielder.ts';

/** Filtering the items of one list counts as this many bytes of work. */
const STATEMENT_BYTES = 5000;
/** Holders share a statement until their rows have this size. */
const BATCH_BYTES = 500_000;

function testsItemsOnly(condition: Condition): boolean {
  if ('terms' in condition) return condition.terms.every(testsItemsOnly);
  if (condition.type === 'some') return condition.field.kind === 'component' && testsItemsOnly(condition.term);
  return condition.type === 'test' || (condition.type === 'not' && testsItemsOnly(condition.term));
}

const sortsItemsOnly = (value: SortValue): boolean =>
  value.when === ALWAYS && (!('inner' in value) || (value.field.kind === 'component' && sortsItemsOnly(value.inner)));

/** A link or a grant's condition belongs to one row, so a query that has either runs for each holder. */
const needsRow = ({ where, sort }: ItemQuery): boolean =>
  !testsItemsOnly(where) || !sort.every(({ value }) => sortsItemsOnly(value));

async function filterBatch(
  db: Database,
  visibility: Visibility,
  { field, items: queries }: ComponentChild,
  holders: Holder[],
): Promise<Item[][]> {
  // One row can be a holder several times, so each time gets copies of its items.
  const lists = holders.map(({ values }) => itemsOf(values[field.name]).map((item) => ({ ...item })));
  const ranks = new Map<Item, number>();
  const { model, row } = holders[0]!;
  for (const [component, query] of queries) {
    const own = lists.flat().filter((item) => modelOfItem(field, item) === component);
    const kept =
      own.length > 0 && narrowsItems(query) ? await selectItems(db, { model, row, visibility }, own, query) : own;
    for (const item of kept) ranks.set(item, ranks.size);
  }
  const keptLists = lists.map((list) => list.filter((item) => ranks.has(item)));
  // A zone keeps its own order, and its components' filters only leave items out.
  return field.zone ? keptLists : keptLists.map((list) => list.sort((a, b) => ranks.get(a)! - ranks.get(b)!));
}

export async function filterItems(
  db: Database,
  visibility: Visibility,
  child: ComponentChild,
  holders: Holder[],
  yielder: Yielder,
): Promise<Item[][]> {
  const most = [...child.items.values()].some(needsRow) ? 1 : BATCH_BYTES;
  const lists: Item[][] = [];
  while (lists.length < holders.length) {
    let [end, bytes] = [lists.length, 0];
    while (end < holders.length && bytes < most) bytes += Math.max(1, sizeOf(holders[end++]!.row));
    if (yielder.isDue(STATEMENT_BYTES + bytes)) await yielder.pause();
    for (const list of await filterBatch(db, visibility, child, holders.slice(lists.length, end))) lists.push(list);
  }
  return lists;
}

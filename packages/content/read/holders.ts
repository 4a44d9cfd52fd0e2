import type { Database } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import { enforce } from '../query/limits.ts';
import type { JoinField, Query, Visibility } from '../query/tree.ts';
import type { Model, StoredRow, Values } from '../schema/model.ts';
import type { ReadBudget } from './budget.ts';

/** A row, or a component in it, whose links are wanted. */
export interface Holder {
  model: Model;
  row: StoredRow;
  values: Values;
}

/** The reading of one populated field. */
export interface LinkRead<Field extends JoinField = JoinField> {
  db: Database;
  field: Field;
  query: Query;
  visibility: Visibility;
  budget: ReadBudget | undefined;
}

export const distinct = <Value>(values: Value[]): Value[] => [...new Set(values)];

export function groupBy<Item>(items: readonly Item[], key: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) remember(groups, key(item), () => []).push(item);
  return groups;
}

export const enforcePopulated = (count: number): void =>
  enforce('populatedRows', count, 'Too many linked documents', 'Ask for a smaller page, a "limit" or a "count".');

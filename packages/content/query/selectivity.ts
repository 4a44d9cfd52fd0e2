// These functions guess from a condition's shape how many rows it keeps. They choose a plan and never change a result.
import { indexedColumns, isFacet, isUnique } from '../storage/indexes.ts';
import type { Comparison, Condition, Test } from './tree.ts';

const SELECTIVE: readonly Comparison[] = ['eq', 'in', 'contains', 'startsWith', 'endsWith'];

/** Whether every way to meet the condition passes a test that `fits`. */
function requires(condition: Condition, fits: (test: Test) => boolean, followsLinks: boolean): boolean {
  const holds = (term: Condition): boolean => requires(term, fits, followsLinks);
  if (condition.type === 'test') return !condition.negated && fits(condition);
  if (condition.type === 'and') return condition.terms.some(holds);
  if (condition.type === 'or') return condition.terms.every(holds);
  return condition.type === 'some' && followsLinks && !condition.orNone && holds(condition.term);
}

const isSelective = ({ field, comparison }: Test): boolean =>
  SELECTIVE.includes(comparison) && field.name !== 'locale' && !isFacet(field);

const isKeyLookup = ({ field, comparison, ignoreCase }: Test): boolean =>
  (comparison === 'eq' || comparison === 'in') &&
  !ignoreCase &&
  (field.name === 'id' || field.name === 'documentId' || isUnique(field));

const isIndexLookup = ({ field, comparison, ignoreCase }: Test): boolean =>
  (comparison === 'eq' || comparison === 'in') &&
  !ignoreCase &&
  !isFacet(field) &&
  indexedColumns(field.parent).some(([first]) => first === field.column);

export const findsByIndex = (condition: Condition): boolean => requires(condition, isIndexLookup, false);

export const matchesFew = (condition: Condition): boolean => requires(condition, isSelective, true);

/** Whether it keeps few rows only because of what they link to. */
export const linksToFew = (condition: Condition): boolean =>
  matchesFew(condition) && !requires(condition, isSelective, false);

export const findsByKey = (condition: Condition): boolean => requires(condition, isKeyLookup, false);

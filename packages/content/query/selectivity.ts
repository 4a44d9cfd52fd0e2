// Guesses at how many rows a condition keeps, from its shape alone. They choose a plan, and never change a result.
import { isFacet, isUnique } from '../storage/indexes.ts';
import type { Comparison, Condition, Test } from './tree.ts';

const NAMING: readonly Comparison[] = ['eq', 'in', 'contains', 'startsWith', 'endsWith'];

/** Whether every way to meet the condition passes a test that `fits`. */
function demands(condition: Condition, fits: (test: Test) => boolean, followsLinks: boolean): boolean {
  const holds = (term: Condition): boolean => demands(term, fits, followsLinks);
  if (condition.type === 'test') return !condition.negated && fits(condition);
  if (condition.type === 'and') return condition.terms.some(holds);
  if (condition.type === 'or') return condition.terms.every(holds);
  return condition.type === 'some' && followsLinks && !condition.orNone && holds(condition.term);
}

const names = ({ field, comparison }: Test): boolean =>
  NAMING.includes(comparison) && field.name !== 'locale' && !isFacet(field);

const isKeyLookup = ({ field, comparison, ignoreCase }: Test): boolean =>
  (comparison === 'eq' || comparison === 'in') &&
  !ignoreCase &&
  (field.name === 'id' || field.name === 'documentId' || isUnique(field));

export const matchesFew = (condition: Condition): boolean => demands(condition, names, true);

export const findsByKey = (condition: Condition): boolean => demands(condition, isKeyLookup, false);

import { foldCase } from '../../database/index.ts';
import { errors, suggest, toArray } from '../../utils/index.ts';
import type { CreatorField, ScalarField } from '../schema/model.ts';
import { SCALARS, storageOf, type Storage } from '../schema/scalars.ts';
import { enforce } from './limits.ts';
import type { Place } from './parse-filters.ts';
import { allOf, anyOf, NEVER, type Comparison, type Condition } from './tree.ts';
import type { View } from './view.ts';

interface Operator {
  comparison: Comparison | 'between';
  negated?: boolean;
  ignoreCase?: boolean;
}

const OPERATORS = new Map<string, Operator>(
  Object.entries({
    $eq: { comparison: 'eq' },
    $eqi: { comparison: 'eq', ignoreCase: true },
    $ne: { comparison: 'eq', negated: true },
    $nei: { comparison: 'eq', negated: true, ignoreCase: true },
    $lt: { comparison: 'lt' },
    $lte: { comparison: 'lte' },
    $gt: { comparison: 'gt' },
    $gte: { comparison: 'gte' },
    $between: { comparison: 'between' },
    $in: { comparison: 'in' },
    $notIn: { comparison: 'in', negated: true },
    $null: { comparison: 'null' },
    $notNull: { comparison: 'null', negated: true },
    $contains: { comparison: 'contains' },
    $containsi: { comparison: 'contains', ignoreCase: true },
    $notContains: { comparison: 'contains', negated: true },
    $notContainsi: { comparison: 'contains', negated: true, ignoreCase: true },
    $startsWith: { comparison: 'startsWith' },
    $startsWithi: { comparison: 'startsWith', ignoreCase: true },
    $endsWith: { comparison: 'endsWith' },
    $endsWithi: { comparison: 'endsWith', ignoreCase: true },
  } as const),
);

export const FILTER_OPERATORS: readonly string[] = [...OPERATORS.keys()];

/** Types that both databases write the same way as text. */
const TEXT_LIKE: readonly Storage[] = ['text', 'json', 'integer', 'biginteger', 'date'];

export const comparesText = ({ comparison, ignoreCase }: Operator): boolean =>
  ignoreCase === true || comparison === 'contains' || comparison === 'startsWith' || comparison === 'endsWith';

/** One operator with its operand, such as `$gt: 5`. */
export function parseOperator(
  view: View,
  field: ScalarField | CreatorField,
  name: string,
  operand: unknown,
  { inverted, isUnderNot }: Place,
): Condition {
  const operator = OPERATORS.get(name);
  if (!operator) {
    const advice = /like|regex|match/i.test(name)
      ? 'Use "$containsi", "$startsWithi" or "$endsWithi".'
      : suggest(name, FILTER_OPERATORS);
    throw view.invalid(`${field.name}.${name}`, 'filters', advice);
  }
  const fail = (problem: string): never => {
    throw new errors.ValidationError(`Invalid filter on ${view.pathTo(field.name)}: ${name} ${problem}.`);
  };
  const type = field.kind === 'creator' ? 'integer' : field.type;
  const storage = storageOf({ type });
  const asText = storage === 'json' || (comparesText(operator) && TEXT_LIKE.includes(storage));
  if (!asText && comparesText(operator) && operator.comparison !== 'eq') fail(`does not apply to a ${type}`);
  const ignoreCase = asText && operator.ignoreCase === true;
  const scalar = SCALARS[asText ? 'string' : type];
  const read = (value: unknown): unknown => {
    const stored = scalar.read(value) ?? fail(`needs ${scalar.expected}`);
    return ignoreCase ? foldCase(stored as string) : stored;
  };
  const negated = inverted !== (operator.negated === true);
  const test = (comparison: Comparison, value: unknown, not: boolean = negated): Condition => {
    view.spend();
    return { type: 'test', field, comparison, value, ignoreCase, negated: not };
  };

  const { comparison } = operator;
  const operands = toArray(operand);
  if (operands.includes(undefined)) {
    // Leaving the test out would match every document. As in Strapi, no text equals undefined, and other types refuse
    // it. A negation is refused too, except in "any document but this one", which apps ask before this one has an id.
    const isAnyOther = field.name === 'documentId' && !comparesText(operator);
    if (storage !== 'text' || comparison === 'null' || isUnderNot || (negated && !isAnyOther))
      fail('has the value undefined. Give it a value, or leave the key out');
    if (comparison === 'between') return NEVER;
  }
  if (comparison === 'null') return test('null', null, negated === (SCALARS.boolean.read(operand) ?? Boolean(operand)));
  enforce('listLength', operands.length, `Too many values for ${name}`, 'Split the list over several requests.');
  if (comparison === 'in') return test('in', operands.filter((value) => value != null).map(read));
  if (comparison === 'between') {
    if (operands.length !== 2) fail('needs two values, the lowest and the highest');
    return (negated ? anyOf : allOf)([test('gte', read(operands[0])), test('lte', read(operands[1]))]);
  }
  // A list means any of its values, and its negation none of them.
  const tests = operands
    .filter((value) => value !== undefined)
    .map((value) => (value === null && comparison === 'eq' ? test('null', null) : test(comparison, read(value))));
  return (negated ? allOf : anyOf)(tests);
}

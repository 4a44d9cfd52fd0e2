import { foldCase } from '../../database/index.ts';
import { errors, isRecord, suggest, toArray } from '../../utils/index.ts';
import type { ComponentField, MorphField, CreatorField, Field, ScalarField } from '../schema/model.ts';
import { SCALARS, storageOf, type Storage } from '../schema/scalars.ts';
import { enforce } from './limits.ts';
import { listOf } from './spellings.ts';
import { allOf, ALWAYS, anyOf, NEVER, type Comparison, type Condition, type JoinField } from './tree.ts';
import type { View } from './view.ts';
import { COMPONENT_KEY, componentKeyOf, isItemOf, ZoneClauses } from './zone-items.ts';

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

/** Both databases write these types as the same text. */
const TEXT_LIKE: readonly Storage[] = ['text', 'json', 'integer', 'biginteger', 'date'];

export const comparesText = ({ comparison, ignoreCase }: Operator): boolean =>
  ignoreCase === true || comparison === 'contains' || comparison === 'startsWith' || comparison === 'endsWith';

function parseOperator(
  view: View,
  field: ScalarField | CreatorField,
  name: string,
  operand: unknown,
  { inverted, isUnderNot }: Position,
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
    view.countTerm();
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
  // Apps pass a URL's parameter as an id, and expect to find nothing if it is no number. A negation would match every
  // document, so it is still refused, and so is a caller's filter.
  const isLookup = field.name === 'id' && !negated && !isUnderNot && view.access.isForCaller === undefined;
  const candidates =
    isLookup && (comparison === 'eq' || comparison === 'in')
      ? operands.filter((value) =>
          typeof value === 'string' ? scalar.read(value) !== undefined : !Number.isNaN(value),
        )
      : operands;
  if (comparison === 'in') return test('in', candidates.filter((value) => value != null).map(read));
  if (comparison === 'between') {
    if (operands.length !== 2) fail('needs two values, the lowest and the highest');
    return (negated ? anyOf : allOf)([test('gte', read(operands[0])), test('lte', read(operands[1]))]);
  }
  // A list means any of its values, and its negation none of them.
  const tests = candidates
    .filter((value) => value !== undefined)
    .map((value) => (value === null && comparison === 'eq' ? test('null', null) : test(comparison, read(value))));
  return (negated ? allOf : anyOf)(tests);
}

/** Holds the clauses of a guarded caller among those of the app. Without a guard it means the same as `$and`. */
export const CALLER_KEY = '$caller';

const LOGICAL_KEYS = new Set(['$and', '$or', '$not', CALLER_KEY]);

/** Negation is pushed down to the tests, so that a guard's conditions stay outside it. */
interface Position {
  inverted: boolean;
  /** There is a `$not` further out, even if it has been applied to a whole list already. */
  isUnderNot?: boolean;
  depth: number;
  isCallers?: boolean;
}

/** Undefined stands for a filter that says nothing, such as `{}`, which is dropped wherever it stands. */
type Parsed = Condition | undefined;
type ParseEntry = (key: string, value: unknown, position: Position) => Parsed;

function join(conjunction: boolean, { inverted }: Position, parts: Parsed[]): Parsed {
  const terms = parts.filter((term) => term !== undefined);
  if (terms.length === 0) return undefined;
  return conjunction === inverted ? anyOf(terms) : allOf(terms);
}

/** Handles `$and`, `$or` and `$not`, which may stand at any level, and hands every other key to `parseEntry`. */
function parseLogic(value: unknown, outer: Position, parseEntry: ParseEntry): Parsed {
  const position = { ...outer, depth: outer.depth + 1 };
  enforce('filterDepth', position.depth, 'The filters are nested too deeply', 'Flatten them.');
  if (!isRecord(value)) {
    if (!Array.isArray(value)) return parseEntry('$eq', value, position);
    if (!value.some(isRecord)) return parseEntry('$in', value, position);
    return join(
      false,
      position,
      value.map((term) => parseLogic(term, position, parseEntry)),
    );
  }
  const parts = Object.entries(value).map(([key, inner]): Parsed => {
    if (!LOGICAL_KEYS.has(key)) return parseEntry(key, inner, position);
    if (listOf(inner).includes(undefined))
      throw new errors.ValidationError(`Invalid filter: ${key} holds undefined. Give a filter, or leave it out.`);
    if (key === '$not')
      return parseLogic(inner, { ...position, inverted: !position.inverted, isUnderNot: true }, parseEntry);
    const within = key === CALLER_KEY ? { ...position, isCallers: true } : position;
    return join(
      key !== '$or',
      position,
      listOf(inner).map((term) => parseLogic(term, within, parseEntry)),
    );
  });
  return join(true, position, parts);
}

function parseScalar(view: View, field: ScalarField | CreatorField, value: unknown, position: Position): Parsed {
  return parseLogic(value, position, (key, operand, here) => {
    if (field.kind === 'creator' && key === 'id') return parseScalar(view, field, operand, here);
    if (field.kind === 'creator' && !key.startsWith('$'))
      throw view.invalid(`${field.name}.${key}`, 'filters', `Filter on ${field.name}.id.`);
    return parseOperator(view, field, key, isRecord(operand) ? listOf(operand) : operand, here);
  });
}

/** Whether a condition holds where every value is null, which is how a missing item or link counts. */
function matchesMissing(condition: Condition): boolean {
  switch (condition.type) {
    case 'test':
      if (condition.comparison === 'in') return condition.negated && (condition.value as unknown[]).length === 0;
      return condition.comparison === 'null' && !condition.negated;
    case 'and':
      return condition.terms.every(matchesMissing);
    case 'or':
      return condition.terms.some(matchesMissing);
    case 'not':
      return !matchesMissing(condition.term);
    case 'some':
      return condition.orNone;
    default:
      return true;
  }
}

/** The only filter on a file's `related` is `{ $notNull: true }` or `{ $notNull: false }`. */
function asksIfUsed(value: unknown): boolean | undefined {
  const isSole = isRecord(value) && Object.keys(value).length === 1;
  return isSole && typeof value.$notNull === 'boolean' ? value.$notNull : undefined;
}

/** One item must meet the whole filter. An item never meets a clause about a field that its component does not have. */
function parseZone(view: View, field: ComponentField, value: unknown, position: Position): Parsed {
  const views = field.components.map((component) => view.inside(field, component));
  const clauses = new ZoneClauses();
  const keys: string[] = [];
  const terms = views.map((inner) => {
    let place = 0;
    return parseLogic(value, { ...position, inverted: false }, (key, operand, here) => {
      const [name, filter] = key.startsWith('$') ? ['id', { [key]: operand }] : [key, operand];
      keys[place] = name;
      const isKey = name === COMPONENT_KEY;
      const parsed = clauses.attempt(place++, isKey ? componentKeyOf(inner.model) : inner.find(name), (found) =>
        isKey
          ? parseScalar(inner, found as ScalarField, filter, here)
          : parseField(inner, inner.field(name, 'filters'), filter, here),
      );
      return parsed === null ? NEVER : parsed;
    });
  });
  clauses.check(keys, (key) => {
    const names = views.flatMap((inner) => inner.visibleFields().map(({ name }) => name));
    return views[0]!.invalid(key, 'filters', suggest(key, [COMPONENT_KEY, ...new Set(names)]));
  });
  if (views.length > 0 && terms.every((term) => term === undefined || (term === NEVER && terms.includes(undefined))))
    return undefined;
  const term = anyOf(terms.map((one, index) => allOf([isItemOf(views[index]!.model), one ?? ALWAYS])));
  // The items of a component that has left the zone are kept, and must not count.
  const visible = anyOf(field.components.map(isItemOf));
  const orNone = terms.length > 0 && terms.every((one) => one !== undefined && matchesMissing(one));
  const some: Condition = { type: 'some', field, term, visible: orNone ? visible : ALWAYS, orNone };
  return position.inverted ? { type: 'not', term: some } : some;
}

function parseNested(
  view: View,
  field: ComponentField | JoinField | MorphField,
  value: unknown,
  position: Position,
): Parsed {
  if (field.kind === 'morph' && field.users && !view.access.hidesPrivate && asksIfUsed(value) !== undefined) {
    const used: Condition = { type: 'usedFile', types: field.users };
    return asksIfUsed(value) === position.inverted ? { type: 'not', term: used } : used;
  }
  if (field.kind === 'morph')
    throw view.invalid(field.name, 'filters', 'A polymorphic relation cannot be filtered on. Query its inverse side.');
  if (field.kind === 'component' && field.zone) return parseZone(view, field, value, position);
  const inner = field.kind === 'component' ? view.inside(field, field.components[0]!) : view.across(field);
  // "Not tagged x" must leave out a document that is tagged x and y, so a list is negated as a whole.
  const negateList = position.inverted && (field.kind === 'localizations' || field.many);
  const term = parseFields(inner, value, { ...position, inverted: position.inverted && !negateList }, true);
  if (!term) return undefined;
  const visible = field.kind === 'component' ? ALWAYS : inner.access.where;
  const some: Condition = { type: 'some', field, term, visible, orNone: matchesMissing(term) };
  return negateList ? { type: 'not', term: some } : some;
}

function parseField(view: View, field: Field, value: unknown, position: Position): Parsed {
  const parsed =
    field.kind === 'scalar' || field.kind === 'creator'
      ? parseScalar(view, field, value, position)
      : parseNested(view, field, value, position);
  return parsed && allOf([view.when(field), parsed]);
}

function holdsCallerKey(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(holdsCallerKey);
  return isRecord(value) && (CALLER_KEY in value || Object.values(value).some(holdsCallerKey));
}

/** Inside a relation or component, an operator without a field is about its id, or its documentId if given one. */
function parseFields(own: View, filters: unknown, position: Position, nested: boolean, callerView?: View): Parsed {
  return parseLogic(filters, position, (key, value, here) => {
    // A relation below which the app has moved the caller's clauses is followed with the caller's guard too.
    const view = callerView && (here.isCallers || holdsCallerKey(value)) ? callerView : own;
    if (!nested || !key.startsWith('$')) return parseField(view, view.field(key, 'filters'), value, here);
    const byDocumentId =
      !/null/i.test(key) &&
      listOf(value).some((id) => typeof id === 'string' && SCALARS.integer.read(id) === undefined);
    return parseField(view, view.field(byDocumentId ? 'documentId' : 'id', 'filters'), { [key]: value }, here);
  });
}

/** With `callerView`, the clauses under `$caller` are checked against that view instead. */
export function parseFilters(view: View, filters: unknown, callerView?: View): Condition {
  if (filters == null || filters === '') return ALWAYS;
  const parts = listOf(filters);
  if (!parts.every(isRecord))
    throw new errors.ValidationError('The filters must be an object, such as { "title": { "$contains": "oak" } }.');
  return parseFields(view, { $and: parts }, { inverted: false, depth: 0 }, false, callerView) ?? ALWAYS;
}

const SEARCHED_TYPES = new Set(['string', 'text', 'richtext', 'uid', 'email', 'enumeration', 'integer', 'biginteger']);

/** `_q` looks for the text in every field that is not private. */
export function parseSearch(view: View, text: unknown): Condition {
  if (text == null || text === '') return ALWAYS;
  const searched = view
    .visibleFields()
    .filter((field) => field.kind === 'scalar' && SEARCHED_TYPES.has(field.type) && !field.private)
    .filter(({ name, attribute }) => attribute.searchable !== false && name !== 'locale');
  return anyOf(
    searched.map((field) => parseField(view, field, { $containsi: text }, { inverted: false, depth: 0 }) ?? NEVER),
  );
}

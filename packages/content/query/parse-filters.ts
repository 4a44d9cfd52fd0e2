import { errors, isRecord } from '../../utils/index.ts';
import type { ComponentField, CreatorField, Field, ScalarField } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import { enforce } from './limits.ts';
import { parseOperator } from './parse-operators.ts';
import { listOf } from './spellings.ts';
import { allOf, ALWAYS, anyOf, NEVER, type Condition, type JoinField } from './tree.ts';
import type { View } from './view.ts';

/** Holds the clauses of a guarded caller among those of the app. Without a guard it means the same as `$and`. */
export const CALLER_KEY = '$caller';

const LOGICAL_KEYS = new Set(['$and', '$or', '$not', CALLER_KEY]);

/** Where in a filter the parser is. Negation is pushed down to the tests, so that a guard's conditions stay outside it. */
export interface Place {
  inverted: boolean;
  /** There is a `$not` further out, even if it has been applied to a whole list already. */
  isUnderNot?: boolean;
  depth: number;
  /** The clauses are those under `$caller`. */
  isCallers?: boolean;
}

/** Undefined stands for a filter that says nothing, such as `{}`, which is dropped wherever it stands. */
type Parsed = Condition | undefined;
type ParseEntry = (key: string, value: unknown, place: Place) => Parsed;

function join(conjunction: boolean, { inverted }: Place, parts: Parsed[]): Parsed {
  const terms = parts.filter((term) => term !== undefined);
  if (terms.length === 0) return undefined;
  return conjunction === inverted ? anyOf(terms) : allOf(terms);
}

/** Handles `$and`, `$or` and `$not`, which may stand at any level, and hands every other key to `parseEntry`. */
function parseLogic(value: unknown, outer: Place, parseEntry: ParseEntry): Parsed {
  const place = { ...outer, depth: outer.depth + 1 };
  enforce('filterDepth', place.depth, 'The filters are nested too deeply', 'Flatten them.');
  if (!isRecord(value)) {
    if (!Array.isArray(value)) return parseEntry('$eq', value, place);
    if (!value.some(isRecord)) return parseEntry('$in', value, place);
    return join(
      false,
      place,
      value.map((term) => parseLogic(term, place, parseEntry)),
    );
  }
  const parts = Object.entries(value).map(([key, inner]): Parsed => {
    if (!LOGICAL_KEYS.has(key)) return parseEntry(key, inner, place);
    if (listOf(inner).includes(undefined))
      throw new errors.ValidationError(`Invalid filter: ${key} holds undefined. Give a filter, or leave it out.`);
    if (key === '$not') return parseLogic(inner, { ...place, inverted: !place.inverted, isUnderNot: true }, parseEntry);
    const within = key === CALLER_KEY ? { ...place, isCallers: true } : place;
    return join(
      key !== '$or',
      place,
      listOf(inner).map((term) => parseLogic(term, within, parseEntry)),
    );
  });
  return join(true, place, parts);
}

function parseScalar(view: View, field: ScalarField | CreatorField, value: unknown, place: Place): Parsed {
  return parseLogic(value, place, (key, operand, here) => {
    if (field.kind === 'creator' && key === 'id') return parseScalar(view, field, operand, here);
    if (field.kind === 'creator' && !key.startsWith('$'))
      throw view.invalid(`${field.name}.${key}`, 'filters', `Filter on ${field.name}.id.`);
    return parseOperator(view, field, key, isRecord(operand) ? listOf(operand) : operand, here);
  });
}

/** Whether a condition holds where every value is null, which is how a missing item or link counts. */
function holdsForNothing(condition: Condition): boolean {
  switch (condition.type) {
    case 'test':
      if (condition.comparison === 'in') return condition.negated && (condition.value as unknown[]).length === 0;
      return condition.comparison === 'null' && !condition.negated;
    case 'and':
      return condition.terms.every(holdsForNothing);
    case 'or':
      return condition.terms.some(holdsForNothing);
    case 'not':
      return !holdsForNothing(condition.term);
    case 'some':
      return condition.orNone;
    default:
      return true;
  }
}

function parseNested(view: View, field: ComponentField | JoinField, value: unknown, place: Place): Parsed {
  if (field.kind === 'component' && field.zone)
    throw view.invalid(field.name, 'filters', 'A dynamic zone cannot be filtered on.');
  const inner = field.kind === 'component' ? view.inside(field, field.components[0]!) : view.across(field);
  // "Not tagged x" must leave out a document that is tagged x and y, so a list is negated as a whole.
  const negateList = place.inverted && (field.kind === 'localizations' || field.many);
  const term = parseFields(inner, value, { ...place, inverted: place.inverted && !negateList }, true);
  if (!term) return undefined;
  const visible = field.kind === 'component' ? ALWAYS : inner.access.where;
  const some: Condition = { type: 'some', field, term, visible, orNone: holdsForNothing(term) };
  return negateList ? { type: 'not', term: some } : some;
}

function parseField(view: View, field: Field, value: unknown, place: Place): Parsed {
  const parsed =
    field.kind === 'scalar' || field.kind === 'creator'
      ? parseScalar(view, field, value, place)
      : parseNested(view, field, value, place);
  return parsed && allOf([view.when(field), parsed]);
}

function holdsCallerKey(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(holdsCallerKey);
  return isRecord(value) && (CALLER_KEY in value || Object.values(value).some(holdsCallerKey));
}

/** Inside a relation or component, an operator without a field is about its id, or its documentId if given one. */
function parseFields(own: View, filters: unknown, place: Place, nested: boolean, callerView?: View): Parsed {
  return parseLogic(filters, place, (key, value, here) => {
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

/** `_q`: the text appears in any field that is not private. */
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

import { errors, isRecord } from '../../utils/index.ts';
import { accessOf, type Access } from '../guard/access.ts';
import type { Field } from '../schema/model.ts';
import { sameValue } from '../storage/rows.ts';
import { listOf, parseFilters } from './parse-filters.ts';
import { allOf, ALWAYS, type Condition } from './tree.ts';
import { View } from './view.ts';

/** One field of the queried type, and all that a filter asks of it in one place. */
type Clause = [name: string, value: unknown];

/** Says whether a field is held to the guard, and hears of each one where that lets more rows through. */
interface Holding {
  covers(field: Field): boolean;
  onWidened(field: Field): void;
}

/** The parts of a filter that must all hold, each with one key. */
function conjunctsOf(filters: unknown): unknown[] {
  return (filters == null || filters === '' ? [] : listOf(filters)).flatMap((part) =>
    isRecord(part)
      ? Object.entries(part).flatMap(([key, value]) => (key === '$and' ? conjunctsOf(value) : [{ [key]: value }]))
      : [part],
  );
}

function clausesOf(filters: unknown): Clause[] {
  return listOf(filters).flatMap((part) => {
    if (!isRecord(part)) return Array.isArray(part) ? clausesOf(part) : [];
    return Object.entries(part).flatMap(([key, value]): Clause[] => {
      if (value === undefined) return [];
      return key.startsWith('$') ? clausesOf(value) : [[key, value]];
    });
  });
}

const occurrences = (clause: Clause, among: readonly Clause[]): number =>
  among.filter(([name, value]) => name === clause[0] && sameValue(value, clause[1])).length;

/** Whether one of `among` has been moved below a relation or component. */
const embeds = ([, value]: Clause, among: readonly Clause[]): boolean =>
  clausesOf(value).some((inner) => occurrences(inner, among) > 0 || embeds(inner, among));

/** Makes a condition that was parsed without a guard blind to hidden rows. Only the app can name a hidden field. */
function hold(condition: Condition, view: View, holding: Holding, isNegated: boolean = false): Condition {
  if ('terms' in condition)
    return { ...condition, terms: condition.terms.map((term) => hold(term, view, holding, isNegated)) };
  const node = condition.type === 'not' ? condition.term : condition;
  if (!('field' in node) || !holding.covers(node.field)) return condition;
  const isSeen = view.sees(node.field);
  if (!isSeen && node.field.kind !== 'relation') return condition;
  const when = isSeen ? view.when(node.field) : ALWAYS;
  if (isNegated && when !== ALWAYS) holding.onWidened(node.field);
  if (node.type === 'test') return allOf([when, node]);

  const { field } = node;
  const inner = field.kind === 'component' ? view.inside(field, field.components[0]!) : view.across(field);
  const visible = field.kind === 'component' || !isSeen ? ALWAYS : inner.access.where;
  const negatesInner = isNegated || node !== condition;
  if (visible !== ALWAYS && (negatesInner || node.orNone)) holding.onWidened(field);
  const term = hold(node.term, inner, { covers: () => true, onWidened: () => holding.onWidened(field) }, negatesInner);
  const some = { ...node, visible, term };
  return allOf([when, node === condition ? some : { type: 'not', term: some }]);
}

/**
 * The filter that the app's middlewares and hooks made of a caller's. What the app added sees everything. The caller's
 * part must not, wherever it has been moved, or the result would tell of documents that the caller may not read.
 * A part that could be either is held to the guard, and refused if that might loosen a restriction of the app's.
 */
export function parseChangedFilters(access: Access, given: unknown, changed: unknown): Condition {
  const guarded = new View(access);
  const asGiven = parseFilters(guarded, given);
  if (sameValue(given, changed)) return asGiven;
  const unguarded = new View(accessOf(undefined, 'read', access.model));
  const [own, all] = [clausesOf(given), clausesOf(changed)];
  const named = new Set(own.map(([name]) => name));
  const rewritten = new Set(own.filter((clause) => occurrences(clause, all) === 0).map(([name]) => name));
  const mayBeOwn = (clause: Clause): boolean =>
    rewritten.has(clause[0]) || occurrences(clause, own) > 0 || embeds(clause, own);

  function parse(conjunct: unknown): Condition {
    const parsed = parseFilters(unguarded, { $and: [conjunct] });
    const clauses = clausesOf(conjunct).filter((clause) => named.has(clause[0]) || embeds(clause, own));
    if (!clauses.some(mayBeOwn)) return parsed;
    const doubtful = clauses.filter((clause) => occurrences(clause, all) > occurrences(clause, own));
    return hold(parsed, guarded, {
      covers: ({ name }) => clauses.some((clause) => clause[0] === name),
      onWidened({ name }) {
        if (!doubtful.some((clause) => clause[0] === name)) return;
        const advice = named.has(name) ? `Leave "${name}" out of them.` : 'Leave relations out of them.';
        throw new errors.ForbiddenError(
          `The filters cannot be told apart from the app's own, and reach what you may not read. ${advice}`,
        );
      },
    });
  }
  return allOf(conjunctsOf(changed).map(parse));
}

import { errors, isRecord } from '../../utils/index.ts';
import { accessOf, type Access } from '../guard/access.ts';
import type { Field } from '../schema/model.ts';
import { sameValue } from '../storage/rows.ts';
import { clausesOf, isCallersOwn, tally, type Clause } from './clauses.ts';
import { listOf, parseFilters } from './parse-filters.ts';
import { allOf, ALWAYS, type Condition } from './tree.ts';
import { View } from './view.ts';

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

const namesOf = (clauses: readonly Clause[]): Set<string> => new Set(clauses.map(({ name }) => name));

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
  if (given === changed) return asGiven;
  const all = clausesOf(changed);
  if (all.every(isCallersOwn) && sameValue(given, changed)) return asGiven;
  const unguarded = new View(accessOf(undefined, 'read', access.model));
  const own = clausesOf(given);
  const [timesSent, timesNow] = [tally(own), tally(all)];
  const named = namesOf(own);
  const rewritten = namesOf(own.filter((clause) => timesNow(clause) === 0));
  const replaced = tally(all.filter((clause) => !isCallersOwn(clause)));
  /** Whether one of the caller's clauses has been moved below this relation or component. */
  const embeds = ({ value }: Clause): boolean =>
    clausesOf(value).some((inner) => timesSent(inner) > 0 || embeds(inner));
  const mayBeOwn = (clause: Clause): boolean => rewritten.has(clause.name) || timesSent(clause) > 0 || embeds(clause);

  function parse(conjunct: unknown): Condition {
    const parsed = parseFilters(unguarded, { $and: [conjunct] });
    const clauses = clausesOf(conjunct).filter((clause) => named.has(clause.name) || embeds(clause));
    if (!clauses.some(mayBeOwn)) return parsed;
    const covered = namesOf(clauses);
    const doubtful = namesOf(clauses.filter((clause) => timesNow(clause) > timesSent(clause) || replaced(clause) > 0));
    return hold(parsed, guarded, {
      covers: ({ name }) => covered.has(name),
      onWidened({ name }) {
        if (!doubtful.has(name)) return;
        const advice = named.has(name) ? `Leave "${name}" out of them.` : 'Leave relations out of them.';
        throw new errors.ForbiddenError(
          `The filters cannot be told apart from the app's own, and reach what you may not read. ${advice}`,
        );
      },
    });
  }
  return allOf(conjunctsOf(changed).map(parse));
}

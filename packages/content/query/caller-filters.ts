// Middlewares and hooks may change a caller's filters, and their own clauses run without the caller's guard. So before
// they see the filters, each clause of the caller's that needs it is moved under the key `$caller`, which the parser
// holds to the guard. The key is plain data, so it survives copying, and no restriction of the app's merges into it.
import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../../utils/index.ts';
import { accessOf, type Access } from '../guard/access.ts';
import type { FindParams } from './params.ts';
import { CALLER_KEY, parseFilters } from './parse-filters.ts';
import { listOf } from './spellings.ts';
import { ALWAYS, type Condition } from './tree.ts';
import { View } from './view.ts';

type Filters = FindParams['filters'];

const unguardedView = ({ model }: Access): View => new View(accessOf(undefined, 'read', model));

/** A restriction that is deep-merged into a negation or a list can be cancelled by what else is there. */
function isSafeToMergeInto(key: string, value: unknown): boolean {
  if (['$not', '$or', '$and', CALLER_KEY].includes(key) || /^\d+$/.test(key)) return false;
  if (typeof value !== 'object' || value === null) return true;
  return isRecord(value) && Object.entries(value).every((entry) => isSafeToMergeInto(...entry));
}

/** Moves under `$caller` each clause that is unsafe to merge into, or that `mayStay` refuses. It parses nothing. */
export function isolateCallerFilters(
  filters: Filters,
  mayStay: (key: string, value: unknown) => boolean = () => true,
): Record<string, unknown> {
  if (!isRecord(filters)) return { [CALLER_KEY]: listOf(filters || []) };
  const kept: Record<string, unknown> = {};
  const moved: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(filters))
    (isSafeToMergeInto(key, value) && mayStay(key, value) ? kept : moved)[key] = value;
  return Object.keys(moved).length > 0 ? { ...kept, [CALLER_KEY]: moved } : kept;
}

const isRestricted = ({ allowed, where, mask }: Access): boolean => allowed && (where !== ALWAYS || mask !== true);

/** Whether a clause could reach something hidden if the app moved it below a relation. */
const hidesAnything = (access: Access): boolean =>
  isRestricted(access) ||
  access.model.declared.some((field) => field.kind === 'relation' && isRestricted(access.through(field)));

/** Checks a caller's filters, and gives them in the form that the app's code gets. Simple clauses stay where they are. */
export function markCallerFilters(access: Access, filters: Filters): Filters {
  if (filters == null) return filters;
  if (!access.allowed) return { [CALLER_KEY]: listOf(filters || []) };
  parseFilters(new View(access), filters);
  const [guarded, unguarded] = [new View(access), unguardedView(access)];
  const needsNoGuard = (key: string, value: unknown): boolean =>
    (!access.varies && guarded.find(key)?.kind === 'scalar') ||
    isDeepStrictEqual(parseFilters(guarded, { [key]: value }), parseFilters(unguarded, { [key]: value }));
  const marked = isolateCallerFilters(filters, needsNoGuard);
  const needsKey = !(CALLER_KEY in marked) && Object.keys(marked).length > 0 && hidesAnything(access);
  return needsKey ? { ...marked, [CALLER_KEY]: {} } : marked;
}

/** Parses what the app's code made of the result of `markCallerFilters`. */
export const parseMarkedFilters = (access: Access, filters: unknown): Condition =>
  parseFilters(unguardedView(access), filters, new View(access));

const isEmptyFilter = (term: unknown): boolean => isRecord(term) && Object.keys(term).length === 0;

/**
 * A middleware's `{ $and: [params.filters, restriction] }` starts with undefined if the call came without filters. An
 * undefined in any other place, or with nothing beside it, may be the restriction, so it stays and the query is refused.
 */
export function withoutAbsentFilter(filters: Filters): Filters {
  if (!isRecord(filters)) return filters;
  for (const key of ['$and', '$or']) {
    const terms = filters[key];
    if (!Array.isArray(terms) || terms[0] !== undefined) continue;
    const others = terms.slice(1);
    if (others.length > 0 && !others.some(isEmptyFilter)) return { ...filters, [key]: others };
  }
  return filters;
}

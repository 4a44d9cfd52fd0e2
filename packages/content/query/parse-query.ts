import { LRUCache } from 'lru-cache';
import { errors, isRecord, remember, toArray } from '../../utils/index.ts';
import type { Access } from '../guard/access.ts';
import type { FindParams, SelectParams, Status } from './params.ts';
import { parseFilters, parseSearch } from './parse-filters.ts';
import { parsePublication } from './parse-publication.ts';
import { parseSelection } from './parse-selection.ts';
import { parseSort } from './parse-sort.ts';
import { parseWindow } from './parse-window.ts';
import { allOf, type Condition, type Query, type Selection } from './tree.ts';
import { View } from './view.ts';

const NO_POPULATE = Object.freeze({});
const ALL_POPULATE = Object.freeze({});
const selections = new WeakMap<Access, WeakMap<object, Selection>>();
const flatSelections = new WeakMap<Access, LRUCache<string, Selection>>();
const FLAT_SELECTIONS = 20;

/** `{ author: true, tags: true }`, which is what "*" becomes once it has been sanitized. */
const isFlat = (populate: unknown): populate is object =>
  isRecord(populate) && Object.values(populate).every((options) => options === true);

/** Freezing leaves the objects inside free to change, and so it does a getter's result and the time in a Date. */
function isImmutable(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return true;
  if (!Object.isFrozen(value) || value instanceof Date) return false;
  return Object.values(Object.getOwnPropertyDescriptors(value)).every((own) => !own.get && isImmutable(own.value));
}

/** A `populate` that is frozen all the way down is parsed once for each caller. */
function selectionFor(view: View, params: SelectParams): Selection {
  const key = params.populate === '*' ? ALL_POPULATE : (params.populate ?? NO_POPULATE);
  const parse = (): Selection => parseSelection(view, params);
  if (params.fields != null || typeof key !== 'object') return parse();
  const known = remember(selections, view.access, () => new WeakMap());
  if (known.has(key) || isImmutable(key)) return remember(known, key, parse);
  if (!isFlat(key)) return parse();
  const flat = remember(flatSelections, view.access, () => new LRUCache({ max: FLAT_SELECTIONS }));
  return remember(flat, JSON.stringify(key), parse);
}

export function parseStatus(status: unknown): Status {
  if (status == null) return 'draft';
  if (status === 'draft' || status === 'published') return status;
  throw new errors.ValidationError('Invalid status. Use "draft" or "published".');
}

/** The locales that a parameter names, or undefined for all of them. */
export function parseLocales(locale: unknown, defaultLocale: string): string[] | undefined {
  const codes = toArray(locale == null || locale === '' ? defaultLocale : locale);
  if (codes.includes('*')) return undefined;
  if (codes.every((code) => typeof code === 'string' && /^[\w-]{1,35}$/.test(code))) return [...codes] as string[];
  throw new errors.ValidationError('Invalid locale. Give a code such as "en" or "fr-CA".');
}

/** Checks a query against the schema and the caller's access. Locale and status are the caller's to add. */
export function parseQuery(access: Access, params: FindParams): Query {
  const view = new View(access);
  return {
    access,
    selection: selectionFor(view, params),
    where: allOf([
      access.where,
      parseFilters(view, params.filters),
      parseSearch(view, params._q),
      parsePublication(access.model, params),
    ]),
    sort: parseSort(view, params.sort),
    ...parseWindow(params),
  };
}

export const narrow = (query: Query, ...conditions: Condition[]): Query => ({
  ...query,
  where: allOf([...conditions, query.where]),
});

import { errors, remember, toArray } from '../../utils/index.ts';
import type { Access } from '../guard/access.ts';
import type { FindParams, SelectParams, Status } from './params.ts';
import { parseFilters, parseSearch } from './parse-filters.ts';
import { parsePublication } from './parse-publication.ts';
import { parseSelection } from './parse-selection.ts';
import { parseSort } from './parse-sort.ts';
import { parseWindow } from './parse-window.ts';
import { allOf, ALWAYS, type Condition, type Query, type Selection } from './tree.ts';
import { View } from './view.ts';

export { PUBLICATION_FILTERS } from './parse-publication.ts';

const NO_POPULATE = Object.freeze({});
const ALL_POPULATE = Object.freeze({});
const selections = new WeakMap<Access, WeakMap<object, WeakMap<object, Selection>>>();

/** A frozen object can still change through a nested object, a getter or a Date. */
function isImmutable(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return true;
  if (!Object.isFrozen(value) || value instanceof Date) return false;
  return Object.values(Object.getOwnPropertyDescriptors(value)).every((own) => !own.get && isImmutable(own.value));
}

const ALL_FIELDS = Object.freeze({});

/** A `populate` and `fields` that are frozen all the way down are parsed once for each caller. */
function cachedSelection(view: View, params: SelectParams): Selection {
  const key = params.populate === '*' ? ALL_POPULATE : (params.populate ?? NO_POPULATE);
  const parse = (): Selection => parseSelection(view, params);
  const fields = params.fields ?? ALL_FIELDS;
  if (typeof key !== 'object' || typeof fields !== 'object') return parse();
  const known = remember(selections, view.access, () => new WeakMap());
  const selection = known.get(key)?.get(fields);
  if (selection || !isImmutable(key) || !isImmutable(fields)) return selection ?? parse();
  return remember(
    remember(known, key, () => new WeakMap()),
    fields,
    parse,
  );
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

export const refinementOf = ({ _refine }: FindParams): ReturnType<NonNullable<typeof _refine>> | undefined =>
  typeof _refine === 'function' ? _refine() : undefined;

/** Checks a query against the schema and the caller's access. It adds no locale or status. */
export function parseQuery(access: Access, params: FindParams): Query {
  const view = new View(access);
  return {
    access,
    selection: cachedSelection(view, params),
    where: allOf([
      refinementOf(params)?.where ?? ALWAYS,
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

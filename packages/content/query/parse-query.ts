import { errors, remember, toArray } from '../../utils/index.ts';
import type { Access } from '../guard/access.ts';
import type { Model } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import type { FindParams, SelectParams, Status } from './params.ts';
import { parseFilters, parseSearch } from './parse-filters.ts';
import { parseSelection } from './parse-selection.ts';
import { parseSort } from './parse-sort.ts';
import { parseWindow } from './parse-window.ts';
import { allOf, ALWAYS, fieldIs, type Condition, type Query, type Selection } from './tree.ts';
import { View } from './view.ts';

const has = (draft: boolean, anyLocale: boolean): Condition => ({ type: 'hasVersion', draft, anyLocale });
const not = (term: Condition): Condition => ({ type: 'not', term });

const CONDITIONS = new Map<unknown, (model: Model) => Condition>(
  Object.entries({
    'never-published': () => not(has(false, false)),
    'has-published-version': () => allOf([has(false, false), has(true, false)]),
    'never-published-document': () => not(has(false, true)),
    'has-published-version-document': () => allOf([has(false, true), has(true, true)]),
    modified: (): Condition => ({ type: 'modified', modified: true }),
    unmodified: (): Condition => ({ type: 'modified', modified: false }),
    'published-without-draft': () => not(has(true, false)),
    'published-with-draft': (model: Model) => allOf([not(fieldIs(model, 'publishedAt', null)), has(true, false)]),
  }),
);

export const PUBLICATION_FILTERS = [...CONDITIONS.keys()] as string[];

function publicationFilterOf({ publicationFilter, hasPublishedVersion }: FindParams): unknown {
  if (publicationFilter != null || hasPublishedVersion == null) return publicationFilter;
  const published = SCALARS.boolean.read(hasPublishedVersion);
  if (published === undefined) throw new errors.ValidationError('Invalid hasPublishedVersion. Use true or false.');
  return published ? 'has-published-version-document' : 'never-published-document';
}

function parsePublication(model: Model, params: FindParams): Condition {
  const name = publicationFilterOf(params);
  if (name == null) return ALWAYS;
  const filter = CONDITIONS.get(name);
  if (!filter)
    throw new errors.ValidationError(`Invalid publicationFilter. Use one of: ${PUBLICATION_FILTERS.join(', ')}.`);
  return model.draftAndPublish ? filter(model) : ALWAYS;
}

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

/** Checks a query against the schema and the caller's access. It adds no locale or status. */
export function parseQuery(access: Access, params: FindParams): Query {
  const view = new View(access);
  return {
    access,
    selection: cachedSelection(view, params),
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

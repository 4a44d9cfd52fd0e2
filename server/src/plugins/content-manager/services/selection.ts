import { isRecord, populateEverything, remember, toArray, type Content } from 'mortise-cms/internal';
import { MOST_INVERSE_LINKS } from '../../../shared/content-types.ts';
import type { GuardedType } from './guarded-type.ts';

/** The options of `populate` after which a list is no longer the whole list, in its own order. */
const NARROWING = ['filters', 'sort', 'count', 'on', 'start', 'limit', 'page', 'pageSize'];
const NOTHING: ReadonlySet<string> = new Set();

export interface SelectArgs {
  fields?: string | string[];
  populate?: Content.Populate;
  richText?: 'blocks' | 'markdown';
}

/** What a reply shows of a document. */
export interface Selection {
  params: Content.SelectParams;
  /** The fields that the caller named, if they did. */
  named: ReadonlySet<string> | undefined;
  /** Relations in these fields hold documents; in the others, only identities. */
  expanded: ReadonlySet<string>;
  /** Fields that hold only a part of their value. */
  partial: string[];
  markdown: boolean;
}

type Populate = Readonly<Record<string, unknown>>;

const defaults = new WeakMap<GuardedType, Populate>();

/** Components whole, files whole, and of each linked document only what names it. */
function everything(view: Content.View, limit?: number): Populate {
  return populateEverything(view, (field) => {
    // The document's state has the other locales already.
    if (field.kind === 'localizations') return false;
    if (field.kind === 'creator' || field.media) return true;
    const fields = field.target.localized ? ['locale'] : ['documentId'];
    return field.owningField && field.many ? { fields, limit } : { fields };
  });
}

const namesIn = (value: string | readonly string[]): string[] =>
  toArray(value).flatMap((entry) => entry.split(',').flatMap((name) => name.trim() || []));

/** Every spelling of `populate` as options by field. */
function optionsByField(view: Content.View, populate: Content.Populate): Map<string, unknown> {
  if (isRecord(populate)) return new Map(Object.entries(populate).filter(([, options]) => options !== null));
  const paths = new Map<string, string[]>();
  const relations = view.visibleFields().flatMap(({ kind, name }) => (kind === 'relation' ? name : []));
  for (const path of namesIn(populate)) {
    const [head = '', ...rest] = path.split('.');
    for (const name of head === '*' ? relations : [head])
      remember(paths, name, () => []).push(...(rest.length > 0 ? [rest.join('.')] : []));
  }
  return new Map([...paths].map(([name, inner]) => [name, inner.length > 0 ? { populate: inner } : true]));
}

/** Inside a linked document nothing counts, since only the link to it is ever written back. */
function narrows(field: Content.Field | undefined, options: unknown): boolean {
  if (Array.isArray(options)) return options.some((entry) => narrows(field, entry));
  if (!isRecord(options)) return false;
  if (NARROWING.some((option) => options[option] != null)) return true;
  return field?.kind === 'component' && Object.values(options).some((inner) => narrows(field, inner));
}

/** `fields` may name any field, and `populate` adds to what a read shows anyway. */
export function select(type: GuardedType, { fields = [], populate, richText }: SelectArgs): Selection {
  const markdown = richText === 'markdown';
  const names = namesIn(fields);
  const named = names.length === 0 || names.includes('*') ? undefined : new Set(names);
  const usual = remember(defaults, type, () => everything(type.view(), MOST_INVERSE_LINKS + 1));
  if (!named && populate === undefined)
    return { params: { populate: usual, withState: true }, named, expanded: NOTHING, partial: [], markdown };

  const view = type.view();
  const whole = named ? everything(view) : usual;
  const chosen = new Map(Object.entries(whole).filter(([name]) => !named || named.has(name)));
  const expanded = new Set<string>();
  const partial: string[] = [];
  for (const [name, options] of optionsByField(view, populate ?? {})) {
    const field = view.field(name, 'populate');
    const isWholeComponent = field.kind === 'component' && options === true;
    chosen.set(name, isWholeComponent ? whole[name] : options);
    if (!isWholeComponent) expanded.add(name);
    if (!field.system && narrows(field, options)) partial.push(name);
  }
  const isScalar = (name: string): boolean =>
    (name !== 'status' || view.find(name) !== undefined) && view.field(name, 'fields').kind === 'scalar';
  const scalars = named && [...names.filter(isScalar), ...(type.model.localized ? ['locale'] : [])];
  const params = { fields: scalars, populate: Object.fromEntries(chosen), withState: true };
  return { params, named, expanded, partial, markdown };
}

import {
  decodeNames,
  decodePopulate,
  isRecord,
  populateEverything,
  remember,
  type Content,
} from 'mortise-cms/internal';
import { MOST_INVERSE_LINKS } from '../../../shared/content-types.ts';
import type { GuardedType } from './guarded-type.ts';

/** With any of these options of `populate`, a list is no longer the whole list in its own order. */
const NARROWING_OPTIONS = ['filters', 'sort', 'count', 'on', 'start', 'limit', 'page', 'pageSize'];
const NOTHING: ReadonlySet<string> = new Set();

export interface SelectArgs {
  fields?: string | string[];
  populate?: Content.Populate;
  richText?: 'blocks' | 'markdown';
}

/** A selection says what a reply shows of a document. */
export interface Selection {
  params: Content.SelectParams;
  /** This is undefined if the caller named no fields. */
  named: ReadonlySet<string> | undefined;
  /** Relations in these fields hold documents; in the others, only identities. */
  expanded: ReadonlySet<string>;
  /** These fields hold only a part of their value. */
  partial: string[];
  markdown: boolean;
}

type Populate = Readonly<Record<string, unknown>>;

const defaults = new WeakMap<GuardedType, Populate>();

/** Populates components and files whole, and linked documents only with what identifies them. */
function defaultPopulate(view: Content.View, limit?: number): Populate {
  return populateEverything(view, (field) => {
    // The document's state has the other locales already.
    if (field.kind === 'localizations') return false;
    if (field.kind === 'morph') return { fields: ['locale'] };
    if (field.kind === 'creator' || field.media) return true;
    const fields = field.target.localized ? ['locale'] : ['documentId'];
    return field.owningField && field.many ? { fields, limit } : { fields };
  });
}

/** Inside a linked document nothing counts, since only the link to it is ever written back. */
function narrows(field: Content.Field | undefined, options: unknown): boolean {
  if (Array.isArray(options)) return options.some((entry) => narrows(field, entry));
  if (!isRecord(options)) return false;
  if (NARROWING_OPTIONS.some((option) => options[option] != null)) return true;
  return field?.kind === 'component' && Object.values(options).some((inner) => narrows(field, inner));
}

/** `fields` may name any field, and `populate` adds to what a read shows anyway. */
export function select(type: GuardedType, { fields = [], populate, richText }: SelectArgs): Selection {
  const markdown = richText === 'markdown';
  const names = decodeNames(fields, 'fields');
  const named = names.length === 0 || names.includes('*') ? undefined : new Set(names);
  const limited = remember(defaults, type, () => defaultPopulate(type.view(), MOST_INVERSE_LINKS + 1));
  if (!named && populate === undefined)
    return { params: { populate: limited, withState: true }, named, expanded: NOTHING, partial: [], markdown };

  const view = type.view();
  const whole = named ? defaultPopulate(view) : limited;
  const chosen = new Map(Object.entries(whole).filter(([name]) => !named || named.has(name)));
  const expanded = new Set<string>();
  const partial: string[] = [];
  const relations = (): string[] =>
    view.visibleFields().flatMap(({ kind, name }) => (kind === 'relation' || kind === 'morph' ? name : []));
  for (const [name, options] of decodePopulate(populate, relations)) {
    if (options === null) continue;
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

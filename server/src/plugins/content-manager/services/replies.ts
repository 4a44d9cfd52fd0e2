import { itemsOf, modelOfItem, type Content } from 'mortise-cms/internal';
import { MOST_INVERSE_LINKS, slugOf } from '../../../shared/content-types.ts';
import { convertBlocks } from '../../../shared/markdown/index.ts';
import type { Omitted, Row } from '../../../shared/result-size.ts';
import type { GuardedType } from './guarded-type.ts';
import type { Selection } from './selection.ts';

const MOST_LISTED = 50;

/** These are the links that a write could not make live. */
export interface UnpublishedLinks {
  note: string;
  total: number;
  links: Content.UnpublishedLink[];
}

function unpublishedLinksOf({ _state: state }: Content.Document): UnpublishedLinks | undefined {
  const links = state?.unpublishedLinks;
  if (!links) return undefined;
  return {
    note: 'These link changes are not live. Each is held by the document named, and only its draft has the change. Tell the user.',
    total: links.length,
    links: links.slice(0, MOST_LISTED).map((link) => ({ ...link, type: slugOf(link.type) })),
  };
}

export interface DocumentMeta {
  version?: number;
  availableLocales: Content.VersionSummary[];
  availableStatus: Content.VersionSummary[];
}

export interface DocumentReply {
  data: Row;
  meta?: DocumentMeta;
  note?: string;
  /** This says what in the caller's Markdown was stored as plain text. */
  warning?: string;
  /** The caller sent values at these paths that were not written. */
  unchanged?: string[];
  /** A call that published several locales lists them here. */
  locales?: string[];
  omitted?: Omitted;
  unpublishedLinks?: UnpublishedLinks;
}

const identityOf = ({ __type, documentId, locale }: Row): Row => {
  const identity = locale ? { documentId, locale } : { documentId };
  return __type ? { __type, ...identity } : identity;
};

function reduceLinksToIds(model: Content.Model, values: Row, expanded?: ReadonlySet<string>): void {
  for (const field of model.declared) {
    const value = values[field.name];
    if (typeof value !== 'object' || value === null || field.kind === 'scalar' || expanded?.has(field.name)) continue;
    if (field.kind === 'component')
      for (const item of itemsOf(value)) {
        const inner = modelOfItem(field, item);
        if (inner) reduceLinksToIds(inner, item);
      }
    else if (field.kind === 'morph' || !field.media)
      values[field.name] = Array.isArray(value) ? value.map(identityOf) : identityOf(value as Row);
  }
}

/** Picks the version that edits go to in each other locale. */
export const otherLocales = (
  { model }: GuardedType,
  versions: readonly Content.VersionSummary[],
  locale: unknown,
): Content.VersionSummary[] =>
  versions.filter((other) => other.locale !== locale && !(model.draftAndPublish && other.publishedAt));

function reshape(type: GuardedType, selection: Selection, document: Content.Document): Row {
  const { model } = type;
  const { named, expanded, partial } = selection;
  const { _state: state, ...data } = document;
  reduceLinksToIds(model, data, expanded);
  if (state && (!named || named.has('localizations')) && !expanded.has('localizations'))
    data.localizations = otherLocales(type, state.others, data.locale ?? null).map(
      ({ documentId, locale, status }) => ({ documentId, locale, status }),
    );
  if (state && !model.fields.has('status')) data.status = state.status;
  if (partial.length > 0) data._partial = partial;
  return data;
}

/** Turns all of a reply's documents from the engine into those that a tool shows. It changes them. */
export async function present(
  type: GuardedType,
  selection: Selection,
  documents: readonly Content.Document[],
): Promise<Row[]> {
  const rows = documents.map((document) => reshape(type, selection, document));
  if (selection.markdown) await convertBlocks(type.model, rows);
  return rows;
}

/** Removes each inverse relation that has more links than were loaded, since a part would pass for the whole. */
export function omitLongRelations(type: GuardedType, selection: Selection, rows: readonly Row[]): Omitted | undefined {
  if (selection.named) return undefined;
  const fields = new Set<string>();
  for (const field of type.model.declared) {
    if (field.kind !== 'relation' || !field.owningField || selection.expanded.has(field.name)) continue;
    for (const row of rows) {
      const links = row[field.name];
      if (!Array.isArray(links) || links.length <= MOST_INVERSE_LINKS) continue;
      delete row[field.name];
      fields.add(field.name);
    }
  }
  const [first] = fields;
  if (first === undefined) return undefined;
  const populate = JSON.stringify({ [first]: { fields: ['documentId'], start: 0, limit: 500 } });
  return {
    fields: [...fields],
    howToRead:
      `Left out where it has more than ${MOST_INVERSE_LINKS} links: ${[...fields].join(', ')}. ` +
      `Call get_${type.slug} with populate: ${populate}, and raise start by 500 until fewer come back.`,
  };
}

export async function documentReply(
  type: GuardedType,
  selection: Selection,
  document: Content.Document,
): Promise<DocumentReply> {
  // A middleware of the app may have answered with a document of its own, which has no state.
  const { version, others = [] } = document._state ?? {};
  const data = (await present(type, selection, [document]))[0]!;
  const locale: unknown = data.locale ?? null;
  const availableStatus = others.filter((other) => other.locale === locale);
  const meta = { version, availableLocales: otherLocales(type, others, locale), availableStatus };
  return {
    data,
    meta,
    omitted: omitLongRelations(type, selection, [data]),
    unpublishedLinks: unpublishedLinksOf(document),
  };
}

import { z, type Content } from 'mortise-cms/internal';
import { titleField } from '../names.ts';
import type { DocumentList, ListRow } from '../shapes/content.ts';
import { linkFields, linkTo } from './links.ts';
import { cellOf, columnsFor, selectionOf } from './list-columns.ts';
import { filterable } from './list-filters.ts';
import { matching, matchSchema } from './list-query.ts';
import type { TypeRequest } from './types.ts';

const PAGE_SIZE = 25;
/** Counting goes at least this far beyond the page, so that there is always a next one to go to. */
const PAGES_AHEAD = 4;

export const listSchema = matchSchema.extend({
  sort: z.string().default('updatedAt:desc'),
  page: z.coerce.number().int().min(1).max(1e9).default(1),
  columns: z.string().optional(),
});

export async function listDocuments(request: TypeRequest, input: z.output<typeof listSchema>): Promise<DocumentList> {
  const { strapi, model, view, guard, service } = request;
  const { sort, page } = input;
  const fields = filterable(view);
  const columns = await columnsFor(request, fields, input.columns);
  const matches = await matching(request, input);
  const results = await service.findMany({
    ...matches.params,
    ...selectionOf(view, [...linkFields(view), 'updatedAt', ...columns.map(({ path }) => path)]),
    sort,
    start: (page - 1) * PAGE_SIZE,
    limit: PAGE_SIZE,
    withState: true,
  });
  // A filter that finds little may have read the whole table, and counting would read it again.
  const isWhole = page === 1 && results.length < PAGE_SIZE;
  const { total, hasMore } = isWhole
    ? { total: results.length, hasMore: false }
    : await matches.count((page + PAGES_AHEAD) * PAGE_SIZE);
  const documentIds = results.map(({ documentId }) => documentId);
  const translations = await strapi.content.translations.of(model.uid, documentIds, guard);
  function rowOf(document: Content.Document): ListRow {
    const state = translations.get(document.documentId);
    return {
      ...linkTo(view, document),
      id: document.id,
      status: document._state!.status,
      updatedAt: document.updatedAt as string,
      cells: Object.fromEntries(columns.map(({ path }) => [path, cellOf(document, path)])),
      translations: state && { missing: state.missing, outdated: state.outdated.map(({ locale }) => locale) },
    };
  }
  function may(action: Content.Action): boolean {
    const { allowed, locales } = strapi.content.access(model.uid, action, guard);
    return allowed && (!input.locale || !model.localized || (locales?.includes(input.locale) ?? true));
  }
  return {
    titleField: titleField(view),
    columns,
    filterable: fields,
    rows: results.map(rowOf),
    total,
    hasMore,
    pageCount: Math.ceil(total / PAGE_SIZE),
    can: { publish: model.draftAndPublish && may('publish'), delete: may('delete') },
  };
}

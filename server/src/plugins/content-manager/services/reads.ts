import { merged, type Content } from 'mortise-cms/internal';
import type { Omitted, Row } from '../../../shared/result-size.ts';
import type { DocumentAddress, GuardedType } from './guarded-type.ts';
import { documentReply, omitLongRelations, otherLocales, present, type DocumentReply } from './replies.ts';
import { select, type SelectArgs } from './selection.ts';

export interface GetArgs extends DocumentAddress, SelectArgs {
  status?: Content.Status;
}

export interface ListArgs extends GetArgs {
  publicationFilter?: string;
  filters?: Content.Filters;
  sort?: Content.Sort;
  page?: number;
  pageSize?: number;
}

export interface ListReply {
  results: Row[];
  pagination: Content.Page['pagination'];
  note?: string;
  omitted?: Omitted;
}

/** Gives undefined if that version does not exist, or the caller may not read it. */
export async function readVersion(
  type: GuardedType,
  documentId: string,
  args: GetArgs,
): Promise<DocumentReply | undefined> {
  if (!type.access('read').allowed) return undefined;
  const selection = select(type, args);
  const { locale, status } = args;
  const document = await type.documents.findOne({ documentId, locale, status, ...selection.params });
  return document ? documentReply(type, selection, document) : undefined;
}

/** As in Strapi, a document that lacks only this locale or status has empty `data`. */
export async function getDocument(type: GuardedType, args: GetArgs): Promise<DocumentReply> {
  const locale = await type.locale(['read'], args.locale);
  const documentId = await type.documentId(args);
  const reply = await readVersion(type, documentId, merged(args, { locale }));
  if (reply) return reply;

  const fields = ['createdAt', 'updatedAt', 'publishedAt', 'locale'];
  const other = await type.documents.findOne({ documentId, locale: '*', fields, withState: true });
  if (!other?._state) throw type.notFound(args);
  const { _state: state, ...summary } = other;
  const versions = [{ ...summary, status: state.status } as Content.VersionSummary, ...state.others];
  const availableStatus = versions.filter((version) => version.locale === (locale ?? null));
  return {
    data: {},
    meta: { availableLocales: otherLocales(type, versions, locale ?? null), availableStatus },
    note: availableStatus.length > 0 ? 'It is not published.' : `It does not exist in the locale "${locale}".`,
  };
}

/** A list without a locale says which one it shows if it is empty, or if that is not the site's default. */
async function noteOnLocale(type: GuardedType, total: number): Promise<string | undefined> {
  const locales = await type.strapi.content.locales();
  const listed = type.access('read').defaultLocale(locales);
  const isDefault = listed === locales.default;
  if ((isDefault && total > 0) || (await type.locales(['read'])).length < 2) return undefined;
  return `Only the ${isDefault ? 'default locale' : `locale "${listed}"`} was listed. Give "locale" for another.`;
}

export async function listDocuments(type: GuardedType, args: ListArgs): Promise<ListReply> {
  const { filters, sort, page, pageSize, status, publicationFilter } = args;
  const locale = args.locale && (await type.locale(['read'], args.locale));
  const selection = select(type, args);
  const query = { filters, sort, page, pageSize, status, publicationFilter, locale };
  const found = await type.documents.findPage(merged(selection.params, query));
  const results = await present(type, selection, found.results);
  return {
    results,
    pagination: found.pagination,
    note: type.model.localized && !locale ? await noteOnLocale(type, found.pagination.total) : undefined,
    omitted: omitLongRelations(type, selection, results),
  };
}

import {
  describeWindow,
  parseWindow,
  type Document,
  type DocumentService,
  type Guard,
  type Pagination,
} from '../content/index.ts';
import type { ContentTypeSchema, Unchecked } from '../kernel/index.ts';
import { errors, merged } from '../utils/index.ts';
import type { Host } from './host.ts';
import { currentRowLimits, limitedDocuments } from './row-limits.ts';
import { clampPagination } from './strapi-compat/pagination.ts';

type Params = Record<string, Unchecked>;

interface BaseService {
  contentType: ContentTypeSchema;
  /** Adds the default status, which is "published". */
  getFetchParams(params?: Params): Params;
}

interface Deleted {
  deletedEntries: number;
}

export interface List {
  results: Document[];
  pagination: Pagination;
}

export interface CollectionService extends BaseService {
  find(params?: Params): Promise<List>;
  findOne(documentId: string, params?: Params): Promise<Document | null>;
  create(params?: Params): Promise<Document>;
  update(documentId: string, params?: Params): Promise<Document | null>;
  delete(documentId: string, params?: Params): Promise<Deleted>;
}

export interface SingleService extends BaseService {
  getDocumentId(): Promise<string | undefined>;
  find(params?: Params): Promise<Document | null>;
  createOrUpdate(params?: Params): Promise<Document | null>;
  delete(params?: Params): Promise<Deleted>;
}

const getFetchParams = (params: Params = {}): Params => merged(params, { status: params.status ?? 'published' });

async function remove(strapi: Host, uid: string, documentId: string, params: Params): Promise<Deleted> {
  if (params.status === 'draft' && strapi.content.model(uid).draftAndPublish)
    throw new errors.ValidationError('A draft cannot be deleted on its own. Leave status out to delete the document.');
  return { deletedEntries: (await limitedDocuments(strapi, uid).delete({ ...params, documentId })).entries.length };
}

export async function findList(strapi: Host, uid: string, params: Params, guard?: Guard): Promise<List> {
  const { pagination, ...query } = params;
  if ((query.page ?? query.pageSize) != null)
    throw new errors.PaginationError('Give page and pageSize as pagination[page] and pagination[pageSize].');
  const { withCount, ...pageParams } = clampPagination(pagination, strapi.contentAPI.settings);
  const window = parseWindow(pageParams);
  const paged = merged(query, { start: window.offset, limit: window.limit ?? -1 });
  const [results, total] = withCount
    ? await strapi.content.findAndCount(uid, paged, guard)
    : [await (guard ? strapi.documents.as(guard) : strapi.documents)(uid).findMany(paged)];
  return { results, pagination: describeWindow(window, pageParams.page !== undefined, total) };
}

export function collectionService(strapi: Host, contentType: ContentTypeSchema): CollectionService {
  const { uid } = contentType;
  const documents = (): DocumentService => limitedDocuments(strapi, uid);
  return {
    contentType,
    getFetchParams,
    async find(params) {
      return findList(strapi, uid, this.getFetchParams(params), currentRowLimits(strapi)?.guard);
    },
    findOne(documentId, params) {
      return documents().findOne(merged(this.getFetchParams(params), { documentId }));
    },
    create(params) {
      return documents().create(this.getFetchParams(params));
    },
    update(documentId, params) {
      return documents().update(merged(this.getFetchParams(params), { documentId }));
    },
    delete(documentId, params) {
      return remove(strapi, uid, documentId, this.getFetchParams(params));
    },
  };
}

export function singleService(strapi: Host, contentType: ContentTypeSchema): SingleService {
  const { uid } = contentType;
  const documents = (): DocumentService => limitedDocuments(strapi, uid);
  return {
    contentType,
    getFetchParams,
    async getDocumentId() {
      return (await strapi.content.query(uid).findOne({ select: ['documentId'] }))?.documentId;
    },
    find(params) {
      return documents().findFirst(this.getFetchParams(params));
    },
    createOrUpdate(params) {
      return strapi.content.writeSingle(uid, async () => {
        const documentId = await this.getDocumentId();
        const write = this.getFetchParams(params);
        return documentId ? documents().update({ ...write, documentId }) : documents().create(write);
      });
    },
    async delete(params) {
      const documentId = await this.getDocumentId();
      return documentId ? remove(strapi, uid, documentId, this.getFetchParams(params)) : { deletedEntries: 0 };
    },
  };
}

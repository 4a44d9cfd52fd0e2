import type { Document, FindParams, Page, Status, Values } from '../../content/index.ts';
import type { Host } from '../host.ts';

type Id = number | string;
type Params = FindParams & { data?: Values; locale?: string };

/** `strapi.entityService`, which Strapi 5 keeps for code that was written for Strapi 4. */
export interface EntityService {
  findOne(uid: string, id: Id, params?: Params): Promise<Document | null>;
  /** Gives one document, or null, for a single type. */
  findMany(uid: string, params?: Params): Promise<Document[] | Document | null>;
  findPage(uid: string, params?: Params): Promise<Page>;
  count(uid: string, params?: Params): Promise<number>;
  /** Publishes, unless `data.publishedAt` is null. */
  create(uid: string, params: Params): Promise<Document>;
  update(uid: string, id: Id, params: Params): Promise<Document | null>;
  delete(uid: string, id: Id, params?: Params): Promise<Document | null>;
}

interface Version {
  documentId: string;
  locale: string | undefined;
  status: Status;
}

export function createEntityService(strapi: Host): EntityService {
  /** A numeric id names one locale and status of a document. */
  async function onVersion<Result>(uid: string, id: Id, act: (version: Version) => Result): Promise<Result | null> {
    if (!/^\d{1,15}$/.test(String(id))) return null;
    const select = ['documentId', 'locale', 'publishedAt'];
    const row = await strapi.content.query(uid).findOne({ where: { id }, select });
    if (!row) return null;
    const status = row.publishedAt === null ? 'draft' : 'published';
    return act({ documentId: row.documentId, locale: row.locale ?? undefined, status });
  }

  return {
    findOne: async (uid, id, params) =>
      onVersion(uid, id, (version) => strapi.documents(uid).findOne({ ...version, ...params })),
    findMany: async (uid, params) =>
      strapi.documents(uid)[strapi.content.model(uid).kind === 'singleType' ? 'findFirst' : 'findMany'](params),
    findPage: async (uid, params) => strapi.documents(uid).findPage(params),
    count: async (uid, params) => strapi.documents(uid).count(params),
    create: async (uid, params) =>
      strapi.documents(uid).create({ status: params.data?.publishedAt === null ? 'draft' : 'published', ...params }),
    update: async (uid, id, params) =>
      onVersion(uid, id, (version) => strapi.documents(uid).update({ ...version, ...params })),
    delete: async (uid, id, params) =>
      onVersion(uid, id, async (version) => {
        const { entries } = await strapi.documents(uid).delete({ ...version, ...params });
        return entries.find((entry) => entry.id === Number(id)) ?? null;
      }),
  };
}

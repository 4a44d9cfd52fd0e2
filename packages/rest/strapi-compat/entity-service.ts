import type { Document, EntityParams, FindParams, Page, Status, Values } from '../../content/index.ts';
import { isId } from '../../utils/index.ts';
import type { Host } from '../host.ts';

type Id = number | string;
type Params = FindParams & { data?: Values; locale?: string };
type Paging = { page?: number; pageSize?: number };
type Context = { uid: string; action: string };

const PAGE_SIZE = 10;

/** `strapi.entityService`, which Strapi 5 keeps for code that was written for Strapi 4. */
interface Methods {
  findOne(uid: string, id: Id, params?: Params): Promise<Document | null>;
  /** Gives one document, or null, for a single type. */
  findMany(uid: string, params?: Params): Promise<Document[] | Document | null>;
  findPage(uid: string, params?: Params): Promise<Page>;
  count(uid: string, params?: Params): Promise<number>;
  /** Publishes, unless `data.publishedAt` is null. */
  create(uid: string, params: Params): Promise<Document>;
  update(uid: string, id: Id, params: Params): Promise<Document | null>;
  delete(uid: string, id: Id, params?: Params): Promise<Document | null>;
  load(uid: string, entity: { id: Id }, field: string, params?: Params): Promise<unknown>;
  loadPages(uid: string, entity: { id: Id }, field: string, params?: Params, paging?: Paging): Promise<Page>;
  /** Each method passes its parameters and its result through these two, for a decorator to replace. */
  wrapParams(params: Params | undefined, context: Context): Promise<Params>;
  wrapResult<Result>(result: Result, context: Context): Promise<Result>;
}

export interface EntityService extends Methods {
  /** Replaces methods with those that the decorator gives. It gets the current ones, to call. */
  decorate(decorator: (current: Methods) => Partial<Methods>): EntityService;
}

interface Version {
  documentId: string;
  locale: string | undefined;
  status: Status;
}

function defaultMethods(strapi: Host): Methods {
  /** A numeric id names one locale and status of a document. */
  async function onVersion<Result>(uid: string, id: Id, act: (version: Version) => Result): Promise<Result | null> {
    if (!isId(id)) return null;
    const select = ['documentId', 'locale', 'publishedAt'];
    const row = await strapi.content.query(uid).findOne({ where: { id }, select });
    if (!row) return null;
    const status = row.publishedAt === null ? 'draft' : 'published';
    return act({ documentId: row.documentId, locale: row.locale ?? undefined, status });
  }

  async function wrapped<Result>(
    service: Methods,
    context: Context,
    params: Params | undefined,
    act: (params: Params) => Promise<Result>,
  ): Promise<Result> {
    return service.wrapResult(await act(await service.wrapParams(params, context)), context);
  }

  return {
    wrapParams: async (params = {}) => params,
    wrapResult: async (result) => result,
    findOne(uid, id, given) {
      return wrapped(this, { uid, action: 'findOne' }, given, async (params) =>
        onVersion(uid, id, (version) => strapi.documents(uid).findOne({ ...version, ...params })),
      );
    },
    findMany(uid, given) {
      return wrapped(this, { uid, action: 'findMany' }, given, async (params) =>
        strapi.documents(uid)[strapi.content.model(uid).kind === 'singleType' ? 'findFirst' : 'findMany'](params),
      );
    },
    findPage(uid, given) {
      return wrapped(this, { uid, action: 'findPage' }, given, (params) =>
        strapi.documents(uid).findPage({ ...params, pageSize: params.pageSize ?? PAGE_SIZE }),
      );
    },
    async count(uid, given) {
      return strapi.documents(uid).count(await this.wrapParams(given, { uid, action: 'count' }));
    },
    create(uid, given) {
      return wrapped(this, { uid, action: 'create' }, given, (params) =>
        strapi.documents(uid).create({ status: params.data?.publishedAt === null ? 'draft' : 'published', ...params }),
      );
    },
    update(uid, id, given) {
      return wrapped(this, { uid, action: 'update' }, given, async (params) =>
        onVersion(uid, id, (version) => strapi.documents(uid).update({ ...version, ...params })),
      );
    },
    delete(uid, id, given) {
      return wrapped(this, { uid, action: 'delete' }, given, async (params) =>
        onVersion(uid, id, async (version) => {
          const { entries } = await strapi.documents(uid).delete({ ...version, ...params });
          return entries.find((entry) => entry.id === Number(id)) ?? null;
        }),
      );
    },
    async load(uid, entity, field, params) {
      const loaded = await strapi.content.query(uid).load(entity, field, params as EntityParams);
      return this.wrapResult(loaded, { uid, action: 'load' });
    },
    async loadPages(uid, entity, field, params, paging) {
      const page = await strapi.content.query(uid).loadPages(entity, field, { ...(params as EntityParams), ...paging });
      return { ...page, results: await this.wrapResult(page.results, { uid, action: 'load' }) };
    },
  };
}

export function createEntityService(strapi: Host): EntityService {
  let methods = defaultMethods(strapi);
  const service = {
    decorate(decorator) {
      methods = { ...methods, ...decorator(methods) };
      return expose();
    },
  } as EntityService;
  // The methods are bound, so that code can take one out of the service and still call it.
  const expose = (): EntityService =>
    Object.assign(service, ...Object.entries(methods).map(([name, method]) => ({ [name]: method.bind(methods) })));
  return expose();
}

import { errors, merged } from '../utils/index.ts';
import { copyOf } from './copy.ts';
import { isDryRunWrite, writeInDryRun } from './dry-run.ts';
import type { Engine } from './engine.ts';
import { accessOf } from './guard/access.ts';
import type { Guard } from './guard/guard.ts';
import { clone, create } from './operations/create.ts';
import {
  aggregate,
  count,
  documentIdOf,
  findAndCount,
  findFirst,
  findMany,
  findOne,
  hasListHooks,
  pageOf,
} from './operations/find.ts';
import { publish } from './operations/publish.ts';
import type * as Params from './operations/params.ts';
import { remove, unpublish } from './operations/remove.ts';
import { discardDraft, restore } from './operations/revert.ts';
import { update } from './operations/update.ts';
import { markCallerFilters, withoutAbsentFilter } from './query/caller-filters.ts';
import type { Document, FindParams, SelectParams } from './query/params.ts';
import type { AggregateParams, AggregateRow } from './query/parse-aggregate.ts';
import { DEFAULT_PAGE_SIZE, parseWindow } from './query/parse-window.ts';
import type { Schema } from './schema/definitions.ts';
import type { Model } from './schema/model.ts';
import { lockDocument } from './storage/rows.ts';
import { withPasswordHashes } from './write/passwords.ts';
import { prepareReply } from './write/reply.ts';
import { inWriteTransaction } from './write/write-row.ts';

/** `strapi.documents(uid)`. */
export interface DocumentService {
  findMany(params?: FindParams): Promise<Document[]>;
  findFirst(params?: FindParams): Promise<Document | null>;
  findOne(params: Params.FindOneParams): Promise<Document | null>;
  findPage(params?: FindParams): Promise<Params.Page>;
  count(params?: FindParams): Promise<number>;
  /** Gives one row of totals, or one for each group. */
  aggregate<Name extends string>(params: AggregateParams<Name>): Promise<AggregateRow<Name>[]>;
  create(params: Params.CreateParams): Promise<Document>;
  /** Gives null if there is no such document. */
  update(params: Params.UpdateParams): Promise<Document | null>;
  delete(params: Params.DocumentParams): Promise<Params.Entries>;
  clone(params: Params.CloneParams): Promise<Params.Entries>;
  publish(params: Params.PublishParams): Promise<Params.Entries>;
  unpublish(params: Params.DocumentParams): Promise<Params.Entries>;
  discardDraft(params: Params.DocumentParams): Promise<Params.Entries>;
  restore(params: Params.RestoreParams): Promise<Document>;
  /** Inside a transaction, keeps others from writing the document until it ends, so that read-then-write is safe. */
  lock(params: { documentId: string }): Promise<void>;
}

export interface MiddlewareContext {
  uid: string;
  contentType: Schema;
  action: Exclude<keyof DocumentService, 'findPage' | 'lock'>;
  // oxlint-disable-next-line typescript/no-explicit-any -- the shape depends on the action and the app's schema
  params: Record<string, any>;
}

export type DocumentMiddleware = (context: MiddlewareContext, next: () => Promise<unknown>) => unknown;

type Run<Input, Result> = (call: Params.OperationCall, params: Input) => Promise<Result>;
type Write<Input> = (call: Params.OperationCall, params: Input) => Promise<Params.Written>;

/** Runs an operation in a transaction, and builds its reply after the locks are released. */
function asWrite<Input extends SelectParams>(write: Write<Input>): Run<Input, Params.Entries> {
  return async (call, params) => {
    const reply = prepareReply(call, params);
    if ('data' in params) call = await withPasswordHashes(call, [params.data]);
    const { documentId, rows, versions } = await inWriteTransaction(call, async (state) => {
      const written = await write(call, params);
      // After a single change, the document's other rows are as they were, so the reply need not read them again.
      if (state.changes !== 1) written.versions = undefined;
      return written;
    });
    const entries = await reply(rows, versions).catch((error: unknown) => {
      if (error instanceof errors.ValidationError)
        error.message = `The change was made, but cannot be shown. ${error.message}`;
      throw error;
    });
    return { documentId, entries };
  };
}

/** Like `asWrite`, but gives one document. It is null only for an update, whose type in `DocumentService` allows that. */
function asDocumentWrite<Input extends SelectParams>(write: Write<Input>): Run<Input, Document> {
  const run = asWrite(write);
  return async (call, params) => ((await run(call, params)).entries[0] ?? null) as Document;
}

export function documentService(
  engine: Engine,
  middlewares: readonly DocumentMiddleware[],
  model: Model,
  guard?: Guard,
): DocumentService {
  const call: Params.OperationCall = { engine, model, guard };

  function withMiddlewares<Input extends object, Result>(
    action: MiddlewareContext['action'],
    run: Run<Input, Result>,
  ): (params?: Input) => Promise<Result> {
    async function runThrough(chain: readonly DocumentMiddleware[], params: Input): Promise<Result> {
      const context: MiddlewareContext = { uid: model.uid, contentType: model.schema, action, params: copyOf(params) };
      if (guard && context.params.filters != null)
        context.params.filters = markCallerFilters(accessOf(guard, 'read', model), context.params.filters);
      const from = async (index: number, hadFilters: boolean = true): Promise<unknown> => {
        const hasFilters = context.params.filters !== undefined;
        if (hasFilters && !hadFilters) context.params.filters = withoutAbsentFilter(context.params.filters);
        const middleware = chain[index];
        if (middleware) return middleware(context, () => from(index + 1, hasFilters));
        return run(guard ? { ...call, original: params } : call, context.params as Input);
      };
      return (await from(0)) as Result;
    }
    return async (params = {} as Input) => {
      if (middlewares.length === 0) return run(call, params);
      if (!isDryRunWrite(call, action)) return runThrough(middlewares, params);
      return writeInDryRun(call, {
        action,
        params,
        middlewares,
        run: (chain) => runThrough(chain, params),
        findOne: (read) => service.findOne(read),
      }) as Promise<Result>;
    };
  }

  const service: DocumentService = {
    findMany: withMiddlewares('findMany', findMany),
    findFirst: withMiddlewares('findFirst', findFirst),
    findOne: withMiddlewares('findOne', findOne),
    count: withMiddlewares('count', count),
    aggregate: withMiddlewares('aggregate', aggregate) as DocumentService['aggregate'],
    create: withMiddlewares('create', asDocumentWrite(create)),
    update: withMiddlewares('update', asDocumentWrite(update)),
    delete: withMiddlewares('delete', asWrite(remove)),
    clone: withMiddlewares('clone', asWrite(clone)),
    publish: withMiddlewares('publish', asWrite(publish)),
    unpublish: withMiddlewares('unpublish', asWrite(unpublish)),
    discardDraft: withMiddlewares('discardDraft', asWrite(discardDraft)),
    restore: withMiddlewares('restore', asDocumentWrite(restore)),
    async findPage(params = {}) {
      const paged = merged(params, { page: params.page ?? 1, pageSize: params.pageSize ?? DEFAULT_PAGE_SIZE });
      if (middlewares.length === 0 && !hasListHooks(call)) return pageOf(paged, await findAndCount(call, paged));
      const { offset: start, limit } = parseWindow(paged);
      const { page: _page, pageSize: _pageSize, ...query } = params;
      return pageOf(paged, await Promise.all([service.findMany({ ...query, start, limit }), service.count(params)]));
    },
    async lock(params) {
      if (!engine.db.inTransaction())
        throw new Error('lock() needs a transaction: call it inside strapi.db.transaction().');
      await lockDocument(engine.db, model, documentIdOf(params));
    },
  };
  return service;
}

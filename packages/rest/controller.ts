import type { Context } from 'koa';
import type { ContentTypeSchema, Unchecked } from '../kernel/index.ts';
import { errors, isRecord } from '../utils/index.ts';
import { allows, guardsOf } from './guard.ts';
import type { CallOptions } from './content-api.ts';
import { keepsCore } from './core-methods.ts';
import type { Host } from './host.ts';
import * as queries from './query.ts';
import { findList, type CollectionService, type List, type SingleService } from './service.ts';
import { asRestCall } from './strategies.ts';
import { withSourceMaps } from './strapi-compat/source-maps.ts';
import { toV4Format } from './strapi-compat/v4-format.ts';
import { checkLocale, inverseLinkLimit } from './write-checks.ts';

type Params = Record<string, Unchecked>;

export interface ControllerHelpers {
  transformResponse(data: unknown, meta?: object): Unchecked;
  sanitizeOutput(data: unknown, ctx: Context): Promise<Unchecked>;
  sanitizeInput(data: unknown, ctx: Context): Promise<Unchecked>;
  sanitizeQuery(ctx: Context): Promise<Params>;
  validateInput(data: unknown, ctx: Context): Promise<void>;
  validateQuery(ctx: Context): Promise<void>;
}

type CoreActions = Record<string, (this: ControllerHelpers, ctx: Context) => Promise<unknown>>;

/** What the core actions of one controller share. */
interface Core {
  strapi: Host;
  uid: string;
}

export function controllerHelpers(strapi: Host, contentType: ContentTypeSchema): ControllerHelpers {
  const { sanitize, validate, settings } = strapi.contentAPI;
  const optionsOf = (ctx: Context | undefined): CallOptions => ({
    auth: ctx?.state?.auth ?? {},
    route: ctx?.state?.route,
    strictParams: settings.strictParams,
  });
  return {
    transformResponse(data, meta = {}) {
      if (data == null) return data;
      const ctx = strapi.requestContext.get();
      if (ctx?.headers['strapi-response-format'] === 'v4')
        return { data: toV4Format(strapi.content.model(contentType.uid), data), meta };
      if (ctx?.headers['strapi-encode-source-maps'] !== 'true') return { data, meta };
      // A cache would hand the invisible characters to readers who did not ask for them.
      ctx.set('Cache-Control', 'no-store');
      return { data: withSourceMaps(strapi.content.model(contentType.uid), data), meta };
    },
    sanitizeOutput: (data, ctx) => sanitize.output(data, contentType, optionsOf(ctx)),
    sanitizeInput: (data, ctx) => sanitize.input(data, contentType, optionsOf(ctx)),
    sanitizeQuery: (ctx) => sanitize.query(ctx.query, contentType, optionsOf(ctx)),
    validateInput: (data, ctx) => validate.input(data, contentType, optionsOf(ctx)),
    validateQuery: (ctx) => validate.query(ctx.query, contentType, optionsOf(ctx)),
  };
}

const CHECKS = ['validateQuery', 'sanitizeQuery', 'sanitizeOutput'];
const LIST_METHODS = ['find', 'getFetchParams'];

async function requestOf({ strapi, uid }: Core, { state }: Context): Promise<queries.ApiRequest> {
  const { content, contentAPI } = strapi;
  const [model, guards] = [content.model(uid), await guardsOf(strapi, state?.auth ?? {})];
  return { content, model, guards, route: state?.route, strictParams: contentAPI.settings.strictParams };
}

async function readQuery(core: Core, controller: ControllerHelpers, ctx: Context): Promise<Params> {
  await controller.validateQuery(ctx);
  // Sanitizing only removes parts of what has just been validated, so the result needs no second parse.
  const query = keepsCore(controller, CHECKS)
    ? queries.allowedPart(await requestOf(core, ctx), ctx.query)
    : await controller.sanitizeQuery(ctx);
  return queries.withIsolatedFilters(query);
}

/**
 * Lists with the caller's guard, so that the engine parses the query once and returns nothing hidden. Returns undefined
 * if the app's code would see the query, since that code may add what the guard hides.
 */
async function findWithGuard(
  core: Core,
  controller: ControllerHelpers,
  service: CollectionService,
  ctx: Context,
): Promise<List | undefined> {
  const { strapi, uid } = core;
  if (!keepsCore(controller, CHECKS) || !keepsCore(service, LIST_METHODS) || strapi.content.interceptsLists(uid))
    return;
  if (ctx.state?.auth?.rowLimits || strapi.contentAPI.sanitizers.has('content-api.output')) return;
  const request = await requestOf(core, ctx);
  queries.validateParamNames(request, ctx.query);
  const guard = request.guards(queries.statusToGuard(request, ctx.query));
  if (!allows(guard, 'read', request.model)) return;
  const query = queries.prune(request, queries.callerParams(request, ctx.query), 'validate');
  return findList(strapi, uid, service.getFetchParams(query), guard);
}

const respond = async (controller: ControllerHelpers, ctx: Context, data: unknown): Promise<unknown> =>
  controller.transformResponse(await controller.sanitizeOutput(data, ctx));

/** The actions that write name their own actor, since a route may have no authentication, or that of the app. */
function writeAction(core: Core, save: (ctx: Context, params: Params) => Promise<unknown>): CoreActions[string] {
  return async function write(ctx) {
    const query = await readQuery(core, this, ctx);
    const data: unknown = ctx.request.body?.data;
    if (!isRecord(data)) throw new errors.ValidationError('Missing "data" payload in the request body');
    await this.validateInput(data, ctx);
    await checkLocale(core.strapi, core.uid, query.locale);
    const params = {
      ...query,
      data: await this.sanitizeInput(data, ctx),
      ...(await inverseLinkLimit(core.strapi, core.uid, ctx)),
    };
    return respond(this, ctx, await asRestCall(ctx, () => save(ctx, params)));
  };
}

function deleteAction(core: Core, remove: (ctx: Context, params: Params) => Promise<unknown>): CoreActions[string] {
  return async function deleteDocument(ctx) {
    const query = await readQuery(core, this, ctx);
    await asRestCall(ctx, () => remove(ctx, query));
    ctx.status = 204;
  };
}

function serviceOf<Service>({ strapi, uid }: Core): Service {
  const service = strapi.service<Service | undefined>(uid);
  if (!service) throw new Error(`The service "${uid}" is missing. Add one with factories.createCoreService.`);
  return service;
}

export function collectionActions(core: Core): CoreActions {
  const service = (): CollectionService => serviceOf(core);
  return {
    async find(ctx) {
      const guarded = await findWithGuard(core, this, service(), ctx);
      const { results, pagination } = guarded ?? (await service().find(await readQuery(core, this, ctx)));
      return this.transformResponse(guarded ? results : await this.sanitizeOutput(results, ctx), { pagination });
    },
    async findOne(ctx) {
      return respond(this, ctx, await service().findOne(ctx.params.id!, await readQuery(core, this, ctx)));
    },
    create: writeAction(core, async (ctx, params) => {
      const created = await service().create(params);
      ctx.status = 201;
      return created;
    }),
    update: writeAction(core, (ctx, params) => service().update(ctx.params.id!, params)),
    delete: deleteAction(core, (ctx, params) => service().delete(ctx.params.id!, params)),
  };
}

export function singleActions(core: Core): CoreActions {
  const service = (): SingleService => serviceOf(core);
  return {
    async find(ctx) {
      return respond(this, ctx, await service().find(await readQuery(core, this, ctx)));
    },
    update: writeAction(core, (_, params) => service().createOrUpdate(params)),
    delete: deleteAction(core, (_, params) => service().delete(params)),
  };
}

import type { Context } from 'koa';
import type { RelationField } from '../content/index.ts';
import type { ContentTypeSchema, Unchecked } from '../kernel/index.ts';
import { errors, isRecord, suggest } from '../utils/index.ts';
import { audienceOf } from './audience.ts';
import type { CallOptions } from './content-api.ts';
import type { Host } from './host.ts';
import type { CollectionService, SingleService } from './service.ts';
import { asRestCall } from './strategies.ts';
import { toV4Format } from './v4-format.ts';

type Params = Record<string, Unchecked>;

/** What a core controller has on `this`. */
export interface ControllerHelpers {
  transformResponse(data: unknown, meta?: object): Unchecked;
  sanitizeOutput(data: unknown, ctx: Context): Promise<Unchecked>;
  sanitizeInput(data: unknown, ctx: Context): Promise<Unchecked>;
  sanitizeQuery(ctx: Context): Promise<Params>;
  validateInput(data: unknown, ctx: Context): Promise<void>;
  validateQuery(ctx: Context): Promise<void>;
}

export type CoreActions = Record<string, (this: ControllerHelpers, ctx: Context) => Promise<unknown>>;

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
      const isV4 = strapi.requestContext.get()?.headers['strapi-response-format'] === 'v4';
      return { data: isV4 ? toV4Format(strapi.content.model(contentType.uid), data) : data, meta };
    },
    sanitizeOutput: (data, ctx) => sanitize.output(data, contentType, optionsOf(ctx)),
    sanitizeInput: (data, ctx) => sanitize.input(data, contentType, optionsOf(ctx)),
    sanitizeQuery: (ctx) => sanitize.query(ctx.query, contentType, optionsOf(ctx)),
    validateInput: (data, ctx) => validate.input(data, contentType, optionsOf(ctx)),
    validateQuery: (ctx) => validate.query(ctx.query, contentType, optionsOf(ctx)),
  };
}

async function readQuery(controller: ControllerHelpers, ctx: Context): Promise<Params> {
  await controller.validateQuery(ctx);
  return controller.sanitizeQuery(ctx);
}

async function answer(controller: ControllerHelpers, ctx: Context, data: unknown, meta?: object): Promise<unknown> {
  return controller.transformResponse(await controller.sanitizeOutput(data, ctx), meta);
}

async function checkLocale(strapi: Host, uid: string, locale: unknown): Promise<void> {
  if (typeof locale !== 'string' || locale === '' || !strapi.content.model(uid).localized) return;
  const { codes } = await strapi.content.locales();
  if (!codes.includes(locale))
    throw new errors.ValidationError(`There is no locale "${locale.slice(0, 100)}". ${suggest(locale, codes)}`);
}

/** An inverse side is stored in its owners, and their live versions change only for a caller who may publish them. */
async function ownersLimit(strapi: Host, uid: string, ctx: Context): Promise<Params | undefined> {
  const inverseSides = strapi.content
    .model(uid)
    .declared.filter((field): field is RelationField => field.kind === 'relation' && field.owningField !== undefined);
  if (inverseSides.length === 0) return undefined;
  const audience = await audienceOf(strapi, ctx.state.auth ?? {});
  const allowed = inverseSides.filter(({ target }) => audience.publishes(target));
  return allowed.length < inverseSides.length ? { relinksLive: allowed.map(({ name }) => name) } : undefined;
}

/** The actions that write name their own actor, since a route may have no authentication, or that of the app. */
function writeAction(
  strapi: Host,
  uid: string,
  save: (ctx: Context, params: Params) => Promise<unknown>,
): CoreActions[string] {
  return async function write(ctx) {
    const query = await readQuery(this, ctx);
    const data: unknown = ctx.request.body?.data;
    if (!isRecord(data)) throw new errors.ValidationError('Missing "data" payload in the request body');
    await this.validateInput(data, ctx);
    await checkLocale(strapi, uid, query.locale);
    const params = {
      ...query,
      data: await this.sanitizeInput(data, ctx),
      ...(await ownersLimit(strapi, uid, ctx)),
    };
    return answer(this, ctx, await asRestCall(ctx, () => save(ctx, params)));
  };
}

function deleteAction(remove: (ctx: Context, params: Params) => Promise<unknown>): CoreActions[string] {
  return async function deleteDocument(ctx) {
    const query = await readQuery(this, ctx);
    await asRestCall(ctx, () => remove(ctx, query));
    ctx.status = 204;
  };
}

function serviceOf<Service>(strapi: Host, uid: string): Service {
  const service = strapi.service<Service | undefined>(uid);
  if (!service) throw new Error(`The service "${uid}" is missing. Add one with factories.createCoreService.`);
  return service;
}

export function collectionActions(strapi: Host, uid: string): CoreActions {
  const service = (): CollectionService => serviceOf(strapi, uid);
  return {
    async find(ctx) {
      const { results, pagination } = await service().find(await readQuery(this, ctx));
      return answer(this, ctx, results, { pagination });
    },
    async findOne(ctx) {
      return answer(this, ctx, await service().findOne(ctx.params.id!, await readQuery(this, ctx)));
    },
    create: writeAction(strapi, uid, async (ctx, params) => {
      const created = await service().create(params);
      ctx.status = 201;
      return created;
    }),
    update: writeAction(strapi, uid, (ctx, params) => service().update(ctx.params.id!, params)),
    delete: deleteAction((ctx, params) => service().delete(ctx.params.id!, params)),
  };
}

export function singleActions(strapi: Host, uid: string): CoreActions {
  const service = (): SingleService => serviceOf(strapi, uid);
  return {
    async find(ctx) {
      return answer(this, ctx, await service().find(await readQuery(this, ctx)));
    },
    update: writeAction(strapi, uid, (_, params) => service().createOrUpdate(params)),
    delete: deleteAction((_, params) => service().delete(params)),
  };
}

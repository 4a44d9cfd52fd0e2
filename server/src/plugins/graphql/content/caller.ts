// Applies to GraphQL what the Content API knows of a caller.
import {
  canReadDrafts,
  currentRequest,
  errors,
  isRecord,
  type Content,
  type Core,
  type Guards,
  type RowLimits,
} from 'mortise-cms/internal';
import type { Settings } from '../config.ts';
import type { Extensions, Loose } from '../services/extension.ts';
import { targetOf } from './arguments.ts';

export interface App {
  strapi: Core.Strapi;
  settings: Settings;
}

/** Resolvers get this as their `context`. */
export interface Context {
  state: Core.Context['state'];
  koaContext: Core.Context;
}

const EVERYTHING = [{}];
const ALL_ROWS: Content.Guard = { grants: () => EVERYTHING };

/**
 * Gives the guard that a read runs with, which limits rows alone. An app may open any field with `auth: false`, and its
 * resolvers get private fields, so types are checked field by field, and filters, sorts and drafts by `checkQuery`.
 */
export const rowGuardOf = (state: Context['state'] | undefined): Content.Guard =>
  (state?.auth?.rowLimits as RowLimits | undefined)?.guard ?? ALL_ROWS;

export function demandDrafts(guards: Guards, model: Content.Model): void {
  if (!canReadDrafts(guards, model)) throw new errors.ForbiddenError(`Drafts need the grant ${model.uid}.readDrafts.`);
}

/** `sort` is plain text, so it could name a field that the app took out of the schema. */
export function checkSortFields(strapi: Core.Strapi, root: Content.Model, sort: unknown): void {
  const { shadowCRUD } = strapi.service<Extensions>('plugin::graphql.extension');
  for (const key of [sort].flat().flatMap((keys) => (typeof keys === 'string' ? keys.split(',') : []))) {
    let model: Content.Model | undefined = root;
    for (const name of key.split(':')[0]!.trim().split('.')) {
      const field: Content.Field | undefined = model?.fields.get(name.trim());
      if (!field) break;
      const switches = shadowCRUD(field.parent.uid).field(field.name);
      model = targetOf(field);
      if (
        (!switches.hasOutputEnabled() && !switches.hasFiltersEnabled()) ||
        (model && shadowCRUD(model.uid).isDisabled())
      )
        throw new errors.ValidationError(`Invalid key ${field.name} in sort.`, { key: field.name, param: 'sort' });
    }
  }
}

/** Throws if a read would tell of drafts, private fields or types that the caller may not read. */
export function checkQuery(
  strapi: Core.Strapi,
  guards: Guards,
  model: Content.Model,
  params: Content.FindParams,
): void {
  const { filters, sort, status = 'published', publicationFilter, hasPublishedVersion } = params;
  if (status === 'draft' || (publicationFilter ?? hasPublishedVersion) != null) demandDrafts(guards, model);
  if (sort) checkSortFields(strapi, model, sort);
  if (filters ?? sort) strapi.content.check(model.uid, { filters, sort, fields: NO_FIELDS }, guards(status, model));
}

const NO_FIELDS = Object.freeze(['id']);

export interface RestCall {
  method: string;
  /** Rate limits count by this, and the audit trail shows it. */
  path?: string;
  scope: string;
  params?: Record<string, unknown>;
  query?: Record<string, unknown>;
  body?: unknown;
}

const withOwn = (base: object, values: object): Loose =>
  Object.create(base, Object.getOwnPropertyDescriptors(values) as PropertyDescriptorMap);

/** Controllers answer by setting `body` and `status`, which must not reach the response that all fields share. */
function contextFor(outer: Core.Context, call: RestCall): Core.Context {
  const { method, path = outer.state.route.path, scope, params = {}, query = {}, body } = call;
  const route = { method, path, handler: scope, config: { auth: { scope: [scope] } }, info: outer.state.route.info };
  const state = { ...outer.state, auth: { ...outer.state.auth }, route };
  const request = withOwn(outer.request, { body, query });
  return withOwn(outer, {
    state,
    params,
    request,
    response: withOwn(outer.response, { body: undefined, status: 200 }),
  });
}

const ERROR_CLASSES: Record<number, typeof errors.ApplicationError> = {
  401: errors.UnauthorizedError,
  403: errors.ForbiddenError,
  404: errors.NotFoundError,
  429: errors.RateLimitError,
};

/** Runs `work` as the REST route of the same scope would, so that the limits of a member's role on that route hold. */
export async function asRoute<Result>(
  { koaContext }: Context,
  call: RestCall,
  work: (ctx: Core.Context) => Promise<Result>,
): Promise<Result> {
  const ctx = contextFor(koaContext, call);
  const { strategy } = ctx.state.auth;
  let result: Result | undefined;
  const next = async (): Promise<unknown> => (result = await work(ctx));
  await currentRequest.run(ctx as object, () => (strategy.around ? strategy.around(ctx, next) : next()));
  if (ctx.status < 400) return result as Result;
  const { message, details } = ((isRecord(ctx.body) && ctx.body.error) || {}) as Loose;
  throw new (ERROR_CLASSES[ctx.status] ?? errors.ValidationError)(message, details);
}

export function nullIfNotFound(error: unknown): null {
  if (error instanceof errors.NotFoundError) return null;
  throw error;
}

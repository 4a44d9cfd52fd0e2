import { isolateCallerFilters, type Content, type FindParams, type Model, type Status } from '../content/index.ts';
import type { MountedRoute } from '../kernel/index.ts';
import { currentRequest, errors, suggest } from '../utils/index.ts';
import { canReadDrafts, type Guards } from './guard.ts';
import { QueryPruner, type Query } from './strapi-compat/prune-query.ts';

export interface ApiRequest {
  content: Content;
  guards: Guards;
  model: Model;
  strictParams: boolean;
  route: MountedRoute | undefined;
}

const KNOWN_PARAMS =
  `filters sort fields populate status locale fallbackLocale _q publicationFilter hasPublishedVersion pagination page
  pageSize start limit count ordering`.split(/\s+/);
/** The document service would act on these, and they are for the app's own code to set. */
const INTERNAL_PARAMS = ['data', 'documentId', 'withState', 'expectedVersion', 'merge', 'generateSlugs', 'relinksLive'];

const isAction = ({ route }: ApiRequest, ...actions: string[]): boolean =>
  typeof route?.handler === 'string' && actions.includes(route.handler.split('.').at(-1)!);

/** Writing a draft needs no grant to read it. The response then names the document and holds nothing else. */
const writesHiddenDraft = (request: ApiRequest, query: Query): boolean =>
  query.status === 'draft' && isAction(request, 'create', 'update') && !canReadDrafts(request.guards, request.model);

/** The status whose guard applies to a query. It throws if the query would tell of drafts that the caller may not read. */
export function statusToGuard(request: ApiRequest, query: Query): Status {
  const { status, filters, publicationFilter, hasPublishedVersion } = query;
  const isDelete = isAction(request, 'delete');
  if (status !== 'draft' && (publicationFilter ?? hasPublishedVersion) == null && !(isDelete && filters != null))
    return 'published';
  if (canReadDrafts(request.guards, request.model)) return status === 'draft' || isDelete ? 'draft' : 'published';
  if (isAction(request, 'create', 'update')) return 'published';
  throw new errors.ForbiddenError(`Drafts need the grant ${request.model.uid}.readDrafts.`);
}

export function prune(request: ApiRequest, query: Query, mode: QueryPruner['mode']): Query {
  return new QueryPruner(request.guards(statusToGuard(request, query)), mode).query(request.model, query);
}

/** Has the engine parse a query with the caller's guard, which throws if it names anything unknown or hidden. */
function check(request: ApiRequest, query: Query): void {
  const { content, guards, model } = request;
  const { filters, sort, fields, populate, publicationFilter, hasPublishedVersion } = query as FindParams;
  const named = { filters, sort, fields, populate, publicationFilter, hasPublishedVersion };
  content.check(model.uid, named, guards(statusToGuard(request, query), model));
}

export function validateParamNames({ strictParams }: ApiRequest, query: Query): void {
  const key = strictParams ? Object.keys(query).find((name) => !KNOWN_PARAMS.includes(name)) : undefined;
  if (key === undefined) return;
  const details = { key, path: null, source: 'query', param: key };
  throw new errors.ValidationError(`Invalid key ${key.slice(0, 100)}. ${suggest(key, KNOWN_PARAMS)}`, details);
}

/** The parameters that a caller may set. It also tells the engine that a caller's limits hold for this request. */
export function callerParams(request: ApiRequest, query: Query): Query {
  const kept: Query = {};
  for (const [key, value] of Object.entries(query))
    if (request.strictParams ? KNOWN_PARAMS.includes(key) : !INTERNAL_PARAMS.includes(key)) kept[key] = value;
  // Null would replace a service's default, and the document service takes it for "draft".
  if (kept.status == null || kept.status === '') delete kept.status;
  const facts = currentRequest.get();
  if (facts && (request.route?.method === 'GET' || kept.populate !== undefined)) facts.hasCallersQuery = true;
  if (writesHiddenDraft(request, kept)) for (const key of ['fields', 'populate', 'filters']) delete kept[key];
  return kept;
}

export function validateQuery(request: ApiRequest, query: Query): void {
  validateParamNames(request, query);
  check(request, prune(request, query, 'validate'));
}

/** Makes a caller's filters safe for the app's code to merge a restriction into. */
export const withIsolatedFilters = (query: Query): Query =>
  query?.filters == null ? query : { ...query, filters: isolateCallerFilters(query.filters as FindParams['filters']) };

/** Removes all that the caller may not use, and leaves it to the engine to check the rest. */
export const allowedPart = (request: ApiRequest, query: Query): Query =>
  prune(request, callerParams(request, query), 'sanitize');

export function sanitizeQuery(request: ApiRequest, query: Query): Query {
  const sanitized = allowedPart(request, query);
  check(request, sanitized);
  return withIsolatedFilters(sanitized);
}

import type { Content, FindParams, Model } from '../content/index.ts';
import type { MountedRoute } from '../kernel/index.ts';
import { currentRequest, errors, suggest } from '../utils/index.ts';
import type { Audience, Reach } from './audience.ts';
import { Pruner, type Query } from './prune-query.ts';

/** One caller's request about one type. */
export interface Request {
  content: Content;
  audience: Audience;
  model: Model;
  strictParams: boolean;
  route: MountedRoute | undefined;
}

const KNOWN_PARAMS = [
  'filters',
  'sort',
  'fields',
  'populate',
  'status',
  'locale',
  '_q',
  'publicationFilter',
  'hasPublishedVersion',
  'pagination',
  'page',
  'pageSize',
  'start',
  'limit',
  'count',
  'ordering',
];
/** The document service would act on these, and they are for the app's own code to set. */
const INTERNAL_PARAMS = ['data', 'documentId', 'withState', 'expectedVersion', 'merge', 'generateSlugs', 'relinksLive'];

const actionOf = ({ route }: Request): string | undefined =>
  typeof route?.handler === 'string' ? route.handler.split('.').at(-1) : undefined;

/** Writing a draft needs no grant to read it. The answer then names the document and holds nothing else. */
function withoutHiddenDraft(request: Request, query: Query): Query {
  const action = actionOf(request);
  const isBlind = query.status === 'draft' && !request.audience.seesDrafts(request.model);
  if (!isBlind || (action !== 'create' && action !== 'update')) return query;
  const { fields: _fields, populate: _populate, filters: _filters, ...rest } = query;
  return rest;
}

function reachFor(request: Request, query: Query): Reach {
  const { audience, model } = request;
  const action = actionOf(request);
  const touchesDrafts =
    query.status === 'draft' ||
    query.publicationFilter != null ||
    query.hasPublishedVersion != null ||
    (action === 'delete' && query.filters != null);
  if (!touchesDrafts) return audience.published;
  if (!audience.seesDrafts(model) && action !== 'create' && action !== 'update')
    throw new errors.ForbiddenError(`Drafts need the grant ${model.uid}.readDrafts.`);
  return query.status === 'draft' || action === 'delete' ? audience.drafts : audience.published;
}

function checked(request: Request, query: Query, keepsMistakes: boolean): Query {
  const { content, model } = request;
  const reach = reachFor(request, query);
  const pruned = new Pruner(reach, keepsMistakes).query(model, query);
  const { filters, sort, fields, populate, publicationFilter, hasPublishedVersion } = pruned as FindParams;
  const named = { filters, sort, fields, populate, publicationFilter, hasPublishedVersion };
  content.check(model.uid, named, reach.guardAt(model));
  return pruned;
}

export function validateQuery(request: Request, query: Query): void {
  const key = request.strictParams ? Object.keys(query).find((name) => !KNOWN_PARAMS.includes(name)) : undefined;
  if (key !== undefined)
    throw new errors.ValidationError(`Invalid key ${key.slice(0, 100)}. ${suggest(key, KNOWN_PARAMS)}`, {
      key,
      path: null,
      source: 'query',
      param: key,
    });
  checked(request, query, true);
}

export function sanitizeQuery(request: Request, query: Query): Query {
  const kept: Query = {};
  for (const [key, value] of Object.entries(query))
    if (request.strictParams ? KNOWN_PARAMS.includes(key) : !INTERNAL_PARAMS.includes(key)) kept[key] = value;
  // Null would replace a service's default, and the document service takes it for "draft".
  if (kept.status == null || kept.status === '') delete kept.status;
  const facts = currentRequest.get();
  const isRead = request.route?.method === 'GET' || kept.populate !== undefined;
  if (isRead && facts) facts.hasCallersQuery = true;
  return checked(request, withoutHiddenDraft(request, kept), false);
}

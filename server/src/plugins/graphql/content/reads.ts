// Resolves the fields at the top of a query, each with one read of all that it selects.
import { frozenCopyOf, guardsOf, merged, type Content, type Guards } from 'mortise-cms/internal';
import type { Info } from '../execution/execute.ts';
import type { Loose, Resolver } from '../services/extension.ts';
import { toParams } from './arguments.ts';
import { asRoute, checkQuery, nullIfNotFound, rowGuardOf, type App, type Context } from './caller.ts';
import { keyOf, Selector, versionsOf, type Selection, type Versions } from './selection.ts';

type Action = 'findMany' | 'findFirst' | 'findOne';

export interface KnownSelection {
  guards: Guards;
  versions: string;
  links: number;
  selection: Selection;
}

const REMEMBERED_CALLERS = 8;

/** The selection is frozen and reused, so that the engine parses it only once. */
function selectionOf(app: App, model: Content.Model, guards: Guards, versions: Versions, info: Info): Selection {
  const { execution, step } = info;
  let known = step.selections.find((one) => one.guards === guards && one.versions === keyOf(versions));
  if (!known) {
    const selector = new Selector(app, execution, guards, versions);
    const selection = frozenCopyOf(selector.below(step, model));
    known = { guards, versions: keyOf(versions), selection, links: selector.links };
    if (selector.isReusable && !execution.hasDenials)
      step.selections = [known, ...step.selections].slice(0, REMEMBERED_CALLERS);
  }
  execution.chargeReads(1 + known.links);
  return known.selection;
}

/** Keeps the parameters that a caller may set, and checks them. */
async function checked(
  { strapi }: App,
  model: Content.Model,
  given: Loose,
  context: Context,
): Promise<[Loose, Guards]> {
  const params: Content.Values = { status: 'published' };
  for (const name of PARAMS) if (given[name] != null) params[name] = given[name];
  const guards = await guardsOf(strapi, context?.state?.auth);
  checkQuery(strapi, guards, model, params);
  return [params, guards];
}

const PARAMS =
  'documentId filters sort start limit status locale fallbackLocale publicationFilter hasPublishedVersion'.split(' ');

export async function readDocuments(
  app: App,
  model: Content.Model,
  action: Action,
  given: Loose,
  context: Context,
  info?: Info,
): Promise<unknown> {
  const { content, documents } = app.strapi;
  const [params, guards] = await checked(app, model, given, context);
  if (info?.step) {
    const { fields, populate } = selectionOf(app, model, guards, versionsOf(params), info);
    params.populate = populate;
    // The app's middlewares and hooks expect whole documents.
    if (action === 'findMany' && !content.interceptsLists(model.uid)) params.fields = fields;
  }
  return documents.as(rowGuardOf(context?.state))(model.uid)[action](params);
}

export function documentResolver(app: App, model: Content.Model, scope: string): Resolver {
  const action = model.kind === 'singleType' ? 'findFirst' : 'findOne';
  return (_parent, args, context: Context, info) => {
    const read = ({ state }: Pick<Context, 'state'>): Promise<unknown> =>
      readDocuments(app, model, action, toParams(model, args), merged(context, { state }), info as Info);
    if (!context.state.auth?.rowLimits) return read(context);
    return asRoute(context, { method: 'GET', scope, params: { documentId: args.documentId } }, read).catch(
      nullIfNotFound,
    );
  };
}

export const listResolver =
  (app: App, model: Content.Model): Resolver =>
  (_parent, args, context, info) =>
    readDocuments(app, model, 'findMany', toParams(model, args, app.settings), context, info as Info);

export const connectionResolver =
  (app: App, model: Content.Model): Resolver =>
  async (_parent, given, context, info) => {
    const args = toParams(model, given, app.settings);
    const nodes = await readDocuments(app, model, 'findMany', args, context, info as Info);
    return { nodes, info: { args, resourceUID: model.uid } };
  };

/** The parent may also come from the app's own resolver, by `toEntityResponseCollection`. */
export const pageInfoResolver =
  (app: App): Resolver =>
  async ({ info: { args, resourceUID } }, _args, context: Context, info) => {
    const { content, documents } = app.strapi;
    const [{ start = 0, limit = -1, sort: _sort, ...params }] = await checked(
      app,
      content.model(resourceUID),
      args,
      context,
    );
    (info as Info)?.execution?.chargeReads(1);
    const total = await documents.as(rowGuardOf(context.state))(resourceUID).count(params);
    if (limit === -1) return { total, page: 1, pageSize: total - start, pageCount: 1 };
    const pageSize = Math.max(limit, 1);
    return { total, page: Math.floor(start / pageSize) + 1, pageSize, pageCount: Math.ceil(total / pageSize) };
  };

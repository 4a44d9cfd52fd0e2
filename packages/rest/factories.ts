import type { Context } from 'koa';
import type { ContentTypeSchema, Provided, Route, RouteGroup, Service, Unchecked } from '../kernel/index.ts';
import { suggest } from '../utils/index.ts';
import { collectionActions, controllerHelpers, singleActions, type ControllerHelpers } from './controller.ts';
import { extend } from './core-methods.ts';
import type { Host } from './host.ts';
import { withReplyCache } from './reply-cache.ts';
import { collectionService, singleService } from './service.ts';

const ACTIONS = ['find', 'findOne', 'create', 'update', 'delete'] as const;

type Action = (typeof ACTIONS)[number];
type Actions = Record<string, (ctx: Context, next: () => Promise<void>) => unknown>;

interface RouterOptions<App> {
  prefix?: string;
  type?: string;
  only?: readonly string[];
  except?: readonly string[];
  config?: Partial<Record<Action, Route<App>['config']>>;
}

type CoreController = ControllerHelpers & Record<Action, (ctx: Context) => Promise<Unchecked>>;

export interface Factories<App> {
  createCoreRouter(uid: string, options?: RouterOptions<App>): RouteGroup<App>;
  createCoreController(
    uid: string,
    own?: Provided<Actions & ThisType<CoreController & Service>, App>,
  ): (context: { strapi: App }) => CoreController & Service;
  createCoreService(
    uid: string,
    own?: Provided<Service & ThisType<Service>, App>,
  ): (context: { strapi: App }) => Service;
}

function schemaOf(strapi: Host, uid: string): ContentTypeSchema {
  const schema = strapi.contentType(uid);
  if (!schema) throw new Error(`There is no content type "${uid}". ${suggest(uid, Object.keys(strapi.contentTypes))}`);
  return schema;
}

function endpointsOf({ kind, info }: ContentTypeSchema): [Action, string, string][] {
  const isSingle = kind === 'singleType';
  const all = `/${isSingle ? info.singularName : info.pluralName}`;
  const one = isSingle ? all : `${all}/:id`;
  const endpoints: [Action, string, string][] = [
    ['find', 'GET', all],
    ['findOne', 'GET', one],
    ['create', 'POST', all],
    ['update', 'PUT', one],
    ['delete', 'DELETE', one],
  ];
  return endpoints.filter(([action]) => !isSingle || (action !== 'findOne' && action !== 'create'));
}

function coreRoutes<App>(schema: ContentTypeSchema, { only, except, config = {} }: RouterOptions<App>): Route<App>[] {
  // A misspelt name here would leave a route open, or without its policies.
  for (const name of [...(except ?? []), ...Object.keys(config)]) {
    const meant = ACTIONS.find((action) => action !== name && action.toLowerCase() === name.toLowerCase());
    if (meant) throw new Error(`A core router has no action "${name}". Did you mean "${meant}"?`);
  }
  return endpointsOf(schema)
    .filter(([action]) => (only?.includes(action) ?? true) && !except?.includes(action))
    .map(([action, method, path]) => ({
      method,
      path,
      handler: `${schema.uid}.${action}`,
      config: config[action] ?? {},
    }));
}

/** A router is given no host, so it asks `currentHost` once its routes are read. */
export const createFactories = <App extends Host>(currentHost: () => App): Factories<App> => ({
  createCoreRouter(uid, options = {}) {
    let routes: Route<App>[] | undefined;
    return {
      type: options.type ?? 'content-api',
      prefix: options.prefix,
      get routes() {
        return (routes ??= coreRoutes(schemaOf(currentHost(), uid), options));
      },
    };
  },

  createCoreController:
    (uid, own = {}) =>
    ({ strapi }) => {
      const schema = schemaOf(strapi, uid);
      const helpers = controllerHelpers(strapi, schema);
      const actions = (schema.kind === 'singleType' ? singleActions : collectionActions)({ strapi, uid });
      return extend(Object.setPrototypeOf(withReplyCache(strapi, uid, actions), helpers), own, strapi);
    },

  createCoreService:
    (uid, own = {}) =>
    ({ strapi }) => {
      const schema = schemaOf(strapi, uid);
      return extend((schema.kind === 'singleType' ? singleService : collectionService)(strapi, schema), own, strapi);
    },
});

// The one place that decides what a description of the API may show to a caller.
import {
  canReadDrafts,
  canReadField,
  canWriteField,
  errors,
  guardsOf,
  readableTypes,
  type AuthState,
  type Content,
  type Core,
  type ListedRoute,
} from 'mortise-cms/internal';
import { anonymousAuth } from './callers.ts';

const CORE_ACTIONS = ['find', 'findOne', 'create', 'update', 'delete'] as const;

export type CoreAction = (typeof CORE_ACTIONS)[number];

export interface Endpoint {
  route: ListedRoute;
  /** The uid of the controller's action. A route whose handler is a function has none. */
  action: string | undefined;
  /** This is set where the action is one of a core controller's. */
  core: { model: Content.Model; action: CoreAction } | undefined;
  /** The name of the API or plugin that the route belongs to. */
  origin: string | undefined;
  needsToken: boolean;
}

export interface ApiView {
  endpoints: Endpoint[];
  readable(model: Content.Model): Content.Field[];
  writable(model: Content.Model): Content.Field[];
  /** Gives the types or components that a field can hold. */
  targetsOf(field: Content.Field): Content.Model[];
  readsDrafts(model: Content.Model): boolean;
}

async function mayCall(strapi: Core.Strapi, auth: AuthState, { config }: ListedRoute): Promise<boolean> {
  const strategies = config.auth ? config.auth.strategies : undefined;
  if (strategies?.every((one) => (typeof one === 'string' ? one : one.name) !== auth.strategy.name)) return false;
  try {
    await strapi.auth.verify(auth, config.auth);
    return true;
  } catch (error) {
    if (error instanceof errors.ForbiddenError || error instanceof errors.UnauthorizedError) return false;
    throw error;
  }
}

function actionOf({ handler, path, info: { apiName, pluginName } }: ListedRoute): string | undefined {
  // The host mounts this route itself, with a function for its handler.
  if (path === '/i18n/locales' && !apiName && !pluginName) return 'plugin::i18n.locales.listLocales';
  if (typeof handler !== 'string') return undefined;
  return handler.includes('::') ? handler : `${pluginName ? `plugin::${pluginName}` : `api::${apiName}`}.${handler}`;
}

function coreOf(strapi: Core.Strapi, uid: string = ''): Endpoint['core'] {
  const dot = uid.lastIndexOf('.');
  const model = strapi.content.models.get(uid.slice(0, dot));
  const action = CORE_ACTIONS.find((name) => name === uid.slice(dot + 1));
  return model && action && strapi.controller(model.uid)?.transformResponse ? { model, action } : undefined;
}

/** Without `auth`, it shows every route and hides only what the Content API never gives. */
export async function viewOf(strapi: Core.Strapi, auth: AuthState | undefined): Promise<ApiView> {
  const [guards, anonymous] = [await guardsOf(strapi, auth), await anonymousAuth(strapi)];
  const guard = guards('published');
  const endpoints: Endpoint[] = [];
  for (const route of strapi.server.listRoutes()) {
    if (route.info.type !== 'content-api' || (auth && !(await mayCall(strapi, auth, route)))) continue;
    const action = actionOf(route);
    const needsToken = !(await mayCall(strapi, anonymous, route));
    const origin = route.info.apiName ?? route.info.pluginName ?? /::([^.]+)/.exec(action ?? '')?.[1];
    endpoints.push({ route, action, origin, core: coreOf(strapi, action), needsToken });
  }
  return {
    endpoints,
    readable: (model) => [...model.fields.values()].filter((field) => canReadField(guard, field)),
    writable: (model) => [...model.fields.values()].filter((field) => !field.private && canWriteField(guard, field)),
    targetsOf(field) {
      if (field.kind === 'relation') return [field.target];
      if (field.kind === 'localizations') return [field.parent];
      if (field.kind === 'morph') return [...readableTypes(guard, field).values()];
      return field.kind === 'component' ? field.components : [];
    },
    readsDrafts: (model) => canReadDrafts(guards, model),
  };
}

/** Gives the key under which each item of a field names its type, if the field can hold several types. */
export function tagOf(field: Content.Field): '__component' | '__type' | undefined {
  if (field.kind === 'morph') return '__type';
  return field.kind === 'component' && field.zone ? '__component' : undefined;
}

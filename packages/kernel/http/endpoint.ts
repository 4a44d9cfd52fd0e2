import type { Context, Middleware } from 'koa';
import compose from 'koa-compose';
import { ContentReads, errors, suggest, toArray } from '../../utils/index.ts';
import type { Kernel, Registry } from '../types.ts';
import type { MountedRoute, NamedEntry, Policy, PolicyContext, PolicyHandler, RouteInfo } from './types.ts';

export function namespaceOf({ apiName, pluginName }: RouteInfo): string {
  if (pluginName) return pluginName === 'admin' ? 'admin::' : `plugin::${pluginName}.`;
  return apiName ? `api::${apiName}.` : '';
}

/** Finds by full uid, or by short name within the route's own plugin or API. */
export function lookUp<Item>(registry: Registry<Item>, kind: string, name: string, info: RouteInfo = {}): Item {
  const item = registry.get(namespaceOf(info) + name) ?? registry.get(name);
  if (item) return item;
  throw new Error(`The ${kind} "${name}" does not exist. ${suggest(name, registry.keys())}`);
}

function actionsOf(strapi: Kernel, { handler, info }: MountedRoute): readonly Middleware[] {
  if (typeof handler !== 'string') return toArray(handler);
  const dot = handler.lastIndexOf('.');
  const [name, actionName] = [handler.slice(0, dot).trim(), handler.slice(dot + 1).trim()];
  const controller = lookUp(strapi.get('controllers'), 'controller', name, info);
  const action = controller[actionName];
  if (typeof action !== 'function') throw new Error(`The controller "${name}" has no action "${actionName}".`);
  return [action.bind(controller) as Middleware];
}

function middlewaresOf(strapi: Kernel, { config, info }: MountedRoute): Middleware[] {
  return (config.middlewares ?? []).flatMap((given) => {
    if (typeof given === 'function') return given;
    const { name = '', config: options = {} }: NamedEntry = typeof given === 'string' ? { name: given } : given;
    return lookUp(strapi.get('middlewares'), 'middleware', name, info)(options, { strapi }) ?? [];
  });
}

function policiesOf(strapi: Kernel, { config, info }: MountedRoute): [PolicyHandler, unknown][] {
  return (config.policies ?? []).map((given) => {
    const isInline = typeof given === 'function' || (typeof given === 'object' && 'handler' in given);
    const { name = '', config: options = {} } = (typeof given === 'string' ? { name: given } : given) as NamedEntry;
    const policy: Policy = isInline ? given : lookUp(strapi.get('policies'), 'policy', name, info);
    if (typeof policy === 'function') return [policy, options];
    policy.validator?.(options);
    return [policy.handler, options];
  });
}

async function isVerified(strapi: Kernel, ctx: Context, route: MountedRoute): Promise<boolean> {
  try {
    await strapi.auth.verify(ctx.state.auth, route.config.auth);
    return true;
  } catch (error) {
    if (error instanceof errors.UnauthorizedError) ctx.unauthorized();
    else if (error instanceof errors.ForbiddenError && !(error instanceof errors.PolicyError)) ctx.forbidden();
    else throw error;
    return false;
  }
}

/** Turns a route into koa middleware that authenticates, verifies, and runs policies, middlewares and the handler. */
export function createEndpoint(strapi: Kernel, route: MountedRoute): Middleware {
  const policies = policiesOf(strapi, route);
  const act = compose([...actionsOf(strapi, route)]);
  const handle = compose<Context>([
    ...middlewaresOf(strapi, route),
    async (ctx) => {
      const result: unknown = await act(ctx);
      if (ctx.body == null && result != null) ctx.body = result;
    },
  ]);
  const proceed = async (ctx: Context): Promise<void> => {
    if (!(await isVerified(strapi, ctx, route))) return;
    if (route.info.type === 'content-api' && (ctx.method === 'GET' || ctx.method === 'HEAD'))
      ctx.reads = new ContentReads(ctx.path);
    for (const [policy, options] of policies) {
      // The copy lacks ctx's methods, or a policy that called ctx.forbidden() and returned nothing would pass.
      const context: PolicyContext = Object.assign({}, ctx, { type: 'koa', is: (type: string) => type === 'koa' });
      const verdict = await policy(context, options, { strapi });
      if (verdict !== true && verdict !== undefined) throw new errors.PolicyError();
    }
    await handle(ctx);
  };
  return (ctx) => {
    ctx.state.route = route;
    return strapi.auth.authenticate(ctx as Context, () => proceed(ctx as Context));
  };
}

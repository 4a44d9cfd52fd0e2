import type { Context } from 'koa';
import { bearerSecret, type ContentApiCaller } from '../access/index.ts';
import type { AuthResult, AuthState, AuthStrategy, MountedRoute, RouteAuth } from '../kernel/index.ts';
import { errors, remember, runAs, toArray } from '../utils/index.ts';
import type { Host } from './host.ts';

const REFUSED: AuthResult = { authenticated: false };

/** Returns undefined where a strategy of the app's own accepted the request. */
export const callerOf = ({ ability, strategy }: AuthState): ContentApiCaller | undefined =>
  strategy?.verify === verify ? (ability as ContentApiCaller) : undefined;

const scopesOf = ({ scope }: RouteAuth): readonly string[] => toArray(scope ?? []);

export const routeScopes = (strapi: Host): string[] =>
  strapi.server
    .listRoutes()
    .flatMap(({ info, config }) => (info.type === 'content-api' && config.auth ? scopesOf(config.auth) : []));

const accept = (caller: ContentApiCaller | undefined): AuthResult =>
  caller ? { authenticated: true, credentials: caller.token ?? null, ability: caller } : REFUSED;

function verify(auth: AuthState, config: RouteAuth): void {
  const caller = auth.ability as ContentApiCaller;
  const scopes = scopesOf(config);
  // Nothing can be granted on a route without a scope. As in Strapi, any member may use it.
  const isAllowed =
    scopes.length > 0
      ? scopes.every((scope) => caller.can(scope))
      : caller.isMember || caller.token?.type === 'full-access';
  if (!isAllowed) throw new errors.ForbiddenError();
}

/** Names the route, and the token if there is one, in the revisions and audit entries of what `work` changes. */
export function asRestCall<Result>(ctx: Context, work: () => Result): Result {
  const { method, path } = (ctx.state.route ?? ctx) as MountedRoute;
  const tokenId = ctx.state.auth && callerOf(ctx.state.auth)?.token?.id;
  return runAs({ via: 'rest', tokenId, name: `${method} ${path}` }, work);
}

/** A strategy whose `ability` is a `ContentApiCaller` shares these. */
export const contentApiStrategy = { verify, around: asRestCall };

export const tokenStrategy = (strapi: Host): AuthStrategy => ({
  name: 'content-api-token',
  async authenticate(ctx) {
    const secret = bearerSecret(ctx.headers.authorization);
    return secret === undefined ? REFUSED : accept(await strapi.access.contentApi.authenticate(secret));
  },
  verify,
  around: asRestCall,
});

/** As in Strapi, the answer is 401 while anonymous callers have no grant at all, and 403 once they have some. */
export function anonymousStrategy(strapi: Host): AuthStrategy {
  const hasGrants = new WeakMap<ContentApiCaller, boolean>();
  return {
    // Apps tell the Public role from a token by this name.
    name: strapi.plugin('users-permissions') ? 'users-permissions' : 'anonymous',
    async authenticate(ctx) {
      // An expired token gets 401, so that its owner does not silently get the anonymous caller's results.
      if (bearerSecret(ctx.headers.authorization) !== undefined) return REFUSED;
      const caller = (await strapi.access.contentApi.authenticate())!;
      const hasAnyGrant = remember(hasGrants, caller, () => routeScopes(strapi).some((scope) => caller.can(scope)));
      return hasAnyGrant ? accept(caller) : REFUSED;
    },
    verify,
    around: asRestCall,
  };
}

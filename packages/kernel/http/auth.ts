import type { Context } from 'koa';
import { errors, messageOf } from '../../utils/index.ts';
import type { Auth, AuthStrategy, MountedRoute, RouteWrapper } from './types.ts';

export function createAuth(): Auth {
  const byType = new Map<string, AuthStrategy[]>();
  const wrappers = new Map<string, RouteWrapper>();

  const strategiesOf = ({ info, config }: MountedRoute): AuthStrategy[] => {
    const registered = byType.get(info.type) ?? [];
    const chosen = config.auth ? config.auth.strategies : undefined;
    const find = (one: string | AuthStrategy): AuthStrategy[] =>
      typeof one === 'string' ? registered.filter(({ name }) => name === one) : [one];
    return chosen?.flatMap(find) ?? registered;
  };

  const auth: Auth = {
    register(type, strategy) {
      if (typeof strategy?.authenticate !== 'function')
        throw new Error('An authentication strategy needs an "authenticate" function.');
      byType.set(type, [...(byType.get(type) ?? []), strategy]);
      return auth;
    },

    around(type, wrapper) {
      const outer = wrappers.get(type);
      wrappers.set(type, outer ? (ctx, next) => outer(ctx, () => wrapper(ctx, next)) : wrapper);
      return auth;
    },

    async authenticate(ctx: Context, proceed) {
      const route = ctx.state.route as MountedRoute;
      const wrapper = wrappers.get(route.info.type);
      const next = wrapper ? (): Promise<unknown> => wrapper(ctx, proceed) : proceed;
      if (route.config.auth === false) return next();
      for (const strategy of strategiesOf(route)) {
        const { authenticated, credentials, ability = null, error } = (await strategy.authenticate(ctx)) ?? {};
        if (error != null) return ctx.unauthorized(messageOf(error));
        if (!authenticated) continue;
        ctx.state.isAuthenticated = true;
        ctx.state.auth = { strategy, credentials, ability };
        return strategy.around ? strategy.around(ctx, next) : next();
      }
      return ctx.unauthorized('Missing or invalid credentials');
    },

    async verify(state, config = {}) {
      if (config === false) return;
      if (!state) throw new errors.UnauthorizedError();
      if ((await state.strategy.verify?.(state, config)) === false) throw new errors.ForbiddenError();
    },
  };
  return auth;
}

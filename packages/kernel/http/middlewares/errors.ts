import type { Context } from 'koa';
import { isExposed } from '../../../utils/index.ts';
import { withStrapiWording } from '../../strapi-compat/error-wording.ts';
import { replyWithError } from '../replies.ts';
import type { MiddlewareFactory } from '../types.ts';

export const errorBodies: MiddlewareFactory = (_config, { strapi }) => {
  const answer = (ctx: Context, error: unknown): void => {
    if (isExposed(error)) {
      ctx.set(error.headers ?? {});
      return replyWithError(ctx, error.status, error);
    }
    strapi.log.error(`${ctx.method} ${ctx.path} failed`, error);
    // `ctx.throw(502)` keeps its status, although its message is hidden.
    const status = error instanceof Error && 'expose' in error && 'status' in error ? Number(error.status) : 0;
    replyWithError(ctx, status >= 400 ? status : 500);
  };
  return async (ctx, next) => {
    try {
      await next();
      const isUnanswered = ctx.respond !== false && ctx.body === undefined && ctx.status >= 400;
      if (isUnanswered) replyWithError(ctx, ctx.status, { details: {} });
    } catch (error) {
      if (ctx.headerSent) ctx.res.destroy();
      ctx.respond = true;
      answer(ctx as Context, ctx.state.route?.info.type === 'content-api' ? withStrapiWording(error) : error);
    }
  };
};

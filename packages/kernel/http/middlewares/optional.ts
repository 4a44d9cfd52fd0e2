import { createRequire } from 'node:module';
import type { Context, Middleware } from 'koa';
import { addCacheHeaders } from '../cache-headers.ts';
import type { MiddlewareFactory } from '../types.ts';

const require = createRequire(import.meta.url);

/** Leaves out the query string, which may hold a secret. */
export const logger: MiddlewareFactory = (_config, { strapi }) => {
  if (!['http', 'verbose', 'debug', 'silly'].includes(strapi.log.level)) return undefined;
  return async (ctx, next) => {
    const began = performance.now();
    await next();
    strapi.log.http(`${ctx.method} ${ctx.path} (${Math.ceil(performance.now() - began)} ms) ${ctx.status}`);
  };
};

export const session: MiddlewareFactory = (config: object, { strapi }) => {
  const { createSession } = require('koa-session') as typeof import('koa-session');
  const secure = strapi.config.get('environment') === 'production';
  return createSession({ sameSite: 'lax', secure, ...config }, strapi.server.app) as Middleware;
};

export const compression: MiddlewareFactory = (config: object) => {
  const compress = (require('koa-compress') as (config: object) => Middleware)(config);
  // A compressed body is a stream, so the ETag is computed first.
  return (ctx, next) => compress(ctx, () => next().then(() => addCacheHeaders(ctx as Context)));
};

export const responses: MiddlewareFactory =
  ({ handlers = {} }: { handlers?: Record<number, Middleware> }) =>
  async (ctx, next) => {
    await next();
    await handlers[ctx.status]?.(ctx, async () => {});
  };

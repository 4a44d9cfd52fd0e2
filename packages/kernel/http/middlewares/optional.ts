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

/** Nearly every Strapi app lists this and few use it, so without options the library is loaded at its first use. */
export const session: MiddlewareFactory = (config: object, { strapi }) => {
  const { app } = strapi.server;
  const options = { sameSite: 'lax', secure: strapi.config.get('environment') === 'production', ...config } as const;
  let middleware: Middleware | undefined;
  const load = (): Middleware =>
    (middleware ??= (require('koa-session') as typeof import('koa-session')).createSession(options, app) as Middleware);
  if (Object.keys(config).length > 0) return load();
  // Loading replaces these properties with the library's own.
  for (const name of ['session', 'sessionOptions'])
    Object.defineProperty(app.context, name, {
      configurable: true,
      get(this: Context): unknown {
        load();
        return this[name];
      },
      set(this: Context, value: unknown): void {
        load();
        this[name] = value;
      },
    });
  // A session in a cookie needs nothing before the handler, and is saved after it.
  return (ctx, next) => next().finally(() => middleware?.(ctx, async () => {}));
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

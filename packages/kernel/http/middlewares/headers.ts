import koaCors from '@koa/cors';
import helmet, { type HelmetOptions } from 'helmet';
import type { Context } from 'koa';
import { toArray } from '../../../utils/index.ts';
import { mergeConfig } from '../../config.ts';
import { allowUnquotedKeywords } from '../../strapi-compat/csp.ts';
import type { MiddlewareFactory } from '../types.ts';

const SECURITY = {
  crossOriginEmbedderPolicy: false,
  crossOriginOpenerPolicy: false,
  crossOriginResourcePolicy: false,
  originAgentCluster: false,
  xssFilter: false,
  contentSecurityPolicy: {
    directives: {
      'connect-src': ["'self'", 'https:'],
      'img-src': ["'self'", 'data:', 'blob:'],
      'media-src': ["'self'", 'data:', 'blob:'],
      upgradeInsecureRequests: null,
    },
  },
} satisfies HelmetOptions;

export const security: MiddlewareFactory = (config: HelmetOptions, { strapi }) => {
  const setHeaders = helmet(allowUnquotedKeywords(mergeConfig<HelmetOptions>(SECURITY, config), strapi.log));
  return (ctx, next) => {
    setHeaders(ctx.req, ctx.res, (error) => {
      if (error) throw error;
    });
    return next();
  };
};

type Origins = string | string[];

interface CorsConfig {
  origin?: Origins | ((ctx: Context) => Origins | undefined | Promise<Origins | undefined>);
  credentials?: boolean;
  methods?: Origins;
  headers?: Origins;
  expose?: Origins;
  maxAge?: number;
}

/** As in Strapi, an entry that is not text, such as a RegExp or a variable that is not set, matches nothing. */
const listOf = (origins: Origins = []): string[] =>
  toArray(typeof origins === 'string' ? origins.split(',') : origins)
    .filter((origin) => typeof origin === 'string')
    .map((origin) => origin.trim().replace(/\/$/, ''));

export const cors: MiddlewareFactory = ({ origin = '*', headers, credentials, ...config }: CorsConfig) => {
  const options = {
    allowMethods: config.methods ?? 'GET,POST,PUT,PATCH,DELETE,HEAD,OPTIONS',
    // Without a list, the library allows whatever is asked for. A literal "*" would leave out Authorization.
    allowHeaders:
      headers === '*'
        ? undefined
        : (headers ??
          'Content-Type,Authorization,Origin,Accept,Mortise-Change-Set,Mortise-Preview,Strapi-Encode-Source-Maps'),
    exposeHeaders: config.expose,
    maxAge: config.maxAge ?? 86_400,
  };
  // Credentials are off by default for "*", since any site could otherwise act with a visitor's cookies.
  const forAnyOrigin = koaCors({ ...options, origin: (ctx) => ctx.get('Origin') || '*', credentials });
  const forListed = koaCors({ ...options, origin: (ctx) => ctx.get('Origin'), credentials: credentials ?? true });
  const forOthers = koaCors({ ...options, origin: () => '' });
  const fixed = typeof origin === 'function' ? [] : listOf(origin);
  return async (ctx, next) => {
    const allowed = typeof origin === 'function' ? listOf(await origin(ctx)) : fixed;
    if (allowed.includes('*')) return forAnyOrigin(ctx, next);
    return (allowed.includes(ctx.get('Origin')) ? forListed : forOthers)(ctx, next);
  };
};

export const poweredBy: MiddlewareFactory =
  ({ poweredBy: name = 'Mortise' }: { poweredBy?: string }) =>
  (ctx, next) => {
    ctx.set('X-Powered-By', name);
    return next();
  };

export const responseTime: MiddlewareFactory = () => async (ctx, next) => {
  const began = performance.now();
  await next();
  ctx.set('X-Response-Time', `${Math.ceil(performance.now() - began)}ms`);
};

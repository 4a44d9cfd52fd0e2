import cors from '@koa/cors';
import type { Context } from 'koa';
import type { Core } from 'mortise-cms/internal';
import { PATHS, RESOURCE_METADATA, SERVER_METADATA } from './addresses.ts';
import { SCOPE, type OAuthServer } from './server.ts';

type Handler = (ctx: Context) => Promise<void>;

/**
 * These limits count requests a minute from one address. A hosted client sends all its users' requests from a few
 * addresses.
 */
const LIMITS = { registration: 30, authorization: 120, token: 600 };

/** Other parameters, such as `scope` and `prompt`, are dropped. They could only make a sign-in fail. */
const AUTHORIZATION_PARAMETERS = [
  'response_type',
  'client_id',
  'redirect_uri',
  'state',
  'code_challenge',
  'code_challenge_method',
  'resource',
];

/** No cookie counts at these endpoints, so a page can do there only what any program can. */
const allowAnyOrigin = cors({
  origin: '*',
  allowMethods: 'GET,POST',
  exposeHeaders: 'Retry-After,WWW-Authenticate',
  maxAge: 3600,
});
const withCors =
  (handler: Handler): Handler =>
  (ctx) =>
    allowAnyOrigin(ctx, () => handler(ctx));

function serveMetadata({ strapi, addresses }: OAuthServer, toProvider: Handler): void {
  const { basePath, endpoints } = addresses;
  const serve = (paths: string[], handler: Handler): void => {
    for (const path of new Set(paths)) strapi.server.intercept(path, withCors(handler));
  };
  // Under a base path, clients look at the root of the host first, and last for OpenID's name below the base.
  const others = basePath ? [SERVER_METADATA + basePath, '/.well-known/openid-configuration'] : [];
  serve([SERVER_METADATA, ...others], (ctx) => {
    ctx.path = SERVER_METADATA;
    return toProvider(ctx);
  });
  for (const { path } of endpoints) {
    const suffixes = [path, basePath + path, ...(path === '/mcp' ? [''] : [])];
    serve(
      suffixes.map((suffix) => RESOURCE_METADATA + suffix),
      async (ctx) => {
        ctx.body = {
          resource: addresses.urlOf(path, ctx.get('Host')),
          authorization_servers: [addresses.issuer],
          scopes_supported: [SCOPE],
          bearer_methods_supported: ['header'],
        };
      },
    );
  }
}

export function mountEndpoints(server: OAuthServer): void {
  const { strapi } = server;
  let callback: ReturnType<Awaited<ReturnType<OAuthServer['provider']>>['callback']> | undefined;

  const toProvider: Handler = async (ctx) => {
    callback ??= (await server.provider()).callback();
    ctx.respond = false;
    await callback(ctx.req, ctx.res);
  };

  const limited =
    (name: keyof typeof LIMITS): Handler =>
    async (ctx) => {
      const seconds = await strapi.ai.mcp.authorization.secondsToWait(`oauth ${name}`, ctx, { limit: LIMITS[name] });
      if (seconds === 0) return toProvider(ctx);
      ctx.status = 429;
      ctx.set('Retry-After', String(seconds));
      ctx.body = { error: 'too_many_requests', error_description: `Try again in ${seconds} seconds.` };
    };

  serveMetadata(server, toProvider);
  strapi.server
    .intercept(PATHS.jwks, withCors(toProvider))
    .intercept(PATHS.registration, withCors(limited('registration')))
    .intercept(PATHS.token, withCors(limited('token')))
    .intercept(PATHS.revocation, withCors(limited('token')))
    .intercept(PATHS.authorization, (ctx) => {
      const kept = [...new URLSearchParams(ctx.querystring)].filter(([name]) =>
        AUTHORIZATION_PARAMETERS.includes(name),
      );
      ctx.querystring = new URLSearchParams([...kept, ['scope', SCOPE]]).toString();
      return limited('authorization')(ctx);
    })
    .routes([
      {
        method: 'GET',
        path: `${PATHS.authorization}/:id`,
        handler: limited('authorization') as Core.MiddlewareHandler,
        config: { auth: false },
      },
    ]);
}

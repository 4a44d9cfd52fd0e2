import { unescape } from 'node:querystring';
import type { Core } from 'mortise-cms/internal';
import { match } from 'path-to-regexp-6';
import { placeOf } from './place.ts';
import type { PanelRoute } from './route.ts';

type Handler = (ctx: Core.Context) => Promise<void>;

async function routerOf(strapi: Core.Strapi, base: string, routes: readonly PanelRoute[]): Promise<Handler> {
  const { serve } = await import('./serve.ts');
  const table = routes.map((route) => ({ route, matches: match(base + route.path, { decode: unescape }) }));
  return async (ctx) => {
    for (const { route, matches } of table) {
      const found = route.method === ctx.method && matches(ctx.path);
      if (found) return serve(strapi, route, Object.assign(ctx, { params: found.params }));
    }
  };
}

/**
 * Serves the part of the panel's API that lies under `area`. The first request loads its routes, since many a server
 * never gets one. No authentication strategy applies, so a bearer token never reaches them: only the cookie counts.
 */
export function mountApi(strapi: Core.Strapi, area: string, load: () => Promise<readonly PanelRoute[]>): void {
  const base = `${placeOf(strapi).mountPath}/_api`;
  let router: Promise<Handler> | undefined;
  strapi.server.routes([
    {
      method: 'ALL',
      path: `${base}${area}/:rest+`,
      async handler(ctx) {
        router ??= load().then((routes) => routerOf(strapi, base, routes));
        await (
          await router
        )(ctx as Core.Context);
      },
      config: { auth: false },
    },
  ]);
}

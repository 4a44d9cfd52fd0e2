import type { Core } from 'mortise-cms/internal';
import { panelAddress } from './address.ts';
import type { PanelRoute } from './route.ts';

/**
 * Adds routes to the panel's API, under `/admin/_api`. Any plugin may call it in its `bootstrap`:
 *
 *     addPanelRoutes(strapi, async () => (await import('./routes.ts')).memberRoutes);
 *
 * Many servers never get a request from the panel, so a placeholder stands in the router until the first one arrives.
 */
export function addPanelRoutes(strapi: Core.Strapi, load: () => Promise<readonly PanelRoute[]>): void {
  const { server } = strapi;
  const { stack } = server.router;
  const prefix = `${panelAddress(strapi).mountPath}/_api`;
  let loading: Promise<void> | undefined;

  // No authentication strategy applies, so a bearer token never counts. Only the session cookie does.
  const mount = (
    { method, path }: Pick<Core.Route, 'method' | 'path'>,
    handler: (ctx: Core.Context) => unknown,
  ): void =>
    void server.routes({
      prefix,
      routes: [{ method, path, handler: handler as Core.MiddlewareHandler, config: { auth: false } }],
    });

  async function replacePlaceholder(): Promise<void> {
    const [routes, { serve }] = await Promise.all([load(), import('./serve.ts')]);
    for (const route of routes) mount(route, (ctx) => serve(strapi, route, ctx));
    // They take the placeholder's position, so that a catch-all route which was added later cannot hide them.
    const added = stack.splice(stack.length - routes.length);
    stack.splice(stack.indexOf(placeholder), 1, ...added);
    // An unknown method gets a 404, like an unknown path.
    mount({ method: 'ALL', path: '/:rest+' }, () => {});
  }

  mount({ method: 'ALL', path: '/:rest+' }, async (ctx) => {
    await (loading ??= replacePlaceholder());
    ctx.params = {};
    await server.router.routes()(ctx as never, async () => {});
  });
  const placeholder = stack.at(-1)!;
}

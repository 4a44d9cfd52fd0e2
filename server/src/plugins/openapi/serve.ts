import type { AuthState, Core } from 'mortise-cms/internal';
import { anonymousAuth } from './callers.ts';
import { buildDocument } from './document/build.ts';
import { viewOf } from './view.ts';

export async function serveDocument(strapi: Core.Strapi, ctx: Core.Context, isPublic: boolean): Promise<void> {
  // The route needs no grant, but its caller is found as on any route of the Content API.
  ctx.state.route = { ...ctx.state.route, config: {}, info: { type: 'content-api' } };
  await strapi.auth.authenticate(ctx, async () => undefined);
  const auth: AuthState | undefined = ctx.state.auth;
  if (!auth && ctx.get('Authorization')) return;
  if (!auth?.credentials && !isPublic)
    return ctx.unauthorized(
      'Send a Content API token or a member\'s JWT, or set openapi["content-api"].access to "public" in config/server.',
    );
  ctx.set('Cache-Control', 'private, no-cache');
  ctx.send(buildDocument(strapi, await viewOf(strapi, auth ?? (await anonymousAuth(strapi)))), 200);
}

import { LRUCache } from 'lru-cache';
import { guardsOf, type AuthState, type Core, type Guards } from 'mortise-cms/internal';
import { anonymousAuth } from './callers.ts';
import { buildDocument } from './document/build.ts';
import { viewOf } from './view.ts';

/**
 * A caller's guards are the same object until a permission changes. A document also says which routes need no token, so it
 * is kept with the guards of the anonymous caller.
 */
const documents = new LRUCache<Guards, { anonymous: Guards; json: string }>({ max: 10 });

async function documentFor(strapi: Core.Strapi, given: AuthState | undefined): Promise<string> {
  const ofAnonymous = await anonymousAuth(strapi);
  const auth = given ?? ofAnonymous;
  const [guards, anonymous] = [await guardsOf(strapi, auth), await guardsOf(strapi, ofAnonymous)];
  const known = documents.get(guards);
  if (known?.anonymous === anonymous) return known.json;
  const json = JSON.stringify(buildDocument(strapi, await viewOf(strapi, auth)));
  documents.set(guards, { anonymous, json });
  return json;
}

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
  ctx.type = 'json';
  ctx.send(await documentFor(strapi, auth), 200);
}

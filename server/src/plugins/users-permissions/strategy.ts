import { contentApiStrategy, type AuthStrategy, type Core } from 'mortise-cms/internal';
import { isBuiltIn, PLUGIN, serviceOf } from './names.ts';
import { ownsAddressedDocument, rowLimitsOf } from './roles/ownership.ts';
import { roleCacheOf, type RoleCaller } from './roles/role-cache.ts';
import { InvalidToken } from './sessions/tokens.ts';
import { memberCacheOf } from './sessions/member-cache.ts';

const REFUSED = { authenticated: false };

async function claimsOf(strapi: Core.Strapi, ctx: Core.Context): Promise<Record<string, unknown> | null> {
  const jwt = serviceOf(strapi, 'jwt');
  try {
    return await jwt.getToken(ctx);
  } catch (error) {
    // A database that is out of reach must not look like a bad token. An app's own check may throw anything for one.
    if (error instanceof InvalidToken || !isBuiltIn(jwt.getToken) || !isBuiltIn(jwt.verify)) return null;
    throw error;
  }
}

/** Accepts a member's JWT. The host's own strategy serves anonymous callers, with the Public role. */
export const memberStrategy = (strapi: Core.Strapi): AuthStrategy => ({
  name: PLUGIN,

  async authenticate(ctx) {
    const claims = await claimsOf(strapi, ctx);
    if (claims?.id === undefined) return REFUSED;
    const member = await memberCacheOf(strapi).activeMember(claims.id);
    if (!member) return { error: 'Invalid credentials' };
    if (!member.role) return REFUSED;
    const ability = await roleCacheOf(strapi).callerOf(member.role.id);
    ctx.state.user = member;
    if (claims.sessionId) ctx.state.session = { id: claims.sessionId };
    return { authenticated: true, credentials: member, ability };
  },

  verify: contentApiStrategy.verify,

  async around(ctx, next) {
    const { auth, route } = ctx.state;
    const caller: RoleCaller = auth.ability;
    if (caller.ownedBy.size > 0) {
      const scope = String([route.config.auth?.scope].flat()[0]);
      auth.rowLimits = rowLimitsOf(strapi, caller, auth.credentials, scope);
      if (!(await ownsAddressedDocument(strapi, caller, auth.credentials, scope, ctx.params))) return ctx.notFound();
    }
    return contentApiStrategy.around(ctx, next);
  },
});

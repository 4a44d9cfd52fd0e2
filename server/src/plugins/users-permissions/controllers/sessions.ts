import type { Core } from 'mortise-cms/internal';
import { memberCacheOf } from '../sessions/member-cache.ts';
import { RefreshSessions } from '../sessions/refresh-sessions.ts';
import { deviceIdOf, refreshCookieName, setRefreshCookie, usesRefreshTokens } from '../sessions/sign-in.ts';
import { bodyOf } from './validation.ts';

/** These actions exist only in the refresh mode. */
export function sessionActions(strapi: Core.Strapi): Core.Controller {
  const sessions = new RefreshSessions(strapi);

  function refreshTokenOf(ctx: Core.Context): string | undefined {
    const token = ctx.cookies.get(refreshCookieName(strapi)) || bodyOf(ctx).refreshToken;
    return typeof token === 'string' && token !== '' ? token : undefined;
  }

  const forMember = (action: (ctx: Core.Context, userId: string) => Promise<void>) => async (ctx: Core.Context) => {
    if (!usesRefreshTokens(strapi)) return ctx.notFound();
    return ctx.state.user ? action(ctx, String(ctx.state.user.id)) : ctx.unauthorized('Missing authentication');
  };

  return {
    async refresh(ctx) {
      if (!usesRefreshTokens(strapi)) return ctx.notFound();
      const given = refreshTokenOf(ctx);
      if (!given) return ctx.badRequest('Missing refresh token');
      // Reading the member also ends their sessions if their password was changed with SQL.
      const member = await memberCacheOf(strapi).activeMember((await sessions.validateRefreshToken(given)).userId);
      const rotated = member && (await sessions.rotateRefreshToken(given));
      const access = rotated && 'token' in rotated && (await sessions.generateAccessToken(rotated.token));
      if (!access || 'error' in access) return ctx.unauthorized('Invalid refresh token');
      const isInBody = !setRefreshCookie(strapi, ctx, rotated.token);
      ctx.send({ jwt: access.token, ...(isInBody && { refreshToken: rotated.token }) });
    },

    logout: forMember(async (ctx, userId) => {
      const [given, deviceId] = [refreshTokenOf(ctx), deviceIdOf(ctx)];
      const sessionId = (given && (await sessions.validateRefreshToken(given)).sessionId) || ctx.state.session?.id;
      if (bodyOf(ctx).scope === 'all') await sessions.invalidateRefreshToken(userId);
      else if (deviceId || !sessionId) await sessions.invalidateRefreshToken(userId, deviceId);
      else await sessions.revokeSessionById(userId, sessionId);
      setRefreshCookie(strapi, ctx, null);
      ctx.send({ ok: true });
    }),

    getSessions: forMember(async (ctx, userId) => {
      const data = (await sessions.listSessions(userId)).map(({ sessionId, deviceId, metadata, createdAt }) => ({
        id: sessionId,
        deviceId,
        deviceName: metadata.deviceName,
        current: sessionId === ctx.state.session?.id,
        loginAt: metadata.loginAt,
        lastActiveAt: createdAt,
      }));
      ctx.send({ data: data.sort((a, b) => Number(b.current) - Number(a.current)) });
    }),

    revokeSession: forMember(async (ctx, userId) => {
      const wasFound = await sessions.revokeSessionById(userId, ctx.params.sessionId!);
      return wasFound ? ctx.send({ data: {} }) : ctx.notFound('Session not found');
    }),
  };
}

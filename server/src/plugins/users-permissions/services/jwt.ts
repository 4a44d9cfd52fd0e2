import type { SignOptions } from 'jsonwebtoken';
import type { Core } from 'mortise-cms/internal';
import { configOf } from '../config.ts';
import { builtIn, serviceOf } from '../names.ts';
import { memberCacheOf } from '../sessions/member-cache.ts';
import { startSession, usesRefreshTokens } from '../sessions/sign-in.ts';
import { InvalidToken, issuedAt, signToken, verifyToken, type Claims } from '../sessions/tokens.ts';

export interface JwtService {
  /** Verifies the request's bearer token, and gives null if it has none. */
  getToken: (ctx: Pick<Core.Context, 'request'>) => Promise<Claims> | null;
  /** Gives a promise only in the refresh mode, where it starts a session. */
  issue(payload: Claims, options?: SignOptions): string | Promise<string>;
  /** Also refuses a token of a session that has ended. */
  verify: (token: string) => Promise<Claims>;
}

export const jwtService = ({ strapi }: { strapi: Core.Strapi }): JwtService => ({
  getToken: builtIn((ctx) => {
    const token = /^bearer\s+(\S+)$/i.exec(ctx.request?.header?.authorization ?? '')?.[1];
    return token === undefined ? null : serviceOf(strapi, 'jwt').verify(token);
  }),

  issue(payload, options) {
    if (!usesRefreshTokens(strapi)) return signToken(configOf(strapi), payload, options);
    const id = (payload.id ?? payload.userId) as number | string | undefined;
    if (!id) throw new Error("A token in the refresh mode needs the member's id, as in issue({ id }).");
    return startSession(strapi, String(id)).then(({ jwt }) => jwt);
  },

  verify: builtIn(async (token) => {
    const claims = verifyToken(configOf(strapi), token);
    const isAccessToken = usesRefreshTokens(strapi);
    if (!claims || (isAccessToken && claims.type !== 'access')) throw new InvalidToken();
    const endedAt = await memberCacheOf(strapi).sessionsEndedAt(isAccessToken ? claims.userId : claims.id);
    if (endedAt === undefined ? isAccessToken : issuedAt(claims) < endedAt) throw new InvalidToken();
    return isAccessToken ? { id: Number(claims.userId), sessionId: claims.sessionId } : claims;
  }),
});

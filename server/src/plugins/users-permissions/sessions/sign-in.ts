import { randomUUID } from 'node:crypto';
import { errors, type Core } from 'mortise-cms/internal';
import { configOf } from '../config.ts';
import { serviceOf, USER, type Member } from '../names.ts';
import { withLockedRow } from './credentials.ts';
import { deviceNameOf } from './device-name.ts';
import { RefreshSessions } from './refresh-sessions.ts';

interface Tokens {
  jwt: string;
  refreshToken?: string;
}

export const usesRefreshTokens = (strapi: Core.Strapi): boolean => configOf(strapi).jwtManagement === 'refresh';

export const refreshCookieName = (strapi: Core.Strapi): string =>
  configOf(strapi).sessions.cookie?.name || 'strapi_up_refresh';

export function deviceIdOf(ctx: Core.Context): string | undefined {
  const deviceId: unknown = ctx.request.body?.deviceId;
  return typeof deviceId === 'string' && /^\P{Cc}{1,255}$/u.test(deviceId) ? deviceId : undefined;
}

export const sanitizeMember = (strapi: Core.Strapi, ctx: Core.Context, member: unknown): Promise<Member> =>
  strapi.contentAPI.sanitize.output(member, strapi.contentType(USER), { auth: ctx.state.auth });

/** Puts the refresh token in a cookie, or with null clears it. Gives false if the token belongs in the body. */
export function setRefreshCookie(strapi: Core.Strapi, ctx: Core.Context, token: string | null): boolean {
  const { httpOnly, cookie = {} } = configOf(strapi).sessions;
  if (!httpOnly && ctx.get('x-strapi-refresh-cookie') !== 'httpOnly') return false;
  const { secure = strapi.config.get('environment') === 'production', sameSite = 'lax', path = '/', domain } = cookie;
  const maxAge = token === null ? undefined : cookie.maxAge;
  // koa refuses a secure cookie unless it knows of TLS, which usually ends at a proxy.
  ctx.cookies.secure ||= secure;
  ctx.cookies.set(refreshCookieName(strapi), token, {
    httpOnly: true,
    overwrite: true,
    secure,
    sameSite,
    path,
    domain,
    maxAge,
  });
  return true;
}

export async function startSession(
  strapi: Core.Strapi,
  userId: string,
  deviceId?: string,
  metadata?: object,
): Promise<Required<Tokens>> {
  const sessions = new RefreshSessions(strapi);
  const { token } = await sessions.generateRefreshToken(userId, deviceId, { metadata });
  const access = await sessions.generateAccessToken(token);
  if ('error' in access) throw new errors.ApplicationError('Invalid credentials');
  return { jwt: access.token, refreshToken: token };
}

async function issueTokens(strapi: Core.Strapi, ctx: Core.Context, { id }: Member): Promise<Tokens> {
  if (!usesRefreshTokens(strapi)) return { jwt: await serviceOf(strapi, 'jwt').issue({ id }) };
  const metadata = { loginAt: new Date().toISOString(), deviceName: deviceNameOf(ctx.get('user-agent')) };
  return startSession(strapi, String(id), deviceIdOf(ctx) ?? randomUUID(), metadata);
}

/**
 * Answers with a new session for a member. Pass the hash that their password was checked against, since it may have
 * been changed while that check ran.
 */
export async function signIn(
  strapi: Core.Strapi,
  ctx: Core.Context,
  member: Member,
  checkedHash?: string,
): Promise<void> {
  const { jwt, refreshToken } = await withLockedRow(strapi, member, (row) => {
    if (row && (checkedHash === undefined || row.password === checkedHash)) return issueTokens(strapi, ctx, member);
    throw new errors.ValidationError('Invalid identifier or password');
  });
  const isInBody = refreshToken !== undefined && !setRefreshCookie(strapi, ctx, refreshToken);
  ctx.send({ jwt, ...(isInBody && { refreshToken }), user: await sanitizeMember(strapi, ctx, member) });
}

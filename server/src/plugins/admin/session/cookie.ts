import { errors, type Caller, type Core, type User } from 'mortise-cms/internal';
import { panelAddress } from '../address.ts';

const COOKIE = 'mortise_session';

const secretOf = (ctx: Core.Context): string | undefined => ctx.cookies.get(COOKIE, { signed: false });

function setCookie(strapi: Core.Strapi, ctx: Core.Context, value: string | null, expires?: Date): void {
  // The Origin header shows TLS even behind a proxy that the server has not been told to trust.
  const secure = ctx.secure || ctx.get('Origin').startsWith('https:');
  const path = panelAddress(strapi).publicPath || '/';
  ctx.cookies.secure = secure;
  ctx.cookies.set(COOKIE, value, { httpOnly: true, sameSite: 'strict', signed: false, secure, path, expires });
}

export async function sessionCaller({ access }: Core.Strapi, ctx: Core.Context): Promise<Caller | undefined> {
  const secret = secretOf(ctx);
  const userId = secret && (await access.sessions.userIdOf(secret));
  return userId ? access.callerForUser(userId) : undefined;
}

export const sessionIdOf = ({ access }: Core.Strapi, ctx: Core.Context): string =>
  access.sessions.idOf(secretOf(ctx) ?? '');

export async function startSession(strapi: Core.Strapi, ctx: Core.Context, user: User): Promise<void> {
  const session = await strapi.access.sessions.start(user);
  if (!session) throw new errors.ConflictError('Your account was changed just now. Sign in again.');
  ctx.state.user = user;
  setCookie(strapi, ctx, session.secret, session.expiresAt);
}

export async function endSession(strapi: Core.Strapi, ctx: Core.Context): Promise<void> {
  await strapi.access.sessions.end(secretOf(ctx) ?? '');
  setCookie(strapi, ctx, null);
}

// A sign-in takes three requests, which may reach different nodes. What one leaves for the next is kept in the
// database, encrypted with a key that only the browser's cookie holds.
import { hash, randomBytes } from 'node:crypto';
import { MINUTE_MS, type Core } from 'mortise-cms/internal';
import type { Tokens } from './types.ts';

const TABLE = 'mortise_pending_sign_ins';

interface Steps {
  started: { state: string; verifier: string; nonce: string; callback: string };
  authorized: Tokens;
}

const LIFETIMES = { started: 15 * MINUTE_MS, authorized: 5 * MINUTE_MS };

const isSecure = (strapi: Core.Strapi): boolean => strapi.config.get<string>('server.absoluteUrl').startsWith('https:');

/** The prefix keeps a neighbouring subdomain from planting the cookie. */
const cookieName = (strapi: Core.Strapi): string => `${isSecure(strapi) ? '__Host-' : ''}mortise_sign_in`;

const idOf = (...parts: string[]): string => hash('sha256', JSON.stringify(parts));

export async function saveStep<Step extends keyof Steps>(
  strapi: Core.Strapi,
  ctx: Core.Context,
  [provider, step]: [string, Step],
  value: Steps[Step],
): Promise<void> {
  const { EncryptJWT } = await import('jose');
  const key = randomBytes(32);
  const [secret, maxAge, secure] = [key.toString('hex'), LIFETIMES[step], isSecure(strapi)];
  const sealed = await new EncryptJWT({ value }).setProtectedHeader({ alg: 'dir', enc: 'A256GCM' }).encrypt(key);
  await strapi.db.write(`delete from ${TABLE} where expires_at <= ?`, [Date.now()]);
  await strapi.db.write(`insert into ${TABLE} (id, sealed, expires_at) values (?, ?, ?)`, [
    idOf(secret, provider, step),
    sealed,
    Date.now() + maxAge,
  ]);
  // The last request comes from the front end, which may be on another site.
  const sameSite = secure && step === 'authorized' ? 'none' : 'lax';
  ctx.cookies.secure ||= secure;
  ctx.cookies.set(cookieName(strapi), secret, { httpOnly: true, signed: false, secure, sameSite, maxAge });
}

/** Gives what this browser saved for the provider and step, once. */
export async function takeStep<Step extends keyof Steps>(
  strapi: Core.Strapi,
  ctx: Core.Context,
  [provider, step]: [string, Step],
): Promise<Steps[Step] | undefined> {
  const secret = ctx.cookies.get(cookieName(strapi), { signed: false });
  if (!secret) return undefined;
  const [row] = await strapi.db.write<{ sealed: string }>(
    `delete from ${TABLE} where id = ? and expires_at > ? returning sealed`,
    [idOf(secret, provider, step), Date.now()],
  );
  if (!row) return undefined;
  const { jwtDecrypt } = await import('jose');
  return (await jwtDecrypt<{ value: Steps[Step] }>(row.sealed, Buffer.from(secret, 'hex'))).payload.value;
}

import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { errors, SECOND_MS, type Core, type Migration } from 'mortise-cms/internal';

/** The secret is not kept in `strapi.store`, whose values are part of an export. */
export const createSigningSecret: Migration = async (knex) => {
  await knex.schema.createTable('mortise_signing_keys', (table) => table.text('secret').primary());
  await knex('mortise_signing_keys').insert({ secret: randomBytes(32).toString('base64url') });
};

async function sign({ db }: Core.Strapi, purpose: string, payload: string): Promise<string> {
  const [key] = await db.select<{ secret: string }>('select secret from mortise_signing_keys');
  return `${payload}.${createHmac('sha256', key!.secret).update(`${purpose} ${payload}`).digest('base64url')}`;
}

/** Makes a key that carries `claims`, which anyone can read. It is valid only for the same `purpose`. */
export function signPreviewKey(strapi: Core.Strapi, purpose: string, claims: object, seconds: number): Promise<string> {
  const payload = JSON.stringify([claims, Date.now() + seconds * SECOND_MS]);
  return sign(strapi, purpose, Buffer.from(payload).toString('base64url'));
}

/** Gives the claims of a key, or throws a `ForbiddenError` if it is wrong or has expired. */
export async function readPreviewKey<Claims>(strapi: Core.Strapi, purpose: string, key: string): Promise<Claims> {
  const [payload = ''] = key.split('.', 1);
  const [given, expected] = [Buffer.from(key), Buffer.from(await sign(strapi, purpose, payload))];
  if (given.length !== expected.length || !timingSafeEqual(given, expected))
    throw new errors.ForbiddenError('This preview key is not valid. Check that it was copied whole.');
  const [claims, expiresAt] = JSON.parse(Buffer.from(payload, 'base64url').toString()) as [Claims, number];
  if (expiresAt < Date.now()) throw new errors.ForbiddenError('This preview key has expired. Ask for a new one.');
  return claims;
}

/** Keeps the answer to a preview out of caches, also those inside an app, which pass over a request that has a cookie. */
export async function uncached(ctx: Core.Context, answer: () => Promise<unknown>): Promise<unknown> {
  ctx.headers.cookie ??= 'mortise-preview=1';
  return answer().finally(() => ctx.set('Cache-Control', 'no-store'));
}

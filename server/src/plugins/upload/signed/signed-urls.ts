// A signed URL holds a random key. The database has its hash, beside what the URL allows.
import { hash, randomBytes } from 'node:crypto';
import { errors, SECOND_MS, type Core } from 'mortise-cms/internal';
import { configOf } from '../config.ts';
import type { FileInfo } from '../processing/input.ts';

export interface SignedUrl {
  url: string;
  expiresAt: string;
}

export interface Grants {
  upload: {
    info: FileInfo & { name: string };
    isPrivate: boolean;
    userId: number;
    tokenId?: number;
    changeSet?: number;
  };
  download: { id: string };
}

export const pathOf = (purpose: keyof Grants): string => `/_media/${purpose}`;

/** Without `server.url`, the address by which the caller came is the only one that is known to work. */
function siteUrl({ config, requestContext }: Core.Strapi): string {
  const ctx = config.get('server.url') ? undefined : requestContext.get();
  return ctx?.host ? `${ctx.protocol}://${ctx.host}` : config.get<string>('server.absoluteUrl').replace(/\/$/, '');
}

export async function createSignedUrl<Purpose extends keyof Grants>(
  strapi: Core.Strapi,
  purpose: Purpose,
  grant: Grants[Purpose],
): Promise<SignedUrl> {
  const key = randomBytes(32).toString('base64url');
  const expiresAt = Date.now() + configOf(strapi).signedUrlSeconds * SECOND_MS;
  await strapi.db.write('insert into mortise_media_urls (id, allows, expires_at) values (?, ?, ?)', [
    hash('sha256', purpose + key),
    JSON.stringify(grant),
    expiresAt,
  ]);
  return { url: `${siteUrl(strapi)}${pathOf(purpose)}?key=${key}`, expiresAt: new Date(expiresAt).toISOString() };
}

/** Gives what the request's URL allows. An upload's URL is used up by this, on whichever node gets it first. */
export async function redeem<Purpose extends keyof Grants>(
  { db }: Core.Strapi,
  purpose: Purpose,
  ctx: Core.Context,
): Promise<Grants[Purpose]> {
  const values = [hash('sha256', purpose + (ctx.URL.searchParams.get('key') ?? '')), Date.now()];
  const from = 'from mortise_media_urls where id = ? and expires_at > ?';
  // Reading first keeps requests with a wrong key from queueing as writes.
  let [row] = await db.select(`select allows ${from}`, values);
  if (row && purpose === 'upload') [row] = await db.write(`delete ${from} returning allows`, values);
  if (!row) throw new errors.ForbiddenError('This URL is wrong, used or expired. Ask for a new one.');
  return JSON.parse(row.allows as string) as Grants[Purpose];
}

export async function pruneSignedUrls({ db }: Core.Strapi): Promise<void> {
  const from = 'from mortise_media_urls where expires_at <= ?';
  if ((await db.select(`select 1 ${from} limit 1`, [Date.now()])).length > 0)
    await db.write(`delete ${from}`, [Date.now()]);
}

import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { errors, type Core, type McpRequestContext, type Migration } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import { settingsOf } from '../settings.ts';
import { currentCall, guardOf, type Page, type PageId } from './lookup.ts';

export const previewMigrations: Migration[] = [
  async (knex) => {
    // The key is not kept in `strapi.store`, whose values are part of an export.
    await knex.schema.createTable('mortise_preview_keys', (table) => table.text('secret').primary());
    await knex('mortise_preview_keys').insert({ secret: randomBytes(32).toString('base64url') });
  },
];

async function sign({ db }: Core.Strapi, claim: string): Promise<string> {
  const [key] = await db.select<{ secret: string }>('select secret from mortise_preview_keys');
  return `${claim}.${createHmac('sha256', key!.secret).update(claim).digest('base64url')}`;
}

/** A link shows the whole page, so a caller from whom any of it is hidden gets none. */
export async function previewUrlFor(context: McpRequestContext, page: Page): Promise<string | null> {
  const { strapi } = context;
  const access = strapi.content.access(PAGE, 'read', guardOf(context));
  if (access.mask !== true || access.varies) return null;
  const { previewUrl, previewMinutes } = settingsOf(strapi);
  const claim = JSON.stringify([
    page.documentId,
    page.locale,
    Date.now() + previewMinutes * 60_000,
    strapi.ai.mcp.currentCall()?.changeSet,
  ]);
  const url = new URL(previewUrl ?? `${strapi.config.get<string>('server.absoluteUrl')}/pages/preview`);
  url.searchParams.set('token', await sign(strapi, Buffer.from(claim).toString('base64url')));
  return url.href;
}

/** Makes a signed, expiring link to the draft of a page that `resolvePage` gave. */
export const buildPreviewUrl = (page: Page): Promise<string | null> => previewUrlFor(currentCall(), page);

/** A link that was made inside a change set names that set. */
export async function readPreviewToken(strapi: Core.Strapi, token: string): Promise<PageId & { changeSet?: number }> {
  const [claim = ''] = token.split('.');
  const [given, expected] = [Buffer.from(token), Buffer.from(await sign(strapi, claim))];
  if (given.length !== expected.length || !timingSafeEqual(given, expected))
    throw new errors.ForbiddenError('This preview link is not valid. Check that it was copied whole.');
  const [documentId, locale, expiresAt, changeSet] = JSON.parse(Buffer.from(claim, 'base64url').toString()) as [
    string,
    string,
    number,
    number | null | undefined,
  ];
  if (expiresAt < Date.now()) throw new errors.ForbiddenError('This preview link has expired. Ask for a new one.');
  return { documentId, locale, changeSet: changeSet ?? undefined };
}

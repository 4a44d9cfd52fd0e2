// Every write through the Content API passes these, whether it came by REST or by GraphQL.
import type { Context } from 'koa';
import type { RelationField } from '../content/index.ts';
import { errors, suggest } from '../utils/index.ts';
import { allows, guardsOf } from './guard.ts';
import type { Host } from './host.ts';

export async function checkLocale(strapi: Host, uid: string, locale: unknown): Promise<void> {
  if (typeof locale !== 'string' || locale === '' || !strapi.content.model(uid).localized) return;
  const { codes } = await strapi.content.locales();
  if (!codes.includes(locale))
    throw new errors.ValidationError(`There is no locale "${locale.slice(0, 100)}". ${suggest(locale, codes)}`);
}

/** An inverse side is stored in its owners, and their live versions change only for a caller who may publish them. */
export async function inverseLinkLimit(
  strapi: Host,
  uid: string,
  ctx: Context,
): Promise<{ relinksLive: string[] } | undefined> {
  const inverseSides = strapi.content
    .model(uid)
    .declared.filter((field): field is RelationField => field.kind === 'relation' && field.owningField !== undefined);
  if (inverseSides.length === 0) return undefined;
  const guard = (await guardsOf(strapi, ctx.state.auth ?? {}))('published');
  const allowed = inverseSides.filter(({ target }) => allows(guard, 'publish', target));
  return allowed.length < inverseSides.length ? { relinksLive: allowed.map(({ name }) => name) } : undefined;
}

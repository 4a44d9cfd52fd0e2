import { errors, suggest, type Content, type Core } from 'mortise-cms/internal';
import { HOW_TO_ADD_LOCALE } from '../../../shared/locales.ts';

/** Gives undefined for the default locale, whose text is the file's own `alternativeText`. */
export async function translatedLocale(strapi: Core.Strapi, locale: string | undefined): Promise<string | undefined> {
  if (locale === undefined) return undefined;
  const { default: main, codes } = await strapi.content.locales();
  if (!codes.includes(locale))
    throw new errors.ValidationError(`There is no locale "${locale}". ${suggest(locale, codes)} ${HOW_TO_ADD_LOCALE}`);
  return locale === main ? undefined : locale;
}

const isEmpty = { $or: [{ alternativeText: { $null: true } }, { alternativeText: '' }] };

/** Matches the images that have no alternative text of their own in a locale. */
export async function missingAlternativeText(
  strapi: Core.Strapi,
  locale: string | undefined,
): Promise<Content.Filters> {
  const translated = await translatedLocale(strapi, locale);
  const lacksKeys = [translated, translated?.split('-')[0]].map((code) => ({
    alternativeTexts: { $notContains: `"${code}":` },
  }));
  const isUntranslated = { $or: [{ alternativeTexts: { $null: true } }, { $and: lacksKeys }] };
  return { $and: [{ mime: { $startsWith: 'image/' } }, translated ? isUntranslated : isEmpty] };
}

/** Any use counts, also in a document that the caller may not read, so that an unused file is safe to delete. */
export const byUse = (isUsed: boolean): Content.Filters => ({ related: { $notNull: isUsed } });

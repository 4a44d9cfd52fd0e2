import { unescape } from 'node:querystring';
import type { Content } from 'mortise-cms';

/** The top-level page with this slug is served at "/". */
export const HOME = 'index';

/** Locates a page in one locale's tree. Its path starts with the locale, unless that is the default. */
export interface Place {
  locale: string;
  slugs: string[];
}

const SLUG = /^[\p{L}\p{M}\p{N}]+(?:[-_.][\p{L}\p{M}\p{N}]+)*$/u;

export const foldSlug = (text: string): string => text.trim().toLowerCase().normalize();

export const isSlug = (text: string): boolean => SLUG.test(text) && foldSlug(text) === text;

export const isUrl = (text: string): boolean => /^https?:\/\//i.test(text) && URL.canParse(text);

export const isHome = ({ slugs }: Place): boolean => slugs.length === 1 && slugs[0] === HOME;

export const localeOfSlug = (slug: string | undefined, { codes }: Content.Locales): string | undefined =>
  codes.find((code) => code.toLowerCase() === slug);

/** Reads a path or URL in any letter case and encoding, with or without slashes at its ends, a query or a fragment. */
export function parsePath(text: string, locales: Content.Locales, unprefixed: string = locales.default): Place {
  const given = text.trim();
  const { pathname } = new URL(isUrl(given) ? given : `http://site/${given}`);
  const parts = pathname.split('/').flatMap((part) => foldSlug(unescape(part)) || []);
  const locale = localeOfSlug(parts[0], locales);
  const slugs = locale ? parts.slice(1) : parts;
  return { locale: locale ?? unprefixed, slugs: slugs.length > 0 ? slugs : [HOME] };
}

export function formatPath(place: Place, locales: Content.Locales): string {
  const prefix = place.locale === locales.default ? [] : [place.locale.toLowerCase()];
  return `/${[...prefix, ...(isHome(place) ? [] : place.slugs)].join('/')}`;
}

export const canonicalPath = (text: string, locales: Content.Locales): string =>
  formatPath(parsePath(text, locales), locales);

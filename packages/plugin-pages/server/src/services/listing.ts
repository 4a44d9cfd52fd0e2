import type { McpRequestContext } from 'mortise-cms';
import { PAGE, REDIRECT } from '../content-types.ts';
import { guardOf, SUMMARY, toPage, type Page } from './lookup.ts';
import { formatPath, isHome, parsePath } from './paths.ts';
import type { Redirect } from './redirects.ts';
import { Tree } from './tree.ts';

interface Query {
  search?: string;
  start: number;
  limit: number;
}

/** A space sorts before every character of a slug. */
const keyOf = (path: string): string => path.replaceAll('/', ' ');

/** Lists pages in the order of their paths, so that each follows its parent. */
export async function listPages(
  context: McpRequestContext,
  query: Query & { locale?: string; under?: string },
): Promise<{ pages: Page[]; total: number }> {
  const { strapi, documents } = context;
  const locales = await strapi.content.locales();
  const defaultLocale = strapi.content.access(PAGE, 'read', guardOf(context)).defaultLocale(locales);
  const root = parsePath(query.under ?? '/', locales, query.locale ?? defaultLocale);
  const { locale } = root;
  const visible = await documents(PAGE).findMany({ locale, fields: 'id', _q: query.search });
  const ids = new Set(visible.map(({ documentId }) => documentId));

  const tree = new Tree(strapi, locale, 'draft');
  const nodes = (await (isHome(root) ? tree.below() : tree.branch(root.slugs)))
    .filter(({ documentId }) => ids.has(documentId))
    .map(({ documentId, slugs }) => ({ documentId, path: formatPath({ locale, slugs }, locales) }))
    .sort((a, b) => (keyOf(a.path) < keyOf(b.path) ? -1 : 1));
  const shown = nodes.slice(query.start, query.start + query.limit);
  const shownIds = shown.map(({ documentId }) => documentId);
  const drafts = await documents(PAGE).findMany({ locale, filters: { documentId: { $in: shownIds } }, ...SUMMARY });
  const livePaths = await new Tree(strapi, locale, 'published').pathsOf(shownIds);
  const pages = shown.flatMap(({ documentId, path }) => {
    const draft = drafts.find((one) => one.documentId === documentId);
    return draft ? toPage(draft, path, livePaths.get(documentId) ?? null) : [];
  });
  return { pages, total: nodes.length };
}

export async function listRedirects(
  { documents }: McpRequestContext,
  { search, start, limit }: Query,
): Promise<{ redirects: Redirect[]; total: number }> {
  const [found, total] = await Promise.all([
    documents(REDIRECT).findMany({ _q: search, sort: 'from', fields: ['from', 'to', 'permanent'], start, limit }),
    documents(REDIRECT).count({ _q: search }),
  ]);
  return { redirects: found.map(({ from, to, permanent }) => ({ from, to, permanent })), total };
}

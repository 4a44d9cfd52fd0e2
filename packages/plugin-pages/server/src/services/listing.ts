import { LIMITS, type McpRequestContext } from 'mortise-cms';
import { PAGE, REDIRECT } from '../content-types.ts';
import { guardOf, SUMMARY, toPage, type Page } from './lookup.ts';
import { formatPath, isHome, parsePath, type Place } from './paths.ts';
import type { Redirect } from './redirects.ts';
import { Tree } from './tree.ts';

interface Query {
  search?: string;
  start: number;
  limit: number;
}

interface Found {
  /** These are the first documentIds in the order of the list. */
  ids: string[];
  total: number;
}

/** Paths sort as their slugs do in the database, where accents count last. A space sorts before all of a slug. */
const keyOf = (path: string): string => path.replaceAll('/', ' ').normalize('NFD').replace(/\p{M}/gu, '');

/** Walks the tree only as far as the answer goes. */
async function fromTree(tree: Tree, root: Place, count: number): Promise<Found> {
  const [rootId] = await tree.at(root.slugs);
  if (!rootId && !isHome(root)) return { ids: [], total: 0 };
  // The home page comes first, but the other pages stand beside it.
  const parent = isHome(root) ? undefined : rootId;
  const ids = [...new Set([rootId ?? [], await tree.firstBelow(parent, count)].flat())];
  return { ids, total: (await tree.countBelow(parent)) + (parent ? 1 : 0) };
}

/** Lists the documentIds of all matches that the caller may read, which can be more than one read gives a caller. */
async function allMatches({ documents }: McpRequestContext, locale: string, search?: string): Promise<string[]> {
  const limit = LIMITS.rowsInList;
  let ids: string[] = [];
  for (let after = 0; ;) {
    const filters = { id: { $gt: after } };
    const found = await documents(PAGE).findMany({ locale, fields: 'id', _q: search, filters, sort: 'id', limit });
    ids = ids.concat(found.map(({ documentId }) => documentId));
    if (found.length < limit) return ids;
    after = found.at(-1)!.id;
  }
}

/** Orders the pages that a search or the caller's permissions leave, and reads no others but their ancestors. */
async function fromMatches(tree: Tree, matches: string[], under: string | undefined): Promise<Found> {
  const found: { id: string; key: string }[] = [];
  for (const [id, path] of await tree.pathsOf(matches))
    if (!under || `${path}/`.startsWith(`${under}/`)) found.push({ id, key: `${keyOf(path)}\0${path}` });
  return { ids: found.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ id }) => id), total: found.length };
}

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
  const tree = new Tree(strapi, locale, 'draft');
  const end = query.start + query.limit;
  async function find(): Promise<Found> {
    const seesAll = !query.search && (await documents(PAGE).count({ locale })) === (await tree.countBelow());
    if (seesAll) return fromTree(tree, root, end);
    const under = isHome(root) ? undefined : formatPath(root, locales);
    return fromMatches(tree, await allMatches(context, locale, query.search), under);
  }
  const { ids, total } = await find();
  const shownIds = ids.slice(query.start, end);
  const paths = await tree.pathsOf(shownIds);
  const drafts = await documents(PAGE).findMany({ locale, filters: { documentId: { $in: shownIds } }, ...SUMMARY });
  const livePaths = await new Tree(strapi, locale, 'published').pathsOf(shownIds);
  const pages = shownIds.flatMap((documentId) => {
    const [draft, path] = [drafts.find((one) => one.documentId === documentId), paths.get(documentId)];
    return draft && path ? toPage(draft, path, livePaths.get(documentId) ?? null) : [];
  });
  return { pages, total };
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

import { errors, type Content, type McpCallContext, type McpRequestContext } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import { canonicalPath, foldSlug, parsePath } from './paths.ts';
import { followRedirect } from './redirects.ts';
import { messageForCaller } from './errors.ts';
import { pageAt, Tree } from './tree.ts';

/** Describes a page in one locale. */
export interface Page {
  documentId: string;
  locale: string;
  title: string | null;
  /** This is the path of the draft. */
  path: string;
  /** This is the published path, or null. */
  livePath: string | null;
  status: Content.DocumentState['status'];
  version: number;
  translations: string[];
}

export type PageId = Pick<Page, 'documentId' | 'locale'>;

export interface PageArgs {
  page: string;
  locale?: string;
}

export type ResolvedPage = { ok: true; page: Page; targetPageId: string } | { ok: false; message: string };

const SHORTEST_ID = 6;
const MOST_CANDIDATES = 10;

export const SUMMARY: Content.SelectParams = { fields: ['title', 'slug', 'locale'], withState: true };

export function currentCall(): McpCallContext {
  const call = globalThis.strapi.ai.mcp.currentCall();
  if (!call) throw new Error('The page helpers act as the caller of a tool, so call them from a tool handler.');
  return call;
}

export const guardOf = ({ strapi, userAbility, user }: McpRequestContext): Content.Guard =>
  strapi.content.guardFor(userAbility, user.id);

export function toPage(draft: Content.Document, path: string, livePath: string | null): Page {
  const { documentId, locale, title } = draft;
  const { status, version, others } = draft._state!;
  const translations = [...new Set(others.map((other) => other.locale!))].filter((code) => code !== locale);
  return { documentId, locale, title, path, livePath, status, version, translations };
}

export async function readPage(
  { strapi, documents }: McpRequestContext,
  { documentId, locale }: PageId,
): Promise<Page> {
  const draft = await documents(PAGE).findOne({ documentId, locale, ...SUMMARY });
  const pathIn = (status: Content.Status): Promise<string | null> =>
    new Tree(strapi, locale, status).pathOf(documentId);
  const path = draft && (await pathIn('draft'));
  if (path) return toPage(draft, path, await pathIn('published'));
  throw new errors.NotFoundError(`The page ${documentId} has no "${locale}" version. Make it with translate_page.`);
}

/** Matches in any language, among the pages that the caller may read. */
async function candidates({ strapi, documents }: McpRequestContext, { page, locale }: PageArgs): Promise<PageId[]> {
  const locales = await strapi.content.locales();
  const name = foldSlug(page);
  const terms: Content.Filters[] = [];
  if (name.includes('/')) {
    const place = parsePath(page, locales);
    // The path may be that of the asked-for language without its prefix.
    for (const one of locale ? [place, parsePath(page, locales, locale)] : [place])
      for (const status of ['draft', 'published'] as const) {
        const documentId = await pageAt(strapi, one, status);
        if (documentId) terms.push({ documentId, locale: one.locale });
      }
  } else terms.push({ slug: name }, { documentId: name.length < SHORTEST_ID ? page : { $startsWith: page.trim() } });
  if (terms.length === 0) return [];

  const limit = MOST_CANDIDATES * locales.codes.length;
  const found = await documents(PAGE).findMany({
    locale: '*',
    filters: { $or: terms },
    fields: ['slug', 'locale'],
    limit,
  });
  const preferred = found.toSorted(
    (a, b) => Number(a.locale === locales.default) - Number(b.locale === locales.default),
  );
  return [
    ...new Map(preferred.map(({ documentId, locale: code }) => [documentId, { documentId, locale: code }])).values(),
  ];
}

async function notFound({ strapi }: McpRequestContext, reference: string): Promise<Error> {
  const locales = await strapi.content.locales();
  // A redirect is not followed, or "delete /old" would remove the page that /old leads to.
  const redirect = await followRedirect(strapi, canonicalPath(reference, locales));
  const advice = redirect ? `That path redirects to ${redirect.to}.` : 'Find it with list_pages.';
  return new errors.NotFoundError(`No page matches "${reference}". ${advice}`);
}

/** Finds exactly one page by its URL, path, slug, or documentId or the start of one, and names it to the audit trail. */
export async function findPage(context: McpCallContext, args: PageArgs): Promise<Page> {
  const [match, ...others] = await candidates(context, args);
  if (!match) throw await notFound(context, args.page);
  if (others.length > 0) {
    const pages = await Promise.all([match, ...others].slice(0, MOST_CANDIDATES).map((id) => readPage(context, id)));
    const names = pages.map(
      ({ documentId, path, livePath }) => `${documentId} (draft at ${path}, live at ${livePath ?? 'no path'})`,
    );
    throw new errors.ValidationError(`"${args.page}" matches several pages. Give a documentId: ${names.join(', ')}.`);
  }
  const page = await readPage(context, { ...match, locale: args.locale ?? match.locale });
  context.recordDocument({ uid: PAGE, documentId: page.documentId, locale: page.locale });
  context.recordDetail({ page: page.path });
  return page;
}

/** Works like `findPage`, but gives a failure as a message that a plugin's handler can return. */
export async function resolvePage(reference: string, { locale }: { locale?: string } = {}): Promise<ResolvedPage> {
  try {
    const page = await findPage(currentCall(), { page: reference, locale });
    return { ok: true, page, targetPageId: page.documentId };
  } catch (error) {
    return { ok: false, message: `Error: ${messageForCaller(error)}` };
  }
}

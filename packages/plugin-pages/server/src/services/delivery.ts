import { errors, populateEverything, type Content, type Core } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import type { PageId } from './lookup.ts';
import { formatPath, isUrl, parsePath } from './paths.ts';
import { followRedirect } from './redirects.ts';
import { pageAt, Tree } from './tree.ts';

/** Holds the grants of a front end's Content API token, or of an anonymous caller. */
export interface Visitor {
  can(scope: string): boolean;
}

export interface PageAnswer {
  type: 'page';
  path: string;
  page: Content.Document;
  /** Maps each other locale to its path. */
  alternates: Record<string, string>;
  tags: string[];
}

interface RedirectAnswer {
  type: 'redirect';
  to: string;
  status: 301 | 302;
  tags: string[];
}

const PUBLIC: Content.Guard = { hidesPrivate: true, grants: (action) => (action === 'read' ? [{}] : []) };

/** A link from a block leads only to what the visitor could ask the Content API for, or to a live page. */
function populateFor(strapi: Core.Strapi, visitor: Visitor, status: Content.Status): Content.Populate {
  const mayRead = ({ uid, draftAndPublish }: Content.Model): boolean =>
    (uid === PAGE || visitor.can(`${uid}.find`)) &&
    (status === 'published' || !draftAndPublish || visitor.can(`${uid}.readDrafts`));
  const populate = populateEverything(
    strapi.content.view(PAGE, PUBLIC),
    (field) => field.kind === 'relation' && (field.media || mayRead(field.target)),
  );
  return { ...populate, parent: false };
}

export async function deliverPage(
  strapi: Core.Strapi,
  visitor: Visitor,
  { documentId, locale }: PageId,
  status: Content.Status,
): Promise<PageAnswer> {
  const populate = populateFor(strapi, visitor, status);
  const [page, path, live] = await Promise.all([
    strapi.documents.as(PUBLIC)(PAGE).findOne({ documentId, locale, status, populate }),
    new Tree(strapi, locale, status).pathOf(documentId),
    strapi.documents(PAGE).findMany({ filters: { documentId }, locale: '*', status: 'published', fields: 'locale' }),
  ]);
  if (!page || path === null) throw new errors.NotFoundError('This page no longer exists.');
  const alternates: Record<string, string> = {};
  for (const other of live) {
    const otherPath = other.locale !== locale && (await new Tree(strapi, other.locale, 'published').pathOf(documentId));
    if (otherPath) alternates[other.locale] = otherPath;
  }
  return { type: 'page', path, page, alternates, tags: [`page:${documentId}`] };
}

/** Finds the published page or the redirect at a path. */
export async function resolvePath(
  strapi: Core.Strapi,
  visitor: Visitor,
  text: string,
): Promise<PageAnswer | RedirectAnswer> {
  const locales = await strapi.content.locales();
  const place = parsePath(text, locales);
  const livePage = (): Promise<string | undefined> => pageAt(strapi, place, 'published');
  let documentId = await livePage();
  const redirect = documentId ? undefined : await followRedirect(strapi, formatPath(place, locales));
  // Between those two reads, a page may have taken the place of a redirect.
  if (!redirect) documentId ??= await livePage();
  if (documentId) return deliverPage(strapi, visitor, { documentId, locale: place.locale }, 'published');
  if (!redirect) throw new errors.NotFoundError('No page or redirect has this path.');
  // The target is encoded, because a Location header takes only ASCII.
  const to = isUrl(redirect.to) ? new URL(redirect.to).href : encodeURI(redirect.to);
  return { type: 'redirect', to, status: redirect.permanent ? 301 : 302, tags: redirect.tags };
}

import { setImmediate } from 'node:timers/promises';
import { errors, type Content, type Core, type McpRequestContext } from 'mortise-cms';
import { REDIRECT } from '../content-types.ts';
import { settingsOf } from '../settings.ts';
import { canonicalPath, formatPath, isUrl, parsePath } from './paths.ts';
import { rejectField } from './errors.ts';
import { pageAt } from './tree.ts';
import type { Touched } from './change-listener.ts';

export interface Redirect {
  from: string;
  to: string;
  permanent: boolean;
}

type Stored = Redirect & Content.Document;

const find = (documents: McpRequestContext['documents'], filters: Content.Filters): Promise<Stored[]> =>
  documents(REDIRECT).findMany({ filters }) as Promise<Stored[]>;

const redirectFrom = async (
  { documents }: Pick<McpRequestContext, 'documents'>,
  from: string,
): Promise<Stored | undefined> => (await find(documents, { from }))[0];

/** This setting lists the locales that have been the default, the latest first. */
export const FORMER_DEFAULTS = { type: 'plugin', name: 'pages', key: 'former_default_locales' };

/**
 * Finds where a path redirects to, with the cache tags of that answer. A free path without a prefix leads to what a former
 * default locale has there. That is looked up and not stored, since it would take a write for every page of the site.
 * It is temporary, since browsers keep a permanent redirect, and the default locale may yet get a page there.
 */
export async function followRedirect(
  strapi: Core.Strapi,
  path: string,
): Promise<(Omit<Redirect, 'from'> & { tags: string[] }) | undefined> {
  const stored = await redirectFrom(strapi, path);
  if (stored) return { ...stored, tags: ['redirects'] };
  const locales = await strapi.content.locales();
  const place = parsePath(path, locales);
  if (isUrl(path) || place.locale !== locales.default) return undefined;
  const former = (await strapi.store.get<string[]>(FORMER_DEFAULTS))?.filter((code) => locales.codes.includes(code));
  if (!former || (await pageAt(strapi, place, 'published')) || (await pageAt(strapi, place, 'draft'))) return undefined;
  for (const locale of former) {
    const prefixed = { ...place, locale };
    const to = formatPath(prefixed, locales);
    const found = (await pageAt(strapi, prefixed, 'published')) ? { to } : await redirectFrom(strapi, to);
    if (found && found.to !== path) return { to: found.to, permanent: false, tags: ['redirects', 'pages'] };
  }
  return undefined;
}

/** Serializes changes to paths across all nodes, so that each is checked against the result of the last. */
export const lockPaths = (strapi: Core.Strapi): void => strapi.db.lock('pages:paths');

function leavesSite(strapi: Core.Strapi, to: string): boolean {
  const { siteUrl } = settingsOf(strapi);
  return isUrl(to) && (!siteUrl || new URL(to).host !== new URL(siteUrl).host);
}

async function check(strapi: Core.Strapi, { from, to }: Redirect): Promise<void> {
  const locales = await strapi.content.locales();
  if (canonicalPath(from, locales) !== from)
    rejectField('from', `"from" must be written as "${canonicalPath(from, locales)}".`);
  if (!leavesSite(strapi, to) && canonicalPath(to, locales) !== to)
    rejectField(
      'to',
      `"to" must be another site's URL, or a path in lower case with no query: "${canonicalPath(to, locales)}".`,
    );
  if (to === from) rejectField('to', '"to" must differ from "from".');
  if (await pageAt(strapi, parsePath(from, locales), 'published'))
    rejectField('from', `"from" is the path of a live page. Move or unpublish the page at ${from} first.`);
  const onward = await followRedirect(strapi, to);
  if (onward?.to === from)
    rejectField('to', `"to" redirects back to ${from}, which would be a loop. Delete that redirect first.`);
  if (onward) rejectField('to', `"to" is itself redirected. Point it at ${onward.to}.`);
}

/** Every redirect takes one hop: none starts at a live page, or ends where another starts. */
export async function afterRedirectChange(strapi: Core.Strapi, { before, after }: Content.Change): Promise<Touched> {
  const [old, current] = [before, after] as (Redirect | undefined)[];
  // One move can change thousands of redirects, and other requests must be served between them.
  await setImmediate();
  if (current) {
    lockPaths(strapi);
    await check(strapi, current);
    for (const { documentId, permanent } of await find(strapi.documents, { to: current.from })) {
      const data = { to: current.to, permanent: permanent && current.permanent };
      await strapi.documents(REDIRECT).update({ documentId, data });
    }
  }
  return { tags: ['redirects'], paths: [old, current].flatMap((redirect) => redirect?.from ?? []) };
}

/** A page that goes live takes its path back from a redirect. */
export async function releasePaths(strapi: Core.Strapi, paths: readonly string[]): Promise<void> {
  for (const { documentId } of await find(strapi.documents, { from: { $in: paths } }))
    await strapi.documents(REDIRECT).delete({ documentId });
}

export async function redirectMoves(
  strapi: Core.Strapi,
  old: readonly string[],
  current: readonly string[],
): Promise<void> {
  // An import can leave a redirect hidden behind a live page.
  await releasePaths(strapi, old);
  for (const [index, from] of old.entries())
    await strapi.documents(REDIRECT).create({ data: { from, to: current[index] } });
}

/** A live page or another redirect keeps its path. A merge may bring either with a move, and so may an import. */
export async function redirectIfFree(
  strapi: Core.Strapi,
  data: Pick<Redirect, 'from' | 'to'> & Partial<Redirect>,
): Promise<void> {
  const place = parsePath(data.from, await strapi.content.locales());
  if (!(await redirectFrom(strapi, data.from)) && !(await pageAt(strapi, place, 'published')))
    await strapi.documents(REDIRECT).create({ data });
}

export async function setRedirect(context: McpRequestContext, given: Redirect): Promise<Redirect> {
  const { strapi, documents } = context;
  const locales = await strapi.content.locales();
  const target = given.to.trim();
  // A page's path may be typed in any form. Any other must stay exactly what it is, or be refused.
  const isPage =
    !leavesSite(strapi, target) &&
    !/[?#]/.test(target) &&
    (await pageAt(strapi, parsePath(target, locales), 'published'));
  const data = {
    ...given,
    from: canonicalPath(given.from, locales),
    to: isPage ? canonicalPath(target, locales) : target,
  };
  lockPaths(strapi);
  const existing = await redirectFrom(context, data.from);
  if (existing) await documents(REDIRECT).update({ documentId: existing.documentId, data });
  else await documents(REDIRECT).create({ data });
  return data;
}

export async function deleteRedirect(context: McpRequestContext, path: string): Promise<Redirect> {
  const from = canonicalPath(path, await context.strapi.content.locales());
  const found = await redirectFrom(context, from);
  if (!found) throw new errors.NotFoundError(`There is no redirect from ${from}. Find it with list_redirects.`);
  await context.documents(REDIRECT).delete({ documentId: found.documentId });
  return found;
}

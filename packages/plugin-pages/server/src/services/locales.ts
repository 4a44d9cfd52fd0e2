// A path starts with its locale unless that is the default one, so a change to the locales can change paths.
import { errors, type Content, type Core } from 'mortise-cms';
import { PAGE, REDIRECT } from '../content-types.ts';
import type { Touched } from './change-listener.ts';
import { messageForCaller } from './errors.ts';
import { tagsOf } from './page-rules.ts';
import { formatPath, isUrl, parsePath } from './paths.ts';
import { FORMER_DEFAULTS, lockPaths, redirectIfFree, type Redirect } from './redirects.ts';
import { pageAt, TOP_LEVEL, Tree } from './tree.ts';

export const LOCALE = 'plugin::i18n.locale';

/** Refuses a locale whose prefix would hide a page. */
export async function afterLocaleChange(strapi: Core.Strapi, { before, after }: Content.Change): Promise<undefined> {
  if (!after || after.code === before?.code) return;
  lockPaths(strapi);
  const slug = (after.code as string).toLowerCase();
  for (const status of ['draft', 'published'] as const)
    if ((await strapi.documents(PAGE).count({ locale: '*', status, filters: { slug, parent: TOP_LEVEL } })) > 0)
      throw new errors.ValidationError(
        `A top-level page has the slug "${slug}", which would become this locale's prefix. Move that page first.`,
      );
}

/** A staged redirect is spelled for the former default, so its merge would fail or put it in another language. */
async function refuseStagedRedirects({ content: { changeSets } }: Core.Strapi): Promise<void> {
  const sets = await changeSets.list({ states: ['open', 'submitted', 'scheduled'], limit: Number.MAX_SAFE_INTEGER });
  for (const { id } of sets)
    if ((await changeSets.stagedKeys(id, { type: REDIRECT, limit: 1 })).length > 0)
      throw new errors.ValidationError(`Change set ${id} changes redirects. Merge or discard it first.`);
}

/** Keeps each redirect in its language, and notes the former default, whose old paths `followRedirect` then serves. */
export async function afterDefaultLocaleChange(strapi: Core.Strapi, formerDefault: string): Promise<Touched> {
  lockPaths(strapi);
  await refuseStagedRedirects(strapi);
  const locales = await strapi.content.locales();
  const former = { ...locales, default: formerDefault };
  const respell = (path: string, from = former, to = locales): string =>
    isUrl(path) ? path : formatPath(parsePath(path, from), to);
  /** A path without a prefix or a page, such as a file's, belongs to no language. */
  async function hasLanguage(path: string): Promise<boolean> {
    if (parsePath(path, former, '').locale) return true;
    const place = parsePath(path, former);
    return Boolean((await pageAt(strapi, place, 'published')) ?? (await pageAt(strapi, place, 'draft')));
  }

  // All are deleted before any is added again, since one's new path may be another's old one.
  const respelled = new Map<string, Redirect>();
  for (const old of (await strapi.documents(REDIRECT).findMany()) as (Redirect & Content.Document)[]) {
    const [from, to] = [respell(old.from), (await hasLanguage(old.to)) ? respell(old.to) : old.to];
    if (from === old.from && to === old.to) continue;
    respelled.set(old.from, { from, to, permanent: old.permanent });
    await strapi.documents(REDIRECT).delete({ documentId: old.documentId });
  }
  for (const [old, redirect] of respelled)
    await redirectIfFree(strapi, redirect).catch((error: unknown) => {
      throw new errors.ValidationError(
        `The redirect from ${old} would lead from ${redirect.from} to ${redirect.to}, so change or delete it first. ${messageForCaller(error)}`,
      );
    });

  const earlier = (await strapi.store.get<string[]>(FORMER_DEFAULTS)) ?? [];
  const value = [...new Set([formerDefault, ...earlier])].filter((code) => code !== locales.default);
  await strapi.store.set({ ...FORMER_DEFAULTS, value });

  let touched: Touched = { tags: ['redirects'], paths: [] };
  for (const locale of [formerDefault, locales.default]) {
    const pages = await strapi.documents(PAGE).findMany({ locale, status: 'published', fields: 'id' });
    const paths = await new Tree(strapi, locale, 'published').pathsOf(pages.map(({ documentId }) => documentId));
    const oldAndNew = [...paths.values()].flatMap((path) => [respell(path, locales, former), path]);
    touched = { tags: touched.tags.concat(tagsOf(pages)), paths: touched.paths.concat(oldAndNew) };
  }
  return touched;
}

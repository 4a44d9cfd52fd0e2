// A path starts with its locale unless that is the default one, so a change to the locales can change paths.
import { errors, type Content, type Core } from 'mortise-cms';
import { PAGE, REDIRECT } from '../content-types.ts';
import type { Touched } from './change-listener.ts';
import { tagsOf } from './page-rules.ts';
import { formatPath, isUrl, parsePath } from './paths.ts';
import { FORMER_DEFAULTS, lockPaths, type Redirect } from './redirects.ts';
import { TOP_LEVEL, Tree } from './tree.ts';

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

/** The rules refuse a path that a live page or another redirect has, and that one then keeps it. */
async function addUnlessTaken(strapi: Core.Strapi, data: Partial<Redirect>): Promise<void> {
  try {
    await strapi.documents(REDIRECT).create({ data });
  } catch (error) {
    if (!(error instanceof errors.ValidationError)) throw error;
  }
}

/** Keeps each redirect in its language, and notes the former default, whose old paths `followRedirect` then serves. */
export async function afterDefaultLocaleChange(strapi: Core.Strapi, formerDefault: string): Promise<Touched> {
  lockPaths(strapi);
  const locales = await strapi.content.locales();
  const former = { ...locales, default: formerDefault };
  const respell = (path: string, from = former, to = locales): string =>
    isUrl(path) ? path : formatPath(parsePath(path, from), to);

  // All are deleted before any is added again, since one's new path may be another's old one.
  const stored = (await strapi.documents(REDIRECT).findMany()) as (Redirect & Content.Document)[];
  const changing = stored.filter(({ from, to }) => respell(from) !== from || respell(to) !== to);
  for (const { documentId } of changing) await strapi.documents(REDIRECT).delete({ documentId });
  for (const { from, to, permanent } of changing)
    await addUnlessTaken(strapi, { from: respell(from), to: respell(to), permanent });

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

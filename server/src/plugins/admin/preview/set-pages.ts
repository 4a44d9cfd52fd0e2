import { managedTypes } from '../../../shared/content-types.ts';
import { linkFields } from '../content/links.ts';
import { titleOf } from '../names.ts';
import type { PanelRequest } from '../route.ts';
import { previewSettings } from './settings.ts';
import { siteAddressOf } from './site-address.ts';

const MOST_PAGES = 5;
/** Many documents have no page of their own, so this many of each type are tried. */
const MOST_TRIED = 10;

export interface SetPage {
  title: string;
  url: string;
  warning?: string;
}

/** Lists the first pages of the site that a change set changes, at addresses that show them as after its merge. */
export async function pagesOfSet(request: PanelRequest, changeSet: number, publish: boolean): Promise<SetPage[]> {
  const { strapi, guard, documents } = request;
  const { changeSets } = strapi.content;
  const pages: SetPage[] = [];
  for (const { uid } of previewSettings(strapi).handler ? managedTypes(strapi) : []) {
    const staged = await changeSets.stagedKeys(changeSet, { type: uid, limit: MOST_TRIED });
    if (staged.length === 0 || !strapi.content.access(uid, 'read', guard).allowed) continue;
    const view = strapi.content.view(uid, guard);
    const filters = { documentId: { $in: staged.map(({ documentId }) => documentId) } };
    const query = { filters, fields: linkFields(view), locale: '*', status: 'published' } as const;
    const live = await changeSets.run(changeSet, () => documents(uid).findMany(query), { readOnly: true, publish });
    for (const document of live) {
      const target = { uid, documentId: document.documentId, locale: document.locale ?? undefined };
      const { url, warning } = await siteAddressOf(request, { ...target, status: 'published', changeSet, publish });
      if (url) pages.push({ title: titleOf(view, document) ?? url, url, warning });
      if (pages.length === MOST_PAGES) return pages;
    }
  }
  return pages;
}

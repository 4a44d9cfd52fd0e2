import type { Content, McpCallContext, McpView } from 'mortise-cms/internal';
import { slugOf } from '../../shared/content-types.ts';
import { asTitle, titleAmong } from '../../shared/titles.ts';

export const reviewView: McpView = {
  file: new URL('review-view.html', import.meta.url),
  tools: ['comment_on_change_set', 'submit_change_set', 'merge_change_set'],
};

type Change = Pick<Content.SetChange, 'type' | 'documentId' | 'locale' | 'difference'> & { sameAsDraft?: true };

/** A title that the set does not change is the one on the site, which is read with the caller's permissions. */
async function titleOf({ strapi, documents }: McpCallContext, change: Change): Promise<unknown> {
  const { uid } = strapi.content.contentTypes().find(({ uid }) => slugOf(uid) === change.type)!;
  const field = titleAmong(strapi.content.model(uid).declared)?.name;
  if (field === undefined) return undefined;
  const changed = change.difference.find(({ path }) => path === field);
  if (changed) return changed.after ?? changed.before;
  const query = { documentId: change.documentId, locale: change.locale ?? undefined, fields: [field] };
  // A caller who may not read the title sees the document's id in its place.
  return (
    await documents(uid)
      .findOne(query)
      .catch(() => null)
  )?.[field];
}

/** Gives the title of each change's document. A person needs them, and the model has the ids. */
export async function titlesOf(context: McpCallContext, changes: unknown): Promise<(string | null)[]> {
  const titles: (string | null)[] = [];
  for (const change of changes as Change[]) {
    const title = change.sameAsDraft ? titles.at(-1) : await titleOf(context, change);
    titles.push(asTitle(title) ?? null);
  }
  return titles;
}

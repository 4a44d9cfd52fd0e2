import { errors, type Content, type McpCallContext } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import { describeDraft, takeLease, type Edited } from './editing.ts';
import { findPage, guardOf } from './lookup.ts';

export function restoreRevision(
  context: McpCallContext,
  args: { revisionId: number; expectedVersion?: number },
): Promise<Edited> {
  const { strapi, documents } = context;
  async function restore(): Promise<Edited> {
    const found = await strapi.content.revisions.get(args.revisionId, { fields: 'id' }, guardOf(context));
    if (found?.type !== PAGE)
      throw new errors.NotFoundError(`No page has a revision ${args.revisionId}. Find one with list_page_revisions.`);
    const { documentId, locale } = await documents(PAGE).restore({ ...args, documentId: found.documentId });
    await takeLease(context, documentId);
    return describeDraft(context, { documentId, locale });
  }
  return strapi.db.transaction(restore, { short: true });
}

interface PageRevision extends Content.ListedRevision {
  title?: string | null;
}

/** Lists a page's revisions or, without a page, the deleted pages, newest first. */
export async function listRevisions(
  context: McpCallContext,
  { page, locale, before, limit }: { page?: string; locale?: string; before?: number; limit: number },
): Promise<{ revisions: PageRevision[]; nextBefore?: number }> {
  const { content } = context.strapi;
  const guard = guardOf(context);
  const found = page === undefined ? undefined : await findPage(context, { page, locale });
  const which: Content.RevisionFilter = found
    ? { documentId: found.documentId, locale: found.locale }
    : { action: 'delete', status: 'draft', locale };
  const listed = await content.revisions.page({ ...which, type: PAGE, before, limit }, guard);
  const revisions = await Promise.all(
    listed.revisions.map(async (revision) => ({
      ...revision,
      title: (await content.revisions.get(revision.revisionId, { fields: 'title' }, guard))?.document.title,
    })),
  );
  return { revisions, nextBefore: listed.nextBefore };
}

import { ai } from 'mortise-cms';
import { PAGE, PAGE_PERMISSIONS } from '../../content-types.ts';
import { releaseLease } from '../../services/editing.ts';
import { findPage, guardOf, readPage } from '../../services/lookup.ts';
import { runOnPage } from '../actions.ts';
import { PAGE_WRITE } from '../tool-defaults.ts';
import { editArgs, page } from '../schemas.ts';

const MOST_USES = 40;

const PUBLISH = {
  ...PAGE_WRITE,
  kind: 'publish',
  permissions: [PAGE_PERMISSIONS.read, PAGE_PERMISSIONS.publish],
  inputSchema: editArgs,
  outputSchema: { page },
} as const;

export const publishPageTool = ai.mcp.defineTool({
  name: 'publish_page',
  description: 'Makes the draft of one language of a page live, with any move. Its parent must be published.',
  ...PUBLISH,
  action: 'publish',
  dispatches: ['PUBLISH_PAGE'],
  handler: async (args, context) => ({ page: await readPage(context, await runOnPage(context, 'PUBLISH_PAGE', args)) }),
});

export const unpublishPageTool = ai.mcp.defineTool({
  name: 'unpublish_page',
  description: 'Takes one language of a page off the live site, and keeps its draft.',
  ...PUBLISH,
  action: 'unpublish',
  dispatches: ['UNPUBLISH_PAGE'],
  handler: async (args, context) => ({
    page: await readPage(context, await runOnPage(context, 'UNPUBLISH_PAGE', args)),
  }),
});

export const deletePageTool = ai.mcp.defineTool({
  name: 'delete_page',
  description:
    'Deletes one language of a page that has no pages below it, from the live site too. restore_page_revision undoes it.',
  ...PAGE_WRITE,
  action: 'delete',
  liveWrite: true,
  permissions: [PAGE_PERMISSIONS.read, PAGE_PERMISSIONS.delete],
  dispatches: ['DELETE_PAGE'],
  inputSchema: editArgs,
  outputSchema: { deleted: page },
  async preview(args, context) {
    const { documentId, locale } = await findPage(context, args);
    const params = { documentIds: [documentId], locale, limit: MOST_USES };
    const usedBy = await context.strapi.content.findUses(PAGE, params, guardOf(context));
    const preview = await PAGE_WRITE.preview(args, context);
    if (usedBy.length === 0 || !('change' in preview)) return preview;
    return { ...preview, change: { ...(preview.change as object), usedBy } };
  },
  async handler(args, context) {
    const deleted = await runOnPage(context, 'DELETE_PAGE', args);
    await releaseLease(context.strapi, deleted.documentId);
    return { deleted };
  },
});

import { ai, z } from 'mortise-cms';
import { listRevisions, restoreRevision } from '../../services/revisions.ts';
import { READ, WRITE } from '../tool-defaults.ts';
import { edited, expectedVersion, limit, pageArgs } from '../schemas.ts';

export const listPageRevisionsTool = ai.mcp.defineTool({
  name: 'list_page_revisions',
  description: 'Lists the changes to a page, newest first. Without a page, it lists the pages that were deleted.',
  ...READ,
  inputSchema: {
    ...pageArgs,
    page: pageArgs.page.optional(),
    before: z.int().positive().optional().describe('The nextBefore of the last reply'),
    limit,
  },
  outputSchema: {
    revisions: z.array(
      z.object({
        revisionId: z.int(),
        previousId: z.int().nullable(),
        documentId: z.string(),
        locale: z.string().nullable(),
        title: z.string().nullish(),
        action: z.string(),
        changedFields: z.array(z.string()),
        createdAt: z.string(),
        via: z.string(),
      }),
    ),
    nextBefore: z.int().optional(),
  },
  handler: (args, context) => listRevisions(context, args),
});

export const restorePageRevisionTool = ai.mcp.defineTool({
  name: 'restore_page_revision',
  description: 'Makes a revision the draft, with its slug and parent. It also brings back a deleted page.',
  ...WRITE,
  action: 'restore',
  inputSchema: { revisionId: z.int().positive().describe('From list_page_revisions'), expectedVersion },
  outputSchema: edited,
  handler: (args, context) => restoreRevision(context, args),
});

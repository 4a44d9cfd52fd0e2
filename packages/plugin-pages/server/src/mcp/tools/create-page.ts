import { ai } from 'mortise-cms';
import { PAGE_PERMISSIONS } from '../../content-types.ts';
import { createPage } from '../../services/pages.ts';
import { WRITE } from '../kinds.ts';
import { blocks, locale, outlined, path, title } from '../schemas.ts';

export const createPageTool = ai.mcp.defineTool({
  name: 'create_page',
  description: 'Makes a draft page at a path. The page above it must exist.',
  ...WRITE,
  action: 'create',
  permissions: [PAGE_PERMISSIONS.read, PAGE_PERMISSIONS.create],
  annotations: { destructiveHint: false },
  inputSchema: {
    path: path.describe('Such as "/about/team", or "/" for the home page'),
    title,
    locale: locale.describe('Default: that of the prefix of the path, or the main language'),
    blocks: blocks.optional().describe('Its first blocks'),
  },
  outputSchema: outlined,
  handler: (args, context) => createPage(context, args),
});

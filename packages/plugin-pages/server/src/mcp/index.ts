import type { Core } from 'mortise-cms';
import { deleteRedirectAction, pageActions, setRedirectAction } from './actions.ts';
import { instructions } from './instructions.ts';
import * as blocks from './tools/blocks.ts';
import * as pages from './tools/pages.ts';
import * as publishing from './tools/publishing.ts';
import * as redirects from './tools/redirects.ts';
import * as revisions from './tools/revisions.ts';

export function registerAllMcpTools({ ai: { mcp } }: Core.Strapi): void {
  for (const action of pageActions) mcp.registerAction(action);
  mcp.registerAction(setRedirectAction);
  mcp.registerAction(deleteRedirectAction);
  mcp.replaceTools([
    pages.listPagesTool,
    pages.getPageOutlineTool,
    blocks.getPageBlocksTool,
    blocks.listBlockTypesTool,
    pages.createPageTool,
    pages.translatePageTool,
    pages.renamePageTool,
    pages.movePageTool,
    publishing.deletePageTool,
    blocks.addPageBlocksTool,
    blocks.updatePageBlockTool,
    blocks.movePageBlockTool,
    blocks.removePageBlockTool,
    pages.updatePageSeoTool,
    publishing.publishPageTool,
    publishing.unpublishPageTool,
    redirects.listRedirectsTool,
    redirects.setRedirectTool,
    redirects.deleteRedirectTool,
    revisions.listPageRevisionsTool,
    revisions.restorePageRevisionTool,
    pages.startPageEditTool,
    pages.endPageEditTool,
  ]);
  mcp.registerInstructions(...instructions);
}

import { ai, errors, z, type McpActionContext, type McpCallContext } from 'mortise-cms';
import { PAGE, PAGE_PERMISSIONS, REDIRECT_PERMISSIONS } from '../content-types.ts';
import { changeLiveSite } from '../services/change-listener.ts';
import { versionFor, type EditArgs } from '../services/editing.ts';
import { findPage, type Page, type PageId } from '../services/lookup.ts';
import { deleteRedirect, setRedirect } from '../services/redirects.ts';
import { expectedVersion, path } from './schemas.ts';

type LiveChange = PageId & { expectedVersion?: number };

/** The listener in change-listener.ts refuses what would break the tree, and finds the paths to revalidate. */
const changeLivePage =
  (verb: 'publish' | 'unpublish' | 'delete') =>
  (target: LiveChange, context: McpActionContext): Promise<void> =>
    changeLiveSite(context, async () => {
      const { entries } = await context.documents(PAGE)[verb]({ ...target, fields: 'id' });
      if (entries.length === 0 && verb !== 'unpublish')
        throw new errors.NotFoundError('The page has just been deleted, so nothing was changed.');
    });

const { read, publish } = PAGE_PERMISSIONS;
const inputSchema = { documentId: z.string(), locale: z.string(), expectedVersion };

export const pageActions = [
  { name: 'PUBLISH_PAGE', permissions: [read, publish], handler: changeLivePage('publish') },
  { name: 'UNPUBLISH_PAGE', permissions: [read, publish], handler: changeLivePage('unpublish') },
  { name: 'DELETE_PAGE', permissions: [read, PAGE_PERMISSIONS.delete], handler: changeLivePage('delete') },
].map((action) => ai.mcp.defineAction({ ...action, inputSchema }));

export const setRedirectAction = ai.mcp.defineAction({
  name: 'SET_REDIRECT',
  permissions: [REDIRECT_PERMISSIONS.read, REDIRECT_PERMISSIONS.create, REDIRECT_PERMISSIONS.update],
  inputSchema: { from: path, to: path, permanent: z.boolean().default(true) },
  handler: (redirect, context) => changeLiveSite(context, () => setRedirect(context, redirect)),
});

export const deleteRedirectAction = ai.mcp.defineAction({
  name: 'DELETE_REDIRECT',
  permissions: [REDIRECT_PERMISSIONS.read, REDIRECT_PERMISSIONS.delete],
  inputSchema: { from: path },
  handler: ({ from }, context) => changeLiveSite(context, () => deleteRedirect(context, from)),
});

/** Runs one of `pageActions` on the page that an agent named, and gives that page as it was. */
export async function runOnPage(context: McpCallContext, action: string, args: EditArgs): Promise<Page> {
  const page = await findPage(context, args);
  const { documentId, locale } = page;
  await context.runAction(action, { documentId, locale, expectedVersion: versionFor(context, args) });
  return page;
}

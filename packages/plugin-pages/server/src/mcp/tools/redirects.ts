import { ai, z } from 'mortise-cms';
import { REDIRECT_PERMISSIONS } from '../../content-types.ts';
import { listRedirects } from '../../services/listing.ts';
import type { Redirect } from '../../services/redirects.ts';
import { deleteRedirectAction, setRedirectAction } from '../actions.ts';
import { READ, WRITE } from '../tool-defaults.ts';
import { limit, path, redirect, start } from '../schemas.ts';

export const listRedirectsTool = ai.mcp.defineTool({
  name: 'list_redirects',
  description: 'Lists redirects by the path that they start at.',
  ...READ,
  permissions: [REDIRECT_PERMISSIONS.read],
  inputSchema: { search: z.string().max(800).optional().describe('Text in either path'), start, limit },
  outputSchema: { redirects: z.array(redirect), total: z.int() },
  handler: (query, context) => listRedirects(context, query),
});

export const setRedirectTool = ai.mcp.defineTool({
  name: 'set_redirect',
  description:
    'Adds or replaces the redirect from a path. Redirects that led to that path then go straight to the new target.',
  ...WRITE,
  action: 'update',
  liveWrite: true,
  annotations: { idempotentHint: true },
  permissions: setRedirectAction.permissions,
  dispatches: ['SET_REDIRECT'],
  inputSchema: {
    from: path.describe('A path that has no live page'),
    to: path.describe('A path, or the URL of another site'),
    permanent: z.boolean().default(true).describe('301 if true, 302 if false'),
  },
  outputSchema: redirect,
  handler: (args, { runAction }) => runAction<Redirect>('SET_REDIRECT', args),
});

export const deleteRedirectTool = ai.mcp.defineTool({
  name: 'delete_redirect',
  description: 'Removes a redirect, so that its path is no longer found.',
  ...WRITE,
  action: 'delete',
  liveWrite: true,
  permissions: deleteRedirectAction.permissions,
  dispatches: ['DELETE_REDIRECT'],
  inputSchema: { from: path.describe('The path that it starts at') },
  outputSchema: { deleted: redirect },
  handler: async (args, { runAction }) => ({ deleted: await runAction<Redirect>('DELETE_REDIRECT', args) }),
});

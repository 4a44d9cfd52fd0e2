import { errors, type McpActionContext } from 'mortise-cms';
import { PAGE } from '../content-types.ts';
import type { PageId } from './lookup.ts';
import { changeLiveSite } from './change-listener.ts';

type LiveChange = PageId & { expectedVersion?: number };

/** The listener in `change-listener.ts` refuses what would break the tree, and finds the paths to revalidate. */
export const changeLivePage =
  (verb: 'publish' | 'unpublish' | 'delete') =>
  (target: LiveChange, context: McpActionContext): Promise<void> =>
    changeLiveSite(context, async () => {
      const { entries } = await context.documents(PAGE)[verb]({ ...target, fields: 'id' });
      if (entries.length === 0 && verb !== 'unpublish')
        throw new errors.NotFoundError('The page has just been deleted, so nothing was changed.');
    });

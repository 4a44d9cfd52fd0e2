import { planRestore } from '../../services/history.ts';
import { historyDesk } from '../history-desk.ts';
import { inputSchema } from '../schemas.ts';
import { onAnyType, SHARED, writing, type ContentTool, type TypeFacts } from '../type-tool.ts';
import { SAFETY } from '../write-call.ts';

const input = inputSchema({ required: ['type', 'revisionId'], optional: ['documentId', ...SAFETY] });

export const restoreRevisionTool = (types: readonly TypeFacts[]): ContentTool => ({
  ...SHARED,
  title: 'Content: restore a revision',
  description:
    'Make a revision the current draft, or bring back a deleted document. To undo a change, restore its previousId. ' +
    'On a type without drafts it is live at once.',
  action: 'restore',
  kind: 'write',
  // The media library has no drafts, so this holds for every app.
  liveWrite: true,
  annotations: { openWorldHint: false },
  auth: onAnyType(types, ['update', 'create']),
  resolveInputSchema: () => input,
  ...writing({
    name: 'restore_revision',
    plan: async (args, call) => planRestore(await historyDesk(call, args.type!, 'write'), args),
  }),
});

import { planDelete } from '../../services/workflow.ts';
import type { TypeFacts, TypeTool } from '../type-tool.ts';
import { SAFETY } from '../write-call.ts';

export const deleteTool = ({ slug, isSingle }: TypeFacts): TypeTool => ({
  name: `delete_${slug}`,
  description: `Delete ${isSingle ? 'the' : 'one'} ${slug}, also from the live site.`,
  action: 'delete',
  kind: 'write',
  liveWrite: true,
  needs: ['delete'],
  required: ['documentId'],
  optional: SAFETY,
  plan: planDelete,
});

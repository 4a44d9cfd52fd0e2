import { planUpdate } from '../../services/editing.ts';
import type { ArgumentName } from '../schemas.ts';
import type { TypeFacts, TypeTool } from '../type-tool.ts';
import { SAFETY } from '../write-call.ts';

export const EDIT_ARGUMENTS: ArgumentName[] = [
  'data',
  'clear',
  'patch',
  'replaceText',
  'fields',
  'richText',
  ...SAFETY,
];
export const EDIT_RULES =
  'Only what you name changes; null and "" are ignored. A list replaces the list; items with an id are merged.';

export const updateTool = ({ slug, hasDrafts }: TypeFacts): TypeTool => ({
  name: `update_${slug}`,
  description: `Edit one ${slug}${hasDrafts ? ' draft' : ', live at once'}. ${EDIT_RULES}`,
  action: 'update',
  kind: 'write',
  liveWrite: !hasDrafts,
  needs: ['update'],
  required: ['documentId'],
  optional: EDIT_ARGUMENTS,
  plan: planUpdate,
});

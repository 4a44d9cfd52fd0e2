import { planSingleWrite } from '../../services/editing.ts';
import type { TypeFacts, TypeTool } from '../type-tool.ts';
import { EDIT_ARGUMENTS, EDIT_RULES } from './update.ts';

export const writeTool = ({ slug, hasDrafts }: TypeFacts): TypeTool => ({
  name: `write_${slug}`,
  description: `Create or edit the ${slug}${hasDrafts ? ' draft' : ', live at once'}. ${EDIT_RULES}`,
  // An approval rule for updates must cover it.
  action: 'update',
  kind: 'write',
  liveWrite: !hasDrafts,
  needs: ['create', 'update'],
  required: [],
  optional: EDIT_ARGUMENTS,
  plan: planSingleWrite,
});

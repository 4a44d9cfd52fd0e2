import { planCreate } from '../../services/editing.ts';
import type { TypeFacts, TypeTool } from '../type-tool.ts';

export const createTool = ({ slug, hasDrafts }: TypeFacts): TypeTool => ({
  name: `create_${slug}`,
  description: `Create one ${slug}${hasDrafts ? ' as a draft, which may be incomplete' : '. It is live at once'}.`,
  action: 'create',
  kind: 'write',
  liveWrite: !hasDrafts,
  annotations: { destructiveHint: false },
  needs: ['create'],
  required: ['data'],
  optional: ['fields', 'richText', 'idempotencyKey', 'dryRun'],
  plan: planCreate,
});

import { planDiscard } from '../../services/workflow.ts';
import type { TypeFacts, TypeTool } from '../type-tool.ts';
import { SAFETY } from '../write-call.ts';

export const discardDraftTool = ({ slug }: TypeFacts): TypeTool => ({
  name: `discard_${slug}_draft`,
  description: `Reset the ${slug} draft to what is live.`,
  action: 'discard',
  kind: 'write',
  annotations: { destructiveHint: true },
  needs: ['update'],
  required: ['documentId'],
  optional: SAFETY,
  plan: planDiscard,
});

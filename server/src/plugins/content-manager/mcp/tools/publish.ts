import { planPublish } from '../../services/workflow.ts';
import type { TypeFacts, TypeTool } from '../type-tool.ts';
import { SAFETY } from '../write-call.ts';

export const publishTool = ({ slug }: TypeFacts): TypeTool => ({
  name: `publish_${slug}`,
  description: `Validate the ${slug} draft and make it live.`,
  action: 'publish',
  kind: 'publish',
  needs: ['publish'],
  required: ['documentId'],
  optional: SAFETY,
  plan: planPublish,
});

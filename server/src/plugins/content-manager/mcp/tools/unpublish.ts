import { contentAction } from 'mortise-cms/internal';
import { planUnpublish } from '../../services/workflow.ts';
import type { TypeFacts, TypeTool } from '../type-tool.ts';
import { SAFETY } from '../write-call.ts';

export const unpublishTool = ({ uid, slug }: TypeFacts): TypeTool => ({
  name: `unpublish_${slug}`,
  description: `Take the ${slug} off the live site. Its draft stays.`,
  action: 'unpublish',
  kind: 'publish',
  needs: ['publish'],
  permissionsFor: ({ discardDraft }) => (discardDraft ? [{ action: contentAction('update'), subject: uid }] : []),
  required: ['documentId'],
  optional: ['discardDraft', ...SAFETY],
  plan: planUnpublish,
});

import { ai } from 'mortise-cms/internal';
import { getRevision, listRevisions } from '../../services/history.ts';
import { historyDesk } from '../history-desk.ts';
import { OBJECT, OBJECTS, outputSchema } from '../output-schemas.ts';
import { asksForOneValue, oneAtATime } from '../replies.ts';
import { fittedResult } from '../../../../shared/result-size.ts';
import { inputSchema } from '../schemas.ts';
import { onAnyType, SHARED, type ContentTool, type TypeFacts } from '../type-tool.ts';

const input = inputSchema({
  required: ['type'],
  optional: ['documentId', 'locale', 'action', 'before', 'pageSize', 'revisionId', 'fields', 'richText'],
  shown: {
    documentId: { description: 'Leave out for all documents of the type' },
    revisionId: { description: 'Return the document as it was in this revision' },
  },
});
const output = outputSchema({ results: OBJECTS, nextBefore: { type: 'integer' }, data: OBJECT }, ['results']);

export const listRevisionsTool = (types: readonly TypeFacts[]): ContentTool => ({
  ...SHARED,
  name: 'list_revisions',
  title: 'Content: revisions',
  description:
    'History, newest first: who changed which fields, and through what. A revision holds the state after its change; ' +
    'that of a delete holds what was deleted.',
  kind: 'read',
  annotations: { openWorldHint: false },
  auth: onAnyType(types, ['read']),
  resolveInputSchema: () => input,
  resolveOutputSchema: () => output,
  createHandler:
    (strapi) =>
    async ({ args, extra }) => {
      const desk = await historyDesk(extra, args.type!, 'read');
      if (args.revisionId === undefined) {
        const page = await listRevisions(desk, args);
        return fittedResult(strapi, page, page.results, () => 'Repeat the call with a smaller pageSize.');
      }
      const reply = await getRevision(desk, args);
      if (asksForOneValue(args)) return ai.mcp.jsonResult(reply);
      return fittedResult(strapi, reply, [reply.data!], (fields) =>
        oneAtATime('list_revisions with this type and revisionId,', fields, args),
      );
    },
});

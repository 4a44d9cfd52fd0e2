import { listDocuments } from '../../services/reading.ts';
import { listOutput } from '../output-schemas.ts';
import { listResult } from '../replies.ts';
import type { TypeFacts, TypeTool } from '../type-tool.ts';

export const listTool = ({ slug }: TypeFacts): TypeTool => ({
  name: `list_${slug}`,
  description: `Find ${slug} documents, a page at a time.`,
  action: 'list',
  kind: 'read',
  needs: ['read'],
  required: [],
  optional: ['status', 'publicationFilter', 'filters', 'sort', 'page', 'pageSize', 'fields', 'populate', 'richText'],
  output: listOutput,
  read: async (desk, args) => listResult(desk, await listDocuments(desk, args), args),
});

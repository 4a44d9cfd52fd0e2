import { ai } from 'mortise-cms/internal';
import { getDocument } from '../../services/reading.ts';
import { getOutput } from '../output-schemas.ts';
import { asksForOneValue, documentResult } from '../replies.ts';
import type { TypeFacts, TypeTool } from '../type-tool.ts';

export const getTool = ({ uid, slug, isSingle }: TypeFacts): TypeTool => ({
  name: `get_${slug}`,
  description: `Read ${isSingle ? 'the' : 'one'} ${slug}, with its version.`,
  action: 'get',
  kind: 'read',
  needs: ['read'],
  required: ['documentId'],
  optional: ['status', 'fields', 'populate', 'richText'],
  output: getOutput,
  async read(desk, args, call) {
    const reply = await getDocument(desk, args);
    const { documentId, locale } = reply.data as { documentId?: string; locale?: string | null };
    if (documentId) call.recordDocument({ uid, documentId, locale: locale ?? undefined });
    return asksForOneValue(args) ? ai.mcp.jsonResult(reply) : documentResult(desk, reply, args);
  },
});

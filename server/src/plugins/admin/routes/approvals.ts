import { z } from 'mortise-cms/internal';
import { slugOf } from '../../../shared/content-types.ts';
import { findTool, visibleCall } from '../call-values.ts';
import { titleField, titleOf, userNames } from '../names.ts';
import { route, type PanelRequest } from '../route.ts';

const APPROVE = 'mcp:approve';

const contentChange = z.object({ type: z.string(), documentId: z.string(), locale: z.string().optional() });

/** A content tool's preview names its document by id alone. */
async function titleOfChanged(
  { strapi: { content }, guard, documents }: PanelRequest,
  change: unknown,
): Promise<string | undefined> {
  const { data } = contentChange.safeParse(change);
  const uid = content.contentTypes().find((model) => slugOf(model.uid) === data?.type)?.uid;
  if (!data || !uid) return undefined;
  const view = content.view(uid, guard);
  const { documentId, locale } = data;
  // The admin may decide on a call whose document they cannot read.
  const document = await documents(uid)
    .findOne({ documentId, locale, fields: titleField(view) })
    .catch(() => null);
  return document ? titleOf(view, document) : undefined;
}

export const approvalRoutes = [
  route({
    method: 'GET',
    path: '/approvals',
    permission: APPROVE,
    async handle(request) {
      const owners = await userNames(request.strapi);
      const calls = (await request.strapi.ai.mcp.approvals.pending()).map(async (held) => ({
        ...held,
        ...(await visibleCall(request, { ...held, tool: findTool(request.strapi, held.tool), isOwn: false })),
        owner: owners.get(held.userId),
        title: await titleOfChanged(request, held.change),
      }));
      return Promise.all(calls);
    },
  }),
  route({
    method: 'GET',
    path: '/approvals/count',
    permission: APPROVE,
    handle: async ({ strapi }) => ({ count: (await strapi.ai.mcp.approvals.pending()).length }),
  }),
  route({
    method: 'POST',
    path: '/approvals/:id(\\w+)',
    permission: APPROVE,
    // The approvals service writes the audit entry.
    input: z.object({ decision: z.enum(['approved', 'rejected']) }),
    async handle({ strapi, params, input, caller }): Promise<void> {
      await strapi.ai.mcp.approvals.decide(params.id!, input.decision, caller);
    },
  }),
];

import { errors, z, type McpHeldCall } from 'mortise-cms/internal';
import { heldChange, heldDocument } from '../held-calls.ts';
import { userNames } from '../names.ts';
import { route, type PanelRequest } from '../route.ts';

const APPROVE = 'mcp:approve';

const pending = ({ strapi }: PanelRequest): Promise<McpHeldCall[]> => strapi.ai.mcp.approvals.pending();

export const approvalRoutes = [
  route({
    method: 'GET',
    path: '/approvals',
    permission: APPROVE,
    async handle(request) {
      const owners = await userNames(request.strapi);
      const calls = (await pending(request)).map(async (held) => {
        const { id, tool, endpoint, tokenName, createdAt, expiresAt } = held;
        const document = await heldDocument(request, held);
        return { id, tool, endpoint, tokenName, createdAt, expiresAt, owner: owners.get(held.userId), document };
      });
      return Promise.all(calls);
    },
  }),
  route({
    method: 'GET',
    path: '/approvals/count',
    permission: APPROVE,
    handle: async (request) => ({ count: (await pending(request)).length }),
  }),
  route({
    method: 'GET',
    path: '/approvals/:id([0-9a-f]+)',
    permission: APPROVE,
    async handle(request) {
      const held = (await pending(request)).find(({ id }) => id === request.params.id);
      if (!held) throw new errors.NotFoundError('Someone has decided this call, or it has lapsed.');
      return {
        ...(await heldChange(request, held)),
        obstacle: await request.strapi.ai.mcp.approvals.obstacle(held.id),
      };
    },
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

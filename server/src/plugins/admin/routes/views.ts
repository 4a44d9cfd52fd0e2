import { errors, MCP_USE, z } from 'mortise-cms/internal';
import { route } from '../route.ts';
import { connect, playgroundSchema } from './tools.ts';

/** A view runs as the admin, or in the playground as one of their tokens. */
const callerSchema = playgroundSchema.omit({ name: true });

export const viewRoutes = [
  route({
    method: 'GET',
    path: '/views',
    permission: MCP_USE,
    async handle({ strapi: { ai }, caller }) {
      if (!ai.mcp.isEnabled()) return [];
      const { views } = ai.mcp.connect(caller, { endpoint: ai.mcp.endpoints()[0], via: 'admin' });
      // An admin who may not connect to the endpoint has no pages.
      return views.pages().catch((error: unknown) => {
        if (error instanceof errors.ForbiddenError) return [];
        throw error;
      });
    },
  }),
  route({
    method: 'GET',
    path: '/views/:name',
    permission: MCP_USE,
    input: callerSchema,
    handle: async (request) => (await connect(request, 'View')).views.open(request.params.name!),
  }),
  route({
    method: 'POST',
    path: '/views/:name/calls',
    permission: MCP_USE,
    // The MCP server writes the audit entry.
    input: callerSchema.extend({
      tool: z.string(),
      args: z.record(z.string(), z.unknown()),
      isConfirmed: z.boolean().default(false),
    }),
    async handle(request) {
      const name = request.params.name!;
      return (await connect(request, `View of ${name.slice(0, 64)}`)).views.callTool(name, request.input);
    },
  }),
];

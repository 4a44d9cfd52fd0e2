import { errors, MCP_USE, z, type McpConnection } from 'mortise-cms/internal';
import { explainFieldLimit } from '../field-limits.ts';
import { route, type PanelRequest } from '../route.ts';

type GateReport = Awaited<ReturnType<McpConnection['explain']>>[number];

export const playgroundSchema = z.object({
  name: z.string(),
  tokenId: z.coerce.number().int().optional(),
  endpoint: z.string().optional(),
});

/** A token never holds more than its owner, so an admin's own tokens, or anyone's for a super admin, stay within theirs. */
export async function connect(
  { strapi, caller, input }: PanelRequest<Omit<z.output<typeof playgroundSchema>, 'name'>>,
  place: string = 'Playground',
): Promise<McpConnection> {
  const { access, ai } = strapi;
  const { tokenId, endpoint = ai.mcp.endpoints()[0] } = input;
  if (!ai.mcp.isEnabled())
    throw new errors.ValidationError(
      'MCP is off, so every call is refused. Set mcp: { enabled: true } in config/server.',
    );
  if (tokenId !== undefined && !(await access.tokens.list(caller.user)).some(({ id }) => id === tokenId))
    throw new errors.NotFoundError('You have no such token.');
  const acting = tokenId === undefined ? caller : await access.callerForToken(tokenId);
  return ai.mcp.connect(acting, { endpoint, via: 'admin', client: `${place}, by ${caller.user.email}` });
}

/** A field limit is applied while the tool runs, after the gate has passed the call. */
function refusedByPermission(report: GateReport, reason: string): GateReport {
  const at = report.steps.findIndex(({ step, passed }) => step === 'permission' && passed);
  if (at < 0) return report;
  return {
    ...report,
    allowed: false,
    steps: [...report.steps.slice(0, at), { step: 'permission', passed: false, reason }],
  };
}

export const toolRoutes = [
  route({
    method: 'GET',
    path: '/addresses',
    permission: null,
    handle({ strapi: { ai, config } }) {
      // Each address is absolute if `server.url` is, and otherwise a path on the panel's own host.
      const base = config.get<string>('server.url').replace(/^(?!https?:|\/|$)/i, '/');
      return {
        isMcpEnabled: ai.mcp.isEnabled(),
        endpoints: ai.mcp.endpoints().map((path) => ({ path, url: base + path })),
        contentApi: base + config.get<string>('api.rest.prefix'),
      };
    },
  }),
  route({
    method: 'GET',
    path: '/tools',
    permission: MCP_USE,
    handle: ({ strapi: { ai, access } }) =>
      ai.mcp.capabilities().map((capability) => ({
        ...capability,
        permissions: capability.permissions.map((permission) => ({
          ...permission,
          displayName: access.actions.get(permission.action)?.displayName,
        })),
      })),
  }),
  route({
    method: 'GET',
    path: '/playground',
    permission: MCP_USE,
    input: playgroundSchema,
    async handle(request) {
      const connection = await connect(request);
      const gate = await connection.explain(request.input.name);
      const tools = gate.some(({ allowed }) => allowed) ? await connection.listTools() : [];
      return { gate, inputSchema: tools.find(({ name }) => name === request.input.name)?.inputSchema };
    },
  }),
  route({
    method: 'POST',
    path: '/playground',
    permission: MCP_USE,
    // The MCP server writes the audit entry.
    input: playgroundSchema.extend({ args: z.record(z.string(), z.unknown()) }),
    async handle(request) {
      const { name, args } = request.input;
      const connection = await connect(request);
      const gate = await connection.explain(name, args);
      const began = performance.now();
      const result = await connection.callTool(name, args);
      const durationMs = performance.now() - began;
      const { isError = false, structuredContent, content } = result;
      const text = content.map((block) => (block.type === 'text' ? block.text : `[${block.type}]`)).join('\n');
      const hasView = !isError && request.strapi.ai.mcp.tools().some((tool) => tool.name === name && tool.hasView);
      const { strapi, caller, input } = request;
      const acting = isError && input.tokenId !== undefined && (await strapi.access.callerForToken(input.tokenId));
      const fieldLimit = isError && explainFieldLimit(strapi, caller, acting || caller, { name, args, error: text });
      return {
        gate: fieldLimit ? gate.map((report) => refusedByPermission(report, fieldLimit)) : gate,
        isError,
        output: structuredContent ?? text,
        durationMs,
        shown: hasView ? { args, result } : undefined,
      };
    },
  }),
];

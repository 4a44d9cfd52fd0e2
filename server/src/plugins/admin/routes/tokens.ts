import {
  tokenLapse,
  z,
  type AdminToken,
  type ContentApiToken,
  type Core,
  type PermissionInput,
} from 'mortise-cms/internal';
import { userNames } from '../names.ts';
import { route, type PanelRequest, type PanelRoute } from '../route.ts';
import type { ApiGrants, Token } from '../shapes/access.ts';
import type { SeenTool } from '../shapes/agents.ts';

/** The services check each one. */
export const permissionsSchema = z.array(z.custom<PermissionInput>());

const tokenSchema = z.object({
  name: z.string(),
  description: z.string().nullish(),
  lifespan: z.number().nullish(),
  adminPermissions: permissionsSchema.optional(),
  scopes: z.array(z.string()).optional(),
  type: z.enum(['read-only', 'full-access', 'custom']).optional(),
  permissions: z.array(z.string()).optional(),
});

type Service = Core.Strapi['access']['tokens'] | Core.Strapi['access']['contentApi']['tokens'];

function tokenRoutesAt(path: string, area: string, serviceOf: (strapi: Core.Strapi) => Service): PanelRoute[] {
  const changing = <Schema extends z.ZodType>(
    [method, suffix, verb, audit]: readonly ['POST' | 'PUT' | 'DELETE', string, string, string],
    change: (service: Service, request: PanelRequest<z.output<Schema>>) => Promise<AdminToken | ContentApiToken>,
    input?: Schema,
  ): PanelRoute =>
    route({
      method,
      path: path + suffix,
      permission: `${area}.${verb}`,
      audit,
      input,
      async handle(request) {
        const token = await change(serviceOf(request.strapi), request);
        request.note({ tokenId: token.id, tokenName: token.name, kind: token.kind });
        return token;
      },
    });
  return [
    route({
      method: 'GET',
      path,
      permission: `${area}.read`,
      async handle({ strapi, caller: { user } }): Promise<Token[]> {
        const owners = await userNames(strapi);
        const all: (AdminToken | ContentApiToken)[] = await serviceOf(strapi).all();
        return all
          .filter(({ ownerId }) => ownerId === null || ownerId === user.id || user.isSuperAdmin)
          .map((token) => ({ ...token, owner: owners.get(token.ownerId), lapse: tokenLapse(token) }) as Token);
      },
    }),
    changing(
      ['POST', '', 'create', 'token.create'],
      (service, { input, caller }) => service.create(input, caller.user),
      tokenSchema,
    ),
    changing(
      ['PUT', '/:id(\\d+)', 'update', 'token.update'],
      (service, { params, input, caller }) => service.update(params.id!, input, caller.user),
      tokenSchema,
    ),
    changing(['POST', '/:id(\\d+)/rotate', 'regenerate', 'token.rotate'], (service, { params, caller }) =>
      service.regenerate(params.id!, caller.user),
    ),
    changing(['DELETE', '/:id(\\d+)', 'delete', 'token.revoke'], (service, { params, caller }) =>
      service.revoke(params.id!, caller.user),
    ),
  ];
}

export const tokenRoutes: PanelRoute[] = [
  ...tokenRoutesAt('/tokens', 'admin::admin-tokens', ({ access }) => access.tokens),
  ...tokenRoutesAt('/api-tokens', 'admin::api-tokens', ({ access }) => access.contentApi.tokens),
  route({
    method: 'POST',
    path: '/tokens/tools',
    permission: null,
    input: z.object({
      adminPermissions: permissionsSchema,
      scopes: z.array(z.string()),
      ownerId: z.int().nullish(),
      endpoint: z.string().optional(),
    }),
    async handle({ strapi, caller: { user }, input }): Promise<SeenTool[]> {
      const ownerId = (user.isSuperAdmin && input.ownerId) || user.id;
      const draft = await strapi.access.callerForDraft(ownerId, input.adminPermissions, input.scopes);
      const tools = draft
        ? await strapi.ai.mcp.connect(draft, { via: 'admin', endpoint: input.endpoint }).listTools()
        : [];
      return tools.map(({ name, annotations }) => ({ name, isReadOnly: annotations?.readOnlyHint === true }));
    },
  }),
  route({
    method: 'GET',
    path: '/api-grants',
    permission: 'admin::api-tokens.read',
    handle: async ({ strapi: { access } }): Promise<ApiGrants> => ({
      scopes: access.contentApi.scopes.list(),
      anonymous: await access.contentApi.anonymousGrants(),
    }),
  }),
  route({
    method: 'PUT',
    path: '/api-grants',
    permission: 'admin::api-tokens.update',
    audit: 'anonymous.update',
    // A difference, so that a page which has been open for a while cannot bring back what another admin has closed.
    input: z.object({ grant: z.array(z.string()), revoke: z.array(z.string()) }),
    handle: ({ strapi: { db, access }, caller, input: { grant, revoke } }) =>
      db.transaction(async () => {
        await access.contentApi.revokeAnonymous(revoke);
        if (grant.length > 0) await access.contentApi.grantAnonymous(grant, caller.user);
      }),
  }),
];

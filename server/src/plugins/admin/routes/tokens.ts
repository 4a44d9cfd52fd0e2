import {
  inactiveReason,
  z,
  type AdminToken,
  type ContentApiToken,
  type Core,
  type PermissionInput,
} from 'mortise-cms/internal';
import { userNames } from '../names.ts';
import { route, type PanelRequest } from '../route.ts';
import { unlessStale, versionOf } from '../stale-saves.ts';

/** The token and role services validate each permission. */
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

function audited<Token extends AdminToken | ContentApiToken>(
  request: Pick<PanelRequest, 'addAuditDetail'>,
  token: Token,
): { [Key in keyof Token]: Token[Key] } {
  request.addAuditDetail({ tokenId: token.id, tokenName: token.name, kind: token.kind });
  return token;
}

/** Using a token or rotating its secret changes nothing that its form edits. */
const editedPartOf = (token: AdminToken | ContentApiToken): object => [
  token.name,
  token.description,
  'type' in token ? [token.type, token.permissions] : [token.adminPermissions, token.scopes],
];

/** Agent tokens and Content API tokens have the same routes, at different paths. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- The panel infers its types from these routes.
const tokenRoutesAt = <Path extends string>(path: Path, area: string, serviceOf: (strapi: Core.Strapi) => Service) => [
  route({
    method: 'GET',
    path,
    permission: `${area}.read`,
    async handle({ strapi, caller: { user } }) {
      const owners = await userNames(strapi);
      const users = await strapi.access.users.findMany();
      const blocked = new Set<unknown>(users.filter((each) => each.blocked || !each.isActive).map(({ id }) => id));
      const all: (AdminToken | ContentApiToken)[] = await serviceOf(strapi).all();
      return all
        .filter(({ ownerId }) => ownerId === null || ownerId === user.id || user.isSuperAdmin)
        .map((token) => ({
          ...token,
          owner: owners.get(token.ownerId),
          lapse: inactiveReason(token) ?? (blocked.has(token.ownerId) ? ('blocked' as const) : undefined),
          version: versionOf(editedPartOf(token)),
        }));
    },
  }),
  route({
    method: 'POST',
    path,
    permission: `${area}.create`,
    audit: 'token.create',
    input: tokenSchema,
    handle: async (request) =>
      audited(request, await serviceOf(request.strapi).create(request.input, request.caller.user)),
  }),
  route({
    method: 'PUT',
    path: `${path}/:id(\\d+)`,
    permission: `${area}.update`,
    audit: 'token.update',
    input: tokenSchema,
    handle(request) {
      const { strapi, caller, params, input } = request;
      return unlessStale(request, {
        read: async () => editedPartOf(await serviceOf(strapi).get(params.id!)),
        write: async () => audited(request, await serviceOf(strapi).update(params.id!, input, caller.user)),
      });
    },
  }),
  route({
    method: 'POST',
    path: `${path}/:id(\\d+)/rotate`,
    permission: `${area}.regenerate`,
    audit: 'token.rotate',
    handle: async ({ strapi, params, ...request }) =>
      audited(request, await serviceOf(strapi).regenerate(params.id!, request.caller.user)),
  }),
  route({
    method: 'DELETE',
    path: `${path}/:id(\\d+)`,
    permission: `${area}.delete`,
    audit: 'token.revoke',
    handle: async ({ strapi, params, ...request }) =>
      audited(request, await serviceOf(strapi).revoke(params.id!, request.caller.user)),
  }),
];

export const tokenRoutes = [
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
    async handle({ strapi, caller: { user }, input }) {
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
    async handle({ strapi: { access } }) {
      const anonymous = await access.contentApi.anonymousGrants();
      return { scopes: access.contentApi.scopes.list(), anonymous, version: versionOf(anonymous) };
    },
  }),
  route({
    method: 'PUT',
    path: '/api-grants',
    permission: 'admin::api-tokens.update',
    audit: 'anonymous.update',
    // The input is a difference, since an admin must hold only what they add.
    input: z.object({ grant: z.array(z.string()), revoke: z.array(z.string()) }),
    handle(request) {
      const { contentApi } = request.strapi.access;
      const { grant, revoke } = request.input;
      return unlessStale(request, {
        read: () => contentApi.anonymousGrants(),
        async write() {
          await contentApi.revokeAnonymous(revoke);
          if (grant.length > 0) await contentApi.grantAnonymous(grant, request.caller.user);
        },
      });
    },
  }),
];

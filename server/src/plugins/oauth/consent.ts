import { randomBytes } from 'node:crypto';
import { errors, MCP_USE, z, type Caller, type PermissionInput } from 'mortise-cms/internal';
import type { Interaction, InteractionResults } from 'oidc-provider';
import { route } from '../admin/route.ts';
import { digest } from './records.ts';
import { SCOPE, type OAuthServer } from './server.ts';

/** A grant is a token, so it takes the right to make one. */
const MAY_GRANT = 'admin::admin-tokens.create';
const LONGEST_NAME = 60;

export interface Consent {
  /** The client chooses this name itself. */
  clientName: string;
  /** This is the host of the client's metadata document. A client that registered itself has none. */
  clientHost?: string;
  redirectUri: string;
  endpoint: string;
  /** The endpoint requires these actions, so the grant gets them beside its preset. */
  alsoGrants: string[];
  /** The admin would need these actions in order to allow the request. */
  lacks: string[];
}

const requestExpired = (): Error =>
  new errors.NotFoundError('This request has expired or was answered already. Connect again from the client.');

/** A client picks its own name, so characters that hide or reorder text are dropped. */
function plainName(name: string = ''): string {
  const visible = name.replace(/\s+/g, ' ').replace(/\p{C}/gu, '').trim();
  return visible.slice(0, LONGEST_NAME).toWellFormed() || 'Unnamed client';
}

async function describe(server: OAuthServer, id: string, { ability }: Caller): Promise<[Consent, Interaction]> {
  const provider = await server.provider();
  const interaction = await provider.Interaction.find(id);
  if (!interaction || interaction.result) throw requestExpired();
  const params = interaction.params as { client_id: string; redirect_uri: string; resource: string };
  const client = await provider.Client.find(params.client_id).catch(() => undefined);
  const endpoint = server.addresses.endpointOf(params.resource);
  if (!client || !endpoint) throw requestExpired();
  const consent = {
    clientName: plainName(client.clientName),
    clientHost: URL.canParse(client.clientId) ? new URL(client.clientId).host : undefined,
    redirectUri: params.redirect_uri,
    endpoint: server.addresses.urlOf(endpoint.path),
    alsoGrants: endpoint.connectPermission.filter((action) => action !== MCP_USE),
    lacks: [MAY_GRANT, ...endpoint.connectPermission].filter((action) => ability.cannot(action, 'all')),
  };
  return [consent, interaction];
}

/**
 * Only the browser that began the sign-in has its cookie, and only the one that answered has the key. Finishing takes
 * both, so nobody can begin a sign-in, have an admin answer its link, and collect the code.
 */
async function answer(
  { records }: OAuthServer,
  interaction: Interaction,
  result: InteractionResults,
): Promise<{ url: string }> {
  if (!(await records.use('Interaction', interaction.uid))) throw requestExpired();
  const key = randomBytes(32).toString('base64url');
  interaction.result = { ...result, keyHash: digest(key) };
  await interaction.persist();
  return { url: `${interaction.returnTo}?key=${key}` };
}

// oxlint-disable-next-line typescript/explicit-function-return-type -- The panel infers its types from these routes.
export const consentRoutes = (server: OAuthServer) => [
  route({
    method: 'GET',
    path: '/consent/:id',
    permission: null,
    handle: async ({ params, caller }) => (await describe(server, params.id!, caller))[0],
  }),
  route({
    method: 'POST',
    path: '/consent/:id/allow',
    permission: MAY_GRANT,
    audit: 'oauth.allow',
    // The token service validates each permission, and refuses those that the admin does not hold.
    input: z.object({ permissions: z.array(z.custom<PermissionInput>()) }),
    async handle({ strapi, params, input, caller, addAuditDetail }) {
      const [consent, interaction] = await describe(server, params.id!, caller);
      if (consent.lacks.length > 0) throw new errors.ForbiddenError(`This needs ${consent.lacks.join(' and ')}.`);
      const { Grant } = await server.provider();
      const clientId = String(interaction.params.client_id);
      const accountId = String(caller.user.id);
      const details = {
        // The suffix keeps a client from taking the name, and with it the rate limit, of another token.
        name: `${consent.clientName} (OAuth ${randomBytes(3).toString('hex')})`,
        description: `For ${consent.endpoint}, returning to ${consent.redirectUri}`,
        adminPermissions: [...input.permissions, ...consent.alsoGrants],
        oauthClient: clientId,
      };
      return strapi.db.transaction(async () => {
        const token = await strapi.access.tokens.create(details, caller.user);
        const grant = Object.assign(new Grant({ accountId, clientId }), { jti: String(token.id) });
        grant.addOIDCScope(SCOPE);
        grant.addResourceScope(String(interaction.params.resource), SCOPE);
        const result = { login: { accountId, remember: false }, consent: { grantId: await grant.save() } };
        const answered = await answer(server, interaction, result);
        addAuditDetail({ tokenId: token.id, tokenName: token.name, clientId, redirectUri: consent.redirectUri });
        return answered;
      });
    },
  }),
  route({
    method: 'POST',
    path: '/consent/:id/deny',
    permission: null,
    audit: 'oauth.deny',
    async handle({ params, caller, addAuditDetail }) {
      const [{ clientName, redirectUri }, interaction] = await describe(server, params.id!, caller);
      addAuditDetail({ clientName, redirectUri });
      return answer(server, interaction, { error: 'access_denied', error_description: 'The admin declined.' });
    },
  }),
];

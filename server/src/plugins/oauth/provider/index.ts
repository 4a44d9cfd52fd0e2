import type { Client, Configuration, KoaContextWithOIDC } from 'oidc-provider';
import { Provider } from 'oidc-provider/lib/provider.js';
import { panelAddress } from '../../admin/address.ts';
import { PATHS, PREFIX, type Addresses } from '../addresses.ts';
import { digest } from '../records.ts';
import { SCOPE, type OAuthServer } from '../server.ts';
import { adapterFor } from './adapter.ts';
import { clientSettings } from './clients.ts';
import { grantSettings, resourceServerOf } from './grants.ts';
import { loadKeys } from './keys.ts';
import { LIFETIMES } from './lifetimes.ts';

const OFF = { enabled: false };

const featuresOf = (server: OAuthServer): Configuration['features'] => ({
  clientIdMetadataDocument: { enabled: true, ack: 'draft-03' },
  registration: { enabled: true, issueRegistrationAccessToken: false },
  revocation: { enabled: true, allowedPolicy: (_ctx, client, token) => token.clientId === client.clientId },
  resourceIndicators: {
    enabled: true,
    // Clients of early MCP revisions name no resource.
    defaultResource: () => server.addresses.urlOf('/mcp'),
    useGrantedResource: () => true,
    getResourceServerInfo: (ctx, resource) => resourceServerOf(server, ctx, resource),
  },
  devInteractions: OFF,
  dPoP: OFF,
  pushedAuthorizationRequests: OFF,
  rpInitiatedLogout: OFF,
  userinfo: OFF,
});

const renderError: Configuration['renderError'] = (ctx, { error, error_description: description }) => {
  ctx.type = 'text';
  ctx.set('X-Content-Type-Options', 'nosniff');
  ctx.body = `This sign-in cannot go on: ${description ?? 'the request is not valid'} (${error}).\n\nConnect again from the client. If that fails too, remove this server there and add it anew.\n`;
};

/** The library would take the host and protocol for URLs and secure cookies from the request, so both are fixed here. */
function pinOrigin(provider: Provider, { issuer, basePath }: Addresses): void {
  const { origin, protocol } = new URL(issuer);
  Object.defineProperties(provider.request, { href: { value: origin }, protocol: { value: protocol.slice(0, -1) } });
  Object.assign(provider.context, { mountPath: basePath });
}

export async function createProvider(server: OAuthServer): Promise<Provider> {
  const { strapi, addresses } = server;
  const keys = await loadKeys(strapi.db);
  const cookie = { httpOnly: true, sameSite: 'lax', path: addresses.basePath + PREFIX } as const;
  const provider = new Provider(addresses.issuer, {
    ...clientSettings(server),
    ...grantSettings(server),
    adapter: (kind) => adapterFor(server, kind),
    features: featuresOf(server),
    routes: PATHS,
    ttl: LIFETIMES,
    scopes: [SCOPE],
    responseTypes: ['code'],
    pkce: { required: () => true },
    jwks: { keys: [keys.signing] },
    cookies: { keys: [keys.cookies], long: cookie, short: cookie },
    interactions: { url: (_ctx, { uid }) => `${panelAddress(strapi).url}/consent/${uid}` },
    clientBasedCORS: () => true,
    renderError,
  });
  pinOrigin(provider, addresses);

  // Clients add scopes such as `offline_access` to a refresh. There is only one scope, so every request gets that.
  Object.defineProperty(provider.OIDCContext.prototype, 'requestParamScopes', { get: () => new Set([SCOPE]) });
  provider.Client.prototype.compareClientSecret = function (this: Client, given: string): boolean {
    return digest(given) === this.clientSecret;
  };
  provider.use(async (ctx, next) => {
    await next();
    if ((ctx as Partial<KoaContextWithOIDC>).oidc?.route === 'discovery')
      Object.assign(ctx.body as object, { scopes_supported: [SCOPE], response_modes_supported: ['query'] });
  });
  // Anyone can register any address, so no browser is sent to one before an admin has seen it and answered.
  provider.on('authorization.error', ({ oidc }, error) => {
    if (!oidc.entities.Interaction?.result?.error) error.allow_redirect = false;
  });
  provider.on('server_error', (_ctx, error) => strapi.log.error('An OAuth request failed', error));
  return provider;
}

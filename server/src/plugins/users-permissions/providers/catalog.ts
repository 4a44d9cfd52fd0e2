// These are the providers that Mortise knows by name. A provider's settings may replace any of its endpoints.
import { errors } from 'mortise-cms/internal';
import { assertOwnClient, verified } from './checks.ts';
import { askProvider, basic, bearer } from './http.ts';
import { OPENID_SCOPE, openIdProfile } from './openid.ts';
import type { AuthRequest, Grant, Profile } from './types.ts';

/** Reads a path of the provider's API with the member's token. */
type Get = <Answer = Record<string, string>>(path: string, headers?: Record<string, string>) => Promise<Answer>;

interface KnownProvider {
  icon: string;
  scope: string[];
  endpoints: (grant: Grant) => Grant;
  /** Gives the id of the client that a token was issued to. Without it, a token from a caller is refused. */
  clientOf?(get: Get, grant: Grant, token: string): Promise<unknown>;
  /** An OpenID provider needs none. */
  profile?(get: Get, grant: Grant, token: string): Promise<Profile>;
}

const oauth =
  (authorize_url: string, access_url: string, api_url: string, more?: Grant): KnownProvider['endpoints'] =>
  () => ({ authorize_url, access_url, api_url, ...more });

const openId = (icon: string, issuerOf: (grant: Grant) => string | undefined): KnownProvider => ({
  icon,
  scope: OPENID_SCOPE,
  endpoints: (grant) => ({ issuer: issuerOf(grant) }),
});

const tokenInfo = ({ api_url }: Grant, access_token: string): Promise<Record<string, string>> =>
  askProvider(`${api_url}/tokeninfo?${new URLSearchParams({ access_token }).toString()}`);

const MICROSOFT = 'https://login.microsoftonline.com/common/oauth2/v2.0';

export const CATALOG: Record<string, KnownProvider> = {
  google: {
    icon: 'google',
    scope: ['email'],
    endpoints: oauth(
      'https://accounts.google.com/o/oauth2/v2/auth',
      'https://oauth2.googleapis.com/token',
      'https://oauth2.googleapis.com',
    ),
    clientOf: async (_get, grant, token) => (await tokenInfo(grant, token)).aud,
    async profile(_get, grant, token) {
      const { email, email_verified } = await tokenInfo(grant, token);
      return verified(email_verified, { email });
    },
  },
  github: {
    icon: 'github',
    scope: ['user:email'],
    endpoints: oauth(
      'https://github.com/login/oauth/authorize',
      'https://github.com/login/oauth/access_token',
      'https://api.github.com',
    ),
    async clientOf(_get, grant, access_token) {
      const url = `${grant.api_url}/applications/${grant.key}/token`;
      const headers = { ...basic(grant), 'Content-Type': 'application/json' };
      const { app } = await askProvider<{ app?: { client_id: string } }>(
        url,
        headers,
        JSON.stringify({ access_token }),
      );
      return app?.client_id;
    },
    async profile(get) {
      const user = await get('/user');
      const addresses = await get<{ email: string; primary: boolean; verified: boolean }[]>('/user/emails');
      const address = addresses.find(({ email, primary }) => (user.email ? email === user.email : primary));
      return verified(address?.verified, { username: user.login, email: address?.email });
    },
  },
  discord: {
    icon: 'discord',
    scope: ['identify', 'email'],
    endpoints: oauth(
      'https://discord.com/api/oauth2/authorize',
      'https://discord.com/api/oauth2/token',
      'https://discord.com/api',
    ),
    clientOf: async (get) => (await get<{ application: { id: string } }>('/oauth2/@me')).application.id,
    async profile(get) {
      const user = await get('/users/@me');
      return verified(user.verified, { username: user.username, email: user.email });
    },
  },
  // Facebook and Twitch give an address only once it is verified.
  facebook: {
    icon: 'facebook-square',
    scope: ['email'],
    endpoints: oauth(
      'https://www.facebook.com/dialog/oauth',
      'https://graph.facebook.com/oauth/access_token',
      'https://graph.facebook.com',
      { scope_delimiter: ',' },
    ),
    clientOf: async (get) => (await get('/app')).id,
    profile: (get) => get('/me?fields=name,email').then(({ name, email }) => ({ username: name, email })),
  },
  twitch: {
    icon: 'twitch',
    scope: ['user:read:email'],
    endpoints: oauth(
      'https://id.twitch.tv/oauth2/authorize',
      'https://id.twitch.tv/oauth2/token',
      'https://api.twitch.tv',
    ),
    async profile(get, { key = '' }) {
      const { data } = await get<{ data: Record<string, string>[] }>('/helix/users', { 'Client-Id': key });
      return { username: data[0]?.login, email: data[0]?.email };
    },
  },
  microsoft: {
    icon: 'windows',
    scope: ['user.read'],
    endpoints: oauth(`${MICROSOFT}/authorize`, `${MICROSOFT}/token`, 'https://graph.microsoft.com'),
    // A tenant can give a user any `mail`, but a principal name only in a domain that it has proved to own.
    profile: (get) => get('/v1.0/me').then(({ userPrincipalName: email }) => ({ username: email, email })),
  },
  linkedin: {
    icon: 'linkedin',
    scope: OPENID_SCOPE,
    // LinkedIn takes PKCE only from native apps.
    endpoints: oauth(
      'https://www.linkedin.com/oauth/v2/authorization',
      'https://www.linkedin.com/oauth/v2/accessToken',
      'https://api.linkedin.com',
      { pkce: false },
    ),
    async profile(get) {
      const { email, email_verified, given_name } = await get('/v2/userinfo');
      return verified(email_verified, { username: given_name, email });
    },
  },
  patreon: {
    icon: '',
    scope: ['identity', 'identity[email]'],
    endpoints: oauth(
      'https://www.patreon.com/oauth2/authorize',
      'https://www.patreon.com/api/oauth2/token',
      'https://www.patreon.com/api',
    ),
    async profile(get) {
      const path = '/oauth2/v2/identity?fields%5Buser%5D=full_name,email,is_email_verified';
      const user = (await get<{ data: { attributes: Record<string, string> } }>(path)).data.attributes;
      return verified(user.is_email_verified, { username: user.full_name, email: user.email });
    },
  },
  auth0: openId('', ({ subdomain }) => subdomain && `https://${subdomain}.auth0.com/`),
  cas: openId('book', ({ subdomain }) => subdomain && `https://${subdomain}/oidc`),
  cognito: openId('aws', ({ jwksurl }) => jwksurl?.replace('/.well-known/jwks.json', '')),
  keycloak: openId('', ({ subdomain }) => subdomain && `https://${subdomain}`),
};

const knownAs = (name: string): KnownProvider | undefined => (Object.hasOwn(CATALOG, name) ? CATALOG[name] : undefined);

/** A form stores a blank field as "", which must not replace an endpoint. */
export const withKnownEndpoints = (name: string, grant: Grant = {}): Grant => ({
  ...knownAs(name)?.endpoints(grant),
  ...Object.fromEntries(Object.entries(grant).filter(([, value]) => value !== '' && value !== null)),
});

/** Asks a known provider, or any that has an `issuer`, whose token this is. */
export async function fetchProfile(name: string, request: AuthRequest): Promise<Profile> {
  const grant = withKnownEndpoints(name, request.providers[name]);
  if (grant.issuer) return openIdProfile(grant, request);
  const known = knownAs(name);
  if (!known?.profile) throw new errors.ApplicationError('Unknown auth provider');
  const { accessToken = '', grantResponse } = request;
  const get: Get = (path, headers) => askProvider(`${grant.api_url}${path}`, { ...bearer(accessToken), ...headers });
  if (!grantResponse) assertOwnClient(grant, await known.clientOf?.(get, grant, accessToken));
  return known.profile(get, grant, accessToken);
}

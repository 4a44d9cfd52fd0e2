import { errors, HOUR_MS } from 'mortise-cms/internal';
import { assertOwnClient, verified } from './checks.ts';
import { askAsClient, askProvider, bearer } from './http.ts';
import type { AuthRequest, Grant, Profile } from './types.ts';

interface Metadata {
  issuer: string;
  authorization_endpoint: string;
  token_endpoint: string;
  jwks_uri: string;
  userinfo_endpoint?: string;
  introspection_endpoint?: string;
  token_endpoint_auth_methods_supported?: string[];
}

interface Claims extends Record<string, unknown> {
  email?: string;
}

export const OPENID_SCOPE: string[] = ['openid', 'email', 'profile'];

const discovered = new Map<string, { metadata: Metadata; until: number }>();

const withoutSlash = (url: string = ''): string => url.replace(/\/$/, '');

async function discover({ issuer }: Grant): Promise<Metadata> {
  const base = withoutSlash(issuer);
  const known = discovered.get(base);
  if (known && known.until > Date.now()) return known.metadata;
  const metadata = await askProvider<Metadata>(`${base}/.well-known/openid-configuration`);
  if (withoutSlash(metadata.issuer) !== base)
    throw new errors.ApplicationError(`The provider at ${base} calls itself ${metadata.issuer}. Correct "issuer".`);
  discovered.set(base, { metadata, until: Date.now() + HOUR_MS });
  return metadata;
}

export async function withDiscoveredEndpoints(grant: Grant): Promise<Grant> {
  if (!grant.issuer) return grant;
  const metadata = await discover(grant);
  const takesBasic = metadata.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
  return {
    scope: OPENID_SCOPE,
    authorize_url: metadata.authorization_endpoint,
    access_url: metadata.token_endpoint,
    token_endpoint_auth_method: takesBasic ? 'client_secret_basic' : 'client_secret_post',
    ...grant,
    issuer: metadata.issuer,
  };
}

/** Checks the signature, the issuer, the client and the expiry. */
export async function verifyIdToken(grant: Grant, token: string = ''): Promise<Claims> {
  const [jose, { issuer, jwks_uri }] = await Promise.all([import('jose'), discover(grant)]);
  const keys = jose.createLocalJWKSet(await askProvider(jwks_uri));
  const { payload } = await jose.jwtVerify(token, keys, { issuer, requiredClaims: ['sub', 'exp'], clockTolerance: 60 });
  const audience = [payload.aud].flat();
  assertOwnClient(grant, audience.includes(grant.key) && (payload.azp ?? (audience.length === 1 && audience[0])));
  return payload;
}

async function introspect(grant: Grant, token: string = ''): Promise<Claims> {
  const url = (await discover(grant)).introspection_endpoint;
  const claims = url ? await askAsClient<Claims>(await withDiscoveredEndpoints(grant), url, { token }) : {};
  assertOwnClient(grant, claims.active === true && claims.client_id);
  return { sub: claims.sub };
}

export async function openIdProfile(grant: Grant, { accessToken, grantResponse }: AuthRequest): Promise<Profile> {
  let claims = await (grantResponse ? verifyIdToken(grant, grantResponse.id_token) : introspect(grant, accessToken));
  const { userinfo_endpoint } = await discover(grant);
  if (userinfo_endpoint && (!claims.email || claims.email_verified === undefined)) {
    const info = await askProvider<Claims>(userinfo_endpoint, bearer(accessToken));
    if (claims.sub && info.sub !== claims.sub) throw new errors.ApplicationError('The provider named two users.');
    claims = info;
  }
  const names = [claims.preferred_username, claims['cognito:username'], claims.username, claims.nickname];
  return verified(claims.email_verified, {
    username: names.find((name) => typeof name === 'string'),
    email: claims.email,
  });
}

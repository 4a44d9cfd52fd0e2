import { LRUCache } from 'lru-cache';
import { errors, type Caller, type Core, type McpAuthorizer } from 'mortise-cms/internal';
import { RESOURCE_METADATA } from './addresses.ts';
import { digest } from './records.ts';
import { SCOPE, type OAuthServer } from './server.ts';

/** An access token is 256 bits in base64url. */
const ACCESS_TOKEN = /^[\w-]{43}$/;

interface Binding {
  tokenId: number;
  path: string;
  expiresAt: number;
}

/** Accepts an access token at the endpoint that it was issued for, and treats it as the admin token of its grant. */
export function createAuthorizer({ strapi, addresses, records }: OAuthServer): McpAuthorizer {
  // A binding never changes, and ends early only with its admin token, so no node has to be told to forget one.
  const bindings = new LRUCache<string, Binding>({ maxSize: 10_000, sizeCalculation: () => 1 });

  async function load(secret: string, key: string): Promise<Binding | undefined> {
    const record = await records.find('AccessToken', secret);
    const endpoint = record && addresses.endpointOf(String(record.aud));
    if (!endpoint) return undefined;
    const binding = { tokenId: Number(record.grantId), path: endpoint.path, expiresAt: record.exp! * 1000 };
    bindings.set(key, binding);
    return binding;
  }

  return {
    challenge: (path, host) =>
      `resource_metadata="${addresses.urlOf(RESOURCE_METADATA + path, host)}", scope="${SCOPE}"`,

    async authenticate(secret, path) {
      if (!ACCESS_TOKEN.test(secret)) return undefined;
      const key = digest(secret);
      const binding = bindings.get(key) ?? (await load(secret, key));
      if (binding?.path !== path || binding.expiresAt <= Date.now()) return undefined;
      return callerOfGrant(strapi, binding.tokenId, { isUse: true });
    },
  };
}

/** Gives undefined once the grant's token is revoked, or its owner is blocked or deleted. */
export async function callerOfGrant(
  { access }: Core.Strapi,
  tokenId: number,
  options?: { isUse: boolean },
): Promise<Caller | undefined> {
  try {
    return await access.callerForToken(tokenId, options);
  } catch (error) {
    if (error instanceof errors.UnauthorizedError || error instanceof errors.NotFoundError) return undefined;
    throw error;
  }
}

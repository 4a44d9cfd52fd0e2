import type { Core } from 'mortise-cms/internal';
import type { Provider } from 'oidc-provider';
import type { Addresses } from './addresses.ts';
import type { Records } from './records.ts';

/** The only scope. What a grant may do is the admin's choice, and is kept as its token's permissions. */
export const SCOPE = 'mcp';

export interface OAuthServer {
  strapi: Core.Strapi;
  /** `host:port` entries whose metadata documents are fetched although their address is private. */
  allowedHosts: readonly string[];
  addresses: Addresses;
  records: Records;
  /** Loaded by the first sign-in. Checking an access token does without it. */
  provider(): Promise<Provider>;
}

import type { Core, McpProtectedEndpoint } from 'mortise-cms/internal';

/** The underscore keeps these clear of an app's own routes. */
export const PREFIX = '/_oauth';
export const PATHS = {
  authorization: `${PREFIX}/authorize`,
  token: `${PREFIX}/token`,
  registration: `${PREFIX}/register`,
  revocation: `${PREFIX}/revoke`,
  jwks: `${PREFIX}/keys`,
};
export const RESOURCE_METADATA = '/.well-known/oauth-protected-resource';
export const SERVER_METADATA = '/.well-known/oauth-authorization-server';

/** Lowers the scheme and host, and drops a default port and a final slash. */
const canonical = (url: string): string => new URL(url).href.replace(/\/+$/, '');

const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

/** Builds public URLs from the config. A request can only choose among the names of the loopback address. */
export class Addresses {
  readonly endpoints: readonly McpProtectedEndpoint[];
  /** This is the path of `server.url`, which a proxy strips. */
  readonly basePath: string;
  readonly #strapi: Core.Strapi;

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
    this.endpoints = strapi.ai.mcp.authorization.endpoints();
    this.basePath = new URL(this.issuer).pathname.replace(/\/$/, '');
  }

  /** With port 0, the issuer is final only once the server listens. */
  get issuer(): string {
    return canonical(this.#strapi.config.get('server.absoluteUrl'));
  }

  /** Clients refuse metadata that names another host than they were given, so `host` picks their name for loopback. */
  urlOf(path: string, host?: string): string {
    const { protocol, hostname, port } = new URL(this.issuer);
    const aliases = LOOPBACK_NAMES.includes(hostname) ? LOOPBACK_NAMES : [];
    const alias = aliases.map((name) => (port ? `${name}:${port}` : name)).find((each) => each === host?.toLowerCase());
    return (alias ? `${protocol}//${alias}${this.basePath}` : this.issuer) + path;
  }

  endpointOf(resource: string): McpProtectedEndpoint | undefined {
    const url = canonical(resource);
    return this.endpoints.find(({ path }) => this.urlOf(path, new URL(url).host) === url);
  }
}

import type { Caller } from '../../access/index.ts';
import type { McpRate } from './config.ts';

/** Issues bearer tokens of its own, which endpoints take beside admin tokens. */
export interface McpAuthorizer {
  /** Parameters for the `WWW-Authenticate` challenge of the endpoint at `path`, given the request's Host header. */
  challenge(path: string, host: string): string;
  authenticate(secret: string, path: string): Promise<Caller | undefined>;
}

export interface McpProtectedEndpoint {
  path: string;
  connectPermission: readonly string[];
}

/** What an authorization server needs of the endpoints. */
export interface McpAuthorization {
  /** Those that have no sign-in of the app's own. */
  endpoints(): McpProtectedEndpoint[];
  /** Call it in `bootstrap`. It replaces an earlier one. */
  use(authorizer: McpAuthorizer): void;
  /** Counts a request from an address, for all nodes together. Gives 0 while the rate allows it. */
  secondsToWait(name: string, request: { ip: string }, rate: McpRate): Promise<number>;
}

import { networkOf } from '../../utils/index.ts';
import type { EndpointSettings } from '../config.ts';
import type { McpAuthorization, McpAuthorizer, McpProtectedEndpoint, McpRate } from '../types/index.ts';
import type { RateLimiter } from './rate-limiter.ts';
import { HttpError } from './responder.ts';

/** Either option says that the app signs its clients in by itself. */
export const usesBuiltInOAuth = ({ authenticate, resourceMetadataUrl }: EndpointSettings): boolean =>
  !authenticate && !resourceMetadataUrl;

export class Authorization implements McpAuthorization {
  authorizer: McpAuthorizer | undefined;
  readonly #limiter: RateLimiter;
  readonly #settings: () => EndpointSettings[];

  constructor(limiter: RateLimiter, settings: () => EndpointSettings[]) {
    this.#limiter = limiter;
    this.#settings = settings;
  }

  endpoints(): McpProtectedEndpoint[] {
    return this.#settings()
      .filter(usesBuiltInOAuth)
      .map(({ path, connectPermission }) => ({ path, connectPermission }));
  }

  use(authorizer: McpAuthorizer): void {
    this.authorizer = authorizer;
  }

  async secondsToWait(name: string, request: { ip: string }, rate: McpRate): Promise<number> {
    try {
      await this.#limiter.take(`${name} ${networkOf(request.ip)}`, rate);
      return 0;
    } catch (error) {
      if (error instanceof HttpError) return Number(error.headers['retry-after']);
      throw error;
    }
  }
}

import type { Context } from 'koa';
import { LRUCache } from 'lru-cache';
import { bearerSecret, type Caller } from '../../access/index.ts';
import { errors, networkOf, remember } from '../../utils/index.ts';
import type { Endpoint } from '../dispatch/endpoint.ts';
import type { Arrival, HttpFacts } from '../dispatch/visit.ts';
import { ANONYMOUS, callerKey } from '../gate/standing.ts';
import { notify } from '../host.ts';
import type { McpAuthFailure, McpAuthorizer, McpIdentity } from '../types/index.ts';
import { takesAuthorizer } from './authorizer.ts';
import { createOriginCheck } from './origin.ts';
import type { RateLimiter } from './rate-limiter.ts';
import { HttpRefusal } from './responder.ts';

const ANONYMOUS_RATE = { limit: 120 };
const FAILED_SIGN_IN_RATE = { limit: 60 };

const ADVICE = {
  host: 'The Host header is not a name of this server. Set "url" in config/server, or add the name to mcp.allowedHosts.',
  origin:
    'Pages of this Origin may not call this endpoint. To let them, add it to mcp.allowedOrigins in config/server.',
  missing_credentials: 'Send an admin token as "Authorization: Bearer <token>". "mortise token create" makes one.',
  invalid_credentials: 'The token is unknown, expired or revoked, or is not an admin token for this endpoint.',
};

export type Entrant = { caller: Caller } & Pick<Arrival, 'secret' | 'claims' | 'idpAccessToken'>;

/** Decides who may talk to an endpoint at all, and how often. */
export class Door {
  readonly #endpoint: Endpoint;
  readonly #limiter: RateLimiter;
  readonly #authorizer: McpAuthorizer | undefined;
  readonly #checkOrigin: ReturnType<typeof createOriginCheck>;
  readonly #ceilings = new LRUCache<string, (caller: Caller) => Caller>({ max: 100 });

  constructor(endpoint: Endpoint, limiter: RateLimiter, authorizer: McpAuthorizer | undefined) {
    this.#endpoint = endpoint;
    this.#limiter = limiter;
    this.#authorizer = takesAuthorizer(endpoint.settings) ? authorizer : undefined;
    this.#checkOrigin = createOriginCheck(endpoint.settings, endpoint.host.config.get('server.url'));
  }

  checkOrigin(ctx: Context): void {
    const reason = this.#checkOrigin(ctx);
    if (reason) throw this.#refuse(ctx, { status: 403, reason }, ADVICE[reason]);
  }

  async identify(ctx: Context, http: HttpFacts): Promise<Entrant> {
    const { settings, host } = this.#endpoint;
    const { authorization } = ctx.req.headers;
    const secret = bearerSecret(authorization);
    let entrant: Entrant | undefined;
    if (settings.authenticate) entrant = await this.#resolve(ctx, http, secret);
    else if (secret) {
      const caller =
        (await host.access.authenticate(secret)) ?? (await this.#authorizer?.authenticate(secret, settings.path));
      entrant = caller && { caller, secret };
    }
    if (!entrant && authorization === undefined && settings.anonymous) return { caller: ANONYMOUS };
    if (!entrant) throw await this.#turnAway(ctx);

    const missingPermission = this.#endpoint.lacksToConnect(entrant.caller);
    if (missingPermission === undefined) return entrant;
    const failure = {
      status: 403,
      reason: 'missing_permission',
      missingPermission,
      userId: entrant.caller.user.id,
    } as const;
    throw this.#refuse(ctx, failure, `Connecting needs the permission ${missingPermission}. An admin can grant it.`);
  }

  async countRequests(ctx: Context, caller: Caller, count: number): Promise<void> {
    const { path, rateLimit: { endpoint, perToken, tokens = {}, anonymous = ANONYMOUS_RATE } = {} } =
      this.#endpoint.settings;
    const name = caller.token?.name;
    const own = name !== undefined && Object.hasOwn(tokens, name) ? tokens[name] : perToken;
    if (caller !== ANONYMOUS && own) await this.#limiter.take(`${path} ${callerKey(caller)}`, own, count);
    if (caller === ANONYMOUS && anonymous)
      await this.#limiter.take(`${path} anonymous ${networkOf(ctx.ip)}`, anonymous, count);
    if (endpoint) await this.#limiter.take(path, endpoint, count);
  }

  /** For a call inside a batch or a script, whose request is already being answered. */
  async countCall(ctx: Context, caller: Caller): Promise<void> {
    try {
      await this.countRequests(ctx, caller, 1);
    } catch (error) {
      throw error instanceof HttpRefusal ? new errors.RateLimitError(error.message) : error;
    }
  }

  async #resolve(ctx: Context, http: HttpFacts, secret: string | undefined): Promise<Entrant | undefined> {
    const { settings, host } = this.#endpoint;
    // Our tokens cannot be guessed, so a valid one always gets in. What an app's resolver accepts may be guessable.
    const { failedSignIns = FAILED_SIGN_IN_RATE } = settings.rateLimit ?? {};
    if (failedSignIns) this.#limiter.assertNotEmpty(this.#failures(ctx), failedSignIns);
    let identity: McpIdentity | undefined;
    try {
      identity = await settings.authenticate?.(http.request, { strapi: host.strapi });
    } catch (error) {
      if (!(error instanceof errors.UnauthorizedError))
        host.log.warn(`"authenticate" of ${settings.path} threw`, error);
      throw await this.#turnAway(ctx);
    }
    if (!identity) return undefined;
    const { delegatedPermissions, claims, idpAccessToken } = identity;
    let caller: Caller | undefined;
    if ('token' in identity) caller = await host.access.authenticate(String(identity.token));
    else if (Number.isSafeInteger(identity.userId)) caller = await host.access.callerForUser(identity.userId);
    if (!caller) throw await this.#turnAway(ctx);
    if (delegatedPermissions) {
      const ceiling = (): ((caller: Caller) => Caller) => host.access.narrowing({ delegatedPermissions });
      caller = remember(this.#ceilings, JSON.stringify(delegatedPermissions), ceiling)(caller);
    }
    return { caller, secret, claims, idpAccessToken };
  }

  #failures(ctx: Context): string {
    return `${this.#endpoint.settings.path} failed ${networkOf(ctx.ip)}`;
  }

  async #turnAway(ctx: Context): Promise<HttpRefusal> {
    const {
      path,
      realm,
      resourceMetadataUrl,
      authenticate,
      rateLimit: { failedSignIns = FAILED_SIGN_IN_RATE } = {},
    } = this.#endpoint.settings;
    const hasTried = ctx.req.headers.authorization !== undefined;
    if (failedSignIns && (hasTried || authenticate)) await this.#limiter.take(this.#failures(ctx), failedSignIns);
    const challenge = [
      `Bearer realm="${realm}"`,
      hasTried && 'error="invalid_token"',
      resourceMetadataUrl && `resource_metadata="${resourceMetadataUrl}"`,
      this.#authorizer?.challenge(path, ctx.get('Host')),
    ];
    const reason = hasTried ? 'invalid_credentials' : 'missing_credentials';
    const message = authenticate ? 'The credentials are missing or not valid.' : ADVICE[reason];
    return this.#refuse(ctx, { status: 401, reason }, message, {
      'www-authenticate': challenge.filter(Boolean).join(', '),
    });
  }

  #refuse(
    ctx: Context,
    failure: Omit<McpAuthFailure, 'endpoint' | 'ip'>,
    message: string,
    headers?: Record<string, string>,
  ): HttpRefusal {
    const { host, settings } = this.#endpoint;
    notify(host.log, 'onAuthFailure', () =>
      settings.onAuthFailure?.({ ...failure, endpoint: settings.path, ip: ctx.ip }),
    );
    return new HttpRefusal(failure.status, message, { headers });
  }
}

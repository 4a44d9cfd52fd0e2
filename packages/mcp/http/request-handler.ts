import type { Context } from 'koa';
import { LRUCache } from 'lru-cache';
import { bearerSecret, type Caller } from '../../access/index.ts';
import { errors, isRecord, networkOf, remember, toArray } from '../../utils/index.ts';
import { CallerContext, type HttpInfo, type RequestDetails } from '../dispatch/caller-context.ts';
import type { Endpoint } from '../dispatch/endpoint.ts';
import { RPC, toFailure } from '../failures.ts';
import { ANONYMOUS, callerKey } from '../gate/permissions.ts';
import { runAppHook } from '../host.ts';
import { protocol } from '../schemas/protocol.ts';
import type { McpAuthFailure, McpAuthorizer, McpIdentity } from '../types/index.ts';
import { usesBuiltInOAuth } from './authorizer.ts';
import { createOriginCheck } from './origin.ts';
import { KoaHttpInfo, readJson, type ParsedRequest, type ProtocolAdapter } from './parsed-request.ts';
import type { RateLimiter } from './rate-limiter.ts';
import { errorMessage, HttpError, sendJson } from './responder.ts';

const ANONYMOUS_RATE = { limit: 120 };
const FAILED_SIGN_IN_RATE = { limit: 60 };

const ADVICE = {
  host: 'The Host header is not a name of this server. Set "url" in config/server, or add the name to mcp.allowedHosts.',
  origin:
    'Pages of this Origin may not call this endpoint. To let them, add it to mcp.allowedOrigins in config/server.',
  missing_credentials: 'Send an admin token as "Authorization: Bearer <token>". "mortise token create" makes one.',
  invalid_credentials: 'The token is unknown, expired or revoked, or is not an admin token for this endpoint.',
};

type Authentication = { caller: Caller } & Pick<
  RequestDetails,
  'secret' | 'claims' | 'idpAccessToken' | 'delegatedPermissions'
>;

const MAX_BATCH = 100;
const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';

/** From MCP 2026-07-28 on, each request names its protocol version. The 2026 adapter also refuses unknown versions. */
function isProtocol2026({ ctx, body }: ParsedRequest, versions2025: readonly string[]): boolean {
  const header = ctx.req.headers['mcp-protocol-version'];
  if (header !== undefined && !versions2025.includes(header as string)) return true;
  return isRecord(body) && isRecord(body.params) && isRecord(body.params._meta) && VERSION_KEY in body.params._meta;
}

function mayWrite(callerCtx: CallerContext, message: unknown): boolean {
  if (!isRecord(message) || message.method !== 'tools/call' || !isRecord(message.params)) return false;
  const operations = callerCtx.endpoint.catalog.tools.get(message.params.name as string)?.operations ?? [];
  return operations.some((operation) => operation.kind !== 'read' && !callerCtx.denial(operation));
}

/** Authenticates and rate-limits an endpoint's requests, and passes them to a lazily loaded protocol adapter. */
export class RequestHandler {
  readonly #endpoint: Endpoint;
  readonly #limiter: RateLimiter;
  readonly #authorizer: McpAuthorizer | undefined;
  readonly #checkOrigin: ReturnType<typeof createOriginCheck>;
  readonly #delegations = new LRUCache<string, (caller: Caller) => Caller>({ max: 100 });
  #versions2025: readonly string[] | undefined;
  #adapter2025: Promise<ProtocolAdapter> | undefined;
  #adapter2026: Promise<ProtocolAdapter> | undefined;

  constructor(endpoint: Endpoint, limiter: RateLimiter, authorizer: McpAuthorizer | undefined) {
    this.#endpoint = endpoint;
    this.#limiter = limiter;
    this.#authorizer = usesBuiltInOAuth(endpoint.settings) ? authorizer : undefined;
    this.#checkOrigin = createOriginCheck(endpoint.settings, endpoint.host.config.get('server.url'));
  }

  async serve(ctx: Context): Promise<void> {
    // Replies are written to the socket directly, so that cached bytes are never copied.
    ctx.respond = false;
    try {
      if (!this.#checkOriginAndMethod(ctx)) return;
      const { settings } = this.#endpoint;
      const http = new KoaHttpInfo(ctx);
      const { caller, secret, claims, idpAccessToken, delegatedPermissions } = await this.#authenticate(ctx, http);

      const { body, bytes } = await readJson(ctx.req, settings.maxBodyBytes);
      const count = Array.isArray(body) ? body.length : 1;
      if (count < 1 || count > MAX_BATCH)
        throw new HttpError(400, `A batch holds 1 to ${MAX_BATCH} messages.`, { code: RPC.invalidRequest });
      await this.#countRequests(ctx, caller, count);

      await this.#endpoint.refresh();
      const extra = typeof settings.extra === 'function' ? await settings.extra(http.request) : (settings.extra ?? {});
      const countCall = (): Promise<void> => this.#countCall(ctx, caller);
      const request = {
        via: 'mcp',
        http,
        extra,
        secret,
        claims,
        idpAccessToken,
        delegatedPermissions,
        countCall,
      } as const;
      const callerCtx = new CallerContext(this.#endpoint, caller, request);
      if (this.#endpoint.host.db.isBacklogged(true) && toArray(body).some((message) => mayWrite(callerCtx, message)))
        throw new errors.UnavailableError('The server is busy, and has not begun this request. Try again shortly.');

      const post = { ctx, http, callerCtx, body, bytes };
      this.#versions2025 ??= (await protocol()).SUPPORTED_PROTOCOL_VERSIONS;
      await (await this.#adapter(isProtocol2026(post, this.#versions2025))).serve(post);
    } catch (error) {
      this.#fail(ctx, error);
    }
  }

  async close(): Promise<void> {
    for (const adapter of [this.#adapter2025, this.#adapter2026]) await (await adapter)?.close();
  }

  /** Returns true for a POST from an allowed origin, and answers any other request itself. */
  #checkOriginAndMethod(ctx: Context): boolean {
    const reason = this.#checkOrigin(ctx);
    if (reason) throw this.#refuse(ctx, { status: 403, reason }, ADVICE[reason]);
    const { origin, 'access-control-request-headers': asked = '' } = ctx.req.headers;
    if (origin !== undefined)
      ctx.set({
        'access-control-allow-origin': origin,
        'access-control-expose-headers': 'www-authenticate, retry-after',
        vary: 'origin',
      });
    if (ctx.method === 'POST') return true;
    if (ctx.method !== 'OPTIONS')
      throw new HttpError(405, 'This MCP endpoint keeps no sessions and takes only POST.', {
        headers: { allow: 'POST' },
      });
    ctx.res
      .writeHead(204, { allow: 'POST', 'access-control-allow-methods': 'POST', 'access-control-allow-headers': asked })
      .end();
    return false;
  }

  async #authenticate(ctx: Context, http: HttpInfo): Promise<Authentication> {
    const { settings, host } = this.#endpoint;
    const { authorization } = ctx.req.headers;
    const secret = bearerSecret(authorization);
    let auth: Authentication | undefined;
    if (settings.authenticate) auth = await this.#authenticateByApp(ctx, http, secret);
    else if (secret) {
      const caller =
        (await host.access.authenticate(secret)) ?? (await this.#authorizer?.authenticate(secret, settings.path));
      auth = caller && { caller, secret };
    }
    if (!auth && authorization === undefined && settings.anonymous) return { caller: ANONYMOUS };
    if (!auth) throw await this.#unauthorized(ctx);

    const missingPermission = this.#endpoint.missingConnectPermission(auth.caller);
    if (missingPermission === undefined) return auth;
    const failure = {
      status: 403,
      reason: 'missing_permission',
      missingPermission,
      userId: auth.caller.user.id,
    } as const;
    throw this.#refuse(ctx, failure, `Connecting needs the permission ${missingPermission}. An admin can grant it.`);
  }

  async #countRequests(ctx: Context, caller: Caller, count: number): Promise<void> {
    const { path, rateLimit: { endpoint, perToken, tokens = {}, anonymous = ANONYMOUS_RATE } = {} } =
      this.#endpoint.settings;
    const name = caller.token?.name;
    const own = name !== undefined && Object.hasOwn(tokens, name) ? tokens[name] : perToken;
    if (caller !== ANONYMOUS && own) await this.#limiter.take(`${path} ${callerKey(caller)}`, own, count);
    if (caller === ANONYMOUS && anonymous)
      await this.#limiter.take(`${path} anonymous ${networkOf(ctx.ip)}`, anonymous, count);
    if (endpoint) await this.#limiter.take(path, endpoint, count);
  }

  /** Rate-limits a call that a tool or script makes. It fails as a tool error, since it is too late for an HTTP 429. */
  async #countCall(ctx: Context, caller: Caller): Promise<void> {
    try {
      await this.#countRequests(ctx, caller, 1);
    } catch (error) {
      throw error instanceof HttpError ? new errors.RateLimitError(error.message) : error;
    }
  }

  async #authenticateByApp(
    ctx: Context,
    http: HttpInfo,
    secret: string | undefined,
  ): Promise<Authentication | undefined> {
    const { settings, host } = this.#endpoint;
    // The credentials that an app's own `authenticate` accepts may be guessable, so too many failures block the network.
    const { failedSignIns = FAILED_SIGN_IN_RATE } = settings.rateLimit ?? {};
    if (failedSignIns) this.#limiter.assertNotEmpty(this.#failureBucket(ctx), failedSignIns);
    let identity: McpIdentity | undefined;
    try {
      identity = await settings.authenticate?.(http.request, { strapi: host.strapi });
    } catch (error) {
      if (!(error instanceof errors.UnauthorizedError))
        host.log.warn(`"authenticate" of ${settings.path} threw`, error);
      throw await this.#unauthorized(ctx);
    }
    if (!identity) return undefined;
    const { delegatedPermissions, claims, idpAccessToken } = identity;
    let caller: Caller | undefined;
    if ('token' in identity) caller = await host.access.authenticate(String(identity.token));
    else if (Number.isSafeInteger(identity.userId)) caller = await host.access.callerForUser(identity.userId);
    if (!caller) throw await this.#unauthorized(ctx);
    if (delegatedPermissions) {
      const narrowing = (): ((caller: Caller) => Caller) => host.access.narrowing({ delegatedPermissions });
      caller = remember(this.#delegations, JSON.stringify(delegatedPermissions), narrowing)(caller);
    }
    return { caller, secret, claims, idpAccessToken, delegatedPermissions };
  }

  #failureBucket(ctx: Context): string {
    return `${this.#endpoint.settings.path} failed ${networkOf(ctx.ip)}`;
  }

  async #unauthorized(ctx: Context): Promise<HttpError> {
    const {
      path,
      realm,
      resourceMetadataUrl,
      authenticate,
      rateLimit: { failedSignIns = FAILED_SIGN_IN_RATE } = {},
    } = this.#endpoint.settings;
    const hasCredentials = ctx.req.headers.authorization !== undefined;
    if (failedSignIns && (hasCredentials || authenticate))
      await this.#limiter.take(this.#failureBucket(ctx), failedSignIns);
    const challenge = [
      `Bearer realm="${realm}"`,
      hasCredentials && 'error="invalid_token"',
      resourceMetadataUrl && `resource_metadata="${resourceMetadataUrl}"`,
      this.#authorizer?.challenge(path, ctx.get('Host')),
    ];
    const reason = hasCredentials ? 'invalid_credentials' : 'missing_credentials';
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
  ): HttpError {
    const { host, settings } = this.#endpoint;
    runAppHook(host.log, 'onAuthFailure', () =>
      settings.onAuthFailure?.({ ...failure, endpoint: settings.path, ip: ctx.ip }),
    );
    return new HttpError(failure.status, message, { headers });
  }

  #adapter(is2026: boolean): Promise<ProtocolAdapter> {
    if (is2026)
      return (this.#adapter2026 ??= import('./protocol-2026.ts').then(({ createAdapter2026 }) =>
        createAdapter2026(this.#endpoint),
      ));
    return (this.#adapter2025 ??= import('./protocol-2025.ts').then(({ createAdapter2025 }) =>
      createAdapter2025(this.#endpoint),
    ));
  }

  #fail({ res }: Context, error: unknown): void {
    const refusal =
      error instanceof HttpError
        ? error
        : new HttpError(
            error instanceof errors.ApplicationError ? error.status : 500,
            toFailure(error, this.#endpoint.host.log, 'The request').message,
            { code: RPC.internal },
          );
    const { status, code = RPC.refused, message, headers } = refusal;
    if (res.headersSent) return void res.destroy();
    if (status === 503) res.setHeader('retry-after', '1');
    sendJson(res, status, [errorMessage(null, { code, message })], headers);
  }
}

import type { Context } from 'koa';
import { errors, isRecord, toArray } from '../../utils/index.ts';
import type { Endpoint } from '../dispatch/endpoint.ts';
import { Visit } from '../dispatch/visit.ts';
import { RPC, toFailure } from '../failures.ts';
import { protocol } from '../schemas/protocol.ts';
import type { McpAuthorizer } from '../types/index.ts';
import { Door } from './door.ts';
import { KoaFacts, readJson, type Adapter, type Post } from './post.ts';
import type { RateLimiter } from './rate-limiter.ts';
import { errorMessage, HttpRefusal, sendJson } from './responder.ts';

const LONGEST_BATCH = 100;
const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';

/** From 2026-07-28 on, each request names its revision. That adapter also answers for revisions that nobody knows. */
function isModern({ ctx, body }: Post, legacyVersions: readonly string[]): boolean {
  const header = ctx.req.headers['mcp-protocol-version'];
  if (header !== undefined && !legacyVersions.includes(header as string)) return true;
  return isRecord(body) && isRecord(body.params) && isRecord(body.params._meta) && VERSION_KEY in body.params._meta;
}

function mayWrite(visit: Visit, message: unknown): boolean {
  if (!isRecord(message) || message.method !== 'tools/call' || !isRecord(message.params)) return false;
  const operations = visit.endpoint.catalog.tools.get(message.params.name as string)?.operations ?? [];
  return operations.some((operation) => operation.kind !== 'read' && !visit.standing(operation));
}

/** An endpoint on HTTP. Each SDK takes a while to load, so it is loaded by the first request that needs it. */
export class HttpEndpoint {
  readonly #endpoint: Endpoint;
  readonly #door: Door;
  #legacyVersions: readonly string[] | undefined;
  #legacy: Promise<Adapter> | undefined;
  #modern: Promise<Adapter> | undefined;

  constructor(endpoint: Endpoint, limiter: RateLimiter, authorizer: McpAuthorizer | undefined) {
    this.#endpoint = endpoint;
    this.#door = new Door(endpoint, limiter, authorizer);
  }

  async serve(ctx: Context): Promise<void> {
    // Replies are written to the socket directly, so that kept bytes are never copied.
    ctx.respond = false;
    try {
      if (!this.#isPost(ctx)) return;
      const { settings } = this.#endpoint;
      const http = new KoaFacts(ctx);
      const { caller, secret, claims, idpAccessToken } = await this.#door.identify(ctx, http);
      const { body, bytes } = await readJson(ctx.req, settings.maxBodyBytes);
      const count = Array.isArray(body) ? body.length : 1;
      if (count < 1 || count > LONGEST_BATCH)
        throw new HttpRefusal(400, `A batch holds 1 to ${LONGEST_BATCH} messages.`, { code: RPC.invalidRequest });
      await this.#door.countRequests(ctx, caller, count);
      await this.#endpoint.refresh();
      const extra = typeof settings.extra === 'function' ? await settings.extra(http.request) : (settings.extra ?? {});
      const countCall = (): Promise<void> => this.#door.countCall(ctx, caller);
      const arrival = { via: 'mcp', http, extra, secret, claims, idpAccessToken, countCall } as const;
      const visit = new Visit(this.#endpoint, caller, arrival);
      if (this.#endpoint.host.db.isBacklogged(true) && toArray(body).some((message) => mayWrite(visit, message)))
        throw new errors.UnavailableError('The server is busy, and has not begun this request. Try again shortly.');
      const post = { ctx, http, visit, body, bytes };
      this.#legacyVersions ??= (await protocol()).SUPPORTED_PROTOCOL_VERSIONS;
      await (await this.#adapter(isModern(post, this.#legacyVersions))).serve(post);
    } catch (error) {
      this.#fail(ctx, error);
    }
  }

  async close(): Promise<void> {
    for (const adapter of [this.#legacy, this.#modern]) await (await adapter)?.close();
  }

  /** Answers anything else itself. */
  #isPost(ctx: Context): boolean {
    this.#door.checkOrigin(ctx);
    const { origin, 'access-control-request-headers': asked = '' } = ctx.req.headers;
    if (origin !== undefined)
      ctx.set({
        'access-control-allow-origin': origin,
        'access-control-expose-headers': 'www-authenticate, retry-after',
        vary: 'origin',
      });
    if (ctx.method === 'POST') return true;
    if (ctx.method !== 'OPTIONS')
      throw new HttpRefusal(405, 'This MCP endpoint keeps no sessions and takes only POST.', {
        headers: { allow: 'POST' },
      });
    ctx.res
      .writeHead(204, { allow: 'POST', 'access-control-allow-methods': 'POST', 'access-control-allow-headers': asked })
      .end();
    return false;
  }

  #adapter(modern: boolean): Promise<Adapter> {
    if (modern) return (this.#modern ??= import('./modern.ts').then(({ openModern }) => openModern(this.#endpoint)));
    return (this.#legacy ??= import('./legacy.ts').then(({ openLegacy }) => openLegacy(this.#endpoint)));
  }

  #fail({ res }: Context, error: unknown): void {
    const refusal =
      error instanceof HttpRefusal
        ? error
        : new HttpRefusal(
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

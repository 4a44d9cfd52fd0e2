import type { IncomingHttpHeaders } from 'node:http';
import type { Caller } from '../../access/index.ts';
import { remember, type Actor } from '../../utils/index.ts';
import { checkPermissions, type Denial } from '../gate/permissions.ts';
import type { Capability } from '../registry/capability.ts';
import type { Handler, Operation, Schemas, Tool } from '../registry/tool.ts';
import type { McpHandlerContext, McpRequestContext } from '../types/index.ts';
import type { CallerCache, Endpoint, SharedCache } from './endpoint.ts';

/** The parts of an HTTP request that an app's code may see. */
export interface HttpInfo {
  readonly url: URL;
  /** Without cookies. */
  readonly headers: IncomingHttpHeaders;
  readonly request: Request;
}

/** How a caller came. */
export interface RequestDetails {
  via: Actor['via'];
  extra: Record<string, unknown>;
  http?: HttpInfo;
  /** The bearer token. */
  secret?: string;
  claims?: Record<string, unknown>;
  idpAccessToken?: string;
  /** Counts one more call against the caller's rate limits, or throws a `RateLimitError`. */
  countCall?: () => Promise<void>;
}

/** One caller at one endpoint, for one request or one job. */
export class CallerContext {
  readonly endpoint: Endpoint;
  /** Already under the endpoint's limits. */
  readonly caller: Caller;
  readonly request: RequestDetails;
  readonly sharedCache: SharedCache;
  /** Of the token's or user's own permissions, when one tool first called another. */
  fingerprint: string | undefined;
  #context: McpRequestContext | undefined;
  #callerCache: CallerCache | undefined;

  /** Call `endpoint.refresh()` first. */
  constructor(endpoint: Endpoint, caller: Caller, request: RequestDetails) {
    this.endpoint = endpoint;
    this.caller = endpoint.narrow(caller);
    this.request = request;
    this.sharedCache = endpoint.sharedCache(this.caller);
  }

  get callerCache(): CallerCache {
    return (this.#callerCache ??= this.endpoint.callerCache(this.caller));
  }

  get context(): McpRequestContext {
    return (this.#context ??= new RequestContext(this));
  }

  get handlerContext(): McpHandlerContext {
    return this.endpoint.contextOf(this.caller);
  }

  /** Which of the gate's first four steps refuses, if any. */
  denial(capability: Capability): Denial | undefined {
    const check = (): Denial | false =>
      checkPermissions(this.caller, capability, this.endpoint.catalog.disabled.get(capability)) ?? false;
    return remember(this.sharedCache.denials, capability, check) || undefined;
  }

  /** An endpoint may show what a grant would open. What is off for everyone stays hidden, as does all from strangers. */
  isShown(operation: Operation): boolean {
    const step = this.denial(operation)?.step;
    if (step === undefined) return true;
    const showsUngranted = !this.endpoint.settings.hideUngrantedTools && this.handlerContext.isAuthenticated;
    return showsUngranted && (step === 'scope' || step === 'permission');
  }

  schemas(tool: Tool, operation: Operation): Promise<Schemas> {
    const { schemas } = tool.sharedSchemas ? this.sharedCache : this.callerCache;
    return remember(schemas, operation, () => {
      const resolving = operation.resolveSchemas(this.handlerContext);
      resolving.catch(() => schemas.delete(operation));
      return resolving;
    });
  }

  /** Strapi makes a handler for each request, and plugins may keep a request's state in its closure. */
  handler(tool: Tool, operation: Operation): Handler {
    const create = (): Handler => operation.createHandler(this.endpoint.host.strapi, this.handlerContext);
    return tool.sharedSchemas ? remember(this.callerCache.handlers, operation, create) : create();
  }
}

type Member<Name extends keyof McpRequestContext> = McpRequestContext[Name];

/** Whatever costs something to make is a getter, since most handlers read little or none of this. */
export class RequestContext implements McpRequestContext {
  readonly userAbility: Member<'userAbility'>;
  readonly user: Member<'user'>;
  readonly token: Member<'token'>;
  readonly isAuthenticated: boolean;
  readonly endpoint: string;
  readonly extra: Member<'extra'>;
  readonly claims: Member<'claims'>;
  readonly #callerCtx: CallerContext;
  readonly #caller: McpHandlerContext;

  constructor(callerCtx: CallerContext) {
    this.#callerCtx = callerCtx;
    this.#caller = callerCtx.handlerContext;
    this.userAbility = this.#caller.userAbility;
    this.user = this.#caller.user;
    this.token = this.#caller.token;
    this.isAuthenticated = this.#caller.isAuthenticated;
    this.endpoint = callerCtx.endpoint.settings.path;
    this.extra = callerCtx.request.extra;
    this.claims = callerCtx.request.claims;
  }

  get strapi(): Member<'strapi'> {
    return this.#callerCtx.endpoint.host.strapi;
  }

  get permissions(): Member<'permissions'> {
    return this.#caller.permissions;
  }

  get documents(): Member<'documents'> {
    return this.#caller.documents;
  }

  get request(): Member<'request'> {
    return this.#callerCtx.request.http?.request;
  }

  get requestInfo(): Member<'requestInfo'> {
    const { http } = this.#callerCtx.request;
    return http && { headers: http.headers, url: http.url };
  }

  get authInfo(): Member<'authInfo'> {
    const { secret } = this.#callerCtx.request;
    if (secret === undefined) return undefined;
    return { token: secret, clientId: this.token?.name ?? this.user.email, scopes: [...(this.token?.scopes ?? ['*'])] };
  }

  get idpAccessToken(): Member<'idpAccessToken'> {
    return this.#callerCtx.request.idpAccessToken;
  }
}

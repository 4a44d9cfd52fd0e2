import type { IncomingHttpHeaders } from 'node:http';
import type { Caller, Limits } from '../../access/index.ts';
import { remember, type Actor } from '../../utils/index.ts';
import { checkPermissions, type Denial } from '../gate/permissions.ts';
import type { Capability } from '../registry/capability.ts';
import type { Handler, Operation, Schemas, Tool } from '../registry/tool.ts';
import type { McpHandlerContext, McpRequestContext } from '../types/index.ts';
import type { CallerCache, Endpoint, SharedCache } from './endpoint.ts';

/** An app's code may see these parts of an HTTP request. */
export interface HttpInfo {
  readonly url: URL;
  /** Cookies are left out. */
  readonly headers: IncomingHttpHeaders;
  readonly request: Request;
}

export interface RequestDetails {
  via: Actor['via'];
  extra: Record<string, unknown>;
  http?: HttpInfo;
  /** The bearer token. */
  secret?: string;
  claims?: Record<string, unknown>;
  idpAccessToken?: string;
  /** The app's `authenticate` has narrowed the caller to these. */
  delegatedPermissions?: Limits['delegatedPermissions'];
  /** Counts one more call against the caller's rate limits, or throws a `RateLimitError`. */
  countCall?: () => Promise<void>;
}

/** Holds the caller, the endpoint and their caches for one request or in-process job. */
export class CallerContext {
  readonly endpoint: Endpoint;
  /** The endpoint's limits are already applied to this caller. */
  readonly caller: Caller;
  readonly request: RequestDetails;
  readonly sharedCache: SharedCache;
  /** The first nested call records the caller's permissions here, so that later ones notice a change. */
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

  /** Returns the cached result of the permission check: why the caller is denied, or undefined. */
  denial(capability: Capability): Denial | undefined {
    const check = (): Denial | false =>
      checkPermissions(this.caller, capability, this.endpoint.catalog.disabled.get(capability)) ?? false;
    return remember(this.sharedCache.denials, capability, check) || undefined;
  }

  /** An endpoint may show tools that the caller lacks a grant for, but never to anonymous callers. */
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

/** Plugins see the request through this. Costly members are getters, since most handlers read none. */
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

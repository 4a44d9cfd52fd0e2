import type { Server as HttpServer } from 'node:http';
import type Router from '@koa/router';
import type Koa from 'koa';
import type { Context, Middleware } from 'koa';
import type { Kernel, Provided, Unchecked } from '../types.ts';

export type ErrorReply = (message?: string, details?: object) => void;

/** The file of a multipart request is removed when the request ends. */
export interface UploadedFile {
  filepath: string;
  originalFilename: string | null;
  mimetype: string | null;
  size: number;
}

declare module 'koa' {
  interface Request {
    body?: Unchecked;
    /** This is set when `strapi::body` has `includeUnparsed`. */
    rawBody?: string;
    files?: Record<string, UploadedFile | UploadedFile[]>;
  }

  interface DefaultContext {
    params: Record<string, string>;
    send(body: unknown, status?: number): void;
    created(body?: unknown): void;
    deleted(body?: unknown): void;
    badRequest: ErrorReply;
    unauthorized: ErrorReply;
    forbidden: ErrorReply;
    notFound: ErrorReply;
    methodNotAllowed: ErrorReply;
    conflict: ErrorReply;
    payloadTooLarge: ErrorReply;
    tooManyRequests: ErrorReply;
    internalServerError: ErrorReply;
    notImplemented: ErrorReply;
  }
}

export interface PolicyContext extends Pick<Context, 'request' | 'response' | 'state' | 'params'> {
  type: string;
  is(type: string): unknown;
}

/** This is declared as a method, so that a policy may also type its argument as koa's context. */
export type PolicyHandler<Host = Kernel> = {
  check(ctx: PolicyContext, config: Unchecked, context: { strapi: Host }): unknown;
}['check'];
export type Policy<Host = Kernel> =
  PolicyHandler<Host> | { name?: string; validator?(config: unknown): unknown; handler: PolicyHandler<Host> };

export type MiddlewareFactory<Host = Kernel> = (config: Unchecked, context: { strapi: Host }) => Middleware | void;

export interface NamedEntry {
  name?: string;
  resolve?: string;
  config?: unknown;
}

export interface RouteAuth {
  /** For a handler given by name, this defaults to its uid, such as `api::article.article.find`. */
  scope?: string[];
  strategies?: (string | AuthStrategy)[];
}

export interface Route<Host = Kernel> {
  method: string;
  path: string;
  /** `controller.action`, or koa middleware. What it returns is the body, unless it set one. */
  handler: string | Middleware | Middleware[];
  config?: {
    auth?: false | RouteAuth;
    policies?: (string | NamedEntry | Policy<Host>)[];
    middlewares?: (string | NamedEntry | Middleware)[];
    /** When present, replaces the prefix of the route's router. */
    prefix?: string;
  };
  info?: RouteInfo;
  /** These zod or JSON schemas describe the route in the OpenAPI document. They check nothing. */
  request?: Partial<Record<'params' | 'query' | 'body', Record<string, object>>>;
  response?: object;
}

export interface RouteInfo {
  apiName?: string;
  pluginName?: string;
  /** Chooses the authentication strategies: "content-api", "admin", or "api" for a bare list of routes. */
  type?: string;
}

/** `ctx.state.route` holds this. */
export interface MountedRoute extends Route {
  config: NonNullable<Route['config']>;
  info: RouteInfo & { type: string };
  /** A POST to this route may only read, as a GraphQL query does. */
  readsByPost?: boolean;
}

export interface ListedRoute extends MountedRoute {
  /** The path with all its prefixes. */
  fullPath: string;
}

export interface RouteGroup<Host = Kernel> {
  type?: string;
  prefix?: string;
  routes: Route<Host>[];
}

export type RouteInput<Host = Kernel> = Route<Host>[] | Record<string, Provided<RouteGroup<Host>, Host>>;

export interface AuthResult {
  authenticated?: boolean;
  credentials?: unknown;
  ability?: unknown;
  /** Ends the request with 401, without trying the next strategy. */
  error?: string | Error | null;
}

/** `ctx.state.auth` holds this. */
export interface AuthState {
  strategy: AuthStrategy;
  credentials: Unchecked;
  ability: Unchecked;
}

export interface AuthStrategy {
  name: string;
  authenticate(ctx: Context): AuthResult | undefined | Promise<AuthResult | undefined>;
  /** Throws `UnauthorizedError` or `ForbiddenError` to refuse. */
  verify?(auth: AuthState, config: RouteAuth): unknown;
  /** Wraps the rest of an authenticated request, for instance to name its actor. */
  around?(ctx: Context, next: () => Promise<unknown>): Promise<unknown>;
}

/** A route without `auth: false` answers 401 unless a strategy of its type accepts the request. */
export type RouteWrapper = (ctx: Context, next: () => Promise<unknown>) => Promise<unknown>;

export interface Auth {
  register(type: string, strategy: AuthStrategy): Auth;
  /** Wraps every route of a type, also one that needs no authentication, once its caller is known. */
  around(type: string, wrapper: RouteWrapper): Auth;
  authenticate(ctx: Context, next: () => Promise<unknown>): Promise<unknown>;
  verify(auth: AuthState | undefined, config?: false | RouteAuth): Promise<void>;
}

/** A dependency is something that the server cannot work without, such as the database. */
export interface Dependency {
  isReachable(): Promise<boolean>;
  isBacklogged(forWrites: boolean): boolean;
}

export interface Server {
  /** Counts the requests whose answer has not been sent in full. */
  readonly openRequests: number;
  /** Whether the app or a plugin has added a middleware to the server. */
  readonly hasAppMiddleware: boolean;
  /** The server is not ready while it is out of reach, and answers 503 while it is backlogged. */
  dependOn(dependency: Dependency): void;
  readonly app: Koa;
  readonly router: Router;
  readonly httpServer: HttpServer;
  use(middleware: Middleware): Server;
  routes(routes: Route[] | RouteGroup): Server;
  /** Lists the mounted routes. Those of apps and plugins are there from the bootstrap phase on. */
  listRoutes(): readonly ListedRoute[];
  /**
   * Gives `handler` every request for exactly `path`, with its body unread. The app's own middlewares run first;
   * body parsing, CORS, security headers, sessions, static files and the router do not.
   */
  intercept(path: string, handler: (ctx: Context) => unknown): Server;
}

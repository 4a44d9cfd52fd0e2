import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type Router from '@koa/router';
import Koa, { type Context, type Middleware } from 'koa';
import compose from 'koa-compose';
import { currentRequest, errors, isRecord, messageOf, type Ambient } from '../../utils/index.ts';
import { StartError } from '../start-error.ts';
import { localUrl } from '../loading/config-files.ts';
import { assertSecrets } from '../strapi-compat/secrets.ts';
import type { Kernel } from '../types.ts';
import { addCacheHeaders } from './cache-headers.ts';
import { addReplyMethods, replyWithError } from './replies.ts';
import { Routes } from './routes.ts';
import { loadStack } from './stack.ts';
import { assignRequestId, OpenRequests } from './open-requests.ts';
import type { Dependency, ListedRoute, Route, RouteGroup, Server } from './types.ts';

const DEFAULT_SHUTDOWN_MS = 25_000;
const DEFAULT_OPEN_REQUESTS = 1000;
const SOCKET_DEFAULTS = {
  // This must exceed a load balancer's usual minute, or it would reuse connections just as they close.
  keepAliveTimeout: 65_000,
  // This frees the socket of a client that stopped reading, or of a handler that hangs.
  timeout: 300_000,
};
const READS = new Set(['GET', 'HEAD', 'OPTIONS']);
const BUSY = new errors.UnavailableError('The server is busy, and has not begun this request. Try again shortly.');
const CLIENT_ERROR_CODES = /^(ECONNRESET|EPIPE|ERR_STREAM_PREMATURE_CLOSE|HPE_\w+)$/;

export class HttpServer implements Server {
  readonly app = new Koa();
  readonly requestContext = currentRequest as unknown as Ambient<Context>;
  readonly httpServer = createServer((request, response) => this.#serve(request, response));
  readonly #strapi: Kernel;
  readonly #routes: Routes;
  readonly #interceptors = new Map<string, (ctx: Context) => unknown>();
  readonly #routesOnly = new Set<unknown>();
  readonly #builtIn = new Set<unknown>();
  readonly #open = new OpenRequests();
  readonly #dependencies: Dependency[] = [];
  #maxOpenRequests = DEFAULT_OPEN_REQUESTS;
  #handle: ReturnType<Koa['callback']> | undefined;
  #inFlight = 0;
  #isClosing = false;
  #hasAppMiddleware = true;

  constructor(strapi: Kernel) {
    this.#strapi = strapi;
    this.#routes = new Routes(strapi);
    addReplyMethods(this.app);
    this.httpServer.on('connection', (socket) => this.#open.watch(socket));
    this.app.on('error', (error: NodeJS.ErrnoException) => {
      if (!CLIENT_ERROR_CODES.test(error.code ?? '')) strapi.log.error(error);
    });
  }

  get router(): Router {
    return this.#routes.router;
  }

  get openRequests(): number {
    return this.#open.count;
  }

  get hasAppMiddleware(): boolean {
    return this.#hasAppMiddleware;
  }

  dependOn(dependency: Dependency): void {
    this.#dependencies.push(dependency);
  }

  use(middleware: Middleware): this {
    this.app.use(middleware);
    return this;
  }

  routes(routes: Route[] | RouteGroup): this {
    this.#routes.add(Array.isArray(routes) ? { routes } : routes);
    return this;
  }

  listRoutes(): readonly ListedRoute[] {
    return this.#routes.mounted;
  }

  intercept(path: string, handler: (ctx: Context) => unknown): this {
    if (this.#interceptors.has(path)) throw new Error(`The path "${path}" already has a handler.`);
    this.#interceptors.set(path, handler);
    return this;
  }

  /** Applies the config, and mounts the middlewares and the routes of every plugin and API. */
  async prepare(): Promise<void> {
    const { config } = this.#strapi;
    const proxy: unknown = config.get('server.proxy');
    this.app.proxy = Boolean(isRecord(proxy) ? proxy.koa : proxy);
    this.app.proxyIpHeader = config.get('server.proxy.ipHeader', 'X-Forwarded-For');
    // Each proxy appends the address that it saw. Whatever stands before those, the client wrote.
    this.app.maxIpsCount = Number(config.get('server.proxy.maxIpsCount')) || 1;
    this.#maxOpenRequests = config.get('server.maxOpenRequests', DEFAULT_OPEN_REQUESTS);
    this.app.keys = config.get('server.app.keys');
    Object.assign(this.httpServer, SOCKET_DEFAULTS, config.get('server.http.serverOptions'));
    for (const { middleware, routesOnly, isBuiltIn } of await loadStack(this.#strapi)) {
      this.use(middleware);
      if (routesOnly) this.#routesOnly.add(middleware);
      if (isBuiltIn) this.#builtIn.add(middleware);
    }
    this.#routes.addAllModules();
  }

  async listen(): Promise<void> {
    const { config, log } = this.#strapi;
    const { host, port, socket } = config.get<{ host: string; port: number; socket?: string }>('server');
    assertSecrets(config);
    try {
      await once(this.httpServer.listen(socket ? { path: socket } : { host, port }), 'listening');
    } catch (error) {
      const advice = 'Stop what is using it, or set another host or port in config/server.';
      throw new StartError(`Cannot listen on ${socket ?? `${host}:${port}`}: ${messageOf(error)}. ${advice}`);
    }
    const url = socket ?? localUrl(host, (this.httpServer.address() as AddressInfo).port);
    if (port === 0 && !config.get('server.url')) config.set('server.absoluteUrl', url);
    log.info(`Mortise is listening on ${url}`);
  }

  /** Takes no new request, and waits for those in flight, also where their client has gone. */
  async close(): Promise<void> {
    this.#isClosing = true;
    let isOpen = this.httpServer.listening;
    if (isOpen) await sleep(this.#strapi.config.get<number>('server.shutdownDelay', 0));
    if (isOpen) this.httpServer.close(() => (isOpen = false));
    const deadline = Date.now() + this.#strapi.config.get<number>('server.shutdownTimeout', DEFAULT_SHUTDOWN_MS);
    while ((isOpen || this.#inFlight > 0) && Date.now() < deadline) {
      this.httpServer.closeIdleConnections();
      await sleep(10);
    }
    if (this.#inFlight > 0) this.#strapi.log.warn(`Stopping with ${this.#inFlight} requests unfinished.`);
    this.httpServer.closeAllConnections();
  }

  #serve(request: IncomingMessage, response: ServerResponse): void {
    if (this.#isClosing) response.shouldKeepAlive = false;
    this.#inFlight++;
    (this.#handle ??= this.#compose())(request, response).then(this.#finished, this.#finished);
  }

  readonly #finished = (): void => {
    this.#inFlight--;
  };

  /** Builds the two stacks, one for routes and a shorter one for intercepted paths, and picks one for each request. */
  #compose(): ReturnType<Koa['callback']> {
    const stack = this.app.middleware as Middleware[];
    this.#hasAppMiddleware = stack.some((middleware) => !this.#builtIn.has(middleware));
    const route = compose([...stack, this.router.routes(), this.router.allowedMethods()] as Middleware[]);
    const routed = (ctx: Context): Promise<void> => route(ctx).then(() => addCacheHeaders(ctx));
    const shared = stack.filter((middleware) => !this.#routesOnly.has(middleware));
    const intercepted = compose([...shared, (ctx) => this.#interceptors.get(ctx.path)?.(ctx as Context)]);
    this.app.middleware = [
      (ctx) => {
        const { path } = ctx;
        const isRead = READS.has(ctx.method);
        assignRequestId(ctx as Context);
        if (isRead && path === '/_health') return void (ctx.status = 204);
        if (isRead && path === '/_health/ready') return this.#answerReadiness(ctx as Context);
        // Only its handler can tell whether a POST to an intercepted path writes.
        const isIntercepted = this.#interceptors.has(path);
        if (this.#isBusy(!isRead && !isIntercepted)) return replyWithError(ctx, 503, BUSY);
        this.#open.add(ctx as Context);
        return this.requestContext.run(ctx as Context, () =>
          isIntercepted ? intercepted(ctx) : routed(ctx as Context),
        );
      },
    ];
    return this.app.callback();
  }

  #isBusy(forWrites: boolean): boolean {
    return this.#open.count >= this.#maxOpenRequests || this.#dependencies.some((each) => each.isBacklogged(forWrites));
  }

  async #answerReadiness(ctx: Context): Promise<void> {
    if (this.#isClosing) return replyWithError(ctx, 503, { message: 'The server is stopping.' });
    const reached = await Promise.all(this.#dependencies.map((each) => each.isReachable()));
    if (reached.includes(false)) return replyWithError(ctx, 503, { message: 'The database is out of reach.' });
    ctx.status = 204;
  }
}

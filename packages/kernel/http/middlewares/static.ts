import { existsSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { basename, dirname, join, posix, resolve, sep } from 'node:path';
import type { Context } from 'koa';
import type { SendOptions } from 'send';
import type { MiddlewareFactory } from '../types.ts';

/** Anyone who may upload writes these files, so they must not run as our origin. */
function sandboxUpload(response: ServerResponse, file: string): void {
  response.setHeader('X-Content-Type-Options', 'nosniff');
  if (/\.[mc]?js$/i.test(file)) response.setHeader('Content-Type', 'text/plain; charset=utf-8');
  // Browsers show a PDF in a viewer with an origin of its own, and refuse to show one in a sandbox.
  if (!/\.pdf$/i.test(file))
    response.setHeader(
      'Content-Security-Policy',
      "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; media-src 'self'",
    );
}

/** Leaves the response as it was when there is no such file. */
async function sendFile(ctx: Context, path: string, options: SendOptions, uploads?: string): Promise<void> {
  const { default: send } = await import('send');
  const failure = await new Promise<{ status: number; headers?: object } | void>((done) => {
    ctx.res.statusCode = 200;
    ctx.res.once('close', done);
    send(ctx.req, path, options)
      .on('headers', (response: ServerResponse, file: string) => {
        if (uploads && file.toLowerCase().startsWith(uploads)) sandboxUpload(response, file);
      })
      .on('directory', () => done({ status: 404 }))
      .on('error', done)
      .pipe(ctx.res);
  });
  ctx.respond = failure !== undefined && !ctx.headerSent;
  if (!failure) return;
  if (ctx.headerSent || ![400, 403, 404].includes(failure.status)) throw failure;
  ctx.res.statusCode = 404;
}

const isRead = ({ method }: { method: string }): boolean => method === 'GET' || method === 'HEAD';

/**
 * Strapi serves the public folder from a GET route that matches every path. So where the Content API has no route, a
 * read gets 404 and any other method 405.
 */
function refuseAsStrapi(ctx: Context): void {
  if (isRead(ctx) && ctx.status === 405) {
    ctx.status = 404;
    ctx.remove('Allow');
  } else if (!isRead(ctx) && ctx.method !== 'OPTIONS' && ctx.status === 404 && ctx.matched?.length === 0) {
    ctx.status = 405;
    ctx.set('Allow', 'HEAD, GET');
  }
}

/** Serves the public folder, uploads included, where no route has answered. */
export const publicFiles: MiddlewareFactory = ({ maxAge = 60_000 }: { maxAge?: number }, { strapi }) => {
  const root = strapi.dirs.static.public;
  const uploads = join(root, 'uploads', sep).toLowerCase();
  const contentApi = posix.join('/', strapi.config.get<string>('api.rest.prefix'), '/');
  return async (ctx, next) => {
    await next();
    if (ctx.body !== undefined || ctx.state.route || ctx.respond === false) return;
    if (ctx.path.startsWith(contentApi)) refuseAsStrapi(ctx as Context);
    if (ctx.status === 404 && isRead(ctx)) await sendFile(ctx as Context, ctx.path, { root, maxAge }, uploads);
  };
};

export const favicon: MiddlewareFactory = (config: { path?: string; maxAge?: number }, { strapi }) => {
  const { path = 'favicon.png', maxAge = 86_400_000 } = config;
  const file = resolve(strapi.dirs.app.root, path);
  if (!existsSync(file)) return undefined;
  return (ctx, next) =>
    ctx.path === '/favicon.ico' && isRead(ctx)
      ? sendFile(ctx as Context, encodeURIComponent(basename(file)), { root: dirname(file), maxAge })
      : next();
};

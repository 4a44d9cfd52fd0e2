import { hash } from 'node:crypto';
import type { Context } from 'koa';
import type { ContentReads } from '../../utils/index.ts';

/** The tag is weak, since it stays the same when the reply is compressed. */
export function serialiseWithEtag(value: unknown): { body: Buffer; etag: string } {
  const body = Buffer.from(JSON.stringify(value));
  return { body, etag: `W/"${hash('sha1', body, 'base64url')}"` };
}

const isJson = (body: unknown): body is object =>
  Array.isArray(body) ||
  (typeof body === 'object' && body !== null && Object.getPrototypeOf(body) === Object.prototype);

/** koa's `fresh` is false for a request with "Cache-Control: no-cache", which `fetch` adds to each conditional one. */
const callerHas = (ctx: Context, etag: string): boolean => ctx.get('If-None-Match').includes(etag.replace(/^W\//, ''));

/** Gives a finished Content API reply its cache tags and its ETag, and answers 304 to a caller who has it already. */
export function addCacheHeaders(ctx: Context): void {
  const reads = ctx.reads as ContentReads | undefined;
  if (!reads || ctx.headerSent) return;
  ctx.reads = undefined;
  const { res } = ctx;
  // No webhook tells of a change to a draft, and no shared cache should hold one.
  if (reads.hasDrafts && !res.hasHeader('Cache-Control')) ctx.set('Cache-Control', 'private, no-cache');
  // A 404 has tags too, since a cache must drop it when the document is published.
  if (reads.tags.size > 0 && !res.hasHeader('Cache-Tag')) ctx.set('Cache-Tag', [...reads.tags].sort().join(','));
  if (ctx.status !== 200 || ctx.method === 'POST') return;
  if (isJson(ctx.body) && !res.hasHeader('ETag')) {
    const { body, etag } = serialiseWithEtag(ctx.body);
    ctx.body = body;
    ctx.set('ETag', etag);
  }
  const { etag } = ctx.response;
  if (etag && callerHas(ctx, etag)) ctx.status = 304;
}

import type { IncomingMessage } from 'node:http';
import type { Context } from 'koa';
import getRawBody from 'raw-body';
import type { CallerContext, HttpInfo } from '../dispatch/caller-context.ts';
import { RPC } from '../failures.ts';
import { HttpError } from './responder.ts';

const JSON_TYPE = /^\s*application\/json\s*(;|$)/i;
const utf8 = new TextDecoder('utf-8', { fatal: true });

export interface ParsedRequest {
  ctx: Context;
  http: HttpInfo;
  callerCtx: CallerContext;
  body: unknown;
  bytes: number;
}

export interface ProtocolAdapter {
  serve(post: ParsedRequest): Promise<void>;
  close(): Promise<void>;
}

/** Each part is made on first use, since most requests need none. */
export class KoaHttpInfo implements HttpInfo {
  readonly #ctx: Context;
  #request: Request | undefined;

  constructor(ctx: Context) {
    this.#ctx = ctx;
  }

  get url(): URL {
    const { href, path } = this.#ctx;
    return URL.canParse(href) ? new URL(href) : new URL(path, 'http://localhost');
  }

  get headers(): HttpInfo['headers'] {
    const { cookie: _, ...headers } = this.#ctx.req.headers;
    return headers;
  }

  get request(): Request {
    return (this.#request ??= new Request(this.url, {
      method: 'POST',
      headers: this.headers as Record<string, string>,
    }));
  }
}

export async function readJson(request: IncomingMessage, limit: number): Promise<{ body: unknown; bytes: number }> {
  if (!JSON_TYPE.test(request.headers['content-type'] ?? ''))
    throw new HttpError(415, 'Send the request with "Content-Type: application/json".');
  let raw: Buffer;
  try {
    raw = await getRawBody(request, { limit, length: request.headers['content-length'] });
  } catch (error) {
    // A client that is still sending sees the answer only if the rest is read.
    request.resume();
    if ((error as { status?: number }).status !== 413) throw new HttpError(400, 'The request body is incomplete.');
    throw new HttpError(413, `The request is larger than ${limit} bytes. Split the work over several calls.`);
  }
  try {
    return { body: JSON.parse(utf8.decode(raw)), bytes: raw.length };
  } catch {
    throw new HttpError(400, 'Parse error: the body is not JSON in UTF-8.', { code: RPC.parse });
  }
}

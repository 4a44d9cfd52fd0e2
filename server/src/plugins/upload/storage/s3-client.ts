import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { AwsClient } from 'aws4fetch';
import { errors, MINUTE_MS } from 'mortise-cms/internal';
import type { Credentials, S3Options } from './s3-options.ts';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 5000;
/** A request gets more time for the bytes that it moves, as if at this slow rate. */
const BYTES_A_MS = 100;
const PASSING_CODES = new Set(['InternalError', 'SlowDown', 'RequestTimeout', 'ServiceUnavailable']);

export class S3Error extends Error {
  readonly code: string;
  readonly statusCode: number;

  constructor(method: string, status: number, body: string) {
    const code = element(body, 'Code') ?? '';
    super(`The S3 store answered a ${method} with ${status} ${code}: ${element(body, 'Message') ?? ''}`);
    this.code = code;
    this.statusCode = status;
  }
}

/** Any failure that is not the store's answer is one of the connection, such as a reset or a timeout. */
const mayPass = (error: unknown): boolean =>
  !(error instanceof S3Error) || error.statusCode >= 500 || error.statusCode === 429 || PASSING_CODES.has(error.code);

export const element = (xml: string, name: string): string | undefined =>
  new RegExp(`<${name}>([^<]*)</${name}>`).exec(xml)?.[1];

export const encodeKey = (key: string): string => key.split('/').map(encodeURIComponent).join('/');

export interface S3Request {
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: Uint8Array<ArrayBuffer> | string;
  /** The store has to copy this many bytes before it answers. */
  copiedBytes?: number;
}

async function within<Result>(ms: number, controller: AbortController, work: Promise<Result>): Promise<Result> {
  const timer = setTimeout(() => controller.abort(new Error(`no answer in ${Math.round(ms)} ms`)), ms);
  return work.finally(() => clearTimeout(timer));
}

export class S3Client {
  readonly #options: S3Options;
  readonly #bucketUrl: string;
  #signer: { aws: AwsClient; expiresAt: number } | undefined;

  constructor(options: S3Options) {
    this.#options = options;
    const { region, forcePathStyle, params } = options;
    const { endpoint = `s3.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}` } = options;
    const url = new URL(endpoint.includes('://') ? endpoint : `https://${endpoint}`);
    // No certificate covers a bucket with a dot in its name, and an address has no subdomains.
    const inPath = forcePathStyle || params.Bucket.includes('.') || /^[\d.]+$|^\[/.test(url.hostname);
    if (!inPath) url.hostname = `${params.Bucket}.${url.hostname}`;
    this.#bucketUrl = url.href.replace(/\/$/, '') + (inPath ? `/${params.Bucket}` : '');
  }

  urlOf(key: string, query: Record<string, string> = {}): string {
    const search = new URLSearchParams(query).toString();
    return `${this.#bucketUrl}/${encodeKey(key)}${search && `?${search}`}`;
  }

  async signedUrl(key: string, seconds: number): Promise<string> {
    const url = this.urlOf(key, { 'X-Amz-Expires': String(seconds) });
    return (await (await this.#aws()).sign(url, { aws: { signQuery: true } })).url;
  }

  /** A copy or the end of a multipart upload can fail after the status 200 was sent. */
  send(method: string, key: string, request: S3Request = {}): Promise<{ body: string; etag: string | null }> {
    return this.#exchange(method, key, request, async (response) => {
      const body = await response.text();
      if (body.includes('<Error>')) throw new S3Error(method, response.status, body);
      return { body, etag: response.headers.get('etag') };
    });
  }

  /** A download that breaks off or stalls goes on from where it was. */
  async download(key: string): Promise<Readable> {
    const { maxAttempts, requestHandler } = this.#options;
    const open = (headers: Record<string, string>): Promise<[Response, AbortController]> =>
      this.#exchange('GET', key, { headers }, async (response, controller) => [response, controller]);
    let [response, controller] = await open({});
    const etag = response.headers.get('etag');
    let [reader, received, attempts] = [response.body!.getReader(), 0, 1];

    async function next(stream: Readable): Promise<Uint8Array | null> {
      try {
        const { value = null } = await within(requestHandler.requestTimeout, controller, reader.read());
        received += value?.length ?? 0;
        return value;
      } catch (error) {
        if (stream.destroyed || ++attempts > maxAttempts) throw error;
        [response, controller] = await open({ range: `bytes=${received}-`, ...(etag && { 'if-match': etag }) });
        if (stream.destroyed || (received > 0 && response.status !== 206)) throw error;
        reader = response.body!.getReader();
        return next(stream);
      }
    }

    const stream: Readable = new Readable({
      read: () => void next(stream).then((chunk) => stream.push(chunk), fail),
    });
    function fail(error: Error): void {
      controller.abort();
      stream.destroy(error);
    }
    return stream.once('close', () => controller.abort());
  }

  async #aws(): Promise<AwsClient> {
    if (this.#signer && this.#signer.expiresAt > Date.now()) return this.#signer.aws;
    const { credentials, region } = this.#options;
    const keys: Credentials = typeof credentials === 'function' ? await credentials() : credentials;
    const { accessKeyId, secretAccessKey, sessionToken, expiration } = keys;
    const aws = new AwsClient({ accessKeyId, secretAccessKey, sessionToken, region, service: 's3' });
    this.#signer = { aws, expiresAt: (expiration?.getTime() ?? Infinity) - 5 * MINUTE_MS };
    return aws;
  }

  /** Sends a request until `take` has its answer. Each attempt has a time limit, which includes `take`. */
  async #exchange<Result>(
    method: string,
    key: string,
    { query, copiedBytes = 0, ...init }: S3Request,
    take: (response: Response, controller: AbortController) => Promise<Result>,
  ): Promise<Result> {
    const { maxAttempts, requestHandler } = this.#options;
    const timeoutMs = requestHandler.requestTimeout + (copiedBytes + (init.body?.length ?? 0)) / BYTES_A_MS;
    const attempt = async (request: Request, controller: AbortController): Promise<Result> => {
      const response = await fetch(request, { signal: controller.signal });
      if (!response.ok) throw new S3Error(method, response.status, await response.text());
      return take(response, controller);
    };
    for (let number = 1; ; number++) {
      const request = await (await this.#aws()).sign(this.urlOf(key, query), { method, redirect: 'manual', ...init });
      const controller = new AbortController();
      try {
        return await within(timeoutMs, controller, attempt(request, controller));
      } catch (error) {
        if (!mayPass(error) || number >= maxAttempts)
          throw error instanceof S3Error ? error : unreachable(error as Error);
      }
      await sleep(Math.random() * Math.min(FIRST_PAUSE_MS * 2 ** number, LONGEST_PAUSE_MS));
    }
  }
}

function unreachable({ cause, message }: Error): Error {
  const reason = (cause as NodeJS.ErrnoException | undefined)?.code ?? message;
  return new errors.UnavailableError(`The S3 store cannot be reached (${reason}). Try again later.`);
}

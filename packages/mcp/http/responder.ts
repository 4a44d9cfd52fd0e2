import type { ServerResponse } from 'node:http';

export type Chunks = readonly (string | Buffer)[];

/** Notifications are dropped past this much unsent output, so that a client that stops reading costs no more. */
const MAX_BACKLOG = 2 ** 20;

/** From this length on, writing a piece by itself costs less than copying it. */
const LONG_CHUNK = 8192;

/** This error refuses the whole HTTP request, before any JSON-RPC message is handled. */
export class HttpError extends Error {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly code: number | undefined;

  constructor(
    status: number,
    message: string,
    { headers = {}, code }: { headers?: Record<string, string>; code?: number } = {},
  ) {
    super(message);
    this.status = status;
    this.headers = headers;
    this.code = code;
  }
}

export const errorMessage = (id: unknown, error: { code: number; message: string }): string =>
  JSON.stringify({ jsonrpc: '2.0', id, error });

export function sendJson(
  response: ServerResponse,
  status: number,
  chunks: Chunks,
  headers?: Record<string, string>,
): void {
  const isShort = chunks.every((chunk) => typeof chunk === 'string' && chunk.length < LONG_CHUNK);
  const parts = isShort ? [chunks.join('')] : chunks;
  const lengths = parts.map((part) => Buffer.byteLength(part));
  const length = lengths.reduce((sum, bytes) => sum + bytes);
  response.writeHead(status, { 'content-type': 'application/json', 'content-length': length, ...headers });
  // Text with a byte for each character is ASCII, which Latin-1 copies without looking at it.
  const encodings = parts.map((part, index) => (part.length === lengths[index] ? 'latin1' : 'utf8'));
  if (isShort) return void response.end(parts[0], encodings[0]!);
  response.cork();
  parts.forEach((part, index) => response.write(part, encodings[index]!));
  response.end();
}

/** Answers a 2025 request with JSON, or with an event stream if a notification precedes the result. */
export class Responder {
  readonly #response: ServerResponse;

  constructor(response: ServerResponse) {
    this.#response = response;
  }

  readonly notify = (method: string, params: Record<string, unknown>): void => {
    const response = this.#response;
    if (!this.#accepts('text/event-stream') || response.writableEnded || response.writableLength > MAX_BACKLOG) return;
    this.#event([JSON.stringify({ jsonrpc: '2.0', method, params })]);
  };

  finish(answers: readonly Chunks[], isBatch: boolean): void {
    const response = this.#response;
    const wantsStream = !this.#accepts('application/json') && this.#accepts('text/event-stream');
    if (response.headersSent || (wantsStream && answers.length > 0)) {
      for (const answer of answers) this.#event(answer);
      response.end();
    } else if (answers.length === 0) response.writeHead(202).end();
    else if (!isBatch) sendJson(response, 200, answers[0] as Chunks);
    else sendJson(response, 200, [...answers.flatMap((answer, index) => [index === 0 ? '[' : ',', ...answer]), ']']);
  }

  #accepts(type: string): boolean {
    return this.#response.req.headers.accept?.includes(type) ?? false;
  }

  #event(message: Chunks): void {
    const response = this.#response;
    if (!response.headersSent)
      response.writeHead(200, {
        'content-type': 'text/event-stream',
        'cache-control': 'no-cache',
        'x-accel-buffering': 'no',
      });
    response.cork();
    for (const chunk of ['event: message\ndata: ', ...message, '\n\n']) response.write(chunk);
    response.uncork();
  }
}

import { setMaxListeners } from 'node:events';
import { request } from 'node:http';
import { Readable } from 'node:stream';

const HEADERS = { accept: '*/*', 'user-agent': 'node' };

function headersOf({ rawHeaders }) {
  const headers = new Headers();
  for (let at = 0; at < rawHeaders.length; at += 2) headers.append(rawHeaders[at], rawHeaders[at + 1]);
  return headers;
}

const readText = (reply) =>
  new Promise((resolve, reject) => {
    let text = '';
    reply.setEncoding('utf8').on('data', (part) => (text += part));
    reply.on('end', () => resolve(text)).on('error', reject);
  });

async function responseOf(reply) {
  const [status, headers] = [reply.statusCode, headersOf(reply)];
  if (headers.get('content-type')?.startsWith('text/event-stream'))
    return new Response(Readable.toWeb(reply), { status, headers });
  const text = await readText(reply);
  return { status, ok: status < 300, headers, text: async () => text, json: async () => JSON.parse(text) };
}

/**
 * This is `fetch` for the helpers that send and read text, at a fraction of its cost. It follows no redirect, asks for no
 * compression, and its response has only `status`, `ok`, `headers`, `text` and `json`.
 */
export function quickFetch(url, options = {}) {
  const { method, body, signal } = options;
  const headers = { ...HEADERS, ...Object.fromEntries(new Headers(options.headers)) };
  if (body) headers['content-length'] = Buffer.byteLength(body);
  // An MCP client has one signal for all its calls.
  if (signal) setMaxListeners(0, signal);
  return new Promise((resolve, reject) => {
    const sent = request(url, { method, headers, signal }, (reply) => resolve(responseOf(reply)));
    // The server may have closed an idle connection just as it was used again.
    sent.on('error', (error) =>
      sent.reusedSocket && !sent.res && error.code === 'ECONNRESET' ? resolve(quickFetch(url, options)) : reject(error),
    );
    sent.end(body || undefined);
  });
}

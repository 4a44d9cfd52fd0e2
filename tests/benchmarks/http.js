// A client that does so little that the server is what gets timed. Each call gives `{ status, text }`.
import http from 'node:http';

// A server closes a connection that has been idle for five seconds, so the client must do it first.
const agent = new http.Agent({ keepAlive: true, timeout: 4000 });
let lastId = 0;

export const upTo = (limit) => Math.floor(Math.random() * limit);
export const pick = (list) => list[upTo(list.length)];

/** A request with a body is a POST, unless it names its method. */
export function send(url, { token, body, method = body ? 'POST' : 'GET', headers } = {}) {
  const all = { ...headers };
  if (token) all.authorization = `Bearer ${token}`;
  if (body) all['content-type'] = 'application/json';
  return new Promise((resolve, reject) => {
    function read(response) {
      const chunks = [];
      response
        .on('data', (chunk) => chunks.push(chunk))
        .on('error', reject)
        .on('end', () => resolve({ status: response.statusCode, text: Buffer.concat(chunks).toString() }));
    }
    http
      .request(url, { method, agent, headers: all }, read)
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
}

export const rpc = (url, token, method, params, headers) =>
  send(`${url}/mcp`, {
    token,
    body: { jsonrpc: '2.0', id: ++lastId, method, params },
    headers: { accept: 'application/json, text/event-stream', 'mcp-protocol-version': '2025-11-25', ...headers },
  });

export const callTool = (url, token, name, args) => rpc(url, token, 'tools/call', { name, arguments: args });

export function callTool2026(url, token, name, args) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': name };
  return rpc(url, token, 'tools/call', { name, arguments: args, _meta }, headers);
}

/** Whether a reply succeeded and holds the text that a good one must. MCP and GraphQL report errors with status 200. */
export const isGood = ({ status, text }, expected) =>
  status < 300 &&
  text.includes(expected) &&
  !text.includes('"isError":true') &&
  !text.includes('"error":{"code"') &&
  !text.includes('"errors":[{');

/** Gives a tool's structured result or any other reply's JSON, also from an event stream, and throws if it failed. */
export async function dataOf(pending) {
  const reply = await pending;
  if (!isGood(reply, '')) throw new Error(`${reply.status} ${reply.text.slice(0, 500)}`);
  const json = JSON.parse(/^data: ?(\{.*)$/m.exec(reply.text)?.[1] ?? reply.text);
  return json.result?.structuredContent ?? json;
}

import http from 'node:http';

/** Only this much of an answer is decoded, so that the benchmark's own work does not count as a wait. */
const START_BYTES = 4000;

function describe(status, start, size) {
  const isError = status >= 400 || /"isError":true|^\{"errors"|^\{"(jsonrpc|error)".{0,40}"code":-/.test(start);
  if (!isError) return { outcome: 'answered', detail: `${Math.ceil(size / 1000)} kB`, start };
  const detail = (/"(?:message|text)":"((?:[^"\\]|\\.)*)/.exec(start)?.[1] ?? start).slice(0, 110);
  const hasFailed = (status >= 500 && status !== 503) || /failed on the server/.test(start);
  return { outcome: hasFailed ? 'failed' : 'refused', detail, start };
}

function send(url, { method = 'GET', body, headers }) {
  return new Promise((resolve) => {
    const fail = (error) => resolve({ outcome: 'failed', detail: error.message });
    const read = (response) => {
      let [start, size] = ['', 0];
      response.on('data', (chunk) => {
        if (size < START_BYTES) start += chunk.subarray(0, START_BYTES);
        size += chunk.length;
      });
      response.on('error', fail).on('end', () => resolve(describe(response.statusCode, start, size)));
    };
    http
      .request(url, { method, headers: { 'content-type': 'application/json', ...headers } }, read)
      .on('error', fail)
      .end(body && JSON.stringify(body));
  });
}

/** Each call gives `{ outcome, detail, start }`, where the outcome is "answered", "refused" or "failed". */
export function clientOf(app, { tokens, cookie }) {
  const bearer = (token) => ({ authorization: `Bearer ${token}`, accept: 'application/json, text/event-stream' });
  return {
    rest: (path, method, body) => send(`${app.url}/api/${path}`, { method, body, headers: bearer(tokens.rest) }),
    file: (path) => send(app.url + path, {}),
    graphql: (query) => send(`${app.url}/graphql`, { method: 'POST', body: { query }, headers: bearer(tokens.rest) }),
    panel: (path, body) =>
      send(`${app.url}/admin/_api${path}`, {
        method: body && 'POST',
        body,
        headers: { cookie, 'x-mortise-panel': '1' },
      }),
    service: (method, params) => send(`${app.url}/time/documents`, { method: 'POST', body: { method, params } }),
    tool: (name, args) =>
      send(`${app.url}/mcp`, {
        method: 'POST',
        headers: bearer(tokens.all),
        body: { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } },
      }),
  };
}

import { callTool, callTool2026, dataOf, rpc, send } from '../http.js';

const REPORT_PEAK = `--import=data:text/javascript,${encodeURIComponent(
  'process.on("exit", () => console.error(`peak ${process.resourceUsage().maxRSS}`))',
)}`;

/** Calls a site through each of its interfaces. Each call gives `{ status, text }`, and `ms` if it timed itself. */
export function clientOf(app, { tokens, cookie }) {
  const { url } = app;
  async function inApp(operation, body = {}) {
    const reply = await send(`${url}/time/${operation}`, { body });
    return { ...reply, ms: (await dataOf(reply)).ms };
  }
  return {
    inApp,
    service: (method, params, more) => inApp('documents', { method, params, ...more }),
    rpc: (method, params) => rpc(url, tokens.all, method, params),
    tool: (name, args, token = tokens.all) => callTool(url, token, name, args),
    tool2026: (name, args) => callTool2026(url, tokens.all, name, args),
    file: (path) => send(url + path),
    rest: (path, options) => send(`${url}/api/${path}`, { token: tokens.rest, ...options }),
    graphql: (query, variables, options) =>
      send(`${url}/graphql`, { token: tokens.rest, body: { query, variables }, ...options }),
    panel: (path, body) => send(`${url}/admin/_api${path}`, { body, headers: { cookie, 'x-mortise-panel': '1' } }),
    write: app.write,
    async cli(...args) {
      const { code, stdout, stderr } = await app.cli(args.map(String), { env: { NODE_OPTIONS: REPORT_PEAK } });
      const peakKb = Math.max(...Array.from(stderr.matchAll(/^peak (\d+)/gm), ([, kilobytes]) => Number(kilobytes)));
      return { status: code === 0 ? 200 : 500, text: stdout + stderr, peakMb: peakKb / 1024 };
    },
  };
}

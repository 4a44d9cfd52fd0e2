import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startNode } from '../faults/site.ts';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';

const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };
const linesOf = (node) =>
  node
    .logs()
    .match(/^\{.*\}$/gm)
    .map((line) => JSON.parse(line));

describe('behind a proxy', () => {
  let node, keys;
  beforeAll(async () => {
    const mcp = { enabled: true, rateLimit: { failedSignIns: { limit: 3, windowSeconds: 86_400 } } };
    node = await startNode({ server: { proxy: true, mcp, shutdownDelay: 1500 } });
    keys = await node.keys();
  });
  afterAll(() => node.stop());

  test('a forged X-Forwarded-For does not beat a rate limit', async () => {
    const from = async (addresses) =>
      (await node.send('POST', '/mcp', { token: 'wrong', body: PING, headers: { 'x-forwarded-for': addresses } }))
        .status;
    const statuses = [];
    for (const forged of [1, 2, 3, 4]) statuses.push(await from(`198.51.100.${forged}, 203.0.113.1`));
    expect(statuses).toEqual([401, 401, 401, 429]);
    expect(await from('203.0.113.2')).toBe(401);
  });

  test("a request's id is in its answer, and in the log line that holds its error id", async () => {
    await node.script((strapi) =>
      strapi.documents.use((context, next) => (context.uid === 'api::order.order' ? null.fault : next())),
    );
    const { headers, text } = await node.call(keys.mcp, 'list_order', {}, { headers: { 'x-request-id': 'edge-7' } });
    expect(headers['x-request-id']).toBe('edge-7');
    const [, errorId] = /error id (\w+)/.exec(text);
    const line = await until(() => linesOf(node).find(({ msg }) => msg.includes(errorId)));
    expect(line).toMatchObject({ level: 'error', requestId: 'edge-7', err: { type: 'TypeError' } });
    const odd = await node.send('GET', '/nothing', { headers: { 'x-request-id': 'a b "c"' } });
    expect(odd.headers['x-request-id']).toMatch(/^[\da-f-]{36}$/);
  });

  test('a log line stays JSON whatever its fields are named', async () => {
    await node.script((strapi) => strapi.log.warn('odd fields', { constructor: 1, valueOf: 2, level: 3 }));
    const line = await until(() => linesOf(node).find(({ msg }) => msg.includes('odd fields')));
    expect(line).toEqual({
      requestId: expect.any(String),
      level: 'warn',
      time: expect.any(String),
      msg: 'odd fields',
      _constructor: 1,
      _valueOf: 2,
      _level: 3,
    });
  });

  test('the log holds no secrets', async () => {
    await node.script(({ log }, token) => {
      const address = 'postgres://app:hunter2@db/cms';
      const error = Object.assign(new Error(`No ${address}`, { cause: new Error(token) }), {
        config: { auth: 'hunter2' },
      });
      log.error(`Sent ${token}`, error);
      log.warn('Fields', { user: { password: 'hunter2' }, address });
      log.info('Formatted %o', { apiKey: 'hunter2' }, [{ token }]);
      void Promise.reject(error);
    }, keys.mcp);
    await until(() => node.logs().includes('nothing handled it'));
    expect(node.logs()).toContain('postgres://app:[redacted]@db/cms');
    for (const secret of ['hunter2', keys.mcp]) expect(node.logs()).not.toContain(secret);
  });

  test('metrics need their permission, and hold no name that a caller made up', async () => {
    const scrape = async (permissions) =>
      node.send('GET', '/_metrics', { token: permissions && (await node.token(permissions)).accessKey });
    await node.call(keys.mcp, 'list_post');
    await node.call(keys.mcp, 'made_up');
    expect([(await scrape()).status, (await scrape(['admin::users.read'])).status]).toEqual([401, 403]);
    const { stdout } = await node.cli(['token', 'create', 'prometheus', '--action', 'admin::metrics.read', '--json']);
    const { body } = await node.send('GET', '/_metrics', { token: JSON.parse(stdout).accessKey });
    expect(body).toContain('mortise_mcp_calls_total{name="list_post",outcome="ok"} 1\n');
    expect(body).toContain('mortise_http_request_seconds_bucket{le="+Inf",method="GET",status="403"} 1\n');
    expect(body).not.toContain('made_up');
  });

  test('a stopping node is alive and serves, but is not ready', async () => {
    expect((await node.fetch('/_health/ready')).status).toBe(204);
    const ended = node.halt();
    await until(async () => (await node.fetch('/_health/ready')).status === 503);
    expect((await node.fetch('/_health')).status).toBe(204);
    expect((await node.send('GET', '/api/posts', { token: keys.rest })).status).toBe(200);
    expect(await ended).toBe(0);
  });
});

describe.each(dialects)('overload on %s', (dialect) => {
  let node, keys;
  beforeAll(async () => {
    const connection = { maxWaitingWrites: 3, maxWaitingReads: 50, pool: { max: 2 } };
    node = await startNode({ dialect, connection, server: { maxOpenRequests: 6 } });
    // The clean-ups that follow a start can fill so short a queue for a moment.
    keys = await until(() => node.keys().catch(() => undefined));
  });
  afterAll(() => node.stop());

  const list = (options) => node.send('GET', '/api/posts', { token: keys.rest, ...options });
  const create = () => node.send('POST', '/api/posts', { token: keys.rest, body: { data: { title: 'A' } } });
  const busy = { status: 503, headers: { 'retry-after': '1' } };

  test('without a proxy, a client does not choose its request id', async () =>
    expect((await list({ headers: { 'x-request-id': 'mine' } })).headers['x-request-id']).toMatch(/^[\da-f-]{36}$/));

  test('while too many writes wait, writes get a 503 and reads go on', async () => {
    await node.script(({ db, server }) => {
      const held = new Promise((release) => server.intercept('/release', (ctx) => release((ctx.status = 204))));
      for (let count = 0; count < 4; count++) void db.transaction(() => held);
    });
    expect(await create()).toMatchObject(busy);
    expect(await node.call(keys.mcp, 'create_post', { data: {} })).toMatchObject(busy);
    expect((await list()).status).toBe(200);
    expect((await node.call(keys.mcp, 'list_post')).result.results).toEqual([]);
    await node.fetch('/release');
    await until(async () => (await create()).status === 201);
  });

  test('too many open requests get a 503, until their clients go', async () => {
    const clients = new AbortController();
    const body = { source: '() => new Promise(() => {})' };
    for (let count = 0; count < 7; count++)
      node.send('POST', '/script', { body, signal: clients.signal }).catch(() => {});
    await until(async () => {
      node.send('POST', '/script', { body, signal: clients.signal }).catch(() => {});
      return (await list()).status === 503;
    });
    expect(await node.call(keys.mcp, 'list_post')).toMatchObject(busy);
    expect((await node.fetch('/_health')).status).toBe(204);
    clients.abort();
    await until(async () => (await list()).status === 200);
  });

  if (dialect === 'postgres')
    test('while too many reads wait, every request gets a 503', async () => {
      await node.script(({ db }) => {
        for (let count = 0; count < 60; count++) void db.select('select pg_sleep(0.04)');
      });
      expect(await list()).toMatchObject(busy);
      await until(async () => (await list()).status === 200);
    });
});

test.each([
  [
    { 'config/admin.cjs': 'module.exports = ({ env }) => ({ auth: { secret: env("UNSET") } });' },
    'admin.auth.secret is missing',
  ],
  [{ 'config/server.json': { app: { keys: ['toBeModified1', 'b'] } } }, 'server.app.keys is a placeholder'],
  [
    { 'config/middlewares.json': ['errors', 'query', 'body', 'session'].map((name) => `strapi::${name}`) },
    'server.app.keys is missing',
  ],
])('production refuses to start without real secrets (%#)', (files, message) =>
  expect(startNode({ files })).rejects.toThrow(message),
);

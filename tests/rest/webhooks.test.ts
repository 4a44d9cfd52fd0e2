import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { FILES, startSite } from './fixture.ts';

const files = {
  'config/server.js': `module.exports = { webhooks: { timeout: 1000, defaultHeaders: { 'X-Site': 'all', 'X-Key': 'default' } } };`,
};

describe.each(dialects)('webhooks on %s', (dialect) => {
  let site, origin;
  let received = [];
  let respond = (response) => response.end();
  async function receive(request, response) {
    const body = await text(request);
    received.push({ path: request.url, headers: request.headers, body, message: JSON.parse(body) });
    respond(response);
  }
  const receiver = createServer((request, response) => void receive(request, response));

  const store = (method, ...values) =>
    site.run(`(strapi, values) => strapi.get('webhookStore').${method}(...values)`, values);
  const subscribe = (more) => store('createWebhook', { name: 'hook', url: origin, events: ['entry.create'], ...more });
  const addWriter = (name) => site.call('POST', 'writers', { token: site.full, data: { name, secret: 'SECRET' } });
  const backlog = (id) => site.run(`(strapi, id) => strapi.service('plugin::webhooks.outbox').backlog(id)`, id);
  const drained = (id) => until(async () => (await backlog(id)).waiting === 0);

  beforeAll(async () => {
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    origin = `http://127.0.0.1:${receiver.address().port}`;
    site = await startSite(dialect, files);
  });
  afterEach(async () => {
    for (const { id } of await store('findWebhooks')) await store('deleteWebhook', id);
    received = [];
    respond = (response) => response.end();
  });
  afterAll(async () => {
    await site.stop();
    receiver.close().closeAllConnections();
  });

  test("sends Strapi's payload and headers, signed, without private fields", async () => {
    const { id, secret } = await subscribe({ headers: { 'x-key': 'own' } });
    await addWriter('Ada');
    await drained(id);
    const [{ headers, body, message }] = received;
    expect(message).toMatchObject({
      event: 'entry.create',
      createdAt: expect.any(String),
      model: 'writer',
      uid: 'api::writer.writer',
      entry: { name: 'Ada' },
    });
    expect(body).not.toContain('SECRET');
    const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
    const signature = createHmac('sha256', Buffer.from(secret.slice(6), 'base64'))
      .update(signed)
      .digest('base64');
    expect(headers).toMatchObject({
      'x-strapi-event': 'entry.create',
      'x-site': 'all',
      'x-key': 'own',
      'webhook-signature': `v1,${signature}`,
    });
    expect(await store('findWebhook', id)).not.toHaveProperty('secret');
  });

  test('sends only what was committed and asked for', async () => {
    const contentTypeEvents = { 'api::writer.writer': ['entry.create'] };
    const { id } = await subscribe({ events: ['cache.revalidate'], contentTypeEvents });
    await store('updateWebhook', (await subscribe()).id, { isEnabled: false });
    await site.run(`async (strapi) => {
      const add = (type, name) => strapi.documents('api::' + type + '.' + type).create({ data: { name } });
      await strapi.db.transaction(async () => { await add('writer', 'undone'); throw new Error('no'); }).catch(() => {});
      await add('topic', 'another type');
      await add('writer', 'kept');
      await strapi.eventHub.emit('cache.revalidate', { tags: ['home'] });
    }`);
    await drained(id);
    expect(received.map(({ message }) => String(message.entry?.name ?? message.tags)).sort()).toEqual(['home', 'kept']);
  });

  test('tries again with the same id, and follows no redirect', async () => {
    respond = (response) => response.writeHead(received.length === 1 ? 307 : 204, { location: '/moved' }).end();
    const { id } = await subscribe();
    await addWriter('Ada');
    await drained(id);
    expect(received.map(({ path }) => path)).toEqual(['/', '/']);
    expect(received[1].headers['webhook-id']).toBe(received[0].headers['webhook-id']);
    expect(site.logs()).toContain('The receiver answered 307 (Temporary Redirect).');
  });

  test('gives up after the last attempt, and says why', async () => {
    respond = (response) => response.writeHead(500).end();
    const { id } = await subscribe();
    await site.run(`(strapi) => strapi.db.transaction(async () => {
      await strapi.documents('api::writer.writer').create({ data: {} });
      await strapi.db.write("update mortise_jobs set failures = 9 where title = 'entry.create'");
    })`);
    await drained(id);
    expect(await backlog(id)).toEqual({
      waiting: 0,
      failed: 1,
      lastError: 'The receiver answered 500 (Internal Server Error).',
    });
  });

  test('a message outlives the node that was sending it', async () => {
    respond = (response) => received.length > 1 && response.end();
    const { id } = await subscribe();
    await addWriter('Ada');
    await until(() => received.length === 1);
    await site.halt('SIGKILL');
    await site.start();
    await drained(id);
    expect(received.map(({ body }) => body)).toEqual([received[0].body, received[0].body]);
  });

  test('two nodes send each message once', async () => {
    const { id } = await subscribe();
    const other = await startApp({ files: { ...FILES, ...files }, database: site.database });
    respond = (response) => setTimeout(() => response.end(), 150);
    const sent = Array.from({ length: 60 }, (_, index) => `writer ${index}`);
    await Promise.all(sent.map(addWriter));
    await drained(id).finally(() => other.stop());
    expect(received.map(({ message }) => String(message.entry.name)).sort()).toEqual(sent.sort());
  });

  test.each([
    [{ url: 'file:///notes.txt' }, 'https://'],
    [{ url: 'http://me:pass@127.0.0.1/' }, 'Authorization header'],
    [{ headers: { 'X-Key': 'a\r\nX-Other: b' } }, 'HTTP does not allow'],
  ])('refuses %j', (input, message) => expect(subscribe(input)).rejects.toThrow(message));

  test('the command creates, lists and deletes', async () => {
    const create = (event) =>
      site.cli(['webhook', 'create', 'Site', '--url', origin, '--event', event, '--header', 'X-Key: a:b', '--json']);
    expect((await create('entry.publsh')).stderr).toContain('Did you mean "entry.publish"?');
    const { id, secret } = JSON.parse((await create('entry.publish,entry.delete')).stdout);
    expect(await store('findWebhook', id)).toMatchObject({ headers: { 'X-Key': 'a:b' } });
    const { stdout } = await site.cli(['webhook', 'list']);
    expect(stdout).toContain('entry.publish, entry.delete');
    expect(stdout).not.toContain(secret);
    expect((await site.cli(['webhook', 'delete', id])).code).toBe(0);
    expect(await store('findWebhooks')).toEqual([]);
  });
});

import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openDatabase } from '../../packages/database/index.ts';
import { panelClient, setUpOwner, signIn } from '../admin/support.ts';
import { startApp } from '../support/app.ts';
import { dialects, memoryLog } from '../support/databases.ts';
import { startMailbox } from './mailbox.ts';

describe.each(dialects)('invitations and resets on %s', (dialect) => {
  let app, mailbox, owner, db;
  const password = 'a long password';

  beforeAll(async () => {
    mailbox = await startMailbox();
    const files = {
      'config/plugins.json': { email: { config: mailbox.config } },
      'config/server.json': { url: 'https://cms.example.com', proxy: true },
      'config/admin.json': { forgotPassword: { emailTemplate: { html: '<p><%= user.firstname %></p>' } } },
    };
    app = await startApp({ dialect, files });
    owner = await setUpOwner(app);
    db = await openDatabase(app.database.config, { appDir: app.dir, log: memoryLog() });
  });
  afterAll(async () => {
    await db?.close();
    await Promise.all([app.stop(), mailbox.close()]);
  });

  const add = (email, more = {}) => owner.ok('POST', '/users', { email, roles: [], ...more });
  const ask = (email) =>
    panelClient(app).send('POST', '/password-reset', { email }, { 'X-Forwarded-Host': 'evil.example' });
  const use = async (secret, chosen = password) =>
    (await panelClient(app).send('PUT', '/password-reset', { secret, password: chosen })).status;
  const secretIn = ({ body }) => /https:\/\/cms\.example\.com\/admin\/set-password#([\w-]+)/.exec(body)[1];
  const nextSecret = async () => secretIn(await mailbox.next());

  test('an invitation sets the password once, and its secret is neither stored nor logged', async () => {
    const { id } = await add('new@example.com', { invite: true });
    const first = await nextSecret();
    await owner.ok('POST', `/users/${id}/invitation`);
    const second = await nextSecret();
    expect(JSON.stringify(await db.select('select * from mortise_password_links')) + app.logs()).not.toContain(first);
    expect(await use(first, 'short')).toBe(400);
    expect(new Set(await Promise.all([use(first), use(first)]))).toEqual(new Set([200, 403]));
    expect(await use(second)).toBe(403);
    await signIn(app, { email: 'new@example.com', password });
    expect((await owner.send('POST', `/users/${id}/invitation`)).status).toBe(400);
  });

  test('an invitation that the mail server refuses leaves no user', async () => {
    const { body } = await owner.send('POST', '/users', { email: 'a@refused.example', roles: [], invite: true });
    expect(body.error.message).toContain('was not sent');
    expect(JSON.stringify(await owner.ok('GET', '/users'))).not.toContain('refused.example');
  });

  test('a link ends with its time, a new address or a block', async () => {
    const endings = [
      () => db.write('update mortise_password_links set expires_at = ?', [Date.now()]),
      (id) => owner.ok('PUT', `/users/${id}`, { email: 'moved@example.com' }),
      (id) => owner.ok('PUT', `/users/${id}`, { blocked: true }),
    ];
    for (const [index, end] of endings.entries()) {
      await end((await add(`ending${index}@example.com`, { invite: true })).id);
      expect(await use(await nextSecret())).toBe(403);
    }
  });

  test('a reset answers every address alike without waiting for the mail, and ends older sessions', async () => {
    const credentials = { email: 'ann@example.com', password };
    await add(credentials.email, { password, firstname: '<b>' });
    await add('tokens-only@example.com');
    const ann = await signIn(app, credentials);
    let release;
    const held = new Promise((resolve) => (release = resolve));
    mailbox.beforeAccepting = () => held;
    for (const email of ['nobody@example.com', 'tokens-only@example.com', ' Ann@example.com'])
      expect(await ask(email).then(({ status, body }) => [status, body])).toEqual([200, {}]);
    release();
    const message = await mailbox.next();
    expect(message.to).toEqual([credentials.email]);
    expect(message.body).toContain('<p>&lt;b&gt;</p>');
    expect(await use(secretIn(message), 'another password')).toBe(200);
    expect((await ann.ok('GET', '/session')).admin).toBeNull();
    await signIn(app, { ...credentials, password: 'another password' });
    expect(mailbox.messages).toEqual([]);
  });

  test('requests and guesses are throttled', async () => {
    const statuses = [];
    while (statuses.length < 4) statuses.push((await ask('often@example.com')).status);
    expect(statuses).toEqual([200, 200, 200, 429]);
    expect(await Promise.all(Array.from({ length: 21 }, () => use('guess')))).toContain(429);
  });
});

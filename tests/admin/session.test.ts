import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openDatabase } from '../../packages/database/index.ts';
import { startApp } from '../support/app.ts';
import { dialects, memoryLog } from '../support/databases.ts';
import { OWNER, panelClient, setupLink, signIn } from './support.ts';

const files = { 'config/admin.js': 'module.exports = { firstToken: true };' };
const whoIs = async (client) => (await client.ok('GET', '/session')).admin?.email;

describe.each(dialects)('sessions on two nodes of one %s database', (dialect) => {
  let app, second, owner;
  let people = 0;

  beforeAll(async () => {
    app = await startApp({ dialect, files });
    await setupLink(app);
    second = await startApp({ database: app.database });
  });
  afterAll(async () => {
    await second?.stop();
    await app?.stop();
  });

  async function newUser() {
    const credentials = { email: `user${people++}@example.com`, password: 'a long password' };
    const { id } = await owner.ok('POST', '/users', { ...credentials, roles: [] });
    return { id, credentials };
  }
  const onSecond = ({ cookie }) => Object.assign(panelClient(second), { cookie });

  test('a printed link works once, and gives the owner of the first token a password', async () => {
    const secrets = (await Promise.all([app, second].map(setupLink))).map((link) => link.split('#')[1]);
    owner = panelClient(app);
    expect((await owner.send('POST', '/setup', { ...OWNER, secret: 'guessed' })).status).toBe(403);
    const short = await owner.send('POST', '/setup', { ...OWNER, password: 'short', secret: secrets[0] });
    expect(short.body.error.message).toContain('password');
    const { headers } = await owner.send('POST', '/setup', { ...OWNER, secret: secrets[0] });
    expect(headers.get('Set-Cookie')).toMatch(/; path=\/admin; expires=.*; samesite=strict; httponly$/);
    expect((await owner.ok('GET', '/users')).users).toMatchObject([{ email: OWNER.email, hasPassword: true }]);
    for (const secret of secrets)
      expect((await panelClient(app).send('POST', '/setup', { ...OWNER, email: 'b@example.com', secret })).status).toBe(
        403,
      );
  });

  test('the cookie is Secure behind TLS', async () => {
    const tls = { Origin: app.url.replace('http:', 'https:') };
    expect((await panelClient(app).send('POST', '/session', OWNER, tls)).headers.get('Set-Cookie')).toContain(
      '; secure',
    );
  });

  test('a token opens nothing, even one with every permission', async () => {
    const Authorization = `Bearer ${/mrt_\w+/.exec(app.logs())[0]}`;
    for (const [method, path, body] of [
      ['GET', '/tokens'],
      ['GET', '/activity'],
      ['POST', '/approvals/abc', { decision: 'approved' }],
    ])
      expect((await panelClient(app).send(method, path, body, { Authorization })).status).toBe(401);
  });

  test.each([
    { 'X-Mortise-Panel': '' },
    { Origin: 'https://elsewhere.example' },
    { Origin: 'null' },
    { 'Sec-Fetch-Site': 'same-site' },
  ])('a request with the cookie is refused with %j', async (headers) => {
    expect((await owner.send('GET', '/users', undefined, headers)).status).toBe(403);
    expect((await owner.send('PUT', '/account', { firstname: 'Changed' }, headers)).status).toBe(403);
  });

  test('signing out, a new password and a block each end a session on every node', async () => {
    const { id, credentials } = await newUser();
    const [left, changer, bystander] = await Promise.all([0, 1, 2].map(() => signIn(app, credentials)));
    const copy = onSecond(left);
    expect(await whoIs(copy)).toBe(credentials.email);
    await left.ok('DELETE', '/session');
    expect(await whoIs(copy)).toBeUndefined();

    const change = (currentPassword) =>
      changer.send('PUT', '/account/password', { currentPassword, password: 'a newer password' });
    expect((await change('wrong')).status).toBe(400);
    await change(credentials.password);
    expect([await whoIs(onSecond(changer)), await whoIs(onSecond(bystander))]).toEqual([credentials.email, undefined]);

    for (const blocked of [true, false]) await owner.ok('PUT', `/users/${id}`, { blocked });
    expect(await whoIs(onSecond(changer))).toBeUndefined();
  });

  test('a session ends when it is old, or has been idle', async () => {
    const db = await openDatabase(app.database.config, { appDir: app.dir, log: memoryLog() });
    const { id, credentials } = await newUser();
    for (const [column, days] of [
      ['started_at', 15],
      ['seen_at', 4],
    ] as const) {
      const client = await signIn(app, credentials);
      await db.write(`update mortise_sessions set ${column} = ? where user_id = ?`, [
        Date.now() - days * 86_400_000,
        id,
      ]);
      expect(await whoIs(client)).toBeUndefined();
    }
    await db.close();
  });

  test('five wrong passwords, on any node and in any letter case, stop further attempts for that account', async () => {
    const { credentials } = await newUser();
    const attempts = Array.from({ length: 8 }, (_, index) =>
      index % 2
        ? panelClient(app).send('POST', '/session', { ...credentials, password: 'wrong' })
        : panelClient(second).send('POST', '/session', { email: credentials.email.toUpperCase(), password: 'wrong' }),
    );
    expect((await Promise.all(attempts)).filter(({ status }) => status === 401)).toHaveLength(5);
    expect((await panelClient(app).send('POST', '/session', credentials)).status).toBe(429);
    expect(await whoIs(await signIn(app, OWNER))).toBe(OWNER.email);
  });
});

describe('serving', () => {
  let app;
  beforeAll(async () => void (app = await startApp()));
  afterAll(() => app?.stop());

  async function configure(admin, server = {}) {
    app.write({
      'config/admin.js': `module.exports = ${JSON.stringify(admin)};`,
      'config/server.cjs': `module.exports = ${JSON.stringify(server)};`,
    });
    await app.restart();
  }
  const statusOf = async (path) => (await app.fetch(path)).status;

  test('every screen gets the page, under a policy that allows no inline or foreign script', async () => {
    const page = await app.fetch('/admin/content/api::a.b/xyz');
    expect(page.headers.get('Content-Security-Policy')).toMatch(
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    const script = await app.fetch(`/admin/${/src="\.\/([^"]+)"/.exec(await page.text())[1]}`);
    expect([script.headers.get('Content-Type'), script.headers.get('Content-Encoding')]).toEqual([
      expect.stringContaining('javascript'),
      'gzip',
    ]);
    expect([await statusOf('/admin/_assets/..%2Findex.html'), await statusOf('/admin/_api/nothing')]).toEqual([
      404, 404,
    ]);
  });

  test('admin.url moves it, also behind a proxy that strips a path', async () => {
    await configure({ url: 'studio/' }, { url: 'https://example.com/cms' });
    expect(await (await app.fetch('/studio')).text()).toContain('<base href="/cms/studio/" />');
    expect(await statusOf('/admin')).toBe(404);
    expect(await panelClient(app, '/studio').ok('GET', '/session')).toEqual({ admin: null, needsSetup: true });
  });

  test('at the root it leaves the Content API and uploads alone', async () => {
    await configure({ url: '/' });
    expect(await Promise.all(['/', '/tokens', '/api/nothing', '/uploads/a.png'].map(statusOf))).toEqual([
      200, 200, 404, 404,
    ]);
  });

  test("a catch-all route that the app adds in its bootstrap does not hide the panel's API", async () => {
    app.write({
      'src/index.js': `module.exports = { bootstrap: ({ strapi }) => void strapi.server.routes([
        { method: 'GET', path: '/(.*)', config: { auth: false }, handler: () => 'the app' }]) };`,
    });
    await configure({});
    const read = () => panelClient(app).ok('GET', '/session');
    const replies = [...(await Promise.all([read(), read()])), await read()];
    expect(replies).toEqual(Array(3).fill({ admin: null, needsSetup: true }));
    app.write({ 'src/index.js': 'module.exports = {};' });
  });

  test('serveAdminPanel: false turns off its pages and its API', async () => {
    await configure({ serveAdminPanel: false });
    expect([await statusOf('/admin'), await statusOf('/admin/_api/session')]).toEqual([404, 404]);
  });
});

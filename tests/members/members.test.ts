import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { hashSync } from 'bcryptjs';
import jwt from 'jsonwebtoken';
import { startApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { PASSWORD, startSite, USER } from './fixture.ts';

const NEW = 'Another-password-2';

describe.each(dialects)('members on %s', (dialect) => {
  let app;
  beforeAll(async () => {
    app = await startSite(dialect);
    await app.grant('authenticated', { 'user.state': null, 'product.find': null });
  });
  afterAll(() => app?.stop());

  const post = (path, body, token, headers) => app.call('POST', path, token, body, headers);
  const reset = (code, password = NEW) =>
    post('auth/reset-password', { code, password, passwordConfirmation: password });
  const sql = (id, changes) =>
    app.run(`(strapi, [id, changes]) => strapi.db.connection('up_users').where({ id }).update(changes)`, [id, changes]);
  async function resetCode(name) {
    await post('auth/forgot-password', { email: `${name}@example.com` });
    return /code=(\w+)/.exec((await app.lastMail()).text)[1];
  }

  describe('accounts', () => {
    test('a visitor registers and signs in, and the app sees the member but cannot send the hash by accident', async () => {
      const { user } = await app.member('ida', { email: 'Ida@Example.com', nickname: 'I' });
      expect(user).toMatchObject({ email: 'ida@example.com', nickname: 'I', confirmed: true, provider: 'local' });
      const { body } = await app.get(`state?password=${PASSWORD}`, (await app.signIn('IDA@example.com')).body.jwt);
      expect(body).toMatchObject({
        strategy: 'users-permissions',
        matches: true,
        user: { role: { type: 'authenticated' } },
      });
      expect(JSON.stringify([user, body])).not.toMatch(/password|token/i);
      expect((await app.signIn('ida', 'wrong')).body).toEqual((await app.signIn('nobody')).body);
    });

    test.each([
      [{ role: 1 }, 'Invalid parameters: role'],
      [{ email: 'no-address' }, 'email must be a valid email'],
      [{ username: { $ne: '' } }, 'username must be a `string` type'],
      [{ password: 'é'.repeat(37) }, 'less than 73 bytes'],
      [{ password: 'short' }, 'password'],
      [{ email: 'IDA@example.com' }, 'already taken'],
      [{ username: 'Ida@example.com' }, 'already taken'],
    ])('registration refuses %j', async (more, message) => {
      const { status, body } = await app.register('refused', more);
      expect([status, body.error.message]).toEqual([400, expect.stringContaining(message)]);
    });

    test('of several registrations at once with one address, one succeeds', async () => {
      const replies = await Promise.all(
        ['a', 'b', 'c'].map((n) => app.register(`twin-${n}`, { email: 'twin@example.com' })),
      );
      expect(replies.filter(({ status }) => status === 200)).toHaveLength(1);
    });

    test('an address is confirmed once by mail, where the name stays text', async () => {
      await app.setAdvanced({ email_confirmation: true });
      await app.run(`async (strapi) => {
        const store = strapi.store({ type: 'plugin', name: 'users-permissions', key: 'email' });
        const value = await store.get();
        value.email_confirmation.options.message += '<%= USER.nickname %>';
        await store.set({ value });
      }`);
      expect(await app.member('unsure', { nickname: '<b>' })).not.toHaveProperty('jwt');
      expect((await app.signIn('unsure')).body.error.message).toMatch('not confirmed');
      const { html } = await app.lastMail();
      expect(html).toMatch(/&lt;b&gt;$/);
      const link = /auth\/email-confirmation\?confirmation=\w+/.exec(html)[0];
      expect([(await app.get(link)).status, (await app.get(link)).status]).toEqual([302, 400]);
      expect((await app.signIn('unsure')).status).toBe(200);
      await app.setAdvanced({ email_confirmation: false });
    });

    test('an address that the reply leaves out still gets its confirmation', async () => {
      await app.setAdvanced({ email_confirmation: true });
      await app.run(`(strapi) => void strapi.sanitizers.add('content-api.output', () => (entity) =>
        entity?.username === 'discreet' ? { ...entity, email: undefined } : entity)`);
      expect((await app.member('discreet')).user).not.toHaveProperty('email');
      const { to, html } = await app.lastMail();
      const link = /auth\/email-confirmation\?confirmation=\w+/.exec(html)[0];
      expect([to, (await app.get(link)).status]).toEqual(['discreet@example.com', 302]);
      await app.setAdvanced({ email_confirmation: false });
    });

    test('a reset code is stored as a hash, can be looked up by the app, and works once', async () => {
      const old = await app.member('forgetful');
      const code = await resetCode('forgetful');
      const stored = await app.run(
        `async (strapi, code) => (await strapi.db.query('${USER}').findOne({ where: { resetPasswordToken: code } })).resetPasswordToken`,
        code,
      );
      expect(stored).not.toContain(code.slice(0, 20));
      expect((await reset(stored)).status).toBe(400);
      const replies = await Promise.all([reset(code), reset(code)]);
      expect(replies.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 400]);
      const renewed = replies.find(({ status }) => status === 200).body.jwt;
      expect([await app.statusOf(old.jwt), await app.statusOf(renewed)]).toEqual([401, 200]);
    });

    test('a reset code ends when the password or the address is changed in another way', async () => {
      const { user } = await app.member('changed');
      for (const change of [{ password: 'Set-by-an-admin-3' }, { email: 'changed-again@example.com' }]) {
        const code = await resetCode('changed');
        await app.edit(user.id, change);
        expect((await reset(code)).status).toBe(400);
      }
    });

    test('a reset code expires, and one that the app stored works', async () => {
      const { user } = await app.member('late');
      await app.configure('resetCodeLifespan', -1);
      const code = await resetCode('late');
      await app.configure('resetCodeLifespan', 3600);
      for (const tried of [code, `${code.slice(0, 64)}ffffffffffff`]) expect((await reset(tried)).status).toBe(400);
      await app.edit(user.id, { resetPasswordToken: 'made-by-the-app' });
      expect((await reset('made-by-the-app')).status).toBe(200);
    });

    test('attempts are counted for a route, and wrong passwords for an account', async () => {
      await app.configure('ratelimit', { interval: { min: 1 }, max: 2 });
      const replies = [];
      for (const email of ['a', 'b', 'c']) replies.push(await post('auth/local', { email }));
      expect(replies.map(({ status }) => status)).toEqual([400, 400, 429]);
      expect(Number(replies[2].headers.get('retry-after'))).toBeGreaterThan(0);
      await app.configure('ratelimit', { max: 0 });
      const guesses = await Promise.all(Array.from({ length: 26 }, () => app.signIn('ida', 'wrong')));
      expect(guesses.filter(({ status }) => status === 429)).toHaveLength(1);
      await app.configure('ratelimit', { enabled: false });
    });
  });

  describe('sessions', () => {
    const query = (id, data) =>
      app.run(`(strapi, [id, data]) => strapi.db.query('${USER}').updateMany({ where: { id }, data })`, [id, data]);

    test.each([
      [
        'the route',
        ({ jwt: token }) =>
          post('auth/change-password', { currentPassword: PASSWORD, password: NEW, passwordConfirmation: NEW }, token),
      ],
      ['the service', ({ user }) => app.edit(user.id, { password: NEW })],
      ['db.query with a hash', ({ user }) => query(user.id, { password: hashSync(NEW, 4) })],
      ['SQL', ({ user }) => sql(user.id, { password: hashSync(NEW, 4) })],
    ])('a password that is changed through %s ends older sessions', async (way, change) => {
      const member = await app.member(way.replace(/\W/g, '-'));
      expect(await app.statusOf(member.jwt)).toBe(200);
      await change(member);
      if (way === 'SQL') await until(async () => (await app.statusOf(member.jwt)) === 401);
      const { body } = await app.signIn(member.user.username, NEW);
      expect([await app.statusOf(member.jwt), await app.statusOf(body.jwt)]).toEqual([401, 200]);
    });

    test('a block ends sessions for good, and other changes show at once and end none', async () => {
      const { jwt: token, user } = await app.member('rude');
      expect(await app.statusOf(token)).toBe(200);
      await app.edit(user.id, { nickname: 'R' });
      expect((await app.get('state', token)).body.user.nickname).toBe('R');
      await app.edit(user.id, { blocked: true });
      expect((await app.signIn('rude')).body.error.message).toMatch('blocked');
      await app.edit(user.id, { blocked: false });
      expect(await app.statusOf(token)).toBe(401);
    });

    test('a token from another service needs the secret, an id and an unexpired time', async () => {
      const { id } = (await app.member('foreign')).user;
      const tokens = [
        jwt.sign({ id }, 'a-test-secret'),
        jwt.sign({ id }, 'another'),
        jwt.sign({ id }, 'a-test-secret', { expiresIn: -1 }),
        jwt.sign({ id }, null, { algorithm: 'none' }),
        jwt.sign({ id: { $gt: 0 } }, 'a-test-secret'),
      ];
      expect(await Promise.all(tokens.map(app.statusOf))).toEqual([200, 401, 401, 401, 401]);
    });

    test('a refresh token is exchanged once, and ends with a sign-out or a new password', async () => {
      const legacy = await app.member('mobile');
      await app.configure('jwtManagement', 'refresh');
      const refresh = ({ refreshToken }) => post('auth/refresh', { refreshToken });
      const [first, other] = [(await app.signIn('mobile')).body, (await app.signIn('mobile')).body];
      expect(await Promise.all([first.jwt, first.refreshToken, legacy.jwt].map(app.statusOf))).toEqual([200, 401, 401]);
      const second = (await refresh(first)).body;
      expect((await refresh(first)).status).toBe(401);
      expect((await app.get('auth/sessions', second.jwt)).body.data.map(({ current }) => current)).toEqual([
        true,
        false,
      ]);
      await post('auth/logout', {}, second.jwt);
      expect((await refresh(second)).status).toBe(401);

      const inCookie = await post('auth/refresh', other, undefined, { 'x-strapi-refresh-cookie': 'httpOnly' });
      expect(Object.keys(inCookie.body)).toEqual(['jwt']);
      const cookie = inCookie.headers
        .getSetCookie()
        .map((line) => line.split(';')[0])
        .join('; ');
      const third = (await post('auth/refresh', {}, undefined, { cookie })).body;
      expect(await app.statusOf(third.jwt)).toBe(200);
      await app.edit(legacy.user.id, { password: NEW });
      expect([await app.statusOf(third.jwt), (await refresh(third)).status]).toEqual([401, 401]);
      await app.configure('jwtManagement', 'legacy-support');
    });
  });

  describe('roles', () => {
    test('the Public role is the anonymous grants, and drafts need their own', async () => {
      const access = (method, scope) =>
        app.run(`(strapi, scope) => strapi.access.contentApi.${method}([scope])`, scope);
      expect((await app.get('products')).status).toBe(403);
      await app.grant('public', { 'product.find': null });
      expect([(await app.get('products')).status, (await app.get('products?status=draft')).status]).toEqual([200, 403]);
      await access('grantAnonymous', 'api::product.product.readDrafts');
      expect((await app.get('products?status=draft')).status).toBe(200);
      await access('revokeAnonymous', 'api::product.product.find');
      expect((await app.get('products')).status).toBe(403);
    });

    test('grants from before members were turned on move to the Public role', async () => {
      await app.run(
        `(strapi) => strapi.db.write("insert into mortise_anonymous_grants values ('api::line.line.find')")`,
      );
      await app.run(`(strapi) => strapi.access.contentApi.moveAnonymousGrantsToRole()`);
      expect((await app.get('lines')).status).toBe(200);
      await app.run(`(strapi) => strapi.access.contentApi.revokeAnonymous(['api::line.line.find'])`);
      expect((await app.get('lines')).status).toBe(403);
    });

    test('roles are managed over HTTP, and an update keeps the limits and permissions that it leaves out', async () => {
      const { jwt: token, user } = await app.member('manager');
      const actions = ['find', 'findOne', 'createRole', 'updateRole', 'deleteRole'].map((name) => [
        `role.${name}`,
        null,
      ]);
      await app.edit(user.id, { role: await app.grant('manager', Object.fromEntries(actions)) });
      const call = (method, path, body) => app.call(method, `users-permissions/roles${path}`, token, body);
      const tree = (find) => ({ 'api::order': { controllers: { order: { find: { enabled: true, ...find } } } } });
      expect(
        (await call('POST', '', { name: 'Bad', permissions: tree({ ownedBy: 'product' }) })).body.error.message,
      ).toMatch('buyer');
      await call('POST', '', { name: 'Café Guests', permissions: tree({ ownedBy: 'buyer' }) });
      const { id, type } = (await call('GET', '')).body.roles.at(-1);
      expect(type).toBe('cafe_guests');
      for (const body of [{ permissions: tree() }, { name: 'Guests' }]) await call('PUT', `/${id}`, body);
      const { order } = (await call('GET', `/${id}`)).body.role.permissions['api::order'].controllers;
      expect(order).toMatchObject({ find: { enabled: true, ownedBy: 'buyer' }, create: { enabled: false } });
      expect([(await call('DELETE', `/${id}`)).status, (await call('GET', `/${id}`)).status]).toEqual([200, 404]);
    });
  });

  describe('admins and agents', () => {
    test('a wildcard does not cover members, and a grant by name shows no secret', async () => {
      await app.member('watched');
      await resetCode('watched');
      const seen = await app.run(`async (strapi) => {
        const { access, content } = strapi;
        const owner = await access.users.create({ email: 'owner@example.com', roles: ['super-admin'], isActive: true });
        const read = async (permissions) => {
          const { ability } = await access.callerForDraft(owner.id, permissions, ['*']);
          const documents = strapi.documents.as(content.guardFor(ability))('${USER}');
          return documents.findFirst({ filters: { username: 'watched' } }).then(Object.getOwnPropertyNames, (error) => error.name);
        };
        const action = 'plugin::content-manager.explorer.read';
        return [await read(['*']), await read([{ action, subject: '*' }]), await read([{ action, subject: '${USER}' }])];
      }`);
      expect(seen).toEqual(['ForbiddenError', 'ForbiddenError', expect.arrayContaining(['email'])]);
      expect(seen[2].join()).not.toMatch(/password|token/i);
    });

    test('a member whom a tool creates or edits can sign in, and cannot take the address of another', async () => {
      await app.member('holder');
      const token = await app.run(`async (strapi) => {
        const owner = await strapi.access.users.create({ email: 'tools@example.com', roles: ['super-admin'], isActive: true });
        const adminPermissions = ['read', 'create', 'update'].map((verb) => ({ action: 'plugin::content-manager.explorer.' + verb, subject: '${USER}' }));
        return (await strapi.service('admin::api-token-admin').create({ name: 'support', adminPermissions }, owner)).accessKey;
      }`);
      const tool = async (verb, args) => {
        const params = { name: `${verb}_plugin-users-permissions_user`, arguments: args };
        const reply = await app.fetch('/mcp', {
          method: 'POST',
          headers: {
            'content-type': 'application/json',
            accept: 'application/json, text/event-stream',
            authorization: `Bearer ${token}`,
          },
          body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
        });
        return (await reply.json()).result;
      };
      const created = await tool('create', { data: { username: 'made', email: 'Made@Example.com' } });
      const { id, documentId } = created.structuredContent.data;
      await app.edit(id, { password: PASSWORD });
      expect((await app.signIn('made@example.com')).status).toBe(200);

      await tool('update', { documentId, data: { email: 'Moved@Example.com' } });
      expect((await app.signIn('Moved@Example.com')).status).toBe(200);
      const data = { username: 'made', email: 'HOLDER@example.com' };
      for (const refused of [await tool('update', { documentId, data }), await tool('create', { data })])
        expect(refused.content[0].text).toContain('Email already taken');
      const renamed = await tool('update', { documentId, data: { username: 'holder@example.com' } });
      expect(renamed.content[0].text).toContain('Username already taken');
    });

    test('of two changes of one password at once, only one succeeds', async () => {
      const { jwt: token } = await app.member('hurried');
      const change = (password) =>
        post('auth/change-password', { currentPassword: PASSWORD, password, passwordConfirmation: password }, token);
      const replies = await Promise.all([change(NEW), change(`${NEW}!`)]);
      expect(replies.filter(({ status }) => status === 200)).toHaveLength(1);
    });

    test('revisions hold no secret, and restoring one keeps the password', async () => {
      const { user } = await app.member('restored');
      await app.edit(user.id, { nickname: 'later', password: NEW });
      const snapshots = await app.run(
        `async (strapi, { documentId }) => {
          const rows = await strapi.db.select('select id, document_id, snapshot from mortise_revisions where type = ? order by id', ['${USER}']);
          await strapi.documents('${USER}').restore({ documentId, revisionId: rows.find((row) => row.document_id === documentId).id });
          return JSON.stringify(rows);
        }`,
        user,
      );
      expect(snapshots).not.toMatch(/\$2[aby]\$|sha256:|made-by-the-app/);
      expect((await app.signIn('restored', NEW)).body.user.nickname).toBeNull();
    });
  });
});

test.each([
  ['production has no real secret', {}, 'Set JWT_SECRET'],
  [
    "an extension imports a file of Strapi's plugin",
    {
      'src/extensions/users-permissions/strapi-server.js': `require('@strapi/plugin-users-permissions/server/register');`,
    },
    "Call strapi.plugin('users-permissions')",
  ],
])('the start says what to do when %s', async (_, more, advice) => {
  const files = { 'config/plugins.js': `module.exports = { 'users-permissions': true };`, ...more };
  await expect(startApp({ files, env: { NODE_ENV: 'production', JWT_SECRET: 'tobemodified' } })).rejects.toThrow(
    advice,
  );
});

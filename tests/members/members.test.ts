import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { hashSync } from 'bcryptjs';
import jwt from 'jsonwebtoken';
import { startApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { PASSWORD, startSite, USER } from './fixture.ts';

const NEW = 'Another-password-2';
const names = (documents) => documents.map(({ name }) => name);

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
  const setAdvanced = (changes) =>
    app.run(
      `async (strapi, changes) => {
        const store = strapi.store({ type: 'plugin', name: 'users-permissions', key: 'advanced' });
        await store.set({ value: { ...(await store.get()), ...changes } });
      }`,
      changes,
    );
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
      await setAdvanced({ email_confirmation: true });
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
      await setAdvanced({ email_confirmation: false });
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

  describe('own documents', () => {
    let ann, bob, anns, bobs, product;
    const send = (member, method, path, data) => app.call(method, path, member.jwt, data && { data });
    const list = async (path) => (await app.get(path, ann.jwt)).body;

    beforeAll(async () => {
      const own = ['find', 'findOne', 'create', 'update', 'delete', 'cancel'].map((name) => [`order.${name}`, 'buyer']);
      const role = await app.grant('customer', {
        ...Object.fromEntries(own),
        'order.all': null,
        'order.catalog': null,
        'product.find': null,
        'product.update': null,
        'role.find': null,
        'line.find': 'order.buyer',
        'line.create': 'order.buyer',
        'user.find': 'id',
        'user.count': null,
        'user.update': 'id',
        'user.destroy': 'id',
      });
      [ann, bob] = [await app.member('ann'), await app.member('bob')];
      for (const { user } of [ann, bob]) await app.edit(user.id, { role });
      product = await app.run(
        `(strapi) => strapi.documents('api::product.product').create({ data: { name: 'saw' }, status: 'published' })`,
      );
      const order = async (member) =>
        (
          await send(member, 'POST', 'orders', {
            name: member.user.username,
            product: product.documentId,
            buyer: ann.user.id,
          })
        ).body.data;
      [anns, bobs] = [await order(ann), await order(bob)];
    });

    test("lists, counts, populates and filters leave out others' documents", async () => {
      expect(await list('orders')).toMatchObject({ data: [{ name: 'ann' }], meta: { pagination: { total: 1 } } });
      expect(names((await list('products?populate=orders')).data[0].orders)).toEqual(['ann']);
      expect((await list('products?populate[orders][count]=true')).data[0].orders).toEqual({ count: 1 });
      expect((await list('products?filters[orders][name]=bob')).data).toEqual([]);
      expect((await list('orders?filters[$or][0][name]=bob&filters[$or][1][name]=x')).data).toEqual([]);
      expect(names(await list('all-orders'))).toEqual(['ann']);
      expect([(await list('users')).map(({ username }) => username), await list('users/count')]).toEqual([['ann'], 1]);
    });

    test("a polymorphic relation leaves out others' documents, also where the app's code read it", async () => {
      const pinned = [anns, bobs].map(({ documentId }) => ({ __type: 'api::order.order', documentId }));
      await app.run(`(strapi, input) => strapi.documents('api::product.product').update(input)`, {
        documentId: product.documentId,
        data: { pinned },
        status: 'published',
      });
      expect(names((await list('products?populate=pinned')).data[0].pinned)).toEqual(['ann']);
      expect(names((await list('catalog'))[0].pinned)).toEqual(['ann']);
    });

    test.each([
      ['GET', ''],
      ['PUT', ''],
      ['DELETE', ''],
      ['POST', '/cancel'],
    ])("%s of another's document%s is not found", async (method, rest) => {
      expect(
        (await send(ann, method, `orders/${bobs.documentId}${rest}`, method === 'PUT' && { name: 'x' })).status,
      ).toBe(404);
    });

    test("a document cannot be given away, taken over or attached to another's", async () => {
      expect((await send(ann, 'PUT', `orders/${anns.documentId}`, { buyer: null })).status).toBe(403);
      expect((await send(ann, 'POST', 'lines', { order: bobs.documentId })).status).toBe(400);
      expect((await send(ann, 'POST', 'lines', { name: 'of nobody' })).status).toBe(403);
      expect((await send(ann, 'POST', 'lines', { order: anns.documentId })).status).toBe(201);
      await send(ann, 'PUT', `products/${product.documentId}`, { orders: [] });
      expect((await app.get('orders?populate=product', bob.jwt)).body.data[0].product.name).toBe('saw');
    });

    test('a member edits their own record, but not its role, state, private fields or links to owned documents', async () => {
      const put = async ({ user }, body) => (await app.call('PUT', `users/${user.id}`, ann.jwt, body)).status;
      expect([await put(ann, { nickname: 'A' }), await put(bob, { nickname: 'A' })]).toEqual([200, 404]);
      for (const body of [
        { role: 1 },
        { confirmed: false },
        { credit: 9 },
        { password: NEW },
        { resetPasswordToken: 'x' },
        { orders: [] },
      ])
        expect([400, 403]).toContain(await put(ann, body));
      expect((await send(ann, 'DELETE', `users/${bob.user.id}`)).status).toBe(404);
    });

    test("a member cannot join a team to own its documents, or link others' documents to their own team", async () => {
      const { theirs, own, note } = await app.run(
        `async (strapi, id) => {
          const create = async (name, data) => (await strapi.documents('api::' + name + '.' + name).create({ data })).documentId;
          const note = await create('note', {});
          return { note, theirs: await create('team', { notes: [note] }), own: await create('team', { members: [id] }) };
        }`,
        ann.user.id,
      );
      const edit = async () => (await send(ann, 'PUT', `notes/${note}`, { name: 'taken' })).status;
      const ofTeam = 'teams.members';
      await app.grant('customer', {
        'team.find': null,
        'note.find': null,
        'note.update': ofTeam,
        'note.create': ofTeam,
      });
      expect([(await app.call('PUT', `users/${ann.user.id}`, ann.jwt, { team: theirs })).status, await edit()]).toEqual(
        [403, 404],
      );
      await app.grant('customer', { 'team.create': 'members', 'team.update': 'members' });
      expect([(await send(ann, 'PUT', `teams/${own}`, { notes: [note] })).status, await edit()]).toEqual([403, 404]);
      expect([(await send(ann, 'POST', 'teams', { notes: [note] })).status, await edit()]).toEqual([403, 404]);
      expect((await send(ann, 'POST', 'notes', { teams: [own] })).status).toBe(201);
      expect((await send(ann, 'PUT', `teams/${own}`, { name: 'ours' })).status).toBe(200);
    });

    test('a new locale of an own document has the same owner', async () => {
      await app.run(`(strapi) => strapi.plugin('i18n').service('locales').create({ code: 'fr', name: 'French' })`);
      await app.grant('customer', { 'review.find': 'author', 'review.update': 'author' });
      const { documentId } = await app.run(
        `(strapi, author) => strapi.documents('api::review.review').create({ data: { author } })`,
        ann.user.id,
      );
      for (const data of [{ name: 'un', author: null }, { name: 'deux' }]) {
        expect((await send(ann, 'PUT', `reviews/${documentId}?locale=fr`, data)).status).toBe(200);
        expect(names((await list('reviews?locale=fr')).data)).toEqual([data.name]);
      }
    });

    test("a member cannot sign in under another's address, or replace an address that was verified", async () => {
      const put = async (body) => (await app.call('PUT', `users/${ann.user.id}`, ann.jwt, body)).status;
      expect([await put({ username: 'bob@example.com' }), (await app.signIn('bob@example.com')).status]).toEqual([
        400, 200,
      ]);
      await setAdvanced({ email_confirmation: true });
      const whileConfirming = [await put({ email: 'ceo@example.com' }), await put({ email: 'Ann@example.com' })];
      await setAdvanced({ email_confirmation: false });
      await app.edit(ann.user.id, { provider: 'google' });
      const withProvider = await put({ email: 'ceo@example.com' });
      await app.edit(ann.user.id, { provider: 'local' });
      expect([...whileConfirming, withProvider, await put({ email: 'anna@example.com' })]).toEqual([
        403, 200, 403, 200,
      ]);
    });

    test('a role reads all that is published and only its own drafts', async () => {
      await app.grant('customer', { 'product.create': 'seller', 'product.readDrafts': 'seller' });
      for (const member of [ann, bob])
        await send(member, 'POST', 'products?status=draft', { name: member.user.username });
      expect(names((await list('products?status=draft')).data)).toEqual(['ann']);
      expect(names((await list('products')).data)).toEqual(['saw']);
    });

    test("an upload cannot be attached to another's document, or replace a file", async () => {
      await app.grant('customer', { 'plugin::upload.content-api.upload': null });
      async function upload(query, fields = {}) {
        const body = new FormData();
        for (const [name, value] of Object.entries({ ...fields, files: new File(['paid'], 'receipt.txt') }))
          body.set(name, value);
        const headers = { authorization: `Bearer ${ann.jwt}` };
        return (await app.fetch(`/api/upload${query}`, { method: 'POST', headers, body })).status;
      }
      const attach = ({ id }) => upload('', { ref: 'api::order.order', refId: id, field: 'receipt' });
      expect([await attach(anns), await attach(bobs), await upload('?id=1')]).toEqual([201, 404, 403]);
    });

    test('the owner may change and delete', async () => {
      expect((await send(bob, 'PUT', `orders/${bobs.documentId}`, { name: 'b' })).body.data.name).toBe('b');
      expect((await send(bob, 'POST', `orders/${bobs.documentId}/cancel`)).status).toBe(200);
      expect((await send(bob, 'DELETE', `orders/${bobs.documentId}`)).status).toBe(204);
      expect((await send(bob, 'DELETE', `users/${bob.user.id}`)).status).toBe(200);
      expect(await app.statusOf(bob.jwt)).toBe(401);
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

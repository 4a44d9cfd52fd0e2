import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { hasScope, MCP_USE, SUPER_ADMIN_ONLY } from '../../packages/access/index.ts';
import { dialects, openScratch } from '../support/databases.ts';
import { addHolder, addToken, addUser, ARTICLE, callerWith, GUIDE, openAccess, READ, UPDATE } from './fixture.ts';

describe.each(dialects)('tokens on %s', (dialect) => {
  let scratch, access, admin;
  beforeAll(async () => {
    scratch = await openScratch(dialect);
    access = await openAccess(scratch.db);
    admin = await addUser(access, 'super-admin');
  });
  afterAll(() => scratch.close());

  test('a secret gives its caller, and is stored nowhere', async () => {
    const { id, name, accessKey } = await addToken(access, admin, ['plugin::shop.read']);
    const [caller, again] = await Promise.all([access.authenticate(accessKey), access.authenticate(accessKey)]);
    expect(caller).toMatchObject({ user: { id: 1, isSuperAdmin: true }, token: { id, name, scopes: ['*'] } });
    expect(again).toBe(caller);
    expect(caller.ability.can('plugin::shop.read')).toBe(true);
    expect(caller.ability.can(READ, ARTICLE)).toBe(false);
    expect(JSON.stringify(await scratch.db.select('select * from mortise_tokens'))).not.toContain(accessKey.slice(4));
    // The use is recorded in the background.
    while (!(await access.tokens.getById(id)).lastUsedAt) await sleep(10);
  });

  test('nothing but the secret authenticates', async () => {
    const { id, name } = await addToken(access, admin, ['*']);
    const [{ secret_hash }] = await scratch.db.select('select secret_hash from mortise_tokens where id = ?', [id]);
    const rest = await access.contentApi.tokens.create({ name: 'not for MCP', type: 'full-access' });
    for (const guess of ['', String(id), name, secret_hash, `mrt_${secret_hash}`, 'user 1', '\0', rest.accessKey])
      expect(await access.authenticate(guess)).toBeUndefined();
  });

  test.each([
    ['revoking', ({ token }) => access.tokens.revoke(token.id)],
    ['rotating', ({ token }) => access.tokens.regenerate(token.id)],
    ['blocking the owner', ({ user }) => access.users.updateById(user.id, { blocked: true })],
    ['deactivating the owner', ({ user }) => access.users.updateById(user.id, { isActive: false })],
    ['deleting the owner', ({ user }) => access.users.deleteById(user.id)],
  ])('%s stops a token at once', async (_, stop) => {
    const user = await addUser(access, 'editor');
    const token = await addToken(access, user, ['*']);
    expect(await access.authenticate(token.accessKey)).toBeDefined();
    await stop({ user, token });
    expect(await access.authenticate(token.accessKey)).toBeUndefined();
  });

  test('expiry, revocation and a lost permission reach another node', async () => {
    const other = await openAccess(await scratch.openAgain());
    const { user, role } = await addHolder(access, [{ action: READ, subject: ARTICLE }]);
    const [kept, revoked] = [await addToken(access, user, ['*']), await addToken(access, user, ['*'])];
    expect(await other.authenticate(revoked.accessKey)).toBeDefined();
    expect((await other.authenticate(kept.accessKey)).ability.can(READ, ARTICLE)).toBe(true);
    await access.tokens.revoke(revoked.id);
    await access.roles.removePermissions(role.id, [READ]);
    const brief = await addToken(access, admin, ['*'], { lifespan: 900 });
    await access.authenticate(brief.accessKey);
    await sleep(1000);
    expect(await other.authenticate(revoked.accessKey)).toBeUndefined();
    expect((await other.authenticate(kept.accessKey)).ability.can(READ, ARTICLE)).toBe(false);
    expect(await access.authenticate(brief.accessKey)).toBeUndefined();
    await expect(access.callerForToken(brief.name)).rejects.toThrow(/is expired/);
    await expect(access.callerForToken(revoked.id)).rejects.toThrow(/is revoked/);
  });

  test('a token made in a transaction that rolls back never works', async () => {
    let secret;
    const failing = scratch.db.transaction(async () => {
      secret = (await addToken(access, admin, ['*'])).accessKey;
      expect(await access.authenticate(secret)).toBeDefined();
      throw new Error('undo');
    });
    await expect(failing).rejects.toThrow('undo');
    expect(await access.authenticate(secret)).toBeUndefined();
  });

  test('connecting depends on the owner, and being a super admin on the token', async () => {
    const viewer = await callerWith(access, await addUser(access, 'viewer'), ['*']);
    const narrow = await callerWith(access, admin, [{ action: READ, subject: ARTICLE }]);
    const full = await callerWith(access, admin, ['*']);
    expect([viewer, narrow, full].map(({ ability }) => ability.can(MCP_USE))).toEqual([false, true, true]);
    expect([viewer, narrow, full].map(({ ability }) => ability.can(SUPER_ADMIN_ONLY))).toEqual([false, false, true]);
  });

  test('scopes are by domain, and writing includes reading', async () => {
    const caller = await callerWith(access, admin, [], { scopes: ['shop:write', 'media:read'] });
    const asked = [
      ['shop', 'read'],
      ['shop', 'write'],
      ['media', 'read'],
      ['media', 'write'],
      ['other', 'read'],
    ];
    expect(asked.map((scope) => hasScope(caller, ...scope))).toEqual([true, true, true, false, false]);
  });

  test('the fingerprint follows permissions and scopes, not identity', async () => {
    const print = async (...given) => (await callerWith(access, admin, ...given)).fingerprint;
    const first = await print(['plugin::shop.read']);
    expect(await print(['plugin::shop.read'])).toBe(first);
    expect(await print(['plugin::shop.read'], { scopes: ['shop:read'] })).not.toBe(first);
    expect(await print([])).not.toBe(first);
  });

  test.each([
    [['plugin::shop.raed'], {}, /Did you mean "plugin::shop.read"/],
    [[{ action: READ, subject: 'api::artcle.article' }], {}, /Did you mean "api::article.article"/],
    [[READ], {}, /needs a subject/],
    [[{ action: READ, subject: ARTICLE, conditions: ['admin::is-creater'] }], {}, /Did you mean "admin::is-creator"/],
    [[{ action: READ, subject: ARTICLE, fields: ['title'] }], {}, /"fields"/],
    [[{ action: READ, subject: ARTICLE, properties: { field: ['title'] } }], {}, /"field"/],
    [[], { scopes: ['shop'] }, /domain:read/],
    [[], { scopes: [] }, /at least one/],
    [[], { lifespan: 0 }, /lifespan/],
    [[], { name: ' ' }, /name/],
    [[], { name: 'not for MCP' }, /already exists/],
  ])('refuses %j %j', async (permissions, more, message) => {
    await expect(addToken(access, admin, permissions, more)).rejects.toThrow(message);
  });

  test('a token cannot be asked to exceed its owner', async () => {
    const properties = { fields: ['title'], locales: ['en'] };
    const { user } = await addHolder(access, [{ action: READ, subject: GUIDE, properties }]);
    const refused = (permission, message) =>
      expect(addToken(access, user, [{ action: READ, subject: GUIDE, ...permission }])).rejects.toThrow(message);
    await refused({ action: UPDATE }, /does not hold: .*update/);
    await refused({ subject: ARTICLE }, /does not hold: .*article/);
    await refused({ properties: { fields: ['title', 'body'] } }, /fields: body/);
    await refused({ properties: { locales: ['en', 'fr'] } }, /locales: fr/);
  });

  test("only a super admin manages another user's tokens", async () => {
    const editor = await addUser(access, 'editor');
    const [own, foreign] = [await addToken(access, editor, []), await addToken(access, admin, ['*'])];
    await expect(addToken(access, editor, ['*'], { adminUserOwner: admin.id })).rejects.toThrow(/Only a super admin/);
    await expect(access.tokens.regenerate(foreign.id, editor)).rejects.toThrow(/Only a super admin/);
    expect((await access.tokens.list(editor)).map(({ id }) => id)).toEqual([own.id]);
    await access.tokens.revoke(own.id, admin);
    await expect(access.tokens.regenerate(own.id)).rejects.toThrow(/revoked/);
    expect((await addToken(access, editor, [], { name: own.name })).name).toBe(own.name);
  });

  describe('for the Content API', () => {
    const [find, create] = [`${ARTICLE}.find`, `${ARTICLE}.create`];
    const rights = (caller) => [caller.can(find), caller.can(create), caller.can(`${ARTICLE}.readDrafts`)];
    beforeAll(() => access.contentApi.registerScopes(() => [find, create]));

    test.each([
      ['read-only', undefined, [true, false, true]],
      ['full-access', undefined, [true, true, true]],
      ['custom', [find], [true, false, false]],
      ['custom', [create, `${ARTICLE}.readDrafts`], [false, true, true]],
    ])('%s %j', async (type, permissions, expected) => {
      const { id, accessKey } = await access.contentApi.tokens.create({ name: 'site', type, permissions });
      expect(rights(await access.contentApi.authenticate(accessKey))).toEqual(expected);
      await access.contentApi.tokens.revoke(id);
      expect(await access.contentApi.authenticate(accessKey)).toBeUndefined();
    });

    test('anonymous callers have only what they are granted', async () => {
      const { contentApi } = access;
      expect(rights(await contentApi.authenticate())).toEqual([false, false, false]);
      await contentApi.grantAnonymous([find]);
      expect(rights(await contentApi.authenticate())).toEqual([true, false, false]);
      for (const secret of ['', 'anonymous', (await addToken(access, admin, ['*'])).accessKey])
        expect(await contentApi.authenticate(secret)).toBeUndefined();
      await expect(contentApi.revokeAnonymous([`${ARTICLE}.fnd`])).rejects.toThrow(/Did you mean/);
      await contentApi.revokeAnonymous([find]);
      expect(rights(await contentApi.authenticate())).toEqual([false, false, false]);
    });

    test('opening it takes the content permissions', async () => {
      const viewer = await addUser(access, 'viewer');
      const { tokens } = access.contentApi;
      const token = await tokens.create({ name: 'by a viewer', type: 'read-only' }, viewer);
      await expect(tokens.update(token.id, { type: 'full-access' }, viewer)).rejects.toThrow(/do not hold/);
      await expect(access.contentApi.grantAnonymous([create], viewer)).rejects.toThrow(/do not hold/);
    });
  });
});

import { setTimeout as sleep } from 'node:timers/promises';
import { subject } from '@casl/ability';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { choosePermissions, MCP_USE, deniedBy } from '../../packages/access/index.ts';
import { dialects, openScratch } from '../support/databases.ts';
import {
  addHolder,
  addToken,
  addUser,
  ARTICLE,
  callerWith,
  DELETE,
  GUIDE,
  openAccess,
  READ,
  UPDATE,
} from './fixture.ts';

describe.each(dialects)('abilities on %s', (dialect) => {
  let scratch, access, admin;
  const reads = (conditions) => [{ action: READ, subject: ARTICLE, conditions }];
  beforeAll(async () => {
    scratch = await openScratch(dialect);
    access = await openAccess(scratch.db);
    admin = await addUser(access, 'super-admin');
    await access.conditions.register({ name: 'short', handler: () => ({ $or: [{ size: { $lt: 5 } }, { size: 99 }] }) });
  });
  afterAll(() => scratch.close());

  test("a token allows exactly what both it and its owner's current role allow", async () => {
    const some = (values) => fc.option(fc.subarray(values), { nil: undefined, freq: 2 });
    const permissions = fc.array(
      fc.record({
        action: fc.constantFrom(READ, UPDATE),
        subject: fc.constantFrom(ARTICLE, GUIDE, '*'),
        properties: fc.record({ fields: some(['title', 'seo', 'seo.image']), locales: some(['en', 'fr']) }),
        conditions: fc.subarray(['admin::is-creator', 'api::short']),
      }),
      { minLength: 1, maxLength: 4 },
    );
    const { user, role } = await addHolder(access, []);
    const product = (...lists) =>
      lists.reduce((rows, list) => rows.flatMap((row) => list.map((item) => [...row, item])), [[]]);
    const questions = product(
      [READ, UPDATE],
      [ARTICLE, GUIDE],
      ['title', 'body', 'seo', 'seo.image', 'seo.metaTitle'],
      ['en', 'fr', 'de'],
      [user.id, 0],
      [1, 9],
    );
    const allows = (list, [action, uid, field, locale, creator, size]) =>
      list.some(
        ({ properties: { fields, locales }, conditions, ...permission }) =>
          permission.action === action &&
          [uid, '*'].includes(permission.subject) &&
          (fields?.some((path) => `${field}.`.startsWith(`${path}.`)) ?? true) &&
          (uid === ARTICLE || (locales?.includes(locale) ?? true)) &&
          (conditions.length === 0 || conditions.some((id) => (id === 'api::short' ? size < 5 : creator === user.id))),
      );

    const property = fc.asyncProperty(permissions, permissions, async (ofToken, ofOwner) => {
      await access.roles.assignPermissions(
        role.id,
        [READ, UPDATE].map((action) => ({ action, subject: '*' })),
      );
      const { accessKey } = await addToken(access, user, ofToken);
      await access.authenticate(accessKey);
      await access.roles.assignPermissions(role.id, ofOwner);
      const { ability } = await access.authenticate(accessKey);
      const wrong = questions.filter((question) => {
        const [action, uid, field, locale, id, size] = question;
        const allowed = ability.can(action, subject(uid, { locale, size, createdBy: { id } }), field);
        return allowed !== (allows(ofToken, question) && allows(ofOwner, question));
      });
      expect(wrong).toEqual([]);
    });
    await fc.assert(property, { seed: 7, numRuns: 80 });
  });

  test('the same-role condition follows who has the role', async () => {
    const { user, role } = await addHolder(access, reads(['admin::has-same-role-as-creator']));
    const colleague = await addUser(access, 'viewer');
    const mayRead = async () =>
      (await access.callerForUser(user.id)).ability.can(READ, subject(ARTICLE, { createdBy: { id: colleague.id } }));
    expect(await mayRead()).toBe(false);
    await access.users.updateById(colleague.id, { roles: [role.id] });
    expect(await mayRead()).toBe(true);
  });

  test("a plugin's condition is asked again, and grants nothing when it fails or is gone", async () => {
    let answer = () => true;
    await access.conditions.register({ plugin: 'shop', name: 'open', handler: async () => answer() });
    const { accessKey } = await addToken(access, admin, reads(['plugin::shop.open']));
    const mayRead = async () => (await access.authenticate(accessKey)).ability.can(READ, ARTICLE);
    expect(await mayRead()).toBe(true);
    answer = () => Promise.reject(new Error('The shop is away'));
    await sleep(600);
    expect(await mayRead()).toBe(false);
    answer = () => true;
    await access.conditions.delete('plugin::shop.open');
    expect(await mayRead()).toBe(false);
  });

  test('an action that is registered later is held by the super admin, and only once registered', async () => {
    const can = async () => (await access.callerForUser(admin.id)).ability.can('inventory:read');
    expect(await can()).toBe(false);
    await access.actions.register({ actionId: 'inventory:read', displayName: 'Read stock' });
    expect(await can()).toBe(true);
    await expect(access.actions.register({ actionId: 'inventory:read', displayName: 'x' })).rejects.toThrow(/twice/);
    await expect(access.actions.register({ uid: 'a b', displayName: 'x' })).rejects.toThrow(/uid/);
  });

  test('a ceiling and a policy narrow one ability, and tell which refuses', async () => {
    const caller = await callerWith(access, admin, ['*']);
    const narrow = access.narrowing({
      delegatedPermissions: ['*.read', { action: UPDATE, subject: ARTICLE }, { action: UPDATE, subject: GUIDE }],
      resourcePolicy: { write: ['!api::guide.*'], deniedFields: { 'api::*': ['seo'] } },
    });
    const narrowed = narrow(caller);
    expect(narrow(caller)).toBe(narrowed);
    expect(narrowed.fingerprint).not.toBe(caller.fingerprint);
    const asked = [
      [MCP_USE],
      ['plugin::shop.read'],
      [READ, GUIDE],
      [UPDATE, ARTICLE],
      [UPDATE, GUIDE],
      [DELETE, ARTICLE],
    ];
    expect(asked.map((each) => deniedBy(narrowed, ...each) ?? 'ok')).toEqual([
      'ok',
      'ok',
      'ok',
      'ok',
      'policy',
      'permission',
    ]);
    expect(['title', 'seo', 'seo.image'].map((field) => narrowed.ability.can(READ, ARTICLE, field))).toEqual([
      true,
      false,
      false,
    ]);
    const hidden = access.narrowing({ resourcePolicy: { read: [ARTICLE] } })(caller);
    expect([READ, UPDATE].map((action) => deniedBy(hidden, action, GUIDE))).toEqual(['policy', 'policy']);
    expect(deniedBy(access.narrowing({ resourcePolicy: { write: [] } })(caller), UPDATE, ARTICLE)).toBe('policy');
    expect(deniedBy(access.narrowing({ delegatedPermissions: [] })(caller), READ, ARTICLE)).toBe('permission');
  });

  test('a ceiling never adds a permission', async () => {
    const caller = await callerWith(access, await addUser(access, 'viewer'), reads([]));
    const { ability } = access.narrowing({ delegatedPermissions: ['*', { action: UPDATE, subject: ARTICLE }] })(caller);
    expect(ability.rules).toEqual([{ action: READ, subject: ARTICLE }]);
  });

  test.each([
    [{ read: ['!api::guid.guide'] }, /Did you mean "api::guide.guide"/],
    [{ deniedFields: { '*': ['titel'] } }, /Did you mean "title"/],
    [{ denied: {} }, /"denied"/],
  ])('refuses the policy %j', (resourcePolicy, message) => {
    expect(() => access.narrowing({ resourcePolicy })).toThrow(message);
  });

  test('a preset with limits keeps to them', async () => {
    const chosen = choosePermissions(access, { preset: 'Full', types: ['Guide'], fields: ['title'] });
    const { ability } = await callerWith(access, admin, chosen);
    const asked = [
      [UPDATE, GUIDE, 'title'],
      [DELETE, GUIDE],
      [UPDATE, GUIDE, 'body'],
      [READ, ARTICLE],
      ['plugin::shop.read'],
    ];
    expect(asked.map((each) => ability.can(...each))).toEqual([true, true, false, false, false]);
  });
});

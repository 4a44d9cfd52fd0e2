import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { may, startSite } from './site.ts';

const all = (area) => ['create', 'read', 'update', 'delete'].map((verb) => `admin::${area}.${verb}`);
const OWN_TOKENS = ['mcp:use', ...all('admin-tokens'), 'admin::admin-tokens.regenerate'];

describe.each(dialects)("the panel's API on %s", (dialect) => {
  let site, owner;

  beforeAll(async () => {
    site = await startSite({ dialect, mcp: { domains: { content: { approval: { publish: 'admin' } } } } });
    owner = site.owner;
  });
  afterAll(() => site?.stop());

  const statusOf = async (client, ...request) => (await client.send(...request)).status;

  test('the list of tools has views, and the names of permissions', async () => {
    const all = await owner.ok('GET', '/tools');
    const view = all.find(({ type, name }) => type === 'resource' && name === 'get_change_set');
    expect(view.uri).toMatch(/^ui:/);
    expect(view.permissions.at(-1).displayName).toEqual(expect.any(String));
  });

  test('a set says who merged and reverted it', async () => {
    const { id, owner: by } = await owner.ok(
      'GET',
      `/change-sets/${(await owner.ok('POST', '/change-sets', { title: 'Tags' })).id}`,
    );
    await owner.ok('POST', '/playground', { name: 'create_tag', args: { data: { name: 'Staged' }, changeSet: id } });
    const read = () => owner.ok('GET', `/change-sets/${id}`);
    await owner.ok('POST', `/change-sets/${id}/merge`, { seen: (await read()).version, publish: false });
    expect((await read()).reverted).toBeUndefined();
    await owner.ok('POST', `/change-sets/${id}/revert`, {});
    const step = { by, at: expect.stringMatching(/^\d{4}-/) };
    expect(await read()).toMatchObject({ merged: step, reverted: step });
  });

  test('a table offers no locale of a type that has none', async () => {
    const { fields } = await owner.ok('GET', '/tables/fields/api::article.article');
    expect(fields.filter((name) => name.endsWith('locale'))).toEqual(['locale']);
  });

  test('of two saves from the same version, one is refused', async () => {
    const { role } = await site.admin([may('read')]);
    const { version } = (await owner.ok('GET', '/roles')).find(({ id }) => id === role.id);
    const save = (name) =>
      statusOf(owner, 'PUT', `/roles/${role.id}`, { name, permissions: [] }, { 'X-Mortise-Version': version });
    expect(new Set(await Promise.all([save('First'), save('Second')]))).toEqual(new Set([200, 409]));
  });

  test('a role manager cannot take away what they do not hold', async () => {
    const manager = await site.admin([...all('roles'), may('read', 'article')]);
    const limited = may('update', 'tag', { properties: { fields: ['name'] } });
    const permissions = [may('read'), limited, 'mcp:use'];
    const { id, name } = await owner.ok('POST', '/roles', { name: 'Managed', permissions });
    const saved = (await manager.ok('PUT', `/roles/${id}`, { name, permissions: [] })).permissions;
    const kept = [may('read', 'tag'), may('read', 'home'), limited, { action: 'mcp:use' }];
    expect(saved).toEqual(expect.arrayContaining(kept.map((each) => expect.objectContaining(each))));
    expect(saved.filter(({ subject }) => ['*', 'api::article.article'].includes(subject))).toEqual([]);
    expect(await statusOf(manager, 'DELETE', `/roles/${id}`)).toBe(403);
  });

  test('an admin without permissions is refused everywhere', async () => {
    const nobody = await site.admin([]);
    const managed = ['tokens', 'api-tokens', 'users', 'roles', 'locales', 'webhooks'];
    const requests = [
      ...managed.flatMap((name) => [
        ['GET', `/${name}`],
        ['POST', `/${name}`],
        ['PUT', `/${name}/1`],
        ['DELETE', `/${name}/1`],
      ]),
      ...['api-grants', 'tools', 'playground', 'approvals', 'approvals/count'].map((name) => ['GET', `/${name}`]),
      ...['tokens/1/rotate', 'api-tokens/1/rotate', 'playground', 'approvals/abc'].map((name) => ['POST', `/${name}`]),
      ['PUT', '/api-grants'],
    ];
    for (const request of requests) expect([request, await statusOf(nobody, ...request)]).toEqual([request, 403]);
  });

  test('the tools shown for a draft are those that the token gets, and rotating or revoking ends its secret', async () => {
    const rights = {
      adminPermissions: [may('read', 'article'), may('update', 'article'), 'plugin::upload.read'],
      scopes: ['content:write'],
    };
    const shown = await owner.ok('POST', '/tokens/tools', rights);
    const agent = await site.agent(rights);
    expect(shown.map(({ name }) => name)).toEqual(await agent.tools());
    expect(shown).toContainEqual({ name: 'update_article', isReadOnly: false });
    expect(JSON.stringify(await owner.ok('GET', '/tokens'))).not.toContain('mrt_');

    const { accessKey } = await owner.ok('POST', `/tokens/${agent.id}/rotate`);
    await expect(agent.tools()).rejects.toMatchObject({ code: 401 });
    const rotated = await site.connect(accessKey);
    await owner.ok('DELETE', `/tokens/${agent.id}`);
    await expect(rotated.tools()).rejects.toMatchObject({ code: 401 });
  });

  test('nobody grants, borrows or removes more than they hold', async () => {
    const admin = await site.admin([
      may('read', 'tag'),
      ...OWN_TOKENS,
      ...['users', 'roles', 'api-tokens', 'webhooks'].flatMap(all),
    ]);
    const { id: ownerId, roles } = (await owner.ok('GET', '/session')).admin;
    const strong = await site.agent();
    const refused = [
      ['POST', '/tokens', { name: 'more', adminPermissions: [may('delete', 'tag')] }],
      ['POST', `/tokens/${strong.id}/rotate`],
      ['POST', '/playground', { name: 'list_article', args: {}, tokenId: strong.id }],
      ['POST', '/api-tokens', { name: 'more' }],
      ['PUT', '/api-grants', { grant: ['api::article.article.find'], revoke: [] }],
      ['POST', '/roles', { name: 'more', permissions: [may('read')] }],
      ['PUT', `/users/${admin.user.id}`, { roles: [roles[0].id] }],
      ['PUT', `/users/${admin.user.id}`, { password: 'without the old one' }],
      ['PUT', `/users/${ownerId}`, { password: 'taken over now' }],
      [
        'POST',
        '/webhooks',
        { name: 'all', url: `${site.app.url}/hook`, headers: {}, events: ['entry.update'], isEnabled: false },
      ],
    ];
    for (const request of refused)
      expect((await admin.send(...request)).body.error?.message).toMatch(
        /cannot (do more|grant)|Only a super admin|no such token|your own password/,
      );
    expect(await admin.ok('GET', '/tokens')).toEqual([]);
    expect((await owner.ok('GET', '/roles')).map(({ name }) => name)).not.toContain('more');
    expect((await owner.send('DELETE', `/users/${ownerId}`)).body.error.message).toContain('last active super admin');
  });

  test('the playground runs a call through the gate, and explains a refusal', async () => {
    const reader = await site.agent({ adminPermissions: [may('read', 'tag')] });
    const run = (name, args) => owner.ok('POST', '/playground', { name, args, tokenId: reader.id });
    expect(await run('list_tag', {})).toMatchObject({ isError: false, output: { results: [] } });
    const refusal = await run('create_tag', { data: { name: 'no' } });
    expect(refusal.isError).toBe(true);
    expect(refusal.gate[0].steps.at(-1)).toMatchObject({ step: 'permission', passed: false });
    const { entries } = await owner.ok('GET', `/activity?tokenId=${reader.id}`);
    expect(entries.map(({ via, client }) => [via, client])).toContainEqual([
      'admin',
      'Playground, by owner@example.com',
    ]);
  });

  test('a held call is shown with its document, and a rejection reaches the agent', async () => {
    const agent = await site.agent();
    const documentId = await agent.create('article', { title: 'Held' });
    await agent.attempt('publish_article', { documentId });
    const [held] = await owner.ok('GET', '/approvals');
    expect(held).toMatchObject({ tool: 'publish_article', document: { title: 'Held' }, tokenName: agent.name });
    await owner.ok('POST', `/approvals/${held.id}`, { decision: 'rejected' });
    await expect(agent.call('publish_article', { documentId })).rejects.toThrow('rejected');
  });

  test('an admin sees their own activity, with only the fields that they may read, and pages through it', async () => {
    const fields = { properties: { fields: ['title'] } };
    const admin = await site.admin([may('read', 'article', fields), may('create', 'article'), ...OWN_TOKENS]);
    const agent = await site.agent({ by: admin });
    await agent.create('article', { title: 'Mine', minutes: 3 });
    await agent.attempt('delete_tag', { documentId: 'none' });
    await agent.attempt('list_article', { page: 'first' });
    for (let count = 0; count < 50; count++) await agent.call('list_article');

    const first = await admin.ok('GET', '/activity?via=mcp');
    const rest = await admin.ok('GET', `/activity?via=mcp&after=${first.next}`);
    expect([first.entries.length, rest.entries.length, rest.next]).toEqual([50, 3, undefined]);
    const { changes } = await admin.ok('GET', `/activity/${rest.entries[2].id}`);
    expect(changes[0].versions[0].fields).toEqual([
      { name: 'title', kind: 'value', type: 'string', before: null, after: 'Mine' },
    ]);
    const spans = await admin.ok('GET', '/activity/totals?via=mcp&starts=0');
    const sums = ['calls', 'refused', 'failed'].map((key) => spans.reduce((sum, span) => sum + span[key], 0));
    expect(sums).toEqual([53, 1, 1]);
  });

  test('Activity and Approvals show no value that the admin may not read', async () => {
    const agent = await site.agent();
    const tag = await agent.create('tag', { name: 'private tag' });
    const documentId = await agent.create('article', { title: 'Open', summary: 'private 1', tags: [tag] });
    const edit = (args) => agent.attempt('update_article', { documentId, ...args });
    await edit({ patch: [{ op: 'replace', path: '/summary', value: 'private 2' }] });
    await edit({ replaceText: [{ path: 'summary', find: 'private 2', replace: 'private 3' }] });
    await edit({ replaceText: [{ path: 'summary', find: 'private 4', replace: '' }] });
    await edit({ data: { sumary: 'private 5' } });
    await edit({ locale: 'fr', data: { title: 'private 6' } });
    await agent.attempt('list_article', { filters: { summary: 'private 3' } });
    await agent.attempt('execute_tools', { name: 'create_tag', arguments: { data: { name: 'private 7' } } });
    await agent.attempt('execute', { code: `await tools.create_tag({ data: { name: 'private 8' } })` });
    await agent.attempt('publish_article', { documentId });

    async function seenBy(admin) {
      const [call] = (await admin.ok('GET', '/approvals')).filter(({ tokenName }) => tokenName === agent.name);
      const held = [{ ...call, ...(await admin.ok('GET', `/approvals/${call.id}`)) }];
      const { entries } = await admin.ok('GET', `/activity?tokenId=${agent.id}`);
      return { held, entries: await Promise.all(entries.map(({ id }) => admin.ok('GET', `/activity/${id}`))) };
    }
    const properties = { fields: ['title', 'tags'], locales: ['en'] };
    const reviewer = (...more) => site.admin(['mcp:approve', 'admin::audit-logs.read', ...more]);
    const limited = await reviewer(may('read', 'article', { properties }));
    const seen = await seenBy(limited);
    expect(JSON.stringify(seen)).not.toMatch(new RegExp(`private|${tag}`));
    expect(seen.entries.find(({ name }) => name === 'create_article').args).toEqual({
      data: { title: 'Open', summary: '[hidden]', tags: '[hidden]' },
    });
    expect(seen.held[0]).toMatchObject({ hasHiddenValues: true, args: { documentId } });
    expect(seen.held[0].fields).toMatchObject([
      { name: 'title', after: 'Open' },
      { kind: 'hidden' },
      { kind: 'hidden' },
    ]);

    const ownOnly = await reviewer(may('read', 'article', { conditions: ['admin::is-creator'] }));
    expect(JSON.stringify(await seenBy(ownOnly))).not.toMatch(/private|Open/);
    const whole = JSON.stringify(await seenBy(await reviewer(may('read'))));
    expect([whole.includes('[hidden]'), new Set(whole.match(/private \d/g)).size]).toEqual([false, 8]);
    expect(await limited.ok('POST', `/approvals/${seen.held[0].id}`, { decision: 'rejected' })).toEqual({});
  });

  test('anonymous grants open and close the Content API', async () => {
    const scopes = ['api::tag.tag.find'];
    await owner.ok('PUT', '/api-grants', { grant: scopes, revoke: [] });
    expect((await site.app.fetch('/api/tags')).status).toBe(200);
    await owner.ok('PUT', '/api-grants', { grant: [], revoke: scopes });
    expect((await site.app.fetch('/api/tags')).status).toBe(401);
  });

  test('locales can be added, made the default and removed', async () => {
    const { id } = await owner.ok('POST', '/locales', { code: 'de', name: 'German' });
    expect(await statusOf(owner, 'POST', '/locales', { code: 'DE', name: 'Again' })).toBe(400);
    const makeDefault = (localeId, name) => owner.ok('PUT', `/locales/${localeId}`, { name, isDefault: true });
    await makeDefault(id, 'Deutsch');
    const locales = await owner.ok('GET', '/locales');
    expect(locales.filter(({ isDefault }) => isDefault)).toMatchObject([{ code: 'de', name: 'Deutsch' }]);
    expect(await statusOf(owner, 'DELETE', `/locales/${id}`)).toBe(400);
    await makeDefault(locales[0].id, 'English');
    expect(await statusOf(owner, 'DELETE', `/locales/${id}`)).toBe(200);
  });

  test('a locale is not both deleted and made the default, nor added twice in two spellings', async () => {
    const twins = await Promise.all(
      ['pt-BR', 'pt-br'].map((code) => owner.send('POST', '/locales', { code, name: code })),
    );
    expect(twins.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 400]);
    const { id } = twins.find(({ status }) => status === 200).body;
    await Promise.all([
      owner.send('DELETE', `/locales/${id}`),
      owner.send('PUT', `/locales/${id}`, { name: 'Portuguese', isDefault: true }),
    ]);
    const locales = await owner.ok('GET', '/locales');
    expect(locales.filter(({ isDefault }) => isDefault)).toHaveLength(1);
    await owner.ok('PUT', `/locales/${locales[0].id}`, { name: 'English', isDefault: true });
  });

  test('an unknown path or method is not found', async () => {
    for (const request of [
      ['GET', '/nothing'],
      ['PATCH', '/users/1'],
      ['GET', '/content/%E0%A4%A/documents'],
    ])
      expect([request, await statusOf(owner, ...request)]).toEqual([request, 404]);
  });

  test('changes to access are in the audit trail, without their secrets', async () => {
    const hook = {
      name: 'hook',
      url: `${site.app.url}/hook/hush`,
      headers: { 'X-Own': 'hush' },
      events: [],
      isEnabled: false,
    };
    await owner.ok('POST', '/webhooks', hook);
    const reader = await site.admin(['admin::webhooks.read']);
    const shown = await reader.ok('GET', '/webhooks');
    expect(shown.webhooks[0].url).toBe(site.app.url);
    expect(JSON.stringify(shown)).not.toContain('hush');
    await owner.ok('GET', '/activity');
    const { stdout } = await site.app.cli(['audit', '--via', 'admin', '--format', 'jsonl']);
    const names = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).name);
    expect(names).toEqual(
      expect.arrayContaining([
        'user.create',
        'role.create',
        'token.create',
        'token.revoke',
        'session.sign-in',
        'webhook.create',
      ]),
    );
    expect(stdout).not.toMatch(/mrt_|whsec_|hush|a long password|correct horse/);
  });
});

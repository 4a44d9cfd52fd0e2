import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel, unreachableControls } from './browser.ts';
import { may, startSite, uid } from './site.ts';

const RAW = /\b(api|plugin|admin)::|mcp:use|Invalid (input|string|option)|Too (small|big)|expected string|\/\^/;

let site, owner, browser, page, admin, agent, article, set;
const made = {};

beforeAll(async () => {
  const files = { 'package.json': { dependencies: { '@strapi/plugin-users-permissions': '5' } } };
  const mcp = { domains: { content: { approval: { publish: 'admin' } } } };
  [site, browser] = await Promise.all([startSite({ files, mcp }), launchBrowser()]);
  owner = site.owner;
  page = await openPanel(browser, site.app, { client: owner });
  admin = await site.admin([may('read'), 'mcp:use', 'admin::admin-tokens.create']);
  agent = await site.agent({ name: 'writer' });
  article = await agent.create('article', { title: 'Dovetails' });
  await agent.attempt('publish_article', { documentId: article });
  set = await owner.ok('POST', '/change-sets', { title: 'Spring' });
  await agent.create('tag', { name: 'oak' }, { changeSet: set.id });
  made.token = await owner.ok('POST', '/api-tokens', { name: 'site', type: 'full-access' });
  const member = { username: 'mia', email: 'mia@example.com', password: 'a long password' };
  made.member = await owner.ok('POST', '/members', { ...member, confirmed: true, blocked: false });
  const hook = { name: 'Rebuild', url: `${site.app.url}/hook`, headers: {}, events: [], isEnabled: false };
  made.hook = await owner.ok('POST', '/webhooks', hook);
}, 240_000);
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const button = (name, on = page) => on.getByRole('button', { name, exact: true }).first();
const press = (name, on = page) => button(name, on).click();
// Replies that come late fill, move and enable controls, so a test that looks only once waits for all of them.
const openLoaded = (address) => page.goto(address, { waitUntil: 'networkidle' });
const check = async (name, on = page) => expect(await faultsOf(on, name)).toEqual([]);
const field = (label) => page.getByRole('textbox', { name: label, exact: true }).first();
const get = (path) => owner.ok('GET', path);
const put = (path, body) => owner.ok('PUT', path, body);
const roleNamed = async (name) => (await get('/roles')).find((role) => role.name === name);

describe('a stale save', () => {
  const provider = { name: 'email', key: '', secret: '', callback: '', issuer: '', subdomain: '', jwksurl: '' };
  const template = { from: { name: '', email: '' }, response_email: '', object: 'Theirs', message: 'Theirs' };
  const noGrants = { description: '', grant: {}, revoke: [] };
  // Each form has its address, the button that opens it, a field to type in, the list that shows it, and another's save.
  // prettier-ignore
  const FORMS = {
    user: () => ['users', admin.user.email, 'First name', '/users', () => put(`/users/${admin.user.id}`, { lastname: 'Theirs' })],
    role: () => [`roles/${admin.role.id}`, null, 'Description', '/roles', () => put(`/roles/${admin.role.id}`, { name: 'Reader', permissions: admin.role.permissions.slice(1) })],
    'agent token': () => [`tokens/${agent.id}`, null, 'Note', '/tokens', () => put(`/tokens/${agent.id}`, { name: 'writer', scopes: ['content:write'] })],
    'Content API token': () => [`tokens/api/${made.token.id}`, null, 'Note', '/api-tokens', () => put(`/api-tokens/${made.token.id}`, { name: 'site', type: 'read-only' })],
    'anonymous grants': () => ['tokens/anonymous', null, null, '/api-grants', () => put('/api-grants', { grant: [`${uid('tag')}.find`], revoke: [] })],
    locale: () => ['locales', 'French (fr)', 'Name', '/locales', async () => put(`/locales/${(await get('/locales')).at(-1).id}`, { name: 'French', isDefault: false })],
    account: () => ['account', null, 'First name', '/session', () => put('/account', { lastname: 'Theirs' })],
    member: () => ['members', 'mia', 'Username', '/members', () => put(`/members/${made.member.documentId}`, { blocked: true })],
    "members' role": () => ['members/roles/1', null, 'Description', '/member-roles', () => put('/member-roles/1', { name: 'Theirs', ...noGrants })],
    provider: () => ['members/providers', 'Email and password', null, '/member-providers', () => put('/member-providers', { ...provider, enabled: false })],
    settings: () => ['members/settings', null, null, '/member-settings', async () => put('/member-settings', { ...(await get('/member-settings')).settings, allow_register: false })],
    email: () => ['members/templates', null, 'Subject', '/member-templates', () => put('/member-templates', { name: 'email_confirmation', ...template })],
  };

  test.each(Object.keys(FORMS))('of the %s form changes nothing, until theirs is loaded', async (name) => {
    const [address, opener, label, list, theirSave] = FORMS[name]();
    const save = page.getByRole('button', { name: /^Save / }).first();
    await page.goto(address);
    if (opener) await press(opener);
    await save.waitFor();
    await theirSave();
    const theirs = await get(list);
    if (label) await field(label).fill('Mine');
    await save.click();
    await page.locator(':focus', { hasText: 'Someone else has changed this' }).waitFor();
    expect(await get(list)).toEqual(theirs);
    if (name === 'user') await check('stale');

    await press('Load their version');
    await button('Load their version').waitFor({ state: 'detached' });
    // A form that stays open can be saved again.
    for (const text of ['account', 'email'].includes(name) ? ['Once', 'Twice'] : ['Once']) {
      if (label) await field(label).fill(text);
      const [reply] = await Promise.all([
        page.waitForResponse((each) => each.request().method() === 'PUT'),
        save.click(),
      ]);
      expect(reply.status()).toBe(200);
    }
  });
});

test('a role manager who sees only articles takes away only articles', async () => {
  const { id } = await owner.ok('POST', '/roles', { name: 'Desk', permissions: [may('read'), may('update')] });
  const manager = await site.admin(['admin::roles.read', 'admin::roles.update', may('read', 'article')]);
  const limited = await openPanel(browser, site.app, { client: manager });
  await limited.goto(`roles/${id}`);
  for (const label of ['Read: Every type', 'Update: Article'])
    expect(await limited.getByLabel(label).isDisabled()).toBe(true);
  await limited.getByLabel('Read: Article').uncheck();
  await check('role-limited', limited);
  await press('Save role', limited);
  await limited.getByText('Role saved').waitFor();
  const { permissions } = await roleNamed('Desk');
  const holds = (wanted) =>
    permissions.some(({ action, subject }) => action === wanted.action && subject === wanted.subject);
  expect([may('read', 'tag'), may('update'), may('read', 'article'), may('read')].map(holds)).toEqual([
    true,
    true,
    false,
    false,
  ]);
  await limited.close();
});

test('"Every type" keeps the limits of a row, and a limit that is set takes effect', async () => {
  const permissions = [may('read', 'article', { properties: { fields: ['title'] } })];
  const { id } = await owner.ok('POST', '/roles', { name: 'Twins', permissions });
  await page.goto(`roles/${id}`);
  await page.getByLabel('Read: Every type').check();
  await page.getByLabel('Read: Every type').uncheck();
  await page.getByText('Read: title').waitFor();
  await page.getByLabel('Read: Every type').check();
  await press('Limit Article');
  await page.getByRole('dialog').getByRole('combobox', { name: 'Fields' }).press('ArrowDown');
  await page.getByRole('option', { name: 'summary' }).click();
  await page.getByText('An empty list').click();
  await press('Apply');
  await press('Save role');
  await page.getByText('Role saved').waitFor();
  const saved = (await roleNamed('Twins')).permissions;
  const reaching = saved.filter(({ subject }) =>
    ['*', uid('article'), 'plugin::users-permissions.user'].includes(subject),
  );
  expect(reaching).toMatchObject([{ subject: uid('article'), properties: { fields: ['summary'] } }]);
});

test('a super admin without a password does not let the only other one step down', async () => {
  const { id, roles } = (await get('/session')).admin;
  await owner.ok('POST', '/users', { email: 'idle@example.com', roles: [roles[0].id] });
  await page.goto('users');
  await page
    .getByRole('row', { name: /owner@example.com/ })
    .locator('.row-link')
    .click();
  await page.getByRole('combobox', { name: 'Roles' }).press('Backspace');
  await field('First name').press('Enter');
  await page.getByText('last active super admin who can sign in').waitFor();
  expect(await page.getByRole('dialog').innerText()).toContain('owner@example.com is the last');
  expect((await owner.send('PUT', `/users/${id}`, { blocked: true })).status).toBe(400);
});

test.each([
  ['tokens', ['Actions for writer', 'Rotate']],
  ['webhooks/ID', ['New secret', 'Replace secret']],
])('only its button closes a secret in %s', async (address, [opener, verb]) => {
  await page.goto(address.replace('ID', made.hook.id));
  await press(opener);
  if (address === 'tokens') await page.getByRole('menuitem', { name: verb }).click();
  await press(verb);
  await button('I have copied it').waitFor();
  await page.keyboard.press('Escape');
  await page.mouse.click(5, 400);
  expect(await button('I have copied it').isVisible()).toBe(true);
  await check(`secret-${address.split('/')[0]}`);
  await press('I have copied it');
});

test('a click outside a dialog keeps what was typed', async () => {
  await page.goto('users');
  await press('New user');
  await field('First name').fill('Cy');
  await page.mouse.click(5, 400);
  expect(await field('First name').inputValue()).toBe('Cy');
});

test('the token list says what a token can do', async () => {
  await owner.ok('POST', '/tokens', { name: 'gallery', adminPermissions: ['*'], scopes: ['media:read'] });
  await admin.ok('POST', '/tokens', { name: 'theirs', adminPermissions: ['*'] });
  await put(`/users/${admin.user.id}`, { blocked: true });
  await openLoaded('tokens');
  expect(await page.getByRole('row', { name: /gallery/ }).innerText()).toMatch(/Scoped\s+Only reading media/);
  expect(await page.getByRole('row', { name: /^theirs/ }).innerText()).toContain('Owner blocked');
  await check('tokens-limited');
});

test("the playground names a token's field limit", async () => {
  const properties = { fields: ['title'] };
  const adminPermissions = ['read', 'create', 'update'].map((verb) => may(verb, 'article', { properties }));
  const { id: tokenId } = await owner.ok('POST', '/tokens', { name: 'titles', adminPermissions });
  await page.goto('tools');
  await press('create_article');
  await page.getByRole('combobox', { name: 'Run as' }).press('ArrowDown');
  await page.getByRole('option', { name: 'titles' }).click();
  await page.getByLabel('Arguments, as JSON').fill('{ "data": { "title": "Oak", "minutes": 3 } }');
  await press('Run');
  await page.getByText('has a field limit, which leaves out minutes').waitFor();
  await check('playground-field-limit');

  const blames = async (name, args) =>
    /field limit/.test(JSON.stringify((await owner.ok('POST', '/playground', { name, args, tokenId })).gate));
  expect([
    await blames('update_article', { documentId: article, data: { summary: 'Hidden' } }),
    await blames('list_article', { filters: { minutes: { $gt: 1 } } }),
    await blames('list_article', { sort: 'minutes:desc' }),
    await blames('create_article', { data: { misspelt: 1 } }),
  ]).toEqual([true, true, true, false]);
});

test.each([
  ['roles/new', null, { Name: '  ' }, 'Name: Must not be empty.'],
  ['tokens/new', null, { Name: 'x'.repeat(300) }, 'Name: Must have at most 255 characters.'],
  ['locales', 'New locale', { Code: '?!' }, /^Code: /],
  ['members/templates', null, { Subject: ' ' }, 'Subject: Must be filled in.'],
  ['members/providers', 'New OpenID provider', { Name: '1 2' }, /^Name: Use letters/],
  ['users', 'New user', { Email: 'a@b.c', 'Last name': 'x'.repeat(300) }, /^Last name: /],
  [
    'webhooks',
    'New webhook',
    { Name: ' ', URL: 'ftp://example.com' },
    /^Name: Must be filled in.\nURL: Give an address/,
  ],
])('an error in %s is plain, on screen and focused', async (address, opener, typed, wanted) => {
  await openLoaded(address);
  if (opener) await press(opener);
  for (const [label, text] of Object.entries(typed)) await field(label).fill(text);
  await page.keyboard.press('Enter');
  const notice = page.locator(':focus > [role=alert]');
  expect(await notice.innerText()).toMatch(wanted);
  expect(await notice.innerText()).not.toMatch(RAW);
  const { y, height } = await notice.boundingBox();
  expect(y >= 0 && y + height <= page.viewportSize().height).toBe(true);
});

describe('by keyboard alone', () => {
  const ARTICLES = `content/${uid('article')}`;
  // Each screen lists the buttons that open its dialogs. A pair is a menu and its item.
  const SCREENS = {
    activity: ['create_article', "Undo a token's work"],
    'change-sets': ['New change set'],
    'change-sets/SET': [],
    approvals: [],
    tokens: [['Actions for writer', 'Revoke']],
    'tokens/new': ['Limit Article'],
    'tokens/api': [],
    'tokens/api/new': [],
    'tokens/anonymous': [],
    tools: ['list_article'],
    content: [],
    [ARTICLES]: [],
    [`${ARTICLES}/deleted`]: [],
    [`${ARTICLES}/ARTICLE`]: [],
    [`${ARTICLES}/ARTICLE/history`]: [],
    media: ['New folder'],
    'media/trash': [],
    members: ['New member'],
    'members/roles': [],
    'members/roles/1': [],
    'members/settings': [],
    'members/templates': [],
    'members/providers': ['New OpenID provider'],
    users: ['New user'],
    roles: [['Actions for Editor', 'Delete']],
    'roles/new': [],
    locales: ['New locale'],
    webhooks: ['Rebuild'],
    'webhooks/HOOK': ['New secret'],
    jobs: [],
    account: [],
    'forgot-password': [],
  };

  test('the list of screens has all that the menu leads to', async () => {
    await page.goto('account');
    await page.getByRole('link', { name: 'Users' }).waitFor();
    const links = await page.locator('nav a').evaluateAll((all) => all.map(({ pathname }) => pathname));
    expect(Object.keys(SCREENS)).toEqual(expect.arrayContaining(links.map((path) => path.replace('/admin/', ''))));
  });

  test.each(Object.keys(SCREENS))('%s has no control out of reach, and its dialogs return the focus', async (name) => {
    await openLoaded(name.replace('SET', set.id).replace('ARTICLE', article).replace('HOOK', made.hook.id));
    expect(await unreachableControls(page)).toEqual([]);
    // Tools are described in the words that agents get.
    expect(await page.locator(name === 'tools' ? 'h1' : 'body').innerText()).not.toMatch(RAW);
    for (const [opener, item] of SCREENS[name].map((each) => [each].flat())) {
      await button(opener).press('Enter');
      if (item) await page.getByRole('menuitem', { name: item }).press('Enter');
      await page.locator('[role=dialog]:focus-within').waitFor();
      expect(await unreachableControls(page)).toEqual([]);
      await page.getByRole('dialog').getByRole('button', { name: 'Close' }).press('Escape');
      await button(opener).and(page.locator(':focus')).waitFor();
    }
  });
});

import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from './browser.ts';
import { startSite } from './site.ts';

let site, browser, page;

beforeAll(async () => {
  const files = { 'package.json': { dependencies: { '@strapi/plugin-users-permissions': '5' } } };
  [site, browser] = await Promise.all([startSite({ files }), launchBrowser()]);
  page = await openPanel(browser, site.app, { client: site.owner });
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const press = (name) => page.getByRole('button', { name, exact: true }).last().click();
const tab = (name) => page.getByRole('tab', { name }).click();
const closed = () => page.getByRole('dialog').waitFor({ state: 'detached' });
const confirmErase = () =>
  page
    .getByRole('dialog', { name: /for good\?$/ })
    .getByRole('button', { name: 'Erase for good' })
    .click();
const check = async (name) => expect(await faultsOf(page, name)).toEqual([]);

async function act(row, action) {
  await press(`Actions for ${row}`);
  await page.getByRole('menuitem', { name: action }).click();
}

async function signIn() {
  const body = JSON.stringify({ identifier: 'maya', password: 'a long password' });
  const headers = { 'Content-Type': 'application/json' };
  return (await site.app.fetch('/api/auth/local', { method: 'POST', headers, body })).status;
}

test('a member is added, blocked and erased', async () => {
  await page.goto('members');
  await press('New member');
  await page.getByLabel(/^Username/).fill('maya');
  await page.getByRole('textbox', { name: 'Email' }).fill('Maya@example.com');
  await page.getByLabel(/^Password/).fill('a long password');
  await check('member-form');
  await press('Save member');
  await closed();
  expect(await signIn()).toBe(200);
  await page.getByRole('searchbox').fill('maya@');
  await page.waitForURL(/q=maya/);
  await act('maya', 'Block');
  await page.getByText('Blocked', { exact: true }).waitFor();
  expect(await signIn()).toBe(400);
  await check('members');
  await act('maya', 'Erase for good');
  await check('member-erase');
  await press('Erase for good');
  await page.getByText('No members found').waitFor();
});

test('a role, the settings, an email and a provider are saved', async () => {
  await page.goto('members/roles/new');
  await page.getByLabel(/^Name/).fill('Readers');
  const users = page.getByRole('group', { name: 'Users permissions › User', exact: true });
  await users.getByLabel('update', { exact: true }).check();
  await users.getByLabel('Limit update to').selectOption('id');
  await page.getByRole('group', { name: 'Article', exact: true }).getByLabel('readDrafts').check();
  await check('member-role');
  await press('Save role');
  await page.getByRole('link', { name: 'Readers' }).waitFor();
  expect((await site.owner.ok('GET', '/member-roles')).roles.at(-1).grants).toEqual({
    'api::article.article.readDrafts': null,
    'plugin::users-permissions.user.update': 'id',
  });
  await check('member-roles');

  await tab('Settings');
  await page.getByLabel('Anyone may register').press('Space');
  await check('member-settings');
  await press('Save settings');
  await page.getByText('Settings saved').waitFor();
  expect((await site.owner.ok('GET', '/member-settings')).settings.allow_register).toBe(false);

  await tab('Emails');
  await page
    .getByLabel(/^Subject/)
    .last()
    .fill('For <%= USER.password %>');
  await press('Save email');
  await page.getByText('no text or number at "USER.password"').waitFor();
  await check('member-emails');

  await tab('Providers');
  await press('New OpenID provider');
  const values = { Name: 'company', 'Issuer URL': site.app.url, 'Client ID': 'id', 'Front-end address': site.app.url };
  for (const [name, value] of Object.entries(values)) await page.getByRole('textbox', { name }).fill(value);
  await check('member-provider');
  await press('Save provider');
  await page.getByRole('button', { name: 'Company' }).waitFor();
});

test('an open document with unsaved edits is erased, and so is a file', async () => {
  const agent = await site.agent();
  const documentId = await agent.create('tag', { name: 'private' });
  await agent.call('media_upload', { name: 'scan.txt', base64: btoa('a scan') });
  await page.goto(`content/api::tag.tag/${documentId}`);
  await page.getByRole('textbox', { name: 'Name' }).fill('edited');
  await press('Erase for good');
  await confirmErase();
  await page.waitForURL(/tag\.tag$/);
  expect((await site.versions('tag')).draft).toEqual([]);

  await page.goto('media');
  await page.getByRole('button', { name: 'scan.txt' }).first().click();
  await check('file-erase');
  await press('Erase for good');
  await confirmErase();
  await page.getByText('Erased for good').waitFor();
  expect((await site.owner.ok('GET', '/media')).results).toEqual([]);
});

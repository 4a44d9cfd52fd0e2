import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel, PHONE } from './browser.ts';
import { may, startSite } from './site.ts';

const HOSTILE = `<img src=x onerror=alert(1)><script>alert(2)</script>`;

let site, browser, page, agent, other;

beforeAll(async () => {
  const mcp = { domains: { content: { approval: { publish: 'admin' } } } };
  [site, browser] = await Promise.all([startSite({ mcp }), launchBrowser()]);
  page = await openPanel(browser, site.app, { client: site.owner });
  other = await site.agent({ name: 'importer', description: HOSTILE });
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const press = (name, within = page) => within.getByRole('button', { name, exact: true }).click();
const dialog = (name) => page.getByRole('dialog', { name });
const check = async (name, on = page) => expect(await faultsOf(on, name)).toEqual([]);
const titles = async (status) => (await site.versions('article'))[status].map(({ title }) => title).sort();

async function choose(label, option, within = page) {
  await within.getByRole('combobox', { name: label, exact: true }).first().press('ArrowDown');
  await page.getByRole('option', { name: option, exact: true }).click();
}

test('a narrowed token is issued, and its configuration connects a client with just the tools shown', async () => {
  await page.goto('tokens');
  await press('New token');
  await page.getByLabel(/^Name/).fill('claude');
  await page.getByRole('radio', { name: 'Publisher' }).click();
  const changing = page.getByRole('list', { name: 'Changing' });
  await changing.getByText('delete_tag').waitFor();
  await page.getByLabel('Delete: Tag').uncheck();
  await changing.getByText('delete_tag').waitFor({ state: 'detached' });
  await press('Limit Article');
  await choose('Locales', 'en', dialog('Limits').getByRole('group', { name: 'Create' }));
  await dialog('Limits').getByText('An empty list').click();
  await check('token-limits');
  await press('Apply');
  await page.getByText('Create: in en').waitFor();
  await check('token-new');
  const shown = await page
    .getByRole('region', { name: 'What the agent will see' })
    .getByRole('listitem')
    .allTextContents();
  await press('Create token');

  await dialog('Connect claude').getByRole('tab', { name: 'Cursor' }).click();
  const { url, headers } = JSON.parse(await page.getByRole('group', { name: 'Configuration for Cursor' }).textContent())
    .mcpServers.mortise;
  await check('token-secret');
  expect(url).toBe(`${site.app.url}/mcp`);
  agent = await site.connect(headers.Authorization.replace('Bearer ', ''));
  expect((await agent.tools()).sort()).toEqual(shown.sort());
  await expect(agent.create('article', { title: 'Non' }, { locale: 'fr' })).rejects.toThrow();
  await press('I have copied it');
  await page.getByText(HOSTILE).waitFor();
  expect(await page.content()).not.toContain('mrt_');
  await check('tokens');
});

test('a held call is approved on a phone', async () => {
  const documentId = await agent.create('article', {
    title: 'Cutting dovetails by hand',
    summary: HOSTILE,
    minutes: 12,
  });
  await expect(agent.call('publish_article', { documentId })).rejects.toThrow('held');
  const phone = await openPanel(browser, site.app, { client: site.owner, viewport: PHONE, hasTouch: true });
  await phone.goto('');
  await phone.getByRole('button', { name: 'Menu' }).tap();
  await phone.getByRole('link', { name: 'Approvals 1' }).tap();
  await phone.locator('ins', { hasText: HOSTILE }).waitFor();
  await check('approvals', phone);
  await phone.setViewportSize(PHONE);
  await phone.getByRole('button', { name: 'Approve' }).tap();
  await phone.getByText('Approved.').waitFor();
  await phone.reload();
  await phone.getByText('Nothing is waiting').waitFor();
  await check('approvals-empty', phone);
  await phone.close();
  await agent.call('publish_article', { documentId });
  expect(await titles('published')).toEqual(['Cutting dovetails by hand']);
});

test('an entry shows its change, and is undone', async () => {
  const summary = 'Start on a coarse stone and keep the bevel at 25 degrees.';
  const documentId = await other.create('article', { title: 'Sharpening a chisel', summary });
  await agent.attempt(HOSTILE, { [HOSTILE]: HOSTILE });
  await agent.call('update_article', {
    documentId,
    data: { title: HOSTILE, summary: summary.replace('coarse', 'fine') },
  });
  await page.goto('activity');
  await page.getByRole('button', { name: HOSTILE }).waitFor();
  await check('activity');
  await press('update_article');
  await page.locator('del', { hasText: 'coarse' }).waitFor();
  await press('Undo this');
  await page.getByText('Set back').waitFor();
  await check('entry');
  await press('Undo 1 document');
  await page.getByText('Undone in 1 document').waitFor();
  expect(await titles('draft')).toContain('Sharpening a chisel');
});

test("a token's work is undone, except what someone else has changed", async () => {
  const documentId = await agent.create('article', { title: 'Choosing a mallet' });
  await other.call('update_article', { documentId, data: { minutes: 4 } });
  await page.goto('tokens');
  await press('Actions for claude');
  await page.getByRole('menuitem', { name: 'Undo its work' }).click();
  await press('Preview');
  await page.getByText('Changed since by the token "importer".').waitFor();
  await check('undo');
  await press('Undo 1 document');
  await page.getByText('Undone in 1 document, and 1 skipped').waitFor();
  expect([await titles('draft'), await titles('published')]).toEqual([
    ['Choosing a mallet', 'Sharpening a chisel'],
    [],
  ]);
});

test('the playground runs a tool, and says which step refuses a token', async () => {
  await page.goto('tools');
  await page.getByRole('button', { name: 'list_article' }).waitFor();
  await check('tools');
  await press('list_article');
  await press('Run');
  await page.getByRole('group', { name: 'Result' }).getByText('Choosing a mallet').waitFor();
  await check('playground');
  await page.keyboard.press('Escape');
  await press('delete_tag');
  await choose('Run as', 'claude');
  expect(await page.getByText('Refused at the permission step').textContent()).toContain('“Delete: Tag”');
  await check('playground-refusal');
});

test('a role, a user, a locale, a webhook and Content API access are set up', async () => {
  await page.goto('roles/new');
  await page.getByLabel(/^Name/).fill('Translator');
  await page.getByLabel('Read: Article').check();
  await check('role');
  await press('Save role');
  await page.getByRole('link', { name: 'Translator' }).waitFor();
  await check('roles');

  await page.goto('users');
  await press('New user');
  await page.getByLabel(/^Email/).fill('translator@example.com');
  await choose('Roles', 'Translator');
  await page.getByLabel('First name').click();
  await check('user');
  await press('Save user');
  await page.getByRole('row', { name: /translator@example.com.*Translator/ }).waitFor();
  await check('users');

  await page.goto('locales');
  await press('New locale');
  await page.getByLabel(/^Code/).fill('pt_br');
  await press('Save locale');
  await page.getByRole('button', { name: 'Brazilian Portuguese (pt-BR)' }).waitFor();
  await check('locales');

  await page.goto('webhooks');
  await press('New webhook');
  await page.getByLabel(/^Name/).fill('Rebuild the site');
  await page.getByLabel(/^URL/).fill(`${site.app.url}/hook`);
  await page.getByLabel('entry.publish').check();
  await check('webhook');
  await press('Save webhook');
  await press('I have copied it');
  await check('webhooks');

  await page.goto('tokens/api/new');
  await page.getByRole('radio', { name: 'Custom' }).click();
  await check('api-token');
  await page.goto('tokens/anonymous');
  await page.getByRole('group', { name: 'Tag', exact: true }).getByLabel('find', { exact: true }).check();
  await check('anonymous');
  await press('Save access');
  await page.getByText('Anonymous access saved').waitFor();
  expect((await site.app.fetch('/api/tags')).status).toBe(200);
}, 240_000);

test('the menu shows only what an admin may use', async () => {
  const limited = await openPanel(browser, site.app, { client: await site.admin([may('read', 'tag'), 'mcp:approve']) });
  await limited.goto('users');
  await limited.getByText('Your roles do not include this').waitFor();
  const links = await limited.getByRole('navigation').getByRole('link').allTextContents();
  expect(links).toContain('Approvals');
  expect(links.filter((name) => ['Tokens', 'Tools', 'Users', 'Roles', 'Locales', 'Webhooks'].includes(name))).toEqual(
    [],
  );
});

import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from '../admin/browser.ts';
import { setUpOwner } from '../admin/support.ts';
import { startApp } from '../support/app.ts';
import { startMailbox } from './mailbox.ts';

let app, browser, mailbox;

beforeAll(async () => {
  mailbox = await startMailbox();
  const files = { 'config/plugins.json': { email: { config: mailbox.config } } };
  [app, browser] = await Promise.all([startApp({ files }), launchBrowser()]);
});
afterAll(() => Promise.all([browser?.close(), app?.stop(), mailbox.close()]));

async function followLink(page, password) {
  await page.goto(/http\S+#\S+/.exec((await mailbox.next()).body)[0]);
  await page.getByLabel(/^Password/).fill(password);
}

test('an invited admin chooses a password, and later resets it', async () => {
  const owner = await openPanel(browser, app, { client: await setUpOwner(app) });
  await owner.goto('users');
  await owner.getByRole('button', { name: 'New user' }).click();
  await owner.getByLabel(/^Email/).fill('ann@example.com');
  expect(await faultsOf(owner, 'invite')).toEqual([]);
  await owner.getByRole('button', { name: 'Invite user' }).click();

  const page = await openPanel(browser, app);
  await followLink(page, 'her first password');
  expect(await faultsOf(page, 'set-password')).toEqual([]);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'ann@example.com' }).click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();

  await page.getByRole('link', { name: 'Forgot your password?' }).click();
  await page.getByRole('button', { name: 'Send the link' }).waitFor();
  await page.getByLabel(/^Email/).fill('ann@example.com');
  await page.keyboard.press('Enter');
  await page.getByText('is on its way').waitFor();
  expect(await faultsOf(page, 'forgot-password')).toEqual([]);
  await followLink(page, 'her second password');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'ann@example.com' }).waitFor();
  expect(page.url()).not.toContain('#');
}, 180_000);

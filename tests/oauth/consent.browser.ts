import http from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from '../admin/browser.ts';
import { OWNER } from '../admin/support.ts';
import { until } from '../support/app.ts';
import { connectSdk } from './sdk-clients.ts';
import { handClient, listen, listTools, register, startSite } from './site.ts';

let site, browser, receiver, redirectUrl;

beforeAll(async () => {
  [site, browser] = await Promise.all([startSite({ nodeCount: 2 }), launchBrowser()]);
  // The client's own page, on another site than the panel. It can also try to frame a URL.
  receiver = await listen(
    http.createServer(({ url }, response) => {
      const framed = url.split('/frame?')[1];
      response.setHeader('content-type', 'text/html').end(framed ? `<iframe src="${framed}"></iframe>` : 'Connected');
    }),
  );
  redirectUrl = `http://${receiver.host.replace('127.0.0.1', 'localhost')}/callback`;
});

afterAll(async () => {
  await browser?.close();
  await Promise.all([site?.stop(), receiver?.close()]);
});

async function answer(page, button) {
  await page.getByRole('button', { name: button }).click();
  await page.waitForURL(`${redirectUrl}?*`);
  return new URL(page.url()).searchParams;
}

const toolNames = async (client) => (await client.listTools()).tools.map(({ name }) => name);

test('SDK 1 connects read-only once the admin has signed in, and stops when the panel revokes it', async () => {
  const page = await openPanel(browser, site);
  async function signIn(url) {
    await page.goto(url);
    await page.getByLabel('Email').fill(OWNER.email);
    await page.getByRole('textbox', { name: 'Password' }).fill(OWNER.password);
    await page.getByRole('button', { name: 'Sign in' }).click();
    expect(await page.getByRole('radio', { checked: true }).innerText()).toContain('Read-only');
    expect(await page.getByRole('radio').nth(1).innerText()).toContain('Proposer');
    expect(await page.locator('dl').innerText()).toContain(redirectUrl);
    expect(await faultsOf(page, 'consent')).toEqual([]);
    return answer(page, 'Allow');
  }
  const { client, kept } = await connectSdk('SDK 1', `${site.url}/mcp`, signIn, { redirectUrl, name: 'Desk agent' });
  expect(await toolNames(client)).toContain('list_note');
  expect(await toolNames(client)).not.toContain('create_note');
  await client.close();

  await page.goto('tokens');
  const row = page.getByRole('row', { name: /Desk agent \(OAuth/ });
  await row.getByText('Read-only').waitFor();
  await row.getByRole('button').click();
  await page.getByRole('menuitem', { name: 'Undo its work' }).waitFor();
  expect(await page.getByRole('menuitem', { name: 'Rotate' }).count()).toBe(0);
  await page.getByRole('menuitem', { name: 'Revoke' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await until(async () => (await listTools(site, kept.tokens.access_token)).status === 401);
});

test('SDK 2 connects with the preset that the admin chose', async () => {
  const page = await openPanel(browser, site, { client: site.owner });
  async function signIn(url) {
    await page.goto(redirectUrl);
    await page.evaluate(`location.assign(${JSON.stringify(url)})`);
    await page.getByRole('radio', { name: /Editor/ }).click();
    return answer(page, 'Allow');
  }
  const { client } = await connectSdk('SDK 2', `${site.url}/mcp`, signIn, { redirectUrl });
  const created = await client.callTool({ name: 'create_note', arguments: { data: { title: 'By OAuth' } } });
  expect(created.isError).toBeFalsy();
  expect(await toolNames(client)).not.toContain('delete_note');
  await client.close();
});

test('what a client says of itself stays text, and denying tells the client', async () => {
  const client_name = '<img src=x onerror=alert(1)>';
  const { client_id } = (await register(site, { client_name, redirect_uris: [redirectUrl] })).body;
  const page = await openPanel(browser, site, { client: site.owner });
  await page.goto((await handClient(site, client_id)).url({ redirect_uri: redirectUrl }));
  await page.getByText(client_name).waitFor();
  expect(page.faults).toEqual([]);
  const address = page.url();
  expect((await answer(page, 'Deny')).get('error')).toBe('access_denied');

  await page.goto(address);
  await page.getByText('was answered already').waitFor();
  page.faults.length = 0;
  expect(await faultsOf(page, 'consent-gone')).toEqual([]);
});

test('the page cannot be framed', async () => {
  const page = await openPanel(browser, site, { client: site.owner });
  await page.goto(`http://${receiver.host}/frame?${(await handClient(site)).url()}`);
  expect(page.frames()[1].url()).toMatch(/^chrome-error:/);
});

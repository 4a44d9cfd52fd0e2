import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from '../admin/browser.ts';
import { until } from '../support/app.ts';
import { startJobSite } from './site.ts';

let site, browser, page, agent;
let respond = (response) => response.socket.destroy();
const received = [];
const receiver = createServer((request, response) => received.push(request.headers) && respond(response));

beforeAll(async () => {
  [site, browser] = await Promise.all([
    startJobSite(),
    launchBrowser(),
    once(receiver.listen(0, '127.0.0.1'), 'listening'),
  ]);
  page = await openPanel(browser, site.app, { client: site.owner });
  agent = await site.agent({ name: 'translator' });
});
afterAll(async () => {
  await Promise.all([browser?.close(), site?.stop()]);
  receiver.close().closeAllConnections();
});

const press = (name) => page.getByRole('button', { name, exact: true }).click();
const check = async (name) => expect(await faultsOf(page, name)).toEqual([]);
const row = (name) => page.getByRole('row', { name }).first();
async function act(name, action) {
  await page
    .getByRole('button', { name: `Actions for ${name}` })
    .first()
    .click();
  await page.getByRole('menuitem', { name: action, exact: true }).click();
}

test("a webhook's log explains a failure, and it is tested, sent again and given a new secret", async () => {
  const url = `http://127.0.0.1:${receiver.address().port}/hook`;
  await site.owner.ok('POST', '/webhooks', {
    name: 'Site',
    url,
    headers: {},
    events: ['entry.update'],
    isEnabled: true,
  });
  await page.goto('webhooks');
  await page.getByRole('link', { name: 'Deliveries of Site' }).click();
  await press('Send a test');
  await page.getByText('The test failed. The receiver closed the connection without an answer.').waitFor();
  respond = (response) => response.end();
  await agent.call('update_tag', { documentId: await agent.create('tag', { name: 'old' }), data: { name: 'new' } });
  await row(/entry.update.*Delivered/).waitFor();
  await check('webhook-deliveries');

  await press('New secret');
  await press('Replace secret');
  await page.getByRole('group', { name: 'Signing secret' }).getByText('whsec_').waitFor();
  await press('I have copied it');
  await act('entry.update', 'Send again');
  await until(() => received.length === 3);
  expect(received[2]['webhook-id']).toBe(received[1]['webhook-id']);
  await page.getByRole('button', { name: 'entry.update', exact: true }).first().click();
  await page.getByRole('group', { name: 'Body' }).getByText('"name": "new"').waitFor();
}, 120_000);

test('the webhook form catches a stale save', async () => {
  await page.goto('webhooks');
  await press('Site');
  const [hook] = (await site.owner.ok('GET', '/webhooks')).webhooks;
  await site.owner.ok('PUT', `/webhooks/${hook.id}`, { ...hook, name: 'Theirs' });
  await page.getByLabel(/^Name/).fill('Mine');
  await press('Save webhook');
  await page.getByText('Someone else has changed this').waitFor();
  await check('webhook-stale');
  await press('Load their version');
  await until(async () => (await page.getByLabel(/^Name/).inputValue()) === 'Theirs');
  await page.getByLabel(/^Name/).fill('Both');
  await press('Save webhook');
  await row(/Both/).waitFor();
  expect((await site.owner.ok('GET', '/webhooks')).webhooks).toMatchObject([{ name: 'Both' }]);
}, 120_000);

test('an admin follows a job, stops it and retries it', async () => {
  await agent.call('wrong_output');
  await agent.call('make_tags', { names: ['a', 'b', 'c'], hold_at: 2 });
  await page.goto('jobs');
  await row(/make_tags.*translator.*Running.*2 of 3: Tagging/).waitFor();
  await row(/wrong_output.*Failed.*error id/).waitFor();
  await check('jobs');
  await act('make_tags', 'Stop job');
  await press('Stop job');
  await row(/make_tags.*Cancelled/).waitFor();
  await act('make_tags', 'Retry');
  await row(/make_tags.*Done/).waitFor();

  const viewer = await openPanel(browser, site.app, { client: await site.admin(['admin::jobs.read']) });
  await viewer.goto('jobs?state=failed');
  await viewer.getByRole('row', { name: /wrong_output/ }).waitFor();
  expect(await viewer.getByRole('button', { name: /^Actions for/ }).count()).toBe(0);
}, 120_000);

import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { build } from 'vite';
import { MARKUP, startViewsApp } from '../mcp/views-app.ts';
import { faultsOf, launchBrowser, openPanel, PHONE } from './browser.ts';

const sdkFile = (name) => createRequire(import.meta.url).resolve(`@modelcontextprotocol/ext-apps/${name}`);

async function bundle(name) {
  const lib = { entry: sdkFile(name), name: 'sdk', formats: ['iife'] };
  const define = { 'process.env.NODE_ENV': '"production"' };
  const [{ output }] = await build({ configFile: false, logLevel: 'error', define, build: { lib, write: false } });
  return output[0].code;
}

let site, browser, page, agent, bridge;

beforeAll(async () => {
  [site, browser, bridge] = await Promise.all([startViewsApp(), launchBrowser(), bundle('app-bridge')]);
  page = await openPanel(browser, site.app, { client: site.owner });
  agent = await site.connect();
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const view = () => page.frameLocator('iframe').frameLocator('iframe');
const inView = (code) => page.mainFrame().childFrames()[0].childFrames()[0].evaluate(code);
const button = (name, within = page) => within.getByRole('button', { name, exact: true });
const question = (name) => page.getByRole('dialog', { name });

async function proposal(title) {
  const { documentId } = (
    await agent.call('create_note', { data: { title: 'Saws', body: 'We sell two saws, and sharpen them.' } })
  ).data;
  const { id } = (await agent.call('create_change_set', { title, description: 'A third saw, and a note about it.' }))
    .data;
  await agent.call('update_note', {
    changeSet: id,
    documentId,
    data: { body: 'We sell three saws, and sharpen them.' },
  });
  await agent.call('create_note', { changeSet: id, data: { title: MARKUP, body: '</script><b>Bold</b>' } });
  return id;
}

/** Shows a call in the official host bridge, which passes the view's calls to the server as `agent`. */
async function inOfficialHost(name, args, { theme, viewport }) {
  const { tools } = await agent.listTools();
  const { contents } = await agent.readResource({ uri: tools.find((tool) => tool.name === name)._meta.ui.resourceUri });
  const host = await browser.newPage({ viewport });
  await host.exposeFunction('callTool', (params) => agent.callTool(params));
  await host.setContent(
    '<!doctype html><body style="margin: 0"><iframe sandbox="allow-scripts" style="width: 100%; border: 0">',
  );
  await host.addScriptTag({ content: bridge });
  await host.evaluate(
    async ({ html, name, args, theme }) => {
      const frame = document.querySelector('iframe');
      const app = new sdk.AppBridge(
        null,
        { name: 'test', version: '1' },
        { serverTools: {} },
        { hostContext: { theme } },
      );
      app.oncalltool = (params) => callTool(params);
      app.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
      app.oninitialized = async () => {
        await app.sendToolInput({ arguments: args });
        await app.sendToolResult(await callTool({ name, arguments: args }));
      };
      await app.connect(new sdk.PostMessageTransport(frame.contentWindow, frame.contentWindow));
      frame.srcdoc = html;
    },
    { html: contents[0].text, name, args, theme },
  );
  return { host, frame: host.frameLocator('iframe') };
}

async function expectPlainAndNarrow(frame, host, name) {
  await frame.getByText(MARKUP, { exact: true }).first().waitFor();
  expect(await frame.locator('img').count()).toBe(0);
  expect(await frame.locator('html').evaluate((root) => root.scrollWidth > innerWidth)).toBe(false);
  await host.waitForFunction(() => document.querySelector('iframe').offsetHeight > 300);
  if (process.env.SCREENSHOTS) await host.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
}

test('the official host shows the review, and a person comments and merges in it', async () => {
  const id = await proposal('Spring launch');
  const { host, frame } = await inOfficialHost('get_change_set', { id }, { theme: 'dark', viewport: PHONE });
  await frame.getByRole('heading', { name: 'Saws' }).waitFor();
  expect(await frame.locator('del').allTextContents()).toEqual(['two ']);
  await frame.getByLabel('Comment').fill('<i>Fine</i>');
  await button('Comment', frame).click();
  await frame.locator('p', { hasText: '<i>Fine</i>' }).waitFor();
  await expectPlainAndNarrow(frame, host, 'review-in-host');

  await agent.call('create_note', { changeSet: id, data: { title: 'Late' } });
  await button('Merge', frame).click();
  await frame.getByRole('alert').getByText('has changed since').waitFor();
  await button('Reload', frame).click();
  await frame.getByRole('heading', { name: 'Late' }).waitFor();
  await button('Merge', frame).click();
  await frame.getByText('Merged', { exact: true }).waitFor();
  await host.close();
});

test("the official host shows the store's figures, and a failure as text", async () => {
  const { host, frame } = await inOfficialHost('get_store_kpis', {}, { theme: 'light', viewport: PHONE });
  await expectPlainAndNarrow(frame, host, 'store-in-host');
  await button('7 days', frame).click();
  await frame.getByText('Oak mallet').waitFor({ state: 'detached' });
  const failed = await inOfficialHost('get_store_kpis', { from: 'soon' }, { theme: 'light', viewport: PHONE });
  expect(await failed.frame.getByRole('alert').textContent()).toContain('Use a day');
  await Promise.all([host.close(), failed.host.close()]);
});

test("a plugin's view is a page of the panel", async () => {
  await page.goto('');
  await page.getByRole('link', { name: 'Store' }).click();
  await view().getByText('Dozuki saw').waitFor();
  expect(await faultsOf(page, 'view-page')).toEqual([]);
});

test("the playground's arguments cannot be typed over until their example has arrived", async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route('**/_api/playground?*', (route) => held.then(() => route.continue()), { times: 1 });
  await page.goto('tools');
  await button('get_change_set').click();
  const box = page.getByLabel('Arguments, as JSON');
  expect(await box.isEditable()).toBe(false);
  release();
  await box.click();
  expect(JSON.parse(await box.inputValue())).toEqual({ id: '' });
});

test('the playground shows a view, and the panel asks before its merge', async () => {
  const id = await proposal('Summer launch');
  const state = async () => (await agent.call('get_change_set', { id })).data.state;
  await page.goto('tools');
  await button('get_change_set').click();
  await page.getByLabel('Arguments, as JSON').fill(JSON.stringify({ id }));
  await button('Run').click();
  await button('Merge', view()).click();
  await question('Run merge_change_set?').getByText('can change the live site').waitFor();
  expect(await faultsOf(page, 'view-question')).toEqual([]);
  await page.keyboard.press('Escape');
  await view().getByRole('alert').getByText('cancelled').waitFor();
  expect(await state()).toBe('open');
  expect(await faultsOf(page, 'view-playground')).toEqual([]);
  await button('Merge', view()).click();
  await button('Run', question('Run merge_change_set?')).click();
  await view().getByText('Merged', { exact: true }).waitFor();
  expect(await state()).toBe('merged');
});

test('a view in the panel has no origin, no cookies and no way to the server but its declared tools', async () => {
  await page.goto('views/board');
  await view().getByRole('heading', { name: 'Welcome' }).waitFor();
  const received = [];
  page.on('response', (response) => response.url().includes('from-view') && received.push(response.url()));
  const address = JSON.stringify(`${site.app.url}/admin/_api/session?from-view`);
  const failure = (code) =>
    inView(`(async () => { ${code} })().then(() => 'allowed', (error) => error.name + ': ' + error.message)`);
  expect(await inView('origin')).toBe('null');
  for (const code of ['document.cookie', 'localStorage.length', 'top.document.title', 'parent.document.title'])
    expect(await failure(code)).toMatch(/^SecurityError/);
  expect(await failure(`await fetch(${address}, { mode: 'no-cors' })`)).toMatch(/^TypeError/);
  expect(await failure(`await mortise.callTool('short')`)).toContain('may not call "short"');
  expect(await failure(`await mortise.request('ui/open-link', { url: 'javascript:1' })`)).toContain('Only http');
  expect(await failure(`await mortise.callTool('list_note')`)).toBe('allowed');

  const write = failure(
    `await mortise.request('tools/call', { name: 'create_note', arguments: { data: {} }, isConfirmed: true })`,
  );
  await question('Run create_note?').waitFor();
  expect(await failure(`await mortise.callTool('careful')`)).toContain('not answered');
  await button('Cancel').click();
  expect(await write).toContain('cancelled');

  const refused = page.waitForEvent('console', (line) => line.text().includes('frame-src'));
  await inView(`setTimeout(() => (location = ${address}))`);
  await refused;
  expect(received).toEqual([]);
});

test('the panel hosts a view that is written with the official SDK', async () => {
  const script = `${await bundle('app-with-deps')}
    const app = new sdk.App({ name: 'own', version: '1' });
    app.ontoolresult = async () => (document.body.textContent = 'It is ' + (await app.callServerTool({ name: 'by_hand' })).structuredContent.n);
    app.connect();`;
  fs.writeFileSync(
    path.join(site.app.dir, 'own.html'),
    `<!doctype html><meta charset="utf-8"><body><script>${script}</script>`,
  );
  await page.goto('tools');
  await button('by_hand').click();
  await button('Run').click();
  expect(await view().getByText('It is 7').textContent()).toBe('It is 7');
});

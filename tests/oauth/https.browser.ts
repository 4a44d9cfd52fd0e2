import http from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import selfsigned from 'selfsigned';
import { launchBrowser, openPanel } from '../admin/browser.ts';
import { OWNER } from '../admin/support.ts';
import { connectSdk, SDK_NAMES } from './sdk-clients.ts';
import { listen, startSite } from './site.ts';

let site, browser, receiver;

beforeAll(async () => {
  const extensions = [{ name: 'subjectAltName', altNames: [{ type: 7, ip: '127.0.0.1' }] }];
  const made = await selfsigned.generate([{ name: 'commonName', value: 'test' }], { extensions, algorithm: 'sha256' });
  [site, browser, receiver] = await Promise.all([
    startSite({ tls: { key: made.private, cert: made.cert } }),
    launchBrowser(),
    listen(http.createServer((_request, response) => response.setHeader('content-type', 'text/html').end('Connected'))),
  ]);
});

afterAll(async () => {
  await browser?.close();
  await Promise.all([site?.stop(), receiver?.close()]);
});

test.each(SDK_NAMES)('%s connects through an HTTPS proxy, by keyboard, with secure cookies', async (sdk) => {
  const page = await openPanel(browser, site, { ignoreHTTPSErrors: true });
  const redirectUrl = `http://${receiver.host}/callback`;
  async function signIn(url) {
    expect(new URL(url).origin).toBe(site.url);
    await page.goto(url);
    await page.getByLabel('Email').fill(OWNER.email);
    await page.getByRole('textbox', { name: 'Password' }).fill(OWNER.password);
    await page.keyboard.press('Enter');
    const allow = page.getByRole('button', { name: 'Allow' });
    await allow.waitFor();
    expect(new Set((await page.context().cookies()).map(({ secure }) => secure))).toEqual(new Set([true]));
    expect(page.faults).toEqual([]);
    await allow.press('Enter');
    await page.waitForURL(`${redirectUrl}?*`);
    return new URL(page.url()).searchParams;
  }
  const { client } = await connectSdk(sdk, `${site.url}/mcp`, signIn, { redirectUrl, fetch: site.send });
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('list_note');
  await client.close();
});

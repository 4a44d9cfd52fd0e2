import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from '../admin/browser.ts';
import { setUpOwner } from '../admin/support.ts';
import { startApp } from '../support/app.ts';
import { types } from './site.ts';

let app, browser, page;
beforeAll(async () => {
  [app, browser] = await Promise.all([startApp({ files: types }), launchBrowser()]);
  page = await openPanel(browser, app, { client: await setUpOwner(app) });
});
afterAll(() => Promise.all([browser?.close(), app?.stop()]));

test('a table is previewed, corrected, imported into a change set, and exported from there', async () => {
  await page.goto('content/api::item.item');
  await page.getByRole('link', { name: 'Import and export' }).click();
  const buffer = Buffer.from(
    'Price list\n\nSKU;Name;Cost;Since\nA-1;Desk;1.234,50;01/02/2024\nA-2;Lamp;9,90;\nA-3;Rug;free;',
  );
  await page.getByLabel('Table to import').setInputFiles({ name: 'prices.csv', mimeType: 'text/csv', buffer });
  await page.getByRole('row', { name: /^4 Since: .*“Order of dates”/ }).waitFor();
  await page.getByLabel('Cost', { exact: true }).selectOption('unitPrice');
  await page.getByRole('row', { name: '6 Cost: "free" is not a number.' }).waitFor();
  expect(await faultsOf(page, 'table-preview')).toEqual([]);
  await page.getByLabel('Order of dates').selectOption('dmy');
  await page.getByText('2 new').waitFor();
  await page.getByLabel('Skip the bad rows').check();
  await page.getByRole('button', { name: 'Import 2 rows' }).click();
  await page.getByRole('link', { name: 'Review and merge' }).click();
  await page.getByRole('heading', { name: 'Import: item from prices.csv' }).waitFor();

  await page.goto('content/api::item.item/table?changeSet=1');
  await page.getByLabel('Format').selectOption('CSV with commas');
  await page.getByRole('button', { name: 'Export', exact: true }).click();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Download item.csv' }).click(),
  ]);
  expect(await readFile(await download.path(), 'utf8')).toContain('"A-1","Desk",,1234.5,,,,,2024-02-01');
}, 120_000);

import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel, PHONE } from '../admin/browser.ts';
import { until } from '../support/app.ts';
import { controlsOf, pressButton } from './controls.ts';
import { at, screen, startWorkshop } from './workshop.ts';

let site, browser, page, ui;

beforeAll(async () => {
  [site, browser] = await Promise.all([startWorkshop(), launchBrowser()]);
  page = await openPanel(browser, site.app, { client: site.owner });
  ui = controlsOf(page);
  const [joinery, finish] = [
    await site.create('tag', { name: 'Joinery' }),
    await site.create('tag', { name: 'Finish' }),
  ];
  for (let number = 1; number <= 26; number++)
    await site.create('guide', { title: `Bench ${number}`, hours: number, tags: [joinery, finish] });
  await site.create('guide', { hours: 40, tags: [joinery] });
  await site.create('guide', { title: 'Carving', steps: [{ label: 'Split the apple wood' }] });
  const oil = await site.create('guide', { title: 'Oil', tags: [finish] });
  await site.owner.ok('PUT', at('guide', oil), { locale: 'fr', data: { title: 'Huile' }, expectedVersion: null });
  await site.change('guide', oil, { title: 'Apple wood oil' });
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const listed = (titles) =>
  until(async () => String(await page.locator('.row-link').allTextContents()) === String(titles));
const dialog = () => page.getByRole('dialog');
const press = (name, scope = page) => pressButton(name, scope);
const tick = (name) => page.getByRole('checkbox', { name, exact: true }).press('Space');
const outcome = (text) => page.getByRole('region', { name: 'Outcome' }).getByText(text).waitFor();
const published = async () => (await site.versions('guide')).published.length;

test('filters, search, translations and columns say what is so, and stay in the address', async () => {
  await page.goto(screen('guide'));
  await press('Filter');
  expect(await ui.field('Field').inputValue()).not.toBe('documentId');
  await ui.field('Field').selectOption('Tags › name');
  await ui.field('Condition').selectOption('is not');
  await page.getByLabel(/^Value/).fill('Joinery');
  await page.keyboard.press('Enter');
  await listed(['Apple wood oil', 'Carving']);
  await ui.field('Search').fill('wood apple');
  await page.waitForURL(/q=wood/);
  await listed(['Apple wood oil', 'Carving']);
  await press('Columns');
  await tick('Tags › name');
  await page.getByRole('cell', { name: 'Finish', exact: true }).waitFor();
  expect(await faultsOf(page, 'list-columns')).toEqual([]);
  await page.keyboard.press('Escape');
  await ui.field('Translations').selectOption('Outdated in French (fr)');
  await listed(['Apple wood oil']);
  await page.getByRole('cell', { name: 'Outdated: fr', exact: true }).waitFor();

  const address = page.url();
  await ui.link('Apple wood oil').press('Enter');
  await ui.status('Draft');
  await ui.link('Guide').last().press('Enter');
  await page.waitForURL(address);
  await page.reload();
  await listed(['Apple wood oil']);
  await page.goBack();
  await page.goBack();
  await page.goBack();
  await listed(['Apple wood oil', 'Carving']);
  await page.goto(screen('guide'));
  await page.getByRole('columnheader', { name: 'Tags › name' }).waitFor();
});

test('all that match are published once, and the outcome names what failed', async () => {
  await page.goto(screen('guide'));
  await tick('Select this page');
  expect(await faultsOf(page, 'list-selection')).toEqual([]);
  await press('Select all 29 that match');
  await press('Publish');
  let requests = 0;
  page.on('request', (request) => request.url().endsWith('/bulk') && requests++);
  await ui.button('Publish', dialog()).dblclick();
  await outcome('28 documents published. 1 could not be published.');
  expect([requests, await published()]).toEqual([1, 28]);
  expect(await page.evaluate(`document.activeElement.getAttribute('aria-label')`)).toBe('Outcome');
  await page.reload();
  await page.getByRole('list', { name: 'Documents that failed' }).getByText(/title/i).waitFor();
  expect(await faultsOf(page, 'list-outcome')).toEqual([]);
});

test('on a phone, documents are added to a change set, and the list works inside it', async () => {
  await page.setViewportSize(PHONE);
  await page.goto(`${screen('guide')}?q=apple`);
  await tick('Select Carving');
  await press('Add to a change set');
  await ui.field('Change').selectOption('Unpublish');
  await page.getByLabel(/^Name of the set/).fill('Autumn');
  expect(await faultsOf(page, 'list-to-set')).toEqual([]);
  await page.setViewportSize(PHONE);
  await page.keyboard.press('Enter');
  await outcome('1 document will be unpublished.');

  const [{ id }] = (await site.owner.ok('GET', '/change-sets')).sets;
  await page.goto(`${screen('guide')}?q=apple&changeSet=${id}`);
  await ui.field('Status').selectOption('Published');
  await listed(['Apple wood oil']);
  await tick('Select Apple wood oil');
  await press('Delete');
  await press('Delete', dialog());
  await outcome('1 document will be deleted.');
  await listed([]);
  expect([await published(), page.url()]).toEqual([28, expect.stringContaining(`changeSet=${id}`)]);
});

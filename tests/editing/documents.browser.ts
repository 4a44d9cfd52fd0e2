import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from '../admin/browser.ts';
import { until } from '../support/app.ts';
import { controlsOf } from './controls.ts';
import { paragraph, picture, screen, startWorkshop } from './workshop.ts';

let site, browser, page, ui;

beforeAll(async () => {
  [site, browser] = await Promise.all([startWorkshop(), launchBrowser()]);
  await site.owner.ok('PUT', '/account', { firstname: 'Site', lastname: 'Owner' });
  page = await openPanel(browser, site.app, { client: site.owner });
  ui = controlsOf(page);
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const text = (words, marks = {}) => ({ type: 'text', text: words, ...marks });
const listed = (titles) =>
  until(async () => String((await page.locator('.row-link').allTextContents()).slice(0, 3)) === String(titles));

test('a list is searched, filtered, sorted and paged, by locale and status', async () => {
  const woods = ['Oak', 'Ash', 'Elm', 'Pine', 'Yew', 'Beech', 'Larch', 'Maple', 'Walnut'];
  const titles = woods.flatMap((wood) => ['bench', 'chest', 'stool'].map((piece) => `${wood} ${piece}`));
  for (const [index, title] of titles.entries())
    await site.create('guide', { title, hours: index + 1 }, { publish: index % 3 === 0 });
  await site.create('guide', { title: 'Banc en chêne' }, { locale: 'fr' });
  await page.goto('content');
  await ui.heading('Single types');
  expect(await faultsOf(page, 'types')).toEqual([]);
  await page.getByRole('link', { name: /^Guide/ }).click();
  await listed(['Walnut stool', 'Walnut chest', 'Walnut bench']);
  await ui.button('2').click();
  await listed(['Oak chest', 'Oak bench']);
  await ui.button('Title').click();
  await listed(['Ash bench', 'Ash chest', 'Ash stool']);
  await ui.button('Filter').click();
  await ui.field('Field').selectOption('Hours');
  await ui.field('Condition').selectOption('is at least');
  await page.getByLabel(/^Value/).fill('19');
  await page.keyboard.press('Enter');
  await listed(['Larch bench', 'Larch chest', 'Larch stool']);
  expect(await faultsOf(page, 'list')).toEqual([]);
  await ui.field('Status').selectOption('Published');
  await listed(['Larch bench', 'Maple bench', 'Walnut bench']);
  await ui.field('Search').fill('MAPLE');
  await listed(['Maple bench']);
  await page.reload();
  await listed(['Maple bench']);
  await page.goto(screen('guide'));
  await ui.field('Locale').selectOption('fr');
  await listed(['Banc en chêne']);
});

test('a document is translated, duplicated, discarded and unpublished, with a warning before edits are lost', async () => {
  const tags = [await site.create('tag', { name: 'Joinery' }), await site.create('tag', { name: 'Hand tools' })];
  const body = [
    {
      type: 'paragraph',
      children: [
        text('A dovetail holds without glue. Cut the '),
        text('tails first', { bold: true }),
        text(', then mark the pins from them.'),
      ],
    },
    { type: 'heading', level: 3, children: [text('What you need')] },
    {
      type: 'list',
      format: 'unordered',
      children: ['A fine rip saw', 'A marking gauge and a sharp knife'].map((words) => ({
        type: 'list-item',
        children: [text(words)],
      })),
    },
  ];
  const { id: cover } = await site.upload(await picture('dovetail.png'));
  const data = { title: 'Cutting dovetails by hand', hours: 4, steps: [{ label: 'Mark' }], body, tags, cover };
  const documentId = await site.create('guide', data, { publish: true });
  await site.change('guide', documentId, { level: 'expert' });
  await page.goto(screen('guide', documentId));
  expect(await faultsOf(page, 'editor')).toEqual([]);
  await ui.confirm('Discard draft', 'Discard');
  await ui.status('Published');
  expect(await ui.field('Level').inputValue()).toBe('beginner');

  const french = page.getByRole('link', { name: /^French/ });
  await ui.field('Title').fill('Half typed');
  await french.click();
  await ui.button('Keep editing').click();
  expect(await ui.field('Title').inputValue()).toBe('Half typed');
  await french.click();
  await ui.button('Leave').click();
  await page.getByRole('button', { name: /^Fill in from English/ }).click();
  await page.getByText('What you need').waitFor();
  await ui.field('Title').fill('Queues d’aronde');
  await ui.write('Save');
  await ui.status('Draft');
  const copied = { body, hours: 4, steps: [{ label: 'Mark' }], tags: [{ title: 'Joinery' }, { title: 'Hand tools' }] };
  expect((await site.read('guide', documentId, '?locale=fr')).values).toMatchObject({
    ...copied,
    slug: 'queues-d-aronde',
  });

  await page.getByRole('link', { name: /^English/ }).click();
  await ui.confirm('Unpublish');
  await ui.status('Draft');
  await ui.button('Duplicate').click();
  await ui.status('Not saved yet');
  await ui.write('Save');
  await ui.status('Draft');
  const copy = await site.read('guide', new URL(page.url()).pathname.split('/').at(-1));
  expect(copy.values).toMatchObject({ ...copied, slug: 'cutting-dovetails-by-hand-1' });
});

test('a single type is made by its first save', async () => {
  await page.goto(screen('home'));
  for (const headline of ['Welcome', 'Welcome back']) {
    await ui.field('Headline').fill(headline);
    await ui.write('Save');
  }
  expect(await site.read('home')).toMatchObject({ values: { headline: 'Welcome back' }, saved: { version: 2 } });
  expect(await faultsOf(page, 'single')).toEqual([]);
});

test('a stale save shows what the other party changed, and keeps the typing on top of it', async () => {
  const documentId = await site.create('guide', { title: 'Mortises', hours: 1, steps: [{ label: 'Mark' }] });
  await page.goto(screen('guide', documentId));
  await ui.field('Title').fill('Mortises, mine');
  await ui.field('Label').fill('Mark out');
  const [{ id }] = (await site.read('guide', documentId)).values.steps;
  await site.change('guide', documentId, { title: 'Mortises, theirs', steps: [{ id, minutes: 9 }, { label: 'Chop' }] });
  await site.change('guide', documentId, { body: [paragraph('Their words')] });
  await ui.write('Save');
  const dialog = page.getByRole('dialog', { name: 'This document has changed' });
  for (const words of ['theirs', 'Their words']) await dialog.locator('ins', { hasText: words }).waitFor();
  await dialog.getByRole('radiogroup', { name: 'Title' }).getByRole('radio', { name: 'Keep mine' }).check();
  expect(await faultsOf(page, 'stale-save')).toEqual([]);
  await ui.button('Merge').click();
  await page.getByRole('textbox', { name: 'Body' }).getByText('Their words').waitFor();
  await ui.write('Save');
  expect((await site.read('guide', documentId)).values).toMatchObject({
    title: 'Mortises, mine',
    body: [paragraph('Their words')],
    steps: [{ id, label: 'Mark out', minutes: 9 }, { label: 'Chop' }],
  });
});

test('an agent cannot change an open document until it is left, or its tab is closed', async () => {
  const agent = await site.agent();
  const documentId = await site.create('guide', { title: 'Held' });
  const isRefused = async () =>
    (await agent.attempt('update_guide', { documentId, data: { hours: 2 } })).isError === true;
  for (const leave of [(tab) => controlsOf(tab).link('Guide').click(), (tab) => tab.goto('account')]) {
    const held = page.waitForResponse(/\/lease$/);
    await page.goto(screen('guide', documentId));
    await held;
    expect(await isRefused()).toBe(true);
    await leave(page);
    await until(async () => !(await isRefused()));
  }
});

test('history shows each change side by side, and restores a version, also of a deleted document', async () => {
  const documentId = await site.create('guide', {
    title: 'Tenons',
    body: [paragraph('Saw on the waste side of the line.')],
  });
  await site.change('guide', documentId, { title: 'Tenons that fit', body: [paragraph('Saw on the line.')] });
  await page.goto(screen('guide', documentId));
  await ui.link('History').click();
  await page.locator('del', { hasText: 'waste' }).waitFor();
  expect(await faultsOf(page, 'history')).toEqual([]);
  await page.getByRole('button', { name: /^Created/ }).click();
  await page.getByText('Compare with now').click();
  await page.locator('ins', { hasText: 'waste' }).waitFor();
  await ui.confirm('Restore this version', 'Restore');
  await ui.heading('Tenons');

  await ui.confirm('Delete');
  await ui.link('Deleted').click();
  await ui.link('Tenons').waitFor();
  expect(await faultsOf(page, 'deleted')).toEqual([]);
  await ui.link('Tenons').click();
  await ui.confirm('Restore this version', 'Restore');
  await ui.heading('Tenons');
  await page.getByText('Saw on the waste side of the line.').waitFor();
  await page.goto(screen('guide', 'deleted'));
  await page.getByText('Nothing is deleted').waitFor();
});

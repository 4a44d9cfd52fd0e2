import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from '../admin/browser.ts';
import { controlsOf } from './controls.ts';
import { picture, screen, startWorkshop } from './workshop.ts';

let site, browser, page, ui;

beforeAll(async () => {
  [site, browser] = await Promise.all([startWorkshop(), launchBrowser()]);
  page = await openPanel(browser, site.app, { client: site.owner });
  ui = controlsOf(page);
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const find = async (q) => (await site.owner.ok('GET', `/media?q=${q}`)).results[0];

async function choose(name, files) {
  const chooser = page.waitForEvent('filechooser');
  await ui.button(name).click();
  await (await chooser).setFiles(files);
}

test('files are uploaded by button and by drop, and one that is refused does not stop the others', async () => {
  await page.goto('media');
  await page.getByText('No files here').waitFor();
  const fake = { name: 'fake.png', mimeType: 'image/png', buffer: Buffer.from('no picture') };
  await choose('Upload', [
    await picture('oak.png'),
    fake,
    await picture('<img src=x onerror=alert(1)>.png', '#e3cfa6', '#a8623b'),
  ]);
  await page.getByRole('alert').getByText('fake.png was not uploaded').waitFor();
  await ui.button('<img src=x onerror=alert(1)>.png').waitFor();
  const dataTransfer = await page.evaluateHandle(`{
    const dropped = new DataTransfer();
    dropped.items.add(new File(['Two boards'], 'cut list.txt'));
    dropped;
  }`);
  await ui.field('Files').dispatchEvent('drop', { dataTransfer });
  await ui.button('cut list.txt').waitFor();
  await ui.button('New folder').click();
  await page.getByLabel(/^Name/).fill('Joints');
  await ui.write('Create folder');
  await ui.field('Select oak.png').check();
  expect(await faultsOf(page, 'media')).toEqual([]);
});

test('a file is moved, found, described, replaced, deleted and restored', async () => {
  await ui.button('Move').click();
  await ui.field('To the folder').first().click();
  await page.getByRole('option', { name: 'Joints' }).click();
  await ui.write('Move', page.getByRole('dialog'));
  await ui.button('oak.png').waitFor({ state: 'detached' });
  await ui.field('Search media').fill('OAK');
  await ui.button('oak.png').click();
  const before = await find('oak');
  const bytes = async () => (await site.app.fetch(before.url)).arrayBuffer();
  const original = await bytes();
  await choose('Replace file', await picture('oak.png', '#222'));
  await page.getByText('File replaced').waitFor();
  expect(Buffer.from(await bytes()).equals(Buffer.from(original))).toBe(false);
  await ui.field('Alternative text').fill('Tails in oak');
  expect(await faultsOf(page, 'media-details')).toEqual([]);
  await ui.write('Save');
  expect(await find('tails')).toMatchObject({
    url: before.url,
    folder: before.folder,
    alternativeText: 'Tails in oak',
  });

  await ui.button('oak.png').click();
  await ui.confirm('Delete');
  expect((await site.app.fetch(before.url)).status).toBe(404);
  await ui.link('Trash').click();
  await ui.button('Restore oak.png').waitFor();
  expect(await faultsOf(page, 'media-trash')).toEqual([]);
  await ui.write('Restore oak.png');
  await page.getByText('The trash is empty').waitFor();
  await page.goto('media');
  await ui.button('Joints').click();
  await ui.button('oak.png').waitFor();
  expect((await site.app.fetch(before.url)).status).toBe(200);
});

test('the picker offers only what the field takes, and uploads in place', async () => {
  await page.goto(screen('guide', 'new'));
  await ui.button('Choose a file').click();
  await choose('Upload', await picture('ash.png'));
  await ui.button('ash.png').waitFor();
  expect(await ui.button('cut list.txt').count()).toBe(0);
  expect(await faultsOf(page, 'media-picker')).toEqual([]);
  await ui.button('Use 1 file').click();
  await ui.group('Cover').getByText('ash.png').waitFor();
});

const drawer = () => page.getByRole('dialog');
const altText = () => ui.field('Alternative text', drawer());

test('typed details outlast a click outside, Escape and a reload, and closing asks first', async () => {
  const { id } = await find('ash');
  await page.goto('media?q=ash');
  await ui.button('ash.png').click();
  await altText().fill('Ash, half typed');
  expect(page.url()).toContain(`q=ash&file=${id}`);
  await page.mouse.click(20, 300);
  await page.keyboard.press('Escape');
  await page.reload();
  expect(await altText().inputValue()).toBe('Ash, half typed');
  await drawer().locator('header button').click();
  await ui.button('Discard').click();
  await altText().waitFor({ state: 'detached' });
  await page.goBack();
  expect(await altText().inputValue()).toBe('');
});

test('two people’s saves are merged by field, and the same field is never overwritten unseen', async () => {
  const { id, updatedAt } = await find('ash');
  await altText().fill('Mine');
  await drawer()
    .getByLabel(/^Alternative text in French/)
    .fill('Frêne');
  await site.owner.ok('PUT', `/media/${id}`, { alternativeText: 'Theirs', caption: 'Their caption' });
  await expect(site.owner.ok('PUT', `/media/${id}`, { alternativeText: 'Stale', updatedAt })).rejects.toThrow();
  await ui.button('Save').click();
  await page.getByRole('alert').getByText('Theirs', { exact: true }).waitFor();
  expect((await find('ash')).alternativeText).toBe('Theirs');
  await ui.button('Keep mine').scrollIntoViewIfNeeded();
  expect(await faultsOf(page, 'media-conflict')).toEqual([]);
  await ui.button('Keep mine').click();
  await ui.write('Save');
  expect(await find('ash')).toMatchObject({
    alternativeText: 'Mine',
    alternativeTexts: { fr: 'Frêne' },
    caption: 'Their caption',
  });
});

test('an image gets a focal point and a crop, by pointer and by keyboard', async () => {
  const { id, url, width, height } = await find('ash');
  await page.goto(`media?file=${id}`);
  await drawer()
    .locator('img')
    .click({ position: { x: 0, y: 1 } });
  await ui.field('Focal point from the left').press('ArrowUp');
  await ui.field('Focal point from the top').fill('80');
  expect((await ui.write('Save')).focalPoint).toEqual({ x: 1, y: 80 });

  await page.goto(`media?file=${id}`);
  await ui.button('Crop').press('Enter');
  await drawer()
    .locator('img')
    .hover({ position: { x: 30, y: 30 } });
  await page.mouse.down();
  await drawer()
    .locator('img')
    .hover({ position: { x: 130, y: 130 }, force: true });
  await page.mouse.up();
  expect(Number(await ui.field('Left').inputValue())).toBeGreaterThan(0);
  await ui.field('Shape').selectOption('1:1');
  expect(await ui.field('Width').inputValue()).toBe(String(Math.min(width, height)));
  await ui.field('Height').fill('120');
  expect(await faultsOf(page, 'media-crop')).toEqual([]);
  await ui.field('Height').press('Enter');
  await page.getByText('Image cropped').waitFor();
  expect(await find('ash')).toMatchObject({ url, width: 120, height: 120 });
});

test('a file shows where it is used, keeps a type that fits there, and is found by filters in the address', async () => {
  const { id } = await find('ash');
  await page.goto(screen('guide', 'new'));
  await page.getByLabel(/^Title/).fill('Steam bending');
  await ui.button('Choose a file').click();
  await ui.button('ash.png').click();
  await ui.write('Save');
  await page.goto(`media?file=${id}`);
  await drawer().getByText('Steam bending').waitFor();
  await choose('Replace file', { name: 'words.txt', mimeType: 'text/plain', buffer: Buffer.from('words') });
  await page.getByRole('alert').getByText('does not take text/plain').waitFor();

  await page.goto('media');
  await ui.field('Use').selectOption('unused');
  await ui.field('Missing text').selectOption('fr');
  await page.reload();
  await ui.button('oak.png').waitFor();
  expect(await ui.button('ash.png').or(ui.button('cut list.txt')).count()).toBe(0);
  page.faults.splice(0);
  expect(await faultsOf(page, 'media-filters')).toEqual([]);
  await page.goBack();
  await ui.button('cut list.txt').waitFor();
});

test('a file shows that was uploaded while the library was still loading', async () => {
  const uploaded = page.getByText('1 file uploaded');
  let markRead;
  const isRead = new Promise((resolve) => (markRead = resolve));
  async function answerLate(route) {
    const response = await route.fetch();
    markRead();
    await uploaded.waitFor();
    await route.fulfill({ response });
  }
  await page.route(({ pathname }) => pathname.endsWith('/_api/media'), answerLate, { times: 1 });
  await page.goto('media');
  await isRead;
  await choose('Upload', await picture('early.png'));
  await ui.button('early.png').waitFor();
  expect(await page.getByRole('button', { name: /^early/ }).count()).toBe(1);
});

import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from '../admin/browser.ts';
import { uid } from '../admin/site.ts';
import { controlsOf } from './controls.ts';
import { previewFiles } from './preview-site.ts';
import { at, picture, screen, startWorkshop } from './workshop.ts';

// This is what Strapi's manual has a site do.
const LISTENER = `addEventListener('message', ({ data }) => {
  if (data.type === 'strapiUpdate') location.reload();
  if (data.type === 'strapiScript') document.head.append(Object.assign(document.createElement('script'), { text: data.payload.script }));
});
parent.postMessage({ type: 'previewReady' }, '*');`;

let site, browser, page, ui, origin;
let isListening = true;

async function render(request, response) {
  const { documentId, status, previewKey, changeSetKey } = Object.fromEntries(
    new URL(request.url, origin).searchParams,
  );
  const headers = {
    'Mortise-Preview': previewKey,
    'strapi-encode-source-maps': 'true',
    ...(changeSetKey && { 'Mortise-Change-Set': changeSetKey }),
  };
  const { data } = await (
    await site.app.fetch(`/api/tales/${documentId}?status=${status}&populate=steps`, { headers })
  ).json();
  response.setHeader('Content-Type', 'text/html; charset=utf-8');
  response.end(`<!doctype html><html lang="en"><title>Site</title><h1>${data?.title}</h1>
    ${data?.steps.map(({ label }) => `<p>${label}</p>`).join('')}<script>${isListening ? LISTENER : ''}</script>`);
}
const frontEnd = createServer((request, response) => void render(request, response));

beforeAll(async () => {
  await once(frontEnd.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${(frontEnd.address() as { port: number }).port}`;
  [site, browser] = await Promise.all([startWorkshop({ files: previewFiles(origin) }), launchBrowser()]);
  await site.owner.ok('PUT', '/api-grants', { grant: [`${uid('tale')}.findOne`], revoke: [] });
  page = await openPanel(browser, site.app, { client: site.owner, timezoneId: 'Europe/Paris' });
  ui = controlsOf(page);
});
afterAll(() => Promise.all([browser?.close(), site?.stop(), once(frontEnd.close(), 'close')]));

const shown = (words) => page.frameLocator('[title="Preview of the site"]').getByText(words);
const faults = async (name) => (await faultsOf(page, name)).filter((fault) => !fault.startsWith(origin));
const banner = () => page.getByRole('region', { name: 'Change set', exact: true });

test('the site shows the draft beside the form, follows each save, and a click in it opens the field', async () => {
  const steps = ['Mark', 'Saw', 'Pare', 'Glue'].map((label) => ({ label }));
  const documentId = await site.create('tale', { title: 'First', steps }, { publish: true });
  await page.goto(screen('tale', documentId));
  await ui.button('Preview the site').click();
  await page.frameLocator('iframe').locator('[data-strapi-source]', { hasText: 'Pare' }).click();
  await ui.field('Label', ui.item('Step 3')).and(page.locator(':focus')).waitFor();
  await page.keyboard.press('End');
  await page.keyboard.type(' flat');
  await page.keyboard.press('Control+S');
  await shown('Pare flat').waitFor();
  expect(await faults('preview')).toEqual([]);
  await page.getByRole('region', { name: 'Preview' }).getByText('Published').click();
  await shown(/^Pare$/).waitFor();

  isListening = false;
  await page.reload();
  await shown('First').waitFor();
  await ui.field('Title').fill('Second');
  await ui.write('Save');
  await shown('Second').waitFor();
});

test('the editor, list, history, pickers and media work inside a change set, and nothing shows outside it', async () => {
  const documentId = await site.create('tale', { title: 'Before launch' });
  await page.goto(screen('tale', documentId));
  await ui.field('Title').fill('After launch');
  await ui.button('Edit in a change set').click();
  await page.getByLabel('Name of the set').fill('Spring launch');
  await page.keyboard.press('Enter');
  await banner().getByText('Spring launch').waitFor();
  const { search } = new URL(page.url());
  await ui.write('Save to set');
  await shown('After launch').waitFor();
  expect(await faults('in-set')).toEqual([]);
  await ui.link('History').click();
  await page.locator('ins', { hasText: 'After' }).waitFor();
  await ui.link('Back to the document').click();
  await ui.link('Tale').click();
  await ui.link('After launch').waitFor();

  await ui.link('Media library').click();
  await page
    .locator('input[type="file"]')
    .first()
    .setInputFiles(await picture('staged.png'));
  await ui.button('staged.png').waitFor();
  await page.goto(screen('tag', 'new') + search);
  await ui.field('Name').fill('Staged tag');
  await ui.write('Save to set');
  await page.goto(screen('guide', 'new') + search);
  await ui.linkTo('Tags', 'Staged tag');
  await ui.write('Save to set');
  expect((await site.owner.ok('GET', '/media')).results).toEqual([]);
  expect(await site.owner.ok('GET', `/content/${uid('tag')}/links`)).toEqual([]);

  await page.goto(screen('tale', documentId) + search);
  await ui.heading('After launch');
  await ui.link('Leave the set').click();
  await ui.heading('Before launch');
  await ui.button('Hide the site').click();
  await ui.link('Spring launch').waitFor();
  expect(await banner().count()).toBe(0);
  expect(await page.getByText('open in another tab').count()).toBe(0);
  expect(await faults('changed-by-set')).toEqual([]);
  await ui.link('Open it in that set').click();
  await ui.heading('After launch');
});

test('one document is scheduled in a named zone, and the schedule is cancelled', async () => {
  const documentId = await site.create('tale', { title: 'Later' });
  await page.goto(screen('tale', documentId));
  await ui.button('Schedule').click();
  await page.getByLabel('Date and time').fill('2001-01-15T09:00');
  await ui.write('Schedule it');
  await page.getByText('Nothing was scheduled: that time has passed.').waitFor();
  await page.getByLabel('Date and time').fill('2099-01-15T09:00');
  await ui.field('Time zone').selectOption('Asia/Tokyo');
  expect(await faults('schedule')).toEqual([]);
  await ui.write('Schedule it');
  await page.getByText('15 Jan 2099, 09:00 in Asia/Tokyo').waitFor();
  const changing = async () => (await site.owner.ok('GET', at('tale', documentId, '/change-sets'))).changing;
  expect(await changing()).toMatchObject([{ action: 'publish', schedule: { at: '2099-01-15T00:00:00.000Z' } }]);
  await ui.write('Cancel the schedule');
  expect(await changing()).toEqual([]);
});

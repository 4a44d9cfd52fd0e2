import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { pressButton } from '../editing/controls.ts';
import { paragraph, picture, startWorkshop } from '../editing/workshop.ts';
import { faultsOf, launchBrowser, openPanel, PHONE } from './browser.ts';

let site, browser, page, agent;

beforeAll(async () => {
  [site, browser] = await Promise.all([startWorkshop(), launchBrowser()]);
  page = await openPanel(browser, site.app, { client: site.owner, timezoneId: 'Europe/London' });
  agent = await site.agent({ name: 'claude' });
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

/** Every step of these tests is made with the keyboard. */
const press = (name, within = page) => pressButton(name, within);
const dialog = (on = page) => on.getByRole('dialog');
const card = (name) => page.getByRole('article', { name, exact: true });
const check = async (name, on = page) => expect(await faultsOf(on, name)).toEqual([]);
const live = async () => (await site.versions('guide')).published.map(({ title }) => title).sort();

async function openSet(title, description?) {
  const { id } = (await agent.call('create_change_set', { title, description })).data;
  const write = async (name, args) => (await agent.call(name, { ...args, changeSet: id })).data?.documentId;
  return { id, write };
}

test('a launch is reviewed, sent back, merged and reverted', async () => {
  const saws = await site.create('guide', { title: 'Saws', body: [paragraph('We sell two saws.')] }, { publish: true });
  const old = await site.create('guide', { title: 'Old stock' }, { publish: true });
  const cover = (await site.upload(await picture('dozuki.png'))).id;
  const { id, write } = await openSet(
    'Launch the dozuki',
    'A new guide in two languages, and a link from the overview.',
  );
  const tag = await write('create_tag', { data: { name: 'Japanese tools' } });
  const dozuki = await write('create_guide', {
    data: { title: 'The dozuki', cover, tags: [tag], steps: [{ label: 'Pull' }] },
  });
  await write('update_guide', { documentId: dozuki, locale: 'fr', data: { title: 'La dozuki' } });
  await write('update_guide', {
    documentId: saws,
    data: { body: [paragraph('We sell three saws.')], seo: { metaTitle: 'New saws' } },
  });
  await write('delete_guide', { documentId: old });
  await write('create_guide', { data: { hours: 2 } });
  await site.change('guide', saws, { body: [paragraph('We stock two fine saws.')] });
  await agent.call('submit_change_set', { id });

  await page.goto('');
  await page.getByRole('link', { name: 'Change sets 1' }).press('Enter');
  await page.getByRole('row', { name: /Launch the dozuki.*Waiting for review/ }).waitFor();
  await check('change-sets');
  await page.getByRole('link', { name: 'Launch the dozuki' }).press('Enter');
  await card('The dozuki').getByRole('link', { name: 'Japanese tools' }).waitFor();
  expect(await card('The dozuki').locator('img').count()).toBe(1);
  expect(await card('The dozuki').getByRole('link', { name: 'Edit' }).getAttribute('href')).toContain(
    `changeSet=${id}`,
  );
  expect(await page.getByRole('button', { name: 'Merge', exact: true }).isDisabled()).toBe(true);
  await check('review');

  await page.getByRole('switch', { name: 'Only what needs attention' }).press('Space');
  await card('The dozuki').waitFor({ state: 'detached' });
  await card('Saws').getByRole('group', { name: 'On the site now' }).locator('ins', { hasText: 'stock' }).waitFor();
  await card('Untitled').getByText('Stops publishing').waitFor();
  await check('review-conflict');
  await press('Keep the set’s');
  await card('Saws').waitFor({ state: 'detached' });
  await press('Drop', card('Untitled'));
  await press('Drop', dialog());
  await page.getByText('No document fits').waitFor();
  await page.getByRole('switch').press('Space');

  await press('Comment', card('The dozuki'));
  await page.keyboard.type('Say how long it takes.');
  await press('Add comment', card('The dozuki'));
  await card('The dozuki').getByRole('listitem').getByText('Say how long it takes.').waitFor();
  await press('Send back');
  await dialog().getByRole('textbox').fill('Nearly there.');
  await press('Send back', dialog());
  await page.getByText('Open', { exact: true }).waitFor();
  const { comments } = (await agent.call('get_change_set', { id })).data;
  expect(comments.map(({ text }) => text)).toEqual(['Say how long it takes.', 'Nearly there.']);

  await write('update_guide', { documentId: dozuki, data: { hours: 4 } });
  await page.getByText('This set has changed since you opened it.').waitFor();
  expect(await page.getByRole('button', { name: 'Merge', exact: true }).isDisabled()).toBe(true);
  await press('Review the new version');
  await card('The dozuki').getByText('Hours').first().waitFor();

  await press('Preview');
  const key = await dialog().getByRole('group', { name: 'Preview key' }).textContent();
  await check('review-preview');
  await site.owner.ok('PUT', '/api-grants', { grant: ['api::tag.tag.find'], revoke: [] });
  const previewed = await site.app.fetch('/api/tags', { headers: { 'Mortise-Change-Set': key } });
  expect((await previewed.json()).data).toMatchObject([{ name: 'Japanese tools' }]);
  await page.keyboard.press('Escape');

  expect(await live()).toEqual(['Old stock', 'Saws']);
  await press('Merge');
  await press('Merge and publish', dialog());
  await page.getByRole('button', { name: 'Revert' }).waitFor();
  expect(await live()).toEqual(['La dozuki', 'Saws', 'The dozuki']);
  await check('review-merged');

  await page.goto('activity');
  await press('change-set.merge');
  await dialog().getByRole('article', { name: 'The dozuki' }).getByText('by claude').first().waitFor();
  await check('activity-merge');
  await page.goto(`content/api::guide.guide/${saws}/history`);
  await page.getByText('merged by owner@example.com').first().waitFor();
  await page.getByRole('link', { name: 'Launch the dozuki' }).press('Enter');
  await press('Revert');
  await press('Revert', dialog());
  await page.getByText('Reverted', { exact: true }).waitFor();
  expect(await live()).toEqual(['Old stock', 'Saws']);
}, 240_000);

test('on a phone, a set is opened, paged, scheduled in a time zone, unscheduled and discarded', async () => {
  const phone = await openPanel(browser, site.app, {
    client: site.owner,
    viewport: PHONE,
    timezoneId: 'Europe/London',
  });
  await phone.goto('change-sets');
  await press('New change set', phone);
  await phone.getByLabel('Title').fill('Spring');
  await phone.keyboard.press('Enter');
  await phone.getByText('No changes yet').waitFor();
  const changeSet = Number(phone.url().split('/').at(-1));
  for (let count = 1; count <= 23; count++)
    await agent.call('create_tag', { data: { name: `Seed ${count}` }, changeSet });
  await phone.reload();
  await phone.getByRole('button', { name: '2', exact: true }).press('Enter');
  await phone.getByRole('article', { name: 'Seed 23' }).waitFor();
  expect(await phone.getByRole('article').count()).toBe(3);

  await press('Merge', phone);
  await phone.getByRole('radio', { name: 'At a set time' }).press('Space');
  await phone.getByLabel('Date and time').fill('2099-03-02T09:00');
  await phone.getByRole('combobox', { name: 'Time zone' }).fill('Tokyo');
  await phone.keyboard.press('ArrowDown');
  await phone.keyboard.press('Enter');
  await check('review-schedule', phone);
  await press('Schedule', dialog(phone));
  await phone.getByText(/2 March 2099 at 09:00 \(Asia\/Tokyo\)/).waitFor();
  expect((await site.owner.ok('GET', `/change-sets/${changeSet}`)).schedule.at).toBe('2099-03-02T00:00:00.000Z');
  await press('Cancel the schedule', phone);
  await phone.getByText('Waiting for review').waitFor();
  await press('Discard', phone);
  await press('Discard', dialog(phone));
  await phone.getByText('Its changes were discarded').waitFor();
  await phone.close();
});

import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { paragraph, picture, startWorkshop } from '../editing/workshop.ts';
import { faultsOf, launchBrowser, openPanel, PHONE } from './browser.ts';

const LONG = 'Hold the saw loosely and let its weight do the work. '.repeat(30);

let site, browser, page, agent;

beforeAll(async () => {
  const mcp = { domains: { content: { approval: { publish: 'admin' } } } };
  [site, browser] = await Promise.all([startWorkshop({ mcp }), launchBrowser()]);
  page = await openPanel(browser, site.app, { client: site.owner, timezoneId: 'Asia/Kathmandu' });
  agent = await site.agent({ name: 'claude' });
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const button = (name, within = page) => within.getByRole('button', { name, exact: true });
const check = async (name, on = page) => expect(await faultsOf(on, name)).toEqual([]);
const undos = async () => (await site.owner.ok('GET', '/activity?name=undo')).entries.map(({ status }) => status);

test('an entry shows words, pictures, moves and like-named files, under the title of the edited locale', async () => {
  const [one, twin] = [
    await site.upload(await picture('joint.png')),
    await site.upload(await picture('joint.png', '#eed9b0')),
  ];
  const tags = [await agent.create('tag', { name: 'oak' }), await agent.create('tag', { name: 'ash' })];
  const body = (angle) => [paragraph(LONG), paragraph(`Cut the tails at ${angle} to the grain.`)];
  const steps = ['Mark', 'Saw', 'Pare'].map((label) => ({ label }));
  const documentId = await agent.create('guide', {
    title: 'Dovetails',
    cover: one.id,
    tags,
    body: body('a slight angle'),
    steps,
  });
  await agent.call('update_guide', { documentId, locale: 'fr', data: { title: 'Queues d’aronde' } });
  await agent.call('update_guide', {
    documentId,
    data: {
      body: body('eight degrees'),
      cover: twin.id,
      tags: tags.toReversed(),
      hours: 3,
      notes: `![The joint](${one.url})`,
      steps: [steps[1], steps[0], { ...steps[2], minutes: 20 }, { label: 'Glue' }],
    },
  });
  await page.goto('activity');
  await button('update_guide').first().click();
  const change = page.getByRole('article', { name: 'Dovetails' });
  await change.locator('ins', { hasText: 'eight degrees' }).waitFor();
  expect(await change.locator('img').count()).toBe(3);
  expect(await change.getByText('Moved from 2 to 1').count()).toBe(2);
  expect(await change.getByText('Same name, different file').count()).toBe(2);
  await check('difference');
  expect(await change.textContent()).not.toContain(LONG.trim());
  await change.getByRole('button', { name: 'unchanged words' }).press('Enter');
  expect(await change.textContent()).toContain(LONG.trim());
});

test('the log and its chart agree, in the viewer’s days, and the address keeps every choice', async () => {
  const documentId = await agent.create('guide', { title: 'Planes' });
  await agent.call('update_guide', { documentId, data: { hours: 2 }, dryRun: true });
  await agent.attempt('execute', { code: `await tools.createTag({ data: { name: 'x' } }); throw 1;`, atomic: true });
  await agent.attempt('publish_guide', { documentId });
  await page.goto('activity');
  for (const name of [/update_guide.*Dry run/, /create_tag.*Rolled back/, /publish_guide.*Held/])
    await page.getByRole('row', { name }).waitFor();
  await page.getByText('0 refused, 1 failed').waitFor();
  await check('activity-statuses');

  const asked = page.waitForRequest(/totals/);
  await page.getByText('30 days', { exact: true }).click();
  const starts = new URL((await asked).url()).searchParams.get('starts').split(',');
  expect(new Set(starts.map((at) => new Date(Number(at)).toISOString().slice(11, 16)))).toEqual(new Set(['18:15']));
  await page.getByRole('combobox', { name: 'Outcome' }).click();
  await page.getByRole('option', { name: 'Held' }).click();
  await button('publish_guide').click();
  await page.reload();
  await page.getByRole('dialog', { name: 'publish_guide' }).getByText('was held').waitFor();
  await page.goBack();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await page.getByText('in 30 days, 1 held').waitFor();
  expect(await page.getByRole('row').count()).toBe(2);
});

test('a double click sends one undo, and an undo of nothing says so', async () => {
  async function preview(name) {
    const documentId = await agent.create('tag', { name });
    await page.goto(`activity?documentId=${documentId}`);
    await button('create_tag').click();
    await button('Undo this').click();
    await button('Undo 1 document').waitFor();
    return documentId;
  }
  await preview('twice');
  await button('Undo 1 document').evaluate((undo) => [undo.click(), undo.click()]);
  await page.getByText('Undone in 1 document').waitFor();

  await preview('slowly twice');
  await button('Undo 1 document').click();
  await page.getByText('Undone in 1 document').waitFor();
  // The second click of a slow double click lands on the button that has taken the first one's place.
  await button('Done').dispatchEvent('click', { detail: 2 });
  expect(await button('Done').isVisible()).toBe(true);
  expect(await undos()).toEqual(['done', 'done']);

  const documentId = await preview('changed meanwhile');
  await site.change('tag', documentId, { name: 'by someone else' });
  await button('Undo 1 document').click();
  await page.getByText('Nothing was undone').waitFor();
  expect((await undos())[0]).toBe('unchanged');
});

test('45 held calls make a short page, and an outdated one cannot be approved', async () => {
  const [tag, cover] = [
    await agent.create('tag', { name: 'launch' }),
    (await site.upload(await picture('cover.png'))).id,
  ];
  const ids = [];
  for (let number = 1; number < 45; number++) {
    ids.push(await agent.create('guide', { title: `Launch ${number}`, tags: [tag], cover, body: [paragraph(LONG)] }));
    await agent.attempt('publish_guide', { documentId: ids.at(-1) });
  }
  await agent.call('update_guide', { documentId: ids[0], data: { hours: 9 } });
  await page.goto('approvals');
  const outdated = page.getByRole('article', { name: 'Publish guide: Launch 1', exact: true });
  await outdated.getByRole('button', { expanded: false }).click();
  await outdated.getByText('cannot be approved').waitFor();
  expect(await button('Approve', outdated).isDisabled()).toBe(true);
  expect(await outdated.getByRole('link', { name: 'launch' }).count()).toBe(1);
  expect(await page.locator('main').innerText()).not.toMatch(new RegExp(`${tag}|${ids[0]}|[{}]`));
  expect(await page.evaluate('document.documentElement.scrollHeight')).toBeLessThan(5000);
  await check('approvals-many');
});

test('on a phone, a toast leaves Approve and Reject free', async () => {
  const phone = await openPanel(browser, site.app, { client: site.owner, viewport: PHONE, hasTouch: true });
  await phone.goto('tokens/anonymous');
  await button('Save access', phone).tap();
  const toast = phone.getByRole('alert').filter({ hasText: 'saved' });
  const { y, height } = await toast.boundingBox();
  expect(y + height).toBeLessThan(PHONE.height / 4);
  await phone.close();
});

import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from '../admin/browser.ts';
import { may, uid } from '../admin/site.ts';
import { until } from '../support/app.ts';
import { controlsOf } from './controls.ts';
import { paragraph, screen, startWorkshop } from './workshop.ts';

let site, browser, page, ui, ben;

beforeAll(async () => {
  [site, browser] = await Promise.all([startWorkshop(), launchBrowser()]);
  await site.owner.ok('PUT', '/account', { firstname: 'Ann', lastname: 'Ash' });
  ben = await site.admin(['read', 'create', 'update'].map((verb) => may(verb)));
  await ben.ok('PUT', '/account', { firstname: 'Ben', lastname: 'Birch' });
  page = await openPanel(browser, site.app, { client: site.owner });
  ui = controlsOf(page);
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const notes = (tab) => tab.getByRole('textbox', { name: 'Notes' });
const openId = () => new URL(page.url()).pathname.split('/').at(-1);
const titled = async (title) => (await site.versions('guide')).draft.filter((one) => one.title.startsWith(title));

test('two people in one text are told of each other, and keep both their paragraphs', async () => {
  const documentId = await site.create('guide', { title: 'Planes', notes: 'One.\n\nTwo.\n\nThree.' });
  const other = await openPanel(browser, site.app, { client: ben });
  const theirs = controlsOf(other);
  for (const tab of [page, other]) await tab.goto(screen('guide', documentId));
  await page.getByText('Ben Birch has this document open too.').waitFor();
  await other.getByText('Ann Ash has this document open too.').waitFor();

  await notes(page).fill('One, by Ann.\n\nTwo.\n\nThree.');
  await notes(other).fill('One.\n\nTwo.\n\nThree, by Ben.');
  await ui.write('Save');
  await other.getByText('Ann Ash saved changes while you were editing.').waitFor();
  await theirs.button('Review and merge').click();
  await other.getByText('Your edits and theirs fit together.').waitFor();
  await theirs.button('Merge').click();
  await theirs.write('Save');
  await page.getByText('Ben Birch changed this document.').waitFor();
  expect(await notes(page).inputValue()).toBe('One, by Ann.\n\nTwo.\n\nThree, by Ben.');
  expect(await faultsOf(page, 'followed')).toEqual([]);
  await other.context().close();

  await notes(page).fill('One, by Ann.\n\nTwo with a jack plane.\n\nThree, by Ben.');
  await ui.field('Title').fill('Planes, mine');
  await site.change('guide', documentId, {
    title: 'Planes, theirs',
    notes: 'One, by Ann.\n\nTwo with a smoother.\n\nThree, by Ben.\n\nFour.',
  });
  await ui.write('Save');
  const choice = (field, name) => page.getByRole('radiogroup', { name: field }).getByRole('radio', { name });
  expect(await ui.button('Merge').isDisabled()).toBe(true);
  await choice('Title', 'Keep theirs').check();
  await choice('Notes', 'Keep both').check();
  expect((await page.getByRole('radiogroup', { name: 'Notes' }).locator('mark').allTextContents()).join()).toBe(
    'smoother,jack plane',
  );
  expect(await faultsOf(page, 'clash')).toEqual([]);
  await ui.button('Merge').click();
  await ui.write('Save');
  expect((await site.read('guide', documentId)).values).toMatchObject({
    title: 'Planes, theirs',
    notes: 'One, by Ann.\n\nTwo with a smoother.\n\nTwo with a jack plane.\n\nThree, by Ben.\n\nFour.',
  });
});

test('the caret stays where it is when another’s save reaches the form', async () => {
  const documentId = await site.create('guide', {
    title: 'Caret',
    notes: 'Mine\n\nLast',
    body: [paragraph('Mine'), paragraph('Last')],
  });
  await page.goto(screen('guide', documentId));
  const theirs = {
    Notes: { notes: 'First\n\nMine\n\nLast' },
    Body: { body: ['First', 'Mine', 'Last'].map(paragraph) },
  };
  for (const [name, data] of Object.entries(theirs)) {
    await page.getByRole('textbox', { name }).click();
    for (const key of ['Control+Home', 'End']) await page.keyboard.press(key);
    // Slate reads the browser's selection at most every 100 ms.
    await page.waitForTimeout(300);
    await site.change('guide', documentId, data);
    await ui.button('See what changed').waitFor();
    await page.keyboard.type(' too');
    await ui.write('Save');
  }
  expect((await site.read('guide', documentId)).values).toMatchObject({
    notes: 'First\n\nMine too\n\nLast',
    body: ['First', 'Mine too', 'Last'].map(paragraph),
  });
});

test('typing goes on through the first save of a new document', async () => {
  await page.goto(screen('guide', 'new'));
  await page.getByRole('textbox', { name: 'Body' }).click();
  await page.keyboard.type('Before');
  await page.keyboard.press('Control+S');
  await page.keyboard.type(' during', { delay: 20 });
  await until(() => openId() !== 'new');
  await ui.status('Draft');
  await page.keyboard.type(' after');
  await ui.field('Title').fill('Typing');
  await ui.write('Save');
  expect((await site.read('guide', openId())).values.body).toEqual([paragraph('Before during after')]);
});

test('a lost reply or a double click makes one document, and adds an item once', async () => {
  const loseReply = () =>
    page.route(
      /\/_api\/content\/[^/]+\/documents\/\w+$/,
      async (route) => {
        await route.fetch();
        await route.abort();
      },
      { times: 1 },
    );
  await page.goto(screen('guide', 'new'));
  await ui.field('Title').fill('Once');
  await loseReply();
  await ui.button('Publish').click();
  await page.getByText('The server did not answer').waitFor();
  await ui.field('Title').fill('Once only');
  await ui.write('Publish');
  await ui.status('Published');
  await ui.button('Add Step').click();
  await ui.field('Label').fill('Saw');
  await loseReply();
  await ui.button('Save').click();
  await page.getByText('The server did not answer').waitFor();
  await ui.write('Save');
  expect(await titled('Once')).toMatchObject([{ title: 'Once only', steps: [{ label: 'Saw' }] }]);

  await page.goto(screen('guide', 'new'));
  await ui.field('Title').fill('Twice');
  await ui.button('Publish').evaluate((button) => [button.click(), button.click()]);
  await ui.status('Published');
  expect(await titled('Twice')).toHaveLength(1);
});

test('typing outlasts its tab, meets later changes, and is offered to nobody else', async () => {
  const documentId = await site.create('sample', { name: 'Crash', text: 'One\nTwo\nThree' });
  const lost = await page.context().newPage();
  await lost.goto(screen('sample', documentId));
  await controlsOf(lost).field('Text').fill('One, typed\nTwo\nThree');
  await controlsOf(lost).field('Pin').fill('open sesame');
  await lost.close({ runBeforeUnload: false });
  await site.change('sample', documentId, { text: 'One\nTwo\nThree, saved' });
  const signInAs = ({ cookie }) => {
    const [name, value] = cookie.split('=');
    return page.context().addCookies([{ name, value, url: `${site.app.url}/admin/` }]);
  };

  await signInAs(ben);
  await page.goto(screen('sample', documentId));
  await ui.heading('Crash');
  expect(await ui.button('Restore them').count()).toBe(0);
  expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain('sesame');
  await signInAs(site.owner);
  await page.reload();
  await ui.button('Restore them').waitFor();
  expect(await faultsOf(page, 'unsaved')).toEqual([]);
  for (const name of ['Restore them', 'Review and merge', 'Merge']) await ui.button(name).click();
  await ui.write('Save');
  expect((await site.read('sample', documentId)).values.text).toBe('One, typed\nTwo\nThree, saved');
  expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain('typed');
});

test('typing that a tab left behind goes when its document is erased, and at sign-out', async () => {
  const tab = await openPanel(browser, site.app, { client: await site.admin([may('read'), may('update')]) });
  const [erased, kept] = [await site.create('sample', { name: 'A' }), await site.create('sample', { name: 'B' })];
  for (const documentId of [erased, kept]) {
    const lost = await tab.context().newPage();
    await lost.goto(screen('sample', documentId));
    await controlsOf(lost).field('Text').fill('Private');
    await lost.close({ runBeforeUnload: false });
  }
  await tab.goto('content');
  const stored = () => tab.evaluate('JSON.stringify(localStorage)');
  expect(await stored()).toContain(erased);
  await site.owner.ok('POST', '/erase', { uid: uid('sample'), documentId: erased });
  await tab.reload();
  await until(async () => !(await stored()).includes(erased));
  expect(await stored()).toContain(kept);

  await tab.locator('[aria-haspopup=menu]', { hasText: '@example.com' }).click();
  await tab.getByRole('menuitem', { name: 'Sign out' }).click();
  await controlsOf(tab).button('Discard and sign out').click();
  await tab.getByRole('heading', { name: 'Sign in' }).waitFor();
  expect(await stored()).not.toContain('Private');
  await tab.context().close();
});

test('"Fill in from" asks before it overwrites a translation', async () => {
  await page.goto(`${screen('guide', await site.create('guide', { title: 'Saws' }))}?locale=fr`);
  await ui.field('Title').fill('Scies');
  for (const [answer, title] of [
    ['Cancel', 'Scies'],
    ['Replace', 'Saws'],
  ]) {
    await page.getByRole('button', { name: /^Fill in from/ }).click();
    await page.getByText('It overwrites what you have typed in Title.').waitFor();
    await ui.button(answer).click();
    await page.getByRole('dialog').waitFor({ state: 'hidden' });
    expect(await ui.field('Title').inputValue()).toBe(title);
  }
});

test('the Markdown toolbar and preview keep the undo history', async () => {
  await page.goto(screen('guide', 'new'));
  await notes(page).pressSequentially('plane');
  await page.keyboard.press('Control+A');
  for (const name of ['Bold', 'Heading', 'Preview', 'Preview']) await ui.button(name, ui.group('Notes')).click();
  const seen = [await notes(page).inputValue()];
  for (const keys of ['Control+Z', 'Control+Z', 'Control+Shift+Z']) {
    await notes(page).press(keys);
    seen.push(await notes(page).inputValue());
  }
  expect(seen).toEqual(['## **plane**', '**plane**', 'plane', '**plane**']);
});

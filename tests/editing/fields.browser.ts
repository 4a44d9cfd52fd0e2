import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from '../admin/browser.ts';
import { may } from '../admin/site.ts';
import { until } from '../support/app.ts';
import { controlsOf } from './controls.ts';
import { paragraph, picture, screen, startWorkshop } from './workshop.ts';

let site, browser, page, ui;

beforeAll(async () => {
  [site, browser] = await Promise.all([startWorkshop(), launchBrowser()]);
  for (const name of ['Joinery', 'Hand tools', 'Finishing']) await site.create('tag', { name });
  for (const name of ['first.png', 'second.png']) await site.upload(await picture(name));
  page = await openPanel(browser, site.app, { client: site.owner, timezoneId: 'Europe/Paris' });
  ui = controlsOf(page);
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const text = (words, marks = {}) => ({ type: 'text', text: words, ...marks });
const richText = (name) => page.getByRole('textbox', { name, exact: true });
const openId = () => new URL(page.url()).pathname.split('/').at(-1);

test('every attribute type is edited and published, and a later save sends only what changed', async () => {
  await page.goto(screen('sample', 'new'));
  const typed = {
    Name: 'All of it',
    Text: 'Two\nlines',
    Email: 'bench@example.com',
    Pin: 'open sesame',
    Integer: '42',
    Biginteger: '9223372036854775807',
    Decimal: '12.50',
    Float: '-1e-7',
    Date: '2025-01-31',
    Time: '14:30',
    Datetime: '2025-07-01T14:30',
    Timestamp: '1970-01-01T01:01',
    Json: '{ "b": [1, null], "a": false }',
  };
  for (const [label, value] of Object.entries(typed)) await ui.field(label).fill(value);
  await richText('Richtext').fill('plane');
  await page.keyboard.press('Control+A');
  await ui.button('Bold', ui.group('Richtext')).click();
  await richText('Blocks').click();
  await page.keyboard.type('Sharp');
  await ui.field('Boolean').selectOption('No');
  await ui.field('Enumeration').selectOption('ash');

  await ui.button('Choose a file').click();
  await ui.button('first.png').click();
  await ui.button('Add files').click();
  for (const name of ['first.png', 'second.png']) await ui.field(`Select ${name}`).check();
  await ui.button('Use 2 files').click();
  await ui.button('Move second.png up').press('Enter');
  await ui.linkTo('Tag', 'Finishing', ui.group('Tag'));
  for (const name of ['Joinery', 'Hand tools', 'Finishing']) await ui.linkTo('Tags', name);

  await ui.button('Add Seo').click();
  await ui.field('Meta title').fill('Found');
  for (const [index, label] of ['Mark', 'Saw', 'Pare'].entries()) {
    await ui.button('Add Step').press('Enter');
    await ui.field('Label', ui.item(`Step ${index + 1}`)).fill(label);
  }
  for (const name of ['Quote', 'Step']) {
    await ui.button('Add a component').press('Enter');
    await page.locator('[role="menu"]:focus-within').waitFor();
    await page.getByRole('menuitem', { name }).press('Enter');
    await page.getByRole('menu').waitFor({ state: 'hidden' });
    await ui.button('Add a component').and(page.locator(':focus')).waitFor();
  }
  await ui.field('Saying').fill('Measure twice');
  await ui.linkTo('Tag', 'Joinery', ui.item('Quote 1'));
  await ui.field('Label', ui.group('Zone')).fill('Glue');
  expect(await faultsOf(page, 'every-field')).toEqual([]);
  await ui.write('Publish');
  await ui.status('Published');

  expect((await site.read('sample', openId())).values).toMatchObject({
    name: 'All of it',
    slug: 'all-of-it',
    text: 'Two\nlines',
    richtext: '**plane**',
    email: 'bench@example.com',
    integer: 42,
    biginteger: '9223372036854775807',
    decimal: 12.5,
    float: -1e-7,
    date: '2025-01-31',
    time: '14:30:00.000',
    datetime: '2025-07-01T12:30:00.000Z',
    timestamp: '60000',
    json: { b: [1, null], a: false },
    blocks: [paragraph('Sharp')],
    boolean: false,
    enumeration: 'ash',
    picture: { name: 'first.png' },
    gallery: [{ name: 'second.png' }, { name: 'first.png' }],
    tag: { title: 'Finishing' },
    tags: [{ title: 'Joinery' }, { title: 'Hand tools' }, { title: 'Finishing' }],
    seo: { metaTitle: 'Found' },
    steps: [{ label: 'Mark', minutes: 5 }, { label: 'Saw' }, { label: 'Pare' }],
    zone: [{ __component: 'parts.quote', saying: 'Measure twice', tag: { title: 'Joinery' } }, { label: 'Glue' }],
  });
  expect(await ui.field('Datetime').inputValue()).toBe('2025-07-01T14:30');
  expect(await ui.field('Pin').inputValue()).toBe('');

  // The focus goes along with an item that is moved.
  await ui.button('Move Step 1 down', ui.group('Steps')).press('Enter');
  await page.keyboard.press('Enter');
  await ui.button('Remove Step 1', ui.group('Steps')).press('Enter');
  await ui.button('Move Finishing up').press('Enter');
  await ui.field('Integer').fill('');
  const sent = await ui.write('Save');
  expect(Object.keys(sent.data)).toEqual(['integer', 'tags', 'steps']);
  expect(sent.data.steps.map(Object.keys)).toEqual([
    ['id', '__component'],
    ['id', '__component'],
  ]);
  expect(sent.expectedVersion).toBe(1);
  await ui.status('Modified');
  expect((await site.read('sample', openId())).values).toMatchObject({
    integer: null,
    steps: [{ label: 'Pare' }, { label: 'Mark' }],
    tags: [{ title: 'Joinery' }, { title: 'Finishing' }, { title: 'Hand tools' }],
  });
});

test('what is refused is said at its field, also inside a folded item, and nothing typed is lost', async () => {
  const steps = ['Mark', 'Saw', 'Pare', null].map((label) => ({ label }));
  await page.goto(screen('sample', await site.create('sample', { name: 'Faulty', steps })));
  const messageAt = async (input) => {
    await input.and(page.locator('[aria-invalid="true"]:focus')).waitFor();
    return page.locator(`#${await input.getAttribute('id')}-error`).textContent();
  };
  await ui.field('Json').fill('{ oops');
  await ui.button('Save').click();
  expect(await messageAt(ui.field('Json'))).toMatch(/^Must be JSON/);
  await ui.field('Json').fill('[12345678901234567890]');
  await ui.button('Save').click();
  expect(await messageAt(ui.field('Json'))).toMatch(/^Has the number 12345678901234567890, .* in quotes/);
  await ui.field('Json').fill('');
  await ui.field('Decimal').fill('12,5');
  await ui.write('Save');
  expect(await messageAt(ui.field('Decimal'))).toBe('Must be a number such as 12.5.');
  expect(await faultsOf(page, 'refused')).toEqual([]);
  await ui.field('Decimal').fill('12.5');
  await ui.write('Publish');
  expect(await messageAt(ui.field('Label', ui.item('Step 4')))).toBe('Must be filled in.');
  await page.keyboard.type('Glue');
  await ui.write('Publish');
  await ui.status('Published');
  expect((await site.read('sample', openId())).values.decimal).toBe(12.5);
});

test('rich text is written by keyboard, and keeps all that the editor does not understand', async () => {
  const foreign = [
    { type: 'table', rows: 2, children: [{ type: 'row', children: [] }, text('loose')] },
    {
      ...paragraph(''),
      align: 'centre',
      children: [text('Ask ', { colour: 'red' }), { type: 'mention', user: 7, children: [] }, text(' first')],
    },
  ];
  const documentId = await site.create('guide', { title: 'Rich', body: [...foreign, paragraph('End')] });
  await page.goto(screen('guide', documentId));
  await page.getByText('table · kept as it is').waitFor();
  await richText('Body').getByText('End').click();
  await page.keyboard.press('End');
  // Slate reads the browser's selection at most every 100 ms.
  await page.waitForTimeout(300);
  await page.keyboard.type('\n## Tools\n- saw\n');
  await page.keyboard.press('Tab');
  await page.keyboard.type('fine\n\n\n');
  await page.keyboard.press('Control+B');
  await page.keyboard.type('Done');
  await ui.button('Link', ui.group('Body')).click();
  await ui.field('Address').fill('javascript:alert(1)');
  await page.getByText('Use a path, or an address').waitFor();
  await ui.field('Address').fill('/tools');
  await page.keyboard.press('Enter');
  await ui.button('Image', ui.group('Body')).click();
  await ui.button('first.png').click();
  await ui.button('Use 1 file').click();
  expect(await faultsOf(page, 'rich-text')).toEqual([]);
  await page.keyboard.press('Control+S');

  const item = (words) => ({ type: 'list-item', children: [text(words)] });
  const list = (...children) => ({ type: 'list', format: 'unordered', children });
  const { values } = await until(async () => {
    const now = await site.read('guide', documentId);
    return now.saved.version > 1 && now;
  });
  expect(values.body).toEqual([
    ...foreign,
    paragraph('End'),
    { type: 'heading', level: 2, children: [text('Tools')] },
    list(item('saw'), list(item('fine'))),
    {
      type: 'paragraph',
      children: [text('Done', { bold: true }), { type: 'link', url: '/tools', children: [text('/tools')] }, text('')],
    },
    { type: 'image', image: expect.objectContaining({ name: 'first.png', width: 600 }), children: [text('')] },
    paragraph(''),
  ]);
  expect(JSON.stringify(values.body)).not.toContain('folder');
});

test('hostile text shows as text, and a script link leads nowhere', async () => {
  const hostile = '<img src=x onerror=alert(1)><script>alert(2)</script>';
  const tag = await site.create('tag', { name: hostile });
  const link = { type: 'link', url: 'javascript:alert(3)', children: [text('press me')] };
  const documentId = await site.create('guide', {
    title: hostile,
    tags: [tag],
    steps: [{ label: hostile }],
    notes: `${hostile}\n\n[press too](javascript:alert(4)) and [fine](https://example.com)`,
    body: [
      paragraph(hostile),
      { type: 'paragraph', children: [link] },
      { type: 'heading', level: 'tml', children: [text('odd')] },
    ],
  });
  for (const address of [screen('guide'), screen('guide', `${documentId}/history`), screen('guide', documentId)]) {
    await page.goto(address);
    await page.getByText(hostile).first().waitFor();
    expect(await page.locator('main img, main script').count()).toBe(0);
  }
  await ui.button('Preview').click();
  await ui.group('Notes').locator('p', { hasText: hostile }).waitFor();
  await page.getByText('press me').click();
  await page.locator('p', { hasText: 'press too' }).click();
  expect(await page.locator('form a[target]').evaluateAll((all) => all.map(({ href }) => href))).toEqual([
    'https://example.com/',
  ]);
  expect(await page.locator('main img, main script, [href^="javascript"]').count()).toBe(0);
  expect(await ui.button('Save').isDisabled()).toBe(true);
  expect(await faultsOf(page, 'hostile')).toEqual([]);
});

test('an admin sees only the fields that they may read, and changes only those that they may', async () => {
  const fields = (...names) => ({ properties: { fields: names } });
  const client = await site.admin([
    may('read', 'guide', fields('title', 'hours', 'body', 'steps.label')),
    may('update', 'guide', fields('title', 'steps.label')),
  ]);
  const data = {
    title: 'Limited',
    hours: 3,
    notes: 'A secret',
    body: [paragraph('Look only')],
    steps: [{ label: 'Saw', minutes: 99 }],
  };
  const documentId = await site.create('guide', data);
  const theirs = await openPanel(browser, site.app, { client });
  const { field, write, button } = controlsOf(theirs);
  await theirs.goto(screen('guide', documentId));
  await field('Title').fill('Limited, changed');
  await field('Label').fill('Saw straight');
  expect(await field('Hours').isDisabled()).toBe(true);
  expect(await theirs.getByRole('textbox', { name: 'Body' }).getAttribute('contenteditable')).toBe('false');
  for (const hidden of [
    field('Notes'),
    field('Minutes'),
    ...['Publish', 'Delete', 'Duplicate', 'Remove Step 1'].map((name) => button(name)),
  ])
    expect(await hidden.count()).toBe(0);
  expect(await faultsOf(theirs, 'limited')).toEqual([]);
  await write('Save');
  expect((await site.read('guide', documentId)).values).toMatchObject({
    ...data,
    title: 'Limited, changed',
    steps: [{ label: 'Saw straight', minutes: 99 }],
  });
});

import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { faultsOf, launchBrowser, openPanel } from '../admin/browser.ts';
import { uid } from '../admin/site.ts';
import { until } from '../support/app.ts';
import { controlsOf } from './controls.ts';
import { at, paragraph, picture, screen, startWorkshop, type } from './workshop.ts';

const when = (rule) => ({ conditions: { visible: rule } });
const files = {
  ...type('offer', {
    name: { type: 'string', unique: true },
    voucher: { type: 'string', regex: '^[A-Z]{3}-\\d+$' },
    onSale: { type: 'boolean' },
    discount: { type: 'integer', ...when({ '==': [{ var: 'onSale' }, true] }) },
    reason: { type: 'string', ...when({ '===': [{ var: 'discount' }, 50] }) },
    tint: { type: 'customField', customField: 'global::color' },
    pitch: { type: 'customField', customField: 'global::CKEditor' },
    guides: { type: 'relation', relation: 'manyToMany', target: uid('guide') },
    ...Object.fromEntries('abcdefghijkl'.split('').map((letter) => [`${letter}Text`, { type: 'text' }])),
    terms: { type: 'text', required: true },
  }),
  'src/index.js': `module.exports = { register: ({ strapi }) =>
    strapi.customFields.register([{ name: 'color', type: 'string' }, { name: 'CKEditor', type: 'richtext' }]) };`,
};

let site, browser, page, ui;

beforeAll(async () => {
  [site, browser] = await Promise.all([startWorkshop({ files }), launchBrowser()]);
  page = await openPanel(browser, site.app, { client: site.owner, permissions: ['clipboard-read', 'clipboard-write'] });
  ui = controlsOf(page);
});
afterAll(() => Promise.all([browser?.close(), site?.stop()]));

const text = (words, marks = {}) => ({ type: 'text', text: words, ...marks });
const link = (url, words) => ({ type: 'link', url, children: [text(words)] });
const box = (name) => page.getByRole('textbox', { name, exact: true });
const saved = async (name) => {
  await ui.write('Save');
  return (await site.read(name, new URL(page.url()).pathname.split('/').at(-1))).values;
};
const paste = async (name, html) => {
  await box(name).click();
  await page.evaluate(
    `navigator.clipboard.write([new ClipboardItem(${JSON.stringify({ 'text/html': html, 'text/plain': 'plain' })})])`,
  );
  await page.keyboard.press('Control+V');
};

const wordItem = (level, marker, words) =>
  `<p class=MsoListParagraph style='mso-list:l0 level${level} lfo1'><![if !supportLists]><span><span style='mso-list:Ignore'>${marker}<span>&nbsp; </span></span></span><![endif]>${words}<o:p></o:p></p>`;
const docsItem = (level, words) =>
  `<li aria-level="${level}"><p role="presentation"><span style="font-weight:400">${words}</span></p></li>`;
const SOURCES = {
  'a web page': `<h2>Tools</h2><script>alert(1)</script><p>Use a <strong>sharp</strong>
    <a href="https://example.com/saw">saw</a><a href="javascript:alert(2)">.</a></p><ol><li>Mark<ul><li>twice</li></ul></li><li>Cut</li></ol>`,
  Word: `<style>p{margin:0}</style><h2><span>Tools<o:p></o:p></span></h2><p class=MsoNormal>Use a <b>sharp</b> <a href="https://example.com/saw">saw</a>.</p><p class=MsoNormal><o:p>&nbsp;</o:p></p>${wordItem(1, '1.', 'Mark')}${wordItem(2, 'o', 'twice')}${wordItem(1, '2.', 'Cut')}`,
  'Google Docs': `<b style="font-weight:normal" id="docs-internal-guid-1"><h2><span style="font-weight:700">Tools</span></h2><p><span>Use a </span><span style="font-weight:700">sharp</span><span> </span><a href="https://example.com/saw"><span style="text-decoration:underline">saw</span></a><span>.</span></p><br><ol>${docsItem(1, 'Mark')}<ul>${docsItem(2, 'twice')}</ul>${docsItem(1, 'Cut')}</ol></b>`,
};

test.each(Object.entries(SOURCES))('text pasted from %s keeps its structure', async (_source, html) => {
  await page.goto(screen('guide', 'new'));
  for (const name of ['Body', 'Notes']) await paste(name, html);
  const item = (words) => ({ type: 'list-item', children: [text(words)] });
  const { body, notes } = await saved('guide');
  expect(notes).toBe('## Tools\n\nUse a **sharp** [saw](https://example.com/saw).\n\n1. Mark\n   - twice\n2. Cut');
  expect(body).toEqual([
    { type: 'heading', level: 2, children: [text('Tools')] },
    {
      type: 'paragraph',
      children: [
        text('Use a '),
        text('sharp', { bold: true }),
        text(' '),
        link('https://example.com/saw', 'saw'),
        text('.'),
      ],
    },
    {
      type: 'list',
      format: 'ordered',
      children: [item('Mark'), { type: 'list', format: 'unordered', children: [item('twice')] }, item('Cut')],
    },
  ]);
  expect(page.faults).toEqual([]);
});

test('a pasted table, quote and code keep their text, beside what was there', async () => {
  await page.goto(screen('guide', await site.create('guide', { body: [paragraph('Start')], notes: 'Start' })));
  const html =
    '<table><tr><th>A</th><th>B</th></tr><tr><td>1</td><td>2*3</td></tr></table><blockquote>Said</blockquote><pre>a\n  b</pre>';
  for (const name of ['Body', 'Notes']) await paste(name, html);
  const { body, notes } = await saved('guide');
  expect(notes).toBe('Start\n\n| A | B    |\n| - | ---- |\n| 1 | 2\\*3 |\n\n> Said\n\n```\na\n  b\n```');
  expect(body.map((block) => `${block.type}: ${block.children[0].text}`).sort()).toEqual([
    'code: a\n  b',
    'paragraph: 1 | 2*3',
    'paragraph: A | B',
    'paragraph: Start',
    'quote: Said',
  ]);
});

test('an address gets its scheme, and text that is typed after a link stays outside it', async () => {
  await page.goto(screen('guide', 'new'));
  const addresses = {
    'www.example.com': 'https://www.example.com',
    'ann@example.com': 'mailto:ann@example.com',
    'plan.pdf': 'plan.pdf',
  };
  for (const name of ['Body', 'Notes']) {
    await box(name).click();
    for (const typed of Object.keys(addresses)) {
      await ui.button('Link', ui.group(name)).click();
      await ui.field('Address').fill(typed);
      await page.keyboard.press('Enter');
      await box(name).and(page.locator(':focus')).waitFor();
      await page.keyboard.type('and ');
    }
  }
  const { body, notes } = await saved('guide');
  const urls = Object.values(addresses);
  expect(body[0].children).toEqual([text(''), ...urls.flatMap((url) => [link(url, url), text('and ')])]);
  expect(notes).toBe(urls.map((url) => `[${url}](${url})and `).join(''));
});

test('conditions hide fields, and a colour and HTML get inputs of their own', async () => {
  await page.goto(screen('offer', 'new'));
  const shown = () => Promise.all(['Discount', 'Reason'].map((label) => ui.field(label).count()));
  await ui.field('Name').fill('Spring');
  expect(await shown()).toEqual([0, 0]);
  await ui.field('On sale').selectOption('Yes');
  expect(await shown()).toEqual([1, 0]);
  await ui.field('Discount').fill('50');
  expect(await shown()).toEqual([1, 1]);

  await ui.field('Pick Tint').fill('#1a6f5e');
  const pitch = '<h2>Hello</h2><img src=x onerror=alert(1)><script>alert(2)</script>';
  await box('Pitch').fill(pitch);
  await ui.button('Preview', ui.group('Pitch')).click();
  await page.frameLocator('[title="Preview of Pitch"]').getByRole('heading', { name: 'Hello' }).waitFor();
  expect(await saved('offer')).toMatchObject({ tint: '#1a6f5e', pitch, discount: 50 });
  expect(await faultsOf(page, 'custom-fields')).toEqual([]);
});

test('an error is in sight, in plain words, wherever its field is', async () => {
  await site.create('offer', { name: 'Taken', terms: 'None' }, { publish: true });
  await page.goto(screen('offer', 'new'));
  async function refusal(label) {
    await ui.write('Publish');
    await ui.field(label).and(page.locator(':focus')).waitFor();
    const messages = [
      page.locator(`#${await ui.field(label).getAttribute('id')}-error`),
      page.getByRole('alert').filter({ hasText: 'Nothing was written' }),
    ];
    for (const message of messages) {
      const { y, height } = await message.boundingBox();
      expect([y > 0, y + height < page.viewportSize().height]).toEqual([true, true]);
    }
    return messages[0].textContent();
  }
  expect(await refusal('Terms')).toBe('Must be filled in.');
  await ui.field('Voucher').fill('x');
  expect(await refusal('Voucher')).toBe('Must have the format of “AAA-111”.');
  expect(await faultsOf(page, 'errors')).toEqual([]);
  for (const [label, value] of Object.entries({ Voucher: '', Name: 'Taken', Terms: 'Few' }))
    await ui.field(label).fill(value);
  expect(await refusal('Name')).toBe('Must be unique, and another offer has this value.');
});

test('a linked draft is marked, the picker goes past what is linked, and the target shows its uses', async () => {
  const oldest = await site.create('guide', { title: 'Live one' }, { publish: true });
  const guides = [];
  for (let number = 0; number < 21; number++) guides.push(await site.create('guide', { title: `Wedge ${number}` }));
  await page.goto(screen('offer', await site.create('offer', { name: 'Linked', guides })));
  await page.getByRole('combobox', { name: 'Search for Guides' }).fill('Wedge');
  await page.getByText('All that match are linked already').waitFor();
  await page.getByRole('combobox', { name: 'Search for Guides' }).fill('');
  await page.getByRole('option', { name: 'Live one (en)', exact: true }).click();
  await ui.write('Save');
  expect(await ui.group('Guides').getByText('Draft', { exact: true }).count()).toBe(21);
  await page.goto(screen('guide', oldest));
  await page.getByRole('region', { name: 'Used by' }).getByRole('link', { name: 'Linked' }).click();
  await ui.heading('Linked');
});

test('publishing and restoring say what they do to other locales, and that a restored document is offline', async () => {
  const documentId = await site.create('guide', { title: 'Chisels', hours: 1 }, { publish: true });
  await site.owner.ok('PUT', at('guide', documentId), {
    locale: 'fr',
    data: { title: 'Ciseaux' },
    expectedVersion: null,
  });
  await site.change('guide', documentId, { hours: 2 });
  await page.goto(`${screen('guide', documentId)}?locale=fr`);
  await ui.button('Publish').click();
  await page.getByText(/also go live in English.*: Hours\./).waitFor();
  await ui.write('Publish', page.getByRole('dialog'));
  await ui.link('History').click();
  await page.getByRole('button', { name: /^Created/ }).click();
  await ui.button('Restore this version').click();
  await page.getByText(/are also reset in English.*: Hours\./).waitFor();

  const live = await site.create('guide', { title: 'Gone' }, { publish: true });
  await page.goto(screen('guide', live));
  await ui.confirm('Delete');
  await page.goto(screen('guide', `${live}/history`));
  await ui.confirm('Restore this version', 'Restore');
  await page.getByText('is offline until it is published again').first().waitFor();
  await ui.write('Publish it');
  await ui.status('Published');
  expect(await ui.button('Publish it').count()).toBe(0);
});

test('the link back to the list keeps its search and filters', async () => {
  await site.create('guide', { title: 'Findable' });
  const list = `${screen('guide')}?q=Findable&status=draft`;
  await page.goto(list);
  await ui.link('Findable').click();
  await ui.heading('Findable');
  await page.reload();
  await ui.link('Guide').click();
  await until(() => page.url().includes('?q='));
  expect(page.url()).toBe(`${site.app.url}/admin/${list}`);
});

test('a document is written and published by keyboard alone', async () => {
  await site.create('tag', { name: 'Keys' });
  await site.upload(await picture('keys.png'));
  await page.goto(screen('guide', 'new'));
  const hasFocus = (target) => target.and(page.locator(':focus'));
  async function tabTo(target, ...keys) {
    await target.waitFor();
    for (let presses = 0; presses < 40 && (await hasFocus(target).count()) === 0; presses++)
      await page.keyboard.press('Tab');
    await hasFocus(target).waitFor();
    for (const key of keys) await page.keyboard.press(key);
  }
  await tabTo(ui.field('Title'), 'K');
  await tabTo(box('Body'), '-', 'Space', 'a');
  await tabTo(ui.button('Choose a file'), 'Enter');
  await tabTo(ui.button('keys.png'), 'Enter');
  await hasFocus(ui.button('Choose another file')).waitFor();
  await tabTo(page.getByRole('combobox', { name: 'Search for Tags' }), 'K');
  await page.getByRole('option', { name: 'Keys' }).waitFor();
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  await tabTo(ui.button('Publish'), 'Enter');
  await ui.status('Published');
  await tabTo(ui.button('Schedule'), 'Enter');
  await page.locator('[role="dialog"]:focus-within').waitFor();
  await page.keyboard.press('Escape');
  await hasFocus(ui.button('Schedule')).waitFor();
  const { values } = await site.read('guide', new URL(page.url()).pathname.split('/').at(-1));
  expect(values).toMatchObject({
    title: 'K',
    body: [{ type: 'list' }],
    cover: { name: 'keys.png' },
    tags: [{ title: 'Keys' }],
  });
});

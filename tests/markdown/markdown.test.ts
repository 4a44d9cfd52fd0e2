import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { errors } from 'mortise-cms';
import { MarkdownError } from '../../server/src/shared/markdown/errors.ts';
import { convertBlocks, MarkdownConverter } from '../../server/src/shared/markdown/index.ts';
import { markdownToBlocks } from '../../server/src/shared/markdown/read-blocks.ts';
import { TimeLimit } from '../../server/src/shared/markdown/time-limit.ts';
import { allToMarkdown } from '../../server/src/shared/markdown/write-blocks.ts';

const blocksToMarkdown = (blocks) => allToMarkdown([blocks], new TimeLimit(60_000))[0];
const text = (value, marks = {}) => ({ type: 'text', text: value, ...marks });
const paragraph = (...children) => ({ type: 'paragraph', children });
const item = (...children) => ({ type: 'list-item', children });
const plainText = (nodes) => nodes.map((node) => node.text ?? plainText(node.children)).join('');

function merged(nodes) {
  const marksOf = (node) => JSON.stringify(Object.entries({ ...node, text: '' }).sort(([a], [b]) => (a < b ? -1 : 1)));
  return nodes.reduce((all, node) => {
    const last = all.at(-1);
    if (node.type === 'text' && last && marksOf(last) === marksOf(node))
      return [...all.slice(0, -1), { ...last, text: last.text + node.text }];
    return [...all, node.children ? { ...node, children: merged(node.children) } : node];
  }, []);
}

describe('ordinary Markdown', () => {
  test.each([
    '## Layout\n\nMark **both** boards from [one face](https://example.com/face).',
    '**bold with *italic* and [a link](/a "Title") inside**, ~~gone~~, <u>under</u> and `a * b`',
    '- one\n- two\n  1. first\n  2. second\n     - deep\n- three\n\n* another list',
    '3. three\n4. four',
    '> Measure twice.\n> Cut once.\n>\n> Then sand.',
    '````js\nconst fence = "```";\n\n\tindented\n````',
    '![A plane](/uploads/plane.png "No. 4")',
    'snake_case, 5 < 6, R&D, #1, https://example.com/a_b?c=1&d=2 and a@example.com (really!)',
    'One line\nand the next\n\n<p></p>\n\n日本語の**太字**です',
  ])('comes back as it was written: %j', (markdown) => {
    const kept = new Set();
    expect(blocksToMarkdown(markdownToBlocks(markdown, kept))).toBe(markdown);
    expect([...kept]).toEqual([]);
    expect(markdownToBlocks(`\uFEFF${markdown.replaceAll('\n', '\r\n')}\r\n`)).toEqual(markdownToBlocks(markdown));
  });

  test("becomes Strapi's nodes", () => {
    expect(markdownToBlocks('# Hi\n\n- *a* &amp; [b][ref]\n  - c\n\n```sh\nls\n```\n\n[ref]: /b')).toEqual([
      { type: 'heading', level: 1, children: [text('Hi')] },
      {
        type: 'list',
        format: 'unordered',
        children: [
          item(text('a', { italic: true }), text(' & '), { type: 'link', url: '/b', children: [text('b')] }),
          { type: 'list', format: 'unordered', children: [item(text('c'))] },
        ],
      },
      { type: 'code', language: 'sh', children: [text('ls')] },
    ]);
    expect(markdownToBlocks('')).toEqual([]);
  });

  test.each([
    ['a table', '| a | b |\n|---|---|\n| 1 | 2 |'],
    ['a horizontal rule', '---'],
    ['HTML', '<div class="x">*raw*</div>'],
    ['HTML', 'a <span>b</span> <u>c'],
    ['HTML', '<!-- a note -->'],
    ['a link definition', '[unused]: /address'],
    ['a footnote', 'Claim[^1]\n\n[^1]: Smith', 'Claim[^1][^1]: Smith'],
    ['a formula', '$$\na*b*c \\\\ d\n$$'],
    ['front matter', '---\ntitle: Oak\n---'],
    ['an alert', '> [!NOTE]\n> Sand first.', '[!NOTE]\nSand first.'],
    ['a task list', '- [x] done', '[x] done'],
    ['a task list', '- [x] done\n\n- [ ] open', '[x] done[ ] open'],
    ['a list inside a quote', '> # Title\n> - item', '# Title\n\n- item'],
    ['a code block inside', '- a\n  ```\n  b\n  ```', 'a\n\nb'],
    ['an image inside', '# See ![alt](/a.png)', 'See ![alt](/a.png)'],
  ])('that blocks cannot express is kept as text, with a warning: %s', async (kind, markdown, kept = markdown) => {
    const converter = new MarkdownConverter();
    const [blocks] = await converter.toBlocks([{ markdown, path: 'body' }]);
    expect(plainText(blocks)).toBe(kept);
    expect(converter.warning).toContain(kind);

    const again = new MarkdownConverter();
    expect(await again.toBlocks([{ markdown: blocksToMarkdown(blocks), path: 'body' }])).toEqual([blocks]);
    expect(again.warning).toBeUndefined();
  });
});

test('what the editor saves reads as Markdown, and its text and address can be edited', () => {
  const link = { type: 'link', url: '/a', target: '_blank', children: [text('Docs')] };
  const image = { url: '/p.png', alternativeText: null, caption: 'Cap', width: 3, formats: { small: { url: '/s' } } };
  const blocks = [paragraph(text(''), link, text('')), { type: 'image', image, children: [text('')] }];
  const markdown = blocksToMarkdown(blocks);
  expect(markdown).toBe(
    '[Docs](</a>)<!--with {"target":"_blank"}-->\n\n' +
      '![](/p.png "Cap")<!--with {"alternativeText":null,"width":3,"formats":{"small":{"url":"/s"}}}-->',
  );
  expect(markdownToBlocks(markdown)).toEqual(blocks);
  expect(markdownToBlocks(markdown.replace('![]', '![New]'))[1].image).toEqual({ ...image, alternativeText: 'New' });
});

test('text that looks like HTML stays text for any reader of the Markdown', () => {
  expect(blocksToMarkdown([paragraph(text('<script>alert(1)</script>'))])).toBe('\\<script>alert(1)\\</script>');
});

test.each([
  ['[x](JavaScript:alert(1))', /may not start with "javascript:"/],
  ['[x](java&#9;script:alert(1))', /may not start with "javascript:"/],
  ['![a](/a)<!--with {"width":-->', /no longer valid JSON/],
  ['> '.repeat(5000), /nested more than 32/],
  [`${'- '.repeat(5000)}x`, /nested more than 32/],
  ['*a '.repeat(50_000), /more than 5000 Markdown signs/],
  ['a\n\n'.repeat(390_000), /more than 50000 paragraphs/],
  ['a'.repeat(2_000_001), /longer than 2000000/],
])('refuses with the reason (%#)', (markdown, message) => {
  expect(() => markdownToBlocks(markdown)).toThrow(message);
});

const SIGNS = '*_`~[]()<>!#&\\|-+=:."\'1aé字 \n\t\u00a0\u2028\uFEFF';
const RUNS = '$$,[^1],**,```,1. ,- ,> ,\n\n,    ,&amp;,<u>,</u>,<br>,<!--,-->,](,word,😀,http://a.b,[x] ,---,<div>';
const PIECES = [...SIGNS.split(''), ...RUNS.split(',')];
const punctuated = (maxLength) => fc.string({ unit: fc.constantFrom(...PIECES), maxLength, size: 'max' });

function documents(words, extras) {
  const node = (required, optional = {}) =>
    fc.record({ ...required, ...optional, ...extras }, { requiredKeys: Object.keys(required), noNullPrototype: true });
  const is = fc.constant;
  const several = (child) => fc.array(child, { minLength: 1, maxLength: 4 });
  const marks = fc.subarray(['bold', 'italic', 'underline', 'strikethrough', 'code'], { maxLength: 3 });
  const leaf = fc
    .tuple(node({ type: is('text'), text: words }), marks)
    .map(([base, names]) => ({ ...base, ...Object.fromEntries(names.map((name) => [name, true])) }));
  const link = node({ type: is('link'), url: words, children: several(leaf) }, { target: words, title: words });
  const children = several(fc.oneof(leaf, leaf, link));
  const listItem = node({ type: is('list-item'), children });
  const listOf = (child) =>
    node(
      {
        type: is('list'),
        format: fc.constantFrom('ordered', 'unordered'),
        children: fc.tuple(listItem, fc.array(child, { maxLength: 3 })).map(([first, rest]) => [first, ...rest]),
      },
      { indentLevel: fc.nat(3) },
    );
  const image = fc.record({ url: words, alternativeText: fc.option(words), name: words }, { noNullPrototype: true });
  const blocks = [
    node({ type: fc.constantFrom('paragraph', 'quote'), children }),
    node({ type: is('heading'), level: fc.integer({ min: 1, max: 6 }), children }),
    node({ type: is('code'), children: words.map((code) => [text(code)]) }, { language: fc.constantFrom('js', null) }),
    node({ type: is('image'), image, children: is([text('')]) }),
    listOf(fc.oneof(listItem, listOf(fc.oneof(listItem, listOf(listItem))))),
  ];
  if (extras) blocks.push(node({ type: words.map((name) => `x${name}`), children }));
  return fc.array(fc.oneof(...blocks), { maxLength: 5 });
}

const runs = { seed: 7, numRuns: 500 };

test('any blocks survive a round trip, with unknown nodes and properties too', () => {
  const words = fc.oneof(punctuated(8), fc.string({ unit: 'binary' }), fc.constantFrom('\0', '\ud800', 'a\r\nb'));
  const custom = fc.jsonValue({ maxDepth: 1 }).map((value) => JSON.parse(JSON.stringify(value)));
  fc.assert(
    fc.property(fc.oneof(documents(words), documents(words, { custom })), (blocks) => {
      expect(merged(markdownToBlocks(blocksToMarkdown(blocks)))).toEqual(merged(blocks));
    }),
    runs,
  );
});

test('punctuation and spaces never force a known block into JSON', () => {
  fc.assert(
    fc.property(documents(punctuated(6).filter(Boolean)), (blocks) => {
      expect(blocksToMarkdown(blocks)).not.toContain('<!--block');
    }),
    runs,
  );
});

test('any text is refused or read into blocks that survive a round trip, and no word is dropped', () => {
  fc.assert(
    fc.property(punctuated(40), punctuated(10), (before, after) => {
      let blocks;
      try {
        blocks = markdownToBlocks(`${before}needle${after}`);
      } catch (error) {
        return error instanceof MarkdownError;
      }
      expect(JSON.stringify(blocks)).toContain('needle');
      expect(markdownToBlocks(blocksToMarkdown(blocks))).toEqual(blocks);
      return true;
    }),
    { ...runs, numRuns: 2000 },
  );
});

test('stored text that would take the lexer many minutes is written as JSON, while other work goes on', async () => {
  const model = { declared: [{ name: 'body', kind: 'scalar', type: 'blocks' }] };
  const bodies = ['Before', '!'.repeat(1_000_000), 'After'].map((words) => [paragraph(text(words))]);
  const documents = bodies.map((body) => ({ body }));
  const slow = convertBlocks(model, documents, new MarkdownConverter(1500));
  const other = new MarkdownConverter().toMarkdown([[paragraph(text('Other'))]]);
  expect(await Promise.race([slow, other])).toEqual(['Other']);
  await slow;
  expect(documents.map(({ body }) => body.slice(0, 9))).toEqual(['Before', '<!--block', '<!--block']);
  expect(documents.map(({ body }) => markdownToBlocks(body))).toEqual(bodies);
});

test('the values of one call share one limit on nodes, and the refusal names the value', async () => {
  const values = ['a', 'b', 'c'].map((path) => ({ path, markdown: 'x\n\n'.repeat(10_000) }));
  const refusal = await new MarkdownConverter().toBlocks(values).catch((error) => error);
  expect(refusal).toBeInstanceOf(errors.ValidationError);
  expect(refusal.message).toMatch(/^c: .*more than 50000 nodes/);
});

test('a mark around very many lines is read, or refused with a reason', () => {
  let outcome;
  try {
    outcome = plainText(markdownToBlocks(`**${'a  \n'.repeat(70_000)}a**`)).length;
  } catch (error) {
    outcome = error.name;
  }
  expect([140_001, 'ValidationError']).toContain(outcome);
});

import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Phrase } from '../../server/src/plugins/content-manager/services/replace/phrase.ts';
import { valuesWith } from '../../server/src/plugins/content-manager/services/replace/values.ts';

function replaced(body, find, replace, { type = 'richtext', ...options } = {}) {
  const model = { declared: [{ kind: 'scalar', name: 'body', type }] };
  return valuesWith(new Phrase({ find, replace, ...options }), model, { body })[0]?.replaced() ?? body;
}

test.each([
  ['**Aero** Desk', 'Zephyr Table', '**Zephyr** Table'],
  ['**Aero** Desk', 'Zephyr', '**Zephyr**'],
  ['**Aero** Desk', 'Aero Standing Desk', '**Aero** Standing Desk'],
  ['Aero **Desk** now', 'Zephyr', 'Zephyr now'],
  ['Aero **Desk pro**', 'Zephyr', 'Zephyr **pro**'],
  ['*my Aero* Desk', '', '*my* '],
  ['A**ero** _Desk_', 'Zephyr Desk', 'Zephyr _Desk_'],
  ['Aero [Desk](/a_(b))', 'Zephyr', '[Zephyr](/a_(b))'],
  ['<b>Aero</b>&nbsp;Desk', 'Zephyr Desk', '<b>Zephyr</b>&nbsp;Desk'],
  ['# Aero\u00a0Desk\n- Aero\nDesk', 'Z Desk', '# Z\u00a0Desk\n- Z\nDesk'],
  ['![Aero Desk](/a.png "Aero Desk")', 'Z', '![Z](/a.png "Aero Desk")'],
  ['![Aero Desk](/a.png) [![Aero Desk](/b.png)](/c)', '', '![](/a.png) [![](/b.png)](/c)'],
  ['Aero ![Desk](/a.png)', 'Z', 'Aero ![Desk](/a.png)'],
  ['**Aero Desk![](/a.png)** [Aero Desk<i></i>](/b)', '', '**![](/a.png)** [<i></i>](/b)'],
  ['| Aero Desk |', 'A|*B* $& [c]', '| A\\|\\*B\\* $& \\[c\\] |'],
  ['Aero Desk', '# 1', '\\# 1'],
  ['Aero Desk Pro, Aero Desk', 'Aero Desk Pro', 'Aero Desk Pro, Aero Desk Pro'],
])('%j with %j gives %j', (before, replace, after) => {
  expect(replaced(before, 'Aero Desk', replace)).toBe(after);
});

test.each([
  'https://example.com/Aero',
  'www.Aero.org and Aero.com and Aero@example.com and /shop/Aero',
  '[x](/Aero) <a href="/Aero" class="Aero">x</a>',
  '```js\nAero\n```',
  'Text\n\n    Aero\n',
  '`Aero` <code>Aero</code> {{ Aero }}',
  '[Aero] and [x][Aero]\n\n[Aero]: /x',
  'Aerodynamic my_Aero aero',
])('%j stays as it is', (text) => {
  expect(replaced(text, 'Aero', 'Zephyr')).toBe(text);
});

test('signs, numbers and scripts without spaces', () => {
  expect(replaced('1. Step 1.', '1', '2')).toBe('1. Step 2.');
  expect(replaced('**a** * b', '*', 'x')).toBe('**a** x b');
  expect(replaced('R&amp;D and C++.', 'R&D', 'Lab')).toBe('Lab and C++.');
  expect(replaced('Use Node.js, not example.com/Node.js', 'Node.js', 'Deno')).toBe('Use Deno, not example.com/Node.js');
  expect(replaced('東京都の鉋', '東京', '京')).toBe('京都の鉋');
});

test('a replacement changes nothing in Markdown but its matches', () => {
  const images = ['![](/a.png)', '![](/a.png "T")', '![][r]', '![a](/a.png)', '[![](/a.png)](/b)', '<img src="/a">'];
  const marks = ['[](/a)', '[ a ](/b)', '<a name="a"></a>', '<i class="a"></i>', '<b> a </b>', '**a**', '_a_', '`a`'];
  const part = fc.constantFrom('Aero Desk', 'Aero Desk', 'word', '&amp;', ...images, ...marks);
  const parts = fc.array(fc.tuple(part, fc.constantFrom(' ', '. ', '\n', '\n\n')), { maxLength: 8 });
  const property = fc.property(parts, fc.constantFrom('', 'Z', 'Z Desk', 'A B C'), (pairs, replace) => {
    const text = pairs.flat().join('');
    expect(replaced(text, 'Aero Desk', replace)).toBe(text.replaceAll('Aero Desk', replace));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('however marks split a text in blocks, a replacement reads as it would in plain text', () => {
  const word = fc.constantFrom('Aero', 'Desk', 'Aero Desk', 'a', 'Desks');
  const words = (maxLength) => fc.array(word, { maxLength }).map((list) => list.join(' '));
  const property = fc.property(words(8), words(3), fc.uniqueArray(fc.nat(40)), (text, replace, cuts) => {
    fc.pre(!replace.includes('Aero Desk'));
    const ends = [0, ...cuts.sort((a, b) => a - b), 999];
    const children = ends
      .slice(1)
      .map((end, index) => ({ type: 'text', text: text.slice(ends[index], end), bold: index % 2 === 0 }));
    const [block] = replaced([{ type: 'paragraph', children }], 'Aero Desk', replace, { type: 'blocks' });
    const plain = replaced(text, 'Aero Desk', replace, { type: 'text' });
    expect(block.children.map((node) => node.text).join('')).toBe(plain);
    expect(plain).toBe(text.replace(/\bAero Desk\b/g, replace));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

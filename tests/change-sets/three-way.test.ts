import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { merge } from '../../packages/content/compare/merge.ts';

const RUNS = { seed: 16, numRuns: 400 };
const ITEM = [{ uid: 'c', fields: [{ name: 'a' }, { name: 'b' }] }];
const FIELDS = [
  { name: 'title', type: 'string' },
  { name: 'body', type: 'richtext' },
  { name: 'blocks', type: 'blocks' },
  { name: 'tags', many: true, link: {} },
  { name: 'author', link: {} },
  { name: 'seo', components: ITEM },
  { name: 'items', many: true, components: ITEM },
];
const block = (text) => ({ type: 'paragraph', children: [{ type: 'text', text }] });
const orNull = (list) => (list.length > 0 ? list : null);
const one = (name, base, mine, theirs, resolution?) => {
  const sides = { base: { [name]: base }, mine: { [name]: mine }, theirs: { [name]: theirs } };
  const { values, conflicts } = merge(FIELDS, sides, resolution);
  return [values[name], conflicts.map(({ path }) => path)];
};

const word = fc.constantFrom('x', 'y', 'z');
const words = fc.subarray(['p', 'q', 'r', 's', 't']);
const document = fc.record({
  title: word,
  body: words.map((list) => list.join('\n\n') || null),
  blocks: words.map((list) => orNull(list.map(block))),
  tags: fc.shuffledSubarray(['p', 'q', 'r', 's']).map(orNull),
  author: fc.option(word.map((link) => [link])),
  seo: fc.option(fc.record({ id: fc.constant(1), a: word, b: word })),
  items: fc
    .tuple(fc.shuffledSubarray([1, 2, 3, 4]), fc.infiniteStream(word))
    .map(([ids, next]) => orNull(ids.map((id) => ({ id, a: next.next().value, b: next.next().value })))),
});

test('an edit that only one side made, or that both made alike, is the result', () => {
  const holds = (base, edited) => {
    for (const [mine, theirs] of [
      [edited, base],
      [base, edited],
      [edited, edited],
    ])
      expect(merge(FIELDS, { base, mine, theirs })).toMatchObject({ values: edited, conflicts: [] });
  };
  fc.assert(fc.property(document, document, holds), RUNS);
});

test('conflicts can be resolved one at a time, and no id or link comes twice', () => {
  const holds = (base, mine, theirs, side) => {
    let sides = { base, mine, theirs };
    let { conflicts } = merge(FIELDS, sides);
    expect(new Set(conflicts.map(({ path }) => path)).size).toBe(conflicts.length);
    while (conflicts.length > 0) {
      const { values, nextBase } = merge(FIELDS, sides, { [conflicts[0].path]: side });
      sides = { base: nextBase, mine: values, theirs };
      const left = merge(FIELDS, sides).conflicts;
      expect(left.length).toBeLessThan(conflicts.length);
      conflicts = left;
    }
    const { tags, items } = merge(FIELDS, sides).values;
    for (const keys of [tags ?? [], (items ?? []).map(({ id }) => id)]) expect(new Set(keys).size).toBe(keys.length);
  };
  fc.assert(fc.property(document, document, document, fc.constantFrom('mine', 'theirs'), holds), RUNS);
});

test('links merge as sets', () => {
  const holds = (...three) => {
    const [base, mine, theirs] = three.map(({ tags }) => tags ?? []);
    const stays = (tag) => !base.includes(tag) || (mine.includes(tag) && theirs.includes(tag));
    const [tags] = one('tags', ...three.map((side) => side.tags));
    expect(new Set(tags)).toEqual(new Set([...mine, ...theirs].filter(stays)));
  };
  fc.assert(fc.property(document, document, document, holds), RUNS);
});

test('edits to different paragraphs add up, and the inverse merge takes one side’s back', () => {
  const fate = fc.constantFrom('kept', 'mine', 'theirs');
  const holds = (fates, ending) => {
    const text = (...sides) =>
      fates.map((by, index) => `${index}${sides.includes(by) ? ` by ${by}` : ''}`).join('\n\n') + ending;
    expect(one('body', text(), text('mine'), text('theirs'))).toEqual([text('mine', 'theirs'), []]);
    expect(one('body', text('mine'), text(), text('mine', 'theirs'))).toEqual([text('theirs'), []]);
  };
  fc.assert(fc.property(fc.array(fate, { minLength: 1 }), fc.constantFrom('', '\n'), holds), RUNS);
});

test.each([
  ['body', 'A\n\nB', 'A\n\nB\n\nC', 'A\n\nB!', 'A\n\nB!\n\nC', []],
  ['body', 'A', 'A\n\nMine', 'A\n\nTheirs', 'A\n\nTheirs\n\nMine', []],
  ['body', 'A\n\nB\n\nC', 'A\n\nC', 'A\n\nB!\n\nC!', 'A\n\nC!', ['body']],
  ['body', null, 'Mine', 'Theirs', 'Mine', ['body']],
  ['blocks', ['a', 'b'].map(block), ['A', 'b'].map(block), ['a', 'B'].map(block), ['A', 'B'].map(block), []],
  ['tags', ['a', 'b'], ['b', 'mine'], ['a', 'b', 'theirs'], ['b', 'theirs', 'mine'], []],
  ['tags', ['a', 'b', 'c'], ['b', 'a', 'c'], ['a', 'c', 'b'], ['b', 'a', 'c'], ['tags']],
  ['author', ['a'], ['b'], ['c'], ['b'], ['author']],
  ['seo', null, { id: 1, a: 'x' }, { id: 2, b: 'y' }, { id: 2, a: 'x', b: 'y' }, []],
  ['items', [{ id: 1 }], null, [{ id: 1, a: 'edited' }], null, ['items.0']],
])('%s: %j edited to %j and to %j', (name, base, mine, theirs, result, conflicts) => {
  expect(one(name, base, mine, theirs)).toEqual([result, conflicts]);
});

test('items that both sides added under one id are both kept', () => {
  expect(one('items', null, [{ id: 7, a: 'mine' }], [{ id: 7, a: 'theirs' }])[0]).toEqual([
    { id: 7, a: 'theirs' },
    { id: 8, a: 'mine' },
  ]);
});

test('a side wins only the paragraphs in conflict, and a value replaces the whole text', () => {
  const resolved = (body) => one('body', 'A\n\nB\n\nC', 'A!\n\nMine\n\nC', 'A\n\nTheirs\n\nC!', { body })[0];
  expect(['mine', 'theirs', { value: 'New' }].map(resolved)).toEqual(['A!\n\nMine\n\nC!', 'A!\n\nTheirs\n\nC!', 'New']);
});

test('long lists and texts merge, also when one side reversed them', () => {
  const base = Array.from({ length: 30_000 }, (_, index) => `p${index}`);
  expect(one('tags', base, base.toReversed(), base.slice(1))[0].length).toBe(29_999);
  const text = (edit) => base.map(edit).join('\n\n');
  const marked = (rest) => text((line, index) => (rest.includes(index % 3) ? `${line}!` : line));
  expect(one('body', marked([]), marked([0]), marked([1]))[0] === marked([0, 1])).toBe(true);
  expect(one('body', marked([]), base.toReversed().join('\n\n'), marked([1]))[1]).toEqual(['body']);
});

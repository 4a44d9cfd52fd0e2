import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { toEditor, toStored } from '../../admin/src/screens/content/blocks/nodes.ts';
import { merge } from '../../packages/content/compare/merge.ts';

const SEED = { seed: 7 };
const FIELDS = [{ name: 'items', many: true, components: [{ uid: 'c', fields: [{ name: 'a' }, { name: 'b' }] }] }];
const item = (key, values = {}) => ({ __key: key, a: '', b: '', ...values });
const merged = (base, mine, theirs) => {
  const { values, conflicts } = merge(FIELDS, {
    base: { items: base },
    mine: { items: mine },
    theirs: { items: theirs },
  });
  return { items: values.items, clashes: conflicts.map(({ path }) => path) };
};

test('merging lists loses nothing that I typed, and nothing of theirs without saying so', () => {
  const keys = 'pqrs'.split('');
  const side = (field, own) =>
    fc
      .tuple(fc.shuffledSubarray([...keys, own]), fc.subarray(keys))
      .map(([kept, edited]) =>
        kept.map((key) => item(key, key === own || edited.includes(key) ? { [field]: `${own} typed` } : {})),
      );
  const holds = (mine, theirs) => {
    const { items, clashes } = merged(
      keys.map((key) => item(key)),
      mine,
      theirs,
    );
    const at = (key) => items.find(({ __key }) => __key === key);
    expect(new Set(items.map(({ __key }) => __key)).size).toBe(items.length);
    expect(mine.filter(({ __key, a }) => a && at(__key)?.a !== a)).toEqual([]);
    expect(clashes.length > 0 || theirs.every(({ __key, b }) => !b || at(__key)?.b === b)).toBe(true);
  };
  fc.assert(fc.property(side('a', 'mine'), side('b', 'theirs'), holds), SEED);
});

test('my order and their new item both stand, and a field that both changed is named', () => {
  const { items, clashes } = merged(
    [item('p'), item('q')],
    [item('q', { a: 'mine' }), item('p')],
    [item('p'), item('q', { a: 'theirs' }), item('r')],
  );
  expect(items).toEqual([item('q', { a: 'mine' }), item('r'), item('p')]);
  expect(clashes).toEqual(['items.0.a']);
});

test('any blocks come back from the editor’s form as they were', () => {
  const { node } = fc.letrec((tie) => ({
    node: fc.oneof(
      { maxDepth: 4 },
      fc.record({ type: fc.constant('text'), text: fc.string({ minLength: 1 }), colour: fc.string() }),
      fc.record({
        type: fc.constantFrom('paragraph', 'list', 'list-item', 'link', 'image', 'table', 'sealed'),
        extra: fc.jsonValue({ maxDepth: 1 }),
        children: fc.array(tie('node'), { minLength: 1, maxLength: 3 }),
      }),
    ),
  }));
  const holds = (blocks) => expect(toStored(toEditor(blocks))).toEqual(blocks);
  fc.assert(fc.property(fc.array(node, { minLength: 1, maxLength: 4 }), holds), SEED);
});

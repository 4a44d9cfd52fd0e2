import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { guardOf, openContent, pluck, relation, type } from './support.ts';

const text = { type: 'string' };
const schemas = {
  components: [
    { uid: 'blocks.quote', attributes: { source: text, size: text, note: { ...text, private: true } } },
    { uid: 'blocks.chart', attributes: { source: text, size: { type: 'integer' }, tag: relation('oneToOne', 'tag') } },
    { uid: 'blocks.rule', attributes: { dashed: { type: 'boolean' } } },
  ],
  contentTypes: [
    type('page', {
      title: text,
      sections: { type: 'dynamiczone', components: ['blocks.quote', 'blocks.chart', 'blocks.rule'] },
    }),
    type('tag', { name: text }),
  ],
};

describe.each(dialects)('%s', (dialect) => {
  let site;
  beforeAll(async () => {
    site = await openContent(dialect, schemas);
    const tag = await site.add('tag', { name: 'Sales' });
    const item = (name, values) => ({ __component: `blocks.${name}`, ...values });
    const pages = {
      quoted: [item('quote', { source: 'x', size: 'large', note: 'hidden' }), item('chart', { source: 'y', size: 1 })],
      charted: [item('chart', { source: 'x', size: 5, tag })],
      ruled: [item('rule', { dashed: true })],
      unsourced: [item('quote', {})],
      empty: [],
    };
    for (const [title, sections] of Object.entries(pages)) await site.add('page', { title, sections });
  });
  afterAll(() => site.close());

  const find = async (filters, guard) => pluck(await site.docs('page', guard).findMany({ filters }), 'title');

  test.each([
    [{ sections: { source: 'x' } }, ['quoted', 'charted']],
    [{ sections: { source: 'x', __component: 'blocks.chart' } }, ['charted']],
    [{ sections: { __component: { $in: ['blocks.rule'] } } }, ['ruled']],
    [{ sections: { source: 'y', size: 'large' } }, []],
    [{ sections: { size: 'large' } }, ['quoted']],
    [{ sections: { size: 5 } }, ['charted']],
    [{ sections: { tag: { name: 'Sales' } } }, ['charted']],
    [{ sections: { $or: [{ dashed: true }, { source: 'y' }] } }, ['quoted', 'ruled']],
    [{ sections: { source: { $null: true } } }, ['unsourced']],
    [{ sections: { $null: true } }, ['empty']],
    [{ $not: { sections: { source: 'x' } } }, ['ruled', 'unsourced', 'empty']],
    [{ sections: { source: {} } }, ['quoted', 'charted', 'ruled', 'unsourced', 'empty']],
  ])('%j finds the pages where one item meets it', async (filters, titles) => {
    expect(await find(filters)).toEqual(titles);
  });

  test('a clause that fits no component is refused, and a hidden field is as a missing one', async () => {
    await expect(find({ sections: { sorce: 'x' } })).rejects.toThrow(/Invalid key sorce at sections.sorce.*"source"/);
    await expect(find({ sections: { dashed: 'often' } })).rejects.toThrow(/sections.dashed/);
    const limited = guardOf({ page: { read: [{ fields: ['title', 'sections.size'] }] } });
    const anonymous = guardOf({ page: { read: [{}] } }, { hidesPrivate: true });
    expect(await find({ sections: { size: 5 } }, limited)).toEqual(['charted']);
    for (const [guard, sections] of [
      [limited, { source: 'x' }],
      [anonymous, { note: 'hidden' }],
      [anonymous, { tag: { name: 'Sales' } }],
    ])
      await expect(find({ sections }, guard)).rejects.toThrow(/Invalid key/);
    const mixed = guardOf({
      page: { read: [{ fields: ['title', 'sections.size'] }, { filters: { title: 'charted' } }] },
    });
    expect(await find({ sections: { source: 'x' } }, mixed)).toEqual(['charted']);
  });
});

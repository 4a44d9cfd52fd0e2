import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { loadContent, openContent, type } from './support.ts';

const text = { type: 'string' };
const schemasWith = (columns) => ({
  components: [{ uid: 'shop.variant', attributes: { sku: { ...text, unique: true }, note: text } }],
  contentTypes: [
    { ...type('seat', { row: text, seatNumber: { type: 'integer' } }), indexes: [{ columns, type: 'unique' }] },
    type('product', { variants: { type: 'component', component: 'shop.variant', repeatable: true } }, { drafts: true }),
  ],
});

describe.each(dialects)('uniqueness on %s', (dialect) => {
  let site;
  const race = async (write) => {
    const results = await Promise.allSettled([1, 2, 3, 4].map(write));
    return results.flatMap(({ reason }) => reason?.message ?? []);
  };
  const publish = (...variants) => site.add('product', { variants }, { status: 'published' });

  beforeAll(async () => {
    site = await openContent(dialect, schemasWith(['row', 'seat_number']));
  });
  afterAll(() => site.close());

  test('an index over several fields lets one of several racing writes through', async () => {
    await site.add('seat', { row: 'A', seatNumber: 2 });
    expect(await race(() => site.add('seat', { row: 'A', seatNumber: 1 }))).toEqual(
      Array(3).fill(expect.stringContaining('row must be unique together with seatNumber')),
    );
    await expect(loadContent(site.db, schemasWith(['row']))).rejects.toThrow('some documents have the same row');
  });

  test('a field of a component is unique among published documents, and among the items of one', async () => {
    expect(await race(() => publish({ sku: 'é"1' }))).toEqual(
      Array(3).fill(expect.stringContaining('variants.sku must be unique')),
    );
    await expect(publish({ sku: 'b' }, { sku: 'b' })).rejects.toThrow('two items');
    const documentId = await site.add('product', { variants: [{ sku: 'é"1' }] });
    await expect(site.docs('product').publish({ documentId })).rejects.toThrow('must be unique');
    await site.docs('product').publish({ documentId: await publish({ sku: 'c', note: 'é"1' }, {}, {}) });
  });
});

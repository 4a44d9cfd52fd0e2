import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { openContent, pluck, type } from './support.ts';

const TYPES = [
  'string',
  'integer',
  'biginteger',
  'decimal',
  'float',
  'boolean',
  'date',
  'time',
  'datetime',
  'timestamp',
  'json',
];
const attributes = Object.fromEntries(TYPES.map((name) => [name, { type: name }]));
const schemas = {
  components: [{ uid: 'test.all', attributes }],
  contentTypes: [
    type('sample', {
      ...attributes,
      one: { type: 'component', component: 'test.all' },
      many: { type: 'component', component: 'test.all', repeatable: true },
    }),
  ],
};

describe.each(dialects)('values on %s', (dialect) => {
  let site, samples;
  beforeAll(async () => (samples = (site = await openContent(dialect, schemas)).docs('sample')));
  afterAll(() => site.close());

  test.each([
    ['string', 'Ærø 木 🪚 "\\ %_', 'Ærø 木 🪚 "\\ %_'],
    ['string', '007', '007'],
    ['integer', ' 42 ', 42],
    ['biginteger', '-9223372036854775808', '-9223372036854775808'],
    ['biginteger', '9007199254740993', '9007199254740993'],
    ['decimal', 4.125, 4.125],
    ['decimal', 1e21, 1e21],
    ['float', 0.1 + 0.2, 0.1 + 0.2],
    ['boolean', 'FALSE', false],
    ['date', '2024/2/29', '2024-02-29'],
    ['date', '2024-03-31T23:30:00-08:00', '2024-03-31'],
    ['time', '9:05', '09:05:00.000'],
    ['time', '23:59:59.5', '23:59:59.500'],
    ['datetime', '2024-03-31 03:30:00.12+02:00', '2024-03-31T01:30:00.120Z'],
    ['datetime', '0987-01-01T00:00', '0987-01-01T00:00:00.000Z'],
    ['datetime', new Date(0), '1970-01-01T00:00:00.000Z'],
    ['datetime', '20240131143000', '2024-01-31T14:30:00.000Z'],
    ['datetime', 20240131143000, '2024-01-31T14:30:00.000Z'],
    ['datetime', '20240131', '2024-01-31T00:00:00.000Z'],
    ['datetime', 20240131, '2024-01-31T00:00:00.000Z'],
    ['datetime', '20240131T1430', '2024-01-31T14:30:00.000Z'],
    ['datetime', '20240131T143005.5-0200', '2024-01-31T16:30:05.500Z'],
    ['datetime', '1706711400000', '2024-01-31T14:30:00.000Z'],
    ['datetime', -86_400_000_000, '1967-04-07T00:00:00.000Z'],
    ['datetime', 0, '1970-01-01T00:00:00.000Z'],
    ['date', '20240131', '2024-01-31'],
    ['date', '20240131T233000-0800', '2024-01-31'],
    ['timestamp', '20240131143000', '1706711400000'],
    ['timestamp', '1706711400', '1706711400'],
    ['timestamp', '2001-09-09T01:46:40Z', '1000000000000'],
  ])('%s %j is stored as %j, and found again wherever it is', async (name, given, stored) => {
    const [value, expected] = [{ [name]: given }, { [name]: stored }];
    const documentId = await site.add('sample', { ...value, one: value, many: [{}, value] });
    const among = { [name]: { $in: [given, given] } };
    const filters = { $and: [value, among, { one: value }, { one: among }, { many: value }, { many: among }] };
    expect(await samples.findOne({ documentId, filters, populate: '*' })).toMatchObject({
      ...expected,
      one: expected,
      many: [{}, expected],
    });
  });

  test.each([
    ['date', '01/02/2024'],
    ['date', '2023-02-29'],
    ['datetime', '2024-01-01T25:00'],
    ['datetime', '20240231143000'],
    ['datetime', '202401311430'],
    ['datetime', 20241331],
    ['datetime', 1706711400],
    ['datetime', '1706711400'],
    ['datetime', 2024],
    ['date', '31012024'],
    ['decimal', '1,5'],
    ['biginteger', 2 ** 53],
    ['boolean', 'maybe'],
    ['string', '\ud800'],
    ['json', { a: '\0' }],
  ])('%s %j is refused rather than guessed at', async (name, given) => {
    await expect(site.add('sample', { [name]: given })).rejects.toThrow(new RegExp(`^${name} must be`));
  });

  test('JSON keeps its keys in order, its scalars, and a key named __proto__', async () => {
    for (const text of ['{"z":1,"a":[null,{"__proto__":{"x":1}}]}', '"12"', '0', 'false']) {
      const documentId = await site.add('sample', { json: JSON.parse(text) });
      expect(JSON.stringify((await samples.findOne({ documentId })).json)).toBe(text);
    }
  });

  test('text matches in any script, with no wildcards, and sorts as a dictionary does', async () => {
    await site.clear();
    for (const string of ['ΟΔΟΣ', 'οδοσα', 'Élan', 'éa', '100%', '1000', 'Z', null])
      await site.add('sample', { string, one: { string } });
    const found = async (filter) => {
      const [outer, inner] = [{ string: filter }, { one: { string: filter } }];
      const strings = pluck(await samples.findMany({ filters: outer, sort: 'string' }), 'string');
      expect(pluck(await samples.findMany({ filters: inner, sort: 'one.string' }), 'string')).toEqual(strings);
      return strings;
    };
    expect(await found({ $containsi: 'ΔΟΣ' })).toEqual(['ΟΔΟΣ', 'οδοσα']);
    expect(await found({ $startsWithi: 'É' })).toEqual(['éa', 'Élan']);
    expect(await found({ $contains: '0%' })).toEqual(['100%']);
    expect(await found({ $endsWith: 'a long needle' })).toEqual([]);
    expect(await found({})).toEqual([null, '100%', '1000', 'éa', 'Élan', 'Z', 'ΟΔΟΣ', 'οδοσα']);
  });

  test.each([
    [{ filters: { strnig: 1 } }, /Invalid key strnig in filters. Did you mean "string"/],
    [{ filters: { string: { $contain: 'a' } } }, /Did you mean "\$contains"/],
    [{ filters: { integer: 'many' } }, /integer: \$eq needs a whole number/],
    [{ filters: { date: { $between: ['2024-01-01'] } } }, /needs two values/],
    [{ filters: 'string' }, /must be an object/],
    [{ filters: Array.from({ length: 40 }).reduce((inner) => ({ $not: inner }), { id: 1 }) }, /nested too deeply/],
    [{ filters: { $or: Array.from({ length: 3000 }, (_, id) => ({ id })) } }, /too many/],
    [{ sort: 'string:up' }, /"asc" or "desc"/],
    [{ populate: { one: { feilds: 'string' } } }, /Did you mean "fields"/],
    [{ page: 1, start: 0 }, /both page & offset/],
    [{ status: 'live' }, /Invalid status/],
  ])('bad query %# is refused with what to do', async (params, message) => {
    await expect(samples.findMany(params)).rejects.toMatchObject({
      status: 400,
      message: expect.stringMatching(message),
    });
  });

  test('the largest filters that are allowed do run', async () => {
    const ids = Array.from({ length: 50_000 }, (_, index) => -index);
    expect(await samples.count({ filters: { id: { $in: ids } } })).toBe(0);
    expect(await samples.count({ filters: { $or: ids.slice(0, 1000).map((id) => ({ id })) } })).toBe(0);
    expect(await samples.count({ filters: { id: { $eq: ids.slice(0, 1900) } } })).toBe(0);
  });
});

import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import { currentRequest } from '../../packages/utils/index.ts';
import { dialects } from '../support/databases.ts';
import { guardOf, openContent, pluck, relation, type } from './support.ts';

const MEGABYTE = 'é'.repeat(500_000);
const TOO_LARGE = /too large: the limit is 10 MB.*"fields"/;

const contentTypes = [
  type('page', {
    title: { type: 'string' },
    body: { type: 'text' },
    extra: { type: 'json' },
    shelves: relation('manyToMany', 'shelf', { inversedBy: 'pages' }),
  }),
  type('shelf', {
    pages: relation('manyToMany', 'page', { mappedBy: 'shelves' }),
    picks: relation('oneToMany', 'page'),
  }),
  type('note', { rank: { type: 'integer' } }),
];
const everything = { '*': [{}] };

describe.each(dialects)('the size of a result on %s', (dialect) => {
  let site, shelf;
  const guard = guardOf({ page: everything, shelf: everything, note: everything });
  const ask = (name, method, params) => currentRequest.run({}, () => site.docs(name, guard)[method](params));
  const onShelf = (populate) => ask('shelf', 'findOne', { documentId: shelf, populate });

  beforeAll(async () => {
    site = await openContent(dialect, { components: [], contentTypes });
    shelf = await site.add('shelf', {});
    const picks = [];
    for (let index = 0; index < 12; index++) {
      const long = index % 2 ? { body: MEGABYTE } : { extra: [MEGABYTE] };
      picks.push(await site.add('page', { title: `${index}`, shelves: [shelf], ...long }));
    }
    await site.docs('shelf').update({ documentId: shelf, data: { picks } });
    await site.db.write(
      `insert into notes (document_id, locale, rank, _draft, _version, created_at, updated_at)
       with recursive n(i) as (select 1 union all select i + 1 from n where i < 20001)
       select 'n' || i, '', i, false, 1, s.created_at, s.updated_at from n, shelfs s`,
    );
  });
  afterAll(() => site.close());

  test('a page that is too large is refused before its values are loaded', async () => {
    const select = jest.spyOn(site.db, 'select');
    await expect(ask('page', 'findMany', { limit: 100 })).rejects.toThrow(TOO_LARGE);
    const loaded = await Promise.all(select.mock.results.map(({ value }) => value));
    select.mockRestore();
    expect(JSON.stringify(loaded).length).toBeLessThan(10_000);
  });

  test('a smaller page or fewer fields then come whole', async () => {
    const page = await ask('page', 'findMany', { limit: 100, start: 8, sort: 'id' });
    expect(page.map(({ body, extra }) => (body ?? extra[0]) === MEGABYTE)).toEqual([true, true, true, true]);
    expect(await ask('page', 'findMany', { limit: 100, fields: 'title' })).toHaveLength(12);
  });

  test.each(['pages', 'picks'])(
    'the relation %s is refused whole, and read with fields, a limit or a count',
    async (name) => {
      await expect(onShelf(name)).rejects.toThrow(TOO_LARGE);
      const read = async (options) => (await onShelf({ [name]: options }))[name];
      expect(await read({ fields: 'title' })).toHaveLength(12);
      expect(pluck(await read({ start: 10, limit: 5 }), 'title')).toEqual(['10', '11']);
      expect(await read({ count: true })).toEqual({ count: 12 });
    },
  );

  test('a document counts each time that it is shown', async () => {
    const populate = { shelves: { populate: { pages: { start: 1, limit: 2 } } } };
    await expect(ask('page', 'findMany', { fields: 'title', populate })).rejects.toThrow(TOO_LARGE);
  });

  test('a list has a limit on its rows, and other work runs while a long one is read', async () => {
    await expect(ask('note', 'findMany', {})).rejects.toThrow('the limit is 20000');
    let turns = 0;
    let timer = setImmediate(function count() {
      turns++;
      timer = setImmediate(count);
    });
    const notes = await ask('note', 'findMany', { start: 1, sort: 'rank:desc' });
    clearImmediate(timer);
    expect([notes.length, notes[0].rank, notes.at(-1).rank]).toEqual([20_000, 20_000, 1]);
    expect(turns).toBeGreaterThan(5);
  });

  test("a controller that passes on the caller's query is held to the caller's limits", async () => {
    const read = () => site.docs('shelf').findMany({ populate: 'pages' });
    await expect(currentRequest.run({ hasCallersQuery: true }, read)).rejects.toThrow(TOO_LARGE);
  });

  test.each([undefined, {}])("the app's own code may read more, in the request %j", async (request) => {
    const read = (name, params) => currentRequest.run(request, () => site.docs(name).findMany(params));
    expect((await read('shelf', { populate: 'pages' }))[0].pages).toHaveLength(12);
    expect(await read('note', {})).toHaveLength(20_001);
  });
});

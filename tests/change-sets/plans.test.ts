// SQLite plans without statistics, so an empty database shows whether reads inside a set would use their indexes.
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { openContent, uid } from '../content/support.ts';

let site, id;
beforeAll(async () => {
  site = await openContent('sqlite');
  ({ id } = await site.content.changeSets.create({ title: 'Set' }));
  await site.add('article', { title: 'Live', tags: [await site.add('tag', {})], author: await site.add('author', {}) });
});
afterAll(() => site.close());

async function statementsOf(read) {
  const select = jest.spyOn(site.db, 'select');
  await read();
  const { calls } = select.mock;
  select.mockRestore();
  return calls;
}

const byId = { sort: 'id', limit: 5 };
const READS = [
  ['article', { sort: 'views:desc', limit: 5, populate: ['tags', 'author'], withState: true }],
  ['article', { sort: 'views:desc', start: 5000, limit: 5 }],
  ['article', { filters: { slug: 'live' }, sort: 'slug', limit: 5 }],
  ['article', { filters: { author: { email: 'a@example.com' } }, sort: 'views:desc', limit: 5 }],
  ['article', { filters: { tags: { name: { $ne: 'x' } } }, sort: 'views:desc', limit: 5 }],
  ['article', { filters: { tags: { name: 'x' } }, sort: 'views:desc', limit: 5 }],
  ['article', { filters: { views: 7 }, sort: 'createdAt:desc', limit: 5 }],
  ['tag', { ...byId, populate: 'articles' }],
  ['tag', { ...byId, populate: { articles: { limit: 3 } } }],
  ['tag', { ...byId, populate: { articles: { count: true } } }],
];

test.each(READS)('a list of %s with %j reads no whole table inside a set', async (name, params) => {
  const read = () => site.content.findAndCount(uid(name), params);
  async function wholeReads(statements) {
    const steps = [];
    for (const [sql, values] of statements) steps.push(...(await site.db.select(`explain query plan ${sql}`, values)));
    return steps
      .map(({ detail }) => detail)
      .filter((step) =>
        /^(MATERIALIZE|CO-ROUTINE) u\b|^SCAN (o|s|articles|mortise_\w+)$|^SEARCH (?!page).*AUTOMATIC|[( ]relation=\?\)(?<!target=.*)/.test(
          step,
        ),
      );
  }
  const outside = await statementsOf(read);
  expect(outside.map(([sql]) => sql).join()).not.toMatch(/change_set|mortise_staged/);
  const scans = await wholeReads(await site.content.changeSets.run(id, () => statementsOf(read)));
  expect(scans).toEqual([]);
});

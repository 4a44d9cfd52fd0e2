import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { dialects } from '../support/databases.ts';
import { guardOf, openContent, pluck, uid } from './support.ts';

const guard = guardOf({
  article: { '*': [{ deniedFields: ['secret', 'views'] }, { deniedFields: ['secret'], filters: { title: 'open' } }] },
  tag: { read: [{ filters: { name: 'open' } }] },
});

const clause = fc.constantFrom(
  { tags: { name: 'merger' } },
  { tags: { name: 'open' } },
  { tags: { id: { $null: true } } },
  { tags: { articles: { title: 'twin 1' } } },
  { tags: { name: 'merger', id: { $eq: [] } } },
  { title: { $eq: [] } },
  { title: { $startsWith: 'twin' } },
  { views: 1 },
);
const { filter } = fc.letrec((tie) => ({
  filter: fc.oneof(
    { maxDepth: 2 },
    clause,
    fc.record({ $not: tie('filter') }),
    fc.record({ $or: fc.tuple(tie('filter'), tie('filter')) }),
    fc.tuple(tie('filter'), tie('filter')).map(([a, b]) => ({ ...a, ...b })),
  ),
}));

const copy = (filters) => JSON.parse(JSON.stringify(filters));
/** Each of these has the same meaning when the caller sends its result. */
const REWRAPS = [
  (filters) => ({ $or: [filters, { title: 'plain' }] }),
  (filters) => ({ $not: filters }),
  (filters) => ({ $not: { $or: [{ $not: filters }, { title: 'open' }] } }),
  (filters) => ({ ...filters, slug: { $null: true } }),
  (filters) => ({ $and: Object.entries(filters).map(([key, value]) => ({ [key]: value })) }),
  (filters) => ({ $or: [filters, copy(filters)] }),
  copy,
  () => ({}),
];
function merge(target, source) {
  for (const [key, value] of Object.entries(source))
    target[key] = target[key] instanceof Object && value instanceof Object ? merge(target[key], value) : copy(value);
  return target;
}
const RESTRICTIONS = [
  { $not: { tags: { name: 'merger' } } },
  { $not: { views: 1 } },
  { tags: { id: { $null: true } } },
  { $or: [{ views: 2 }, { title: 'plain' }] },
  { $and: [{ $not: { title: 'twin 1' } }] },
  { title: { $in: ['twin 2'] } },
];
/** These change the caller's clauses themselves. */
const REWRITES = [
  (filters) => JSON.parse(JSON.stringify(filters).replaceAll('"merger"', '{ "$containsi": "MERGER" }')),
  (filters) => ({ $or: Object.entries(filters).map(([key, value]) => ({ [key]: value })) }),
];

describe.each(dialects)('filters that the app changes, on %s', (dialect) => {
  let site, remove;
  beforeAll(async () => {
    const { add } = (site = await openContent(dialect));
    const [open, merger] = [await add('tag', { name: 'open' }), await add('tag', { name: 'merger' })];
    // The caller can see no difference between the twins but their titles.
    await add('article', { title: 'twin 1', views: 1, tags: [merger] });
    await add('article', { title: 'twin 2', views: 2 });
    await add('article', { title: 'open', views: 1, tags: [open, merger] });
    await add('article', { title: 'plain', secret: 's', tags: [open] });
  });
  afterEach(() => remove());
  afterAll(() => site.close());

  const titles = async (filters) => pluck(await site.docs('article', guard).findMany({ filters }), 'title');
  let change;
  const useMiddleware = () =>
    site.content.documents.use(({ params }, next) => {
      params.filters = change(params.filters);
      return next();
    });
  const useHook = () =>
    site.content.lifecycles.subscribe({
      models: [uid('article')],
      beforeFindMany: ({ params }) => (params.where = change(params.where)),
    });
  const changed = (how, filters) => {
    change = how;
    return titles(filters);
  };

  describe.each([
    ['a middleware', useMiddleware],
    ['a read hook', useHook],
  ])('in %s', (_, install) => {
    test('a rewrapped filter gives what the caller would get by sending it', async () => {
      remove = install();
      const agrees = fc.asyncProperty(filter, fc.constantFrom(...REWRAPS), async (filters, rewrap) => {
        expect(await changed(rewrap, filters)).toEqual(await changed((same) => same, rewrap(filters)));
      });
      await fc.assert(agrees, { seed: 1, numRuns: 150 });
    });

    test('a rewritten filter tells nothing of what is hidden', async () => {
      remove = install();
      const namingTags = filter.filter((filters) => JSON.stringify(filters).includes('tags'));
      const isBlind = fc.asyncProperty(namingTags, fc.constantFrom(...REWRITES), async (filters, rewrite) => {
        const found = await changed(rewrite, filters);
        expect(found.includes('twin 1')).toBe(found.includes('twin 2'));
      });
      await fc.assert(isBlind, { seed: 1, numRuns: 150 });
    });

    test('a filter that is moved below a relation is still held to the guard', async () => {
      remove = install();
      const orSibling = (own) => ({ $or: [own, { tags: { articles: own } }] });
      expect(await changed(orSibling, { views: 1 })).toEqual(['open', 'plain']);
      expect(await changed((own) => ({ tags: { articles: own } }), { views: 2 })).toEqual([]);
      expect(await changed((own) => ({ tags: { articles: own } }), { title: 'twin 1' })).toEqual([]);
    });

    test('a caller cannot cancel a restriction that the app merges in', async () => {
      remove = install();
      const lookalike = fc.constantFrom(
        ...RESTRICTIONS,
        { $not: { title: 'none' } },
        { $or: [{}, {}, { title: 'twin 1' }] },
        { $and: [{ $not: { slug: { $notNull: true } } }] },
        { title: { $in: ['twin 2', 'twin 1'] } },
        { title: ['twin 1'] },
        [{ title: 'twin 1' }],
      );
      const holds = fc.asyncProperty(
        fc.oneof(lookalike, filter),
        fc.constantFrom(...RESTRICTIONS),
        fc.constantFrom((own) => own, copy),
        async (sent, restriction, prepare) => {
          expect(await changed((own) => merge(prepare(own), restriction), sent)).not.toContain('twin 1');
        },
      );
      await fc.assert(holds, { seed: 1, numRuns: 200 });
    });

    test("the app's own clauses see hidden fields and documents, wherever they stand", async () => {
      remove = install();
      const twins = { title: { $startsWith: 'twin' } };
      expect(await changed((own) => ({ $or: [own, { secret: 's' }] }), twins)).toEqual(['twin 1', 'twin 2', 'plain']);
      const embargo = (own) => ({ $and: [own, { $not: { tags: { name: 'merger' } } }] });
      expect(await changed(embargo, twins)).toEqual(['twin 2']);
      expect(await changed(embargo, { tags: { name: 'open' } })).toEqual(['plain']);
      expect(await changed(embargo, { $not: { tags: { name: 'merger' } } })).toEqual(['twin 2', 'plain']);
      await expect(changed(() => ({}), { secret: 's' })).rejects.toThrow('Invalid key secret');
    });
  });

  test('whose clause is whose is remembered from a middleware to a hook', async () => {
    const removers = [useMiddleware(), site.content.lifecycles.subscribe({ beforeFindMany() {} })];
    remove = () => removers.forEach((one) => one());
    const embargo = { $not: { tags: { name: 'merger' } } };
    expect(await changed((own) => ({ ...own }), embargo)).toContain('twin 1');
    expect(await changed((own) => ({ ...own, ...embargo }), embargo)).toEqual(['twin 2', 'plain']);
  });

  test('a middleware can read and change the simple clauses of a caller', async () => {
    remove = useMiddleware();
    expect(await changed((own) => ({ ...own, title: own.title.toLowerCase() }), { title: 'PLAIN' })).toEqual(['plain']);
  });

  test('a middleware can wrap the filters of a call that has none, but not a restriction that is undefined', async () => {
    remove = useMiddleware();
    expect(await changed((own) => ({ $and: [own, { secret: 's' }] }), undefined)).toEqual(['plain']);
    for (const sent of [undefined, { title: 'plain' }])
      await expect(changed((own) => ({ $and: [own, undefined] }), sent)).rejects.toThrow('$and holds undefined');
    expect(await changed((own) => ({ ...own, secret: undefined }), {})).toEqual([]);
  });

  test('a middleware can narrow a write by a hidden field', async () => {
    const documentId = await site.add('article', { title: 'kept', secret: 's' });
    remove = useMiddleware();
    change = (own) => ({ ...own, secret: { $null: true } });
    expect((await site.docs('article', guard).delete({ documentId })).entries).toEqual([]);
  });
});

import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { foldCase, openDatabase } from '../../packages/database/index.ts';
import { dialects } from '../support/databases.ts';
import { loadContent, openContent, pluck, relation, type } from './support.ts';

const POSTS = 3000;
const schemas = {
  components: [{ uid: 'shared.alias', attributes: { text: { type: 'string' } } }],
  contentTypes: [
    type(
      'post',
      {
        title: { type: 'string' },
        code: { type: 'string', unique: true },
        views: { type: 'integer' },
        stage: { type: 'enumeration', enum: ['idea', 'ready'] },
        next: relation('oneToOne', 'post'),
        main: relation('manyToOne', 'topic'),
        topics: relation('manyToMany', 'topic', { inversedBy: 'posts' }),
      },
      { drafts: true },
    ),
    type('topic', {
      name: { type: 'string' },
      aliases: { type: 'component', component: 'shared.alias', repeatable: true },
      posts: relation('manyToMany', 'post', { mappedBy: 'topics' }),
    }),
    type('note', { text: { type: 'text' } }),
  ],
};

describe.each(dialects)('a large table on %s', (dialect) => {
  let site, posts, common, rare;
  beforeAll(async () => {
    site = await openContent(dialect, schemas);
    posts = site.docs('post');
    [common, rare] = [
      await site.add('topic', { name: 'common' }),
      await site.add('topic', { name: 'rare', aliases: [{ text: 'scarce' }] }),
    ];
    await site.db.transaction(async () => {
      for (let index = 0, next = null; index < POSTS; index++) {
        const topics = index % 1000 === 999 ? [common, rare] : [common];
        next = await site.add('post', {
          next,
          main: topics.at(-1),
          title: `${index}`,
          code: `${index % 2 ? 'é' : 'E'}${index}`,
          views: index >> 1,
          stage: index % 2 ? 'ready' : 'idea',
          topics,
        });
      }
    });
    if (dialect === 'postgres') await site.db.write('analyze');
  }, 120_000);
  afterAll(() => site.close());

  /** What a read gives, the database's plan for its statements, and how many rows they returned. */
  async function observe(read) {
    const select = jest.spyOn(site.db, 'select');
    const result = await read();
    const { calls, results } = select.mock;
    select.mockRestore();
    const explain = dialect === 'sqlite' ? 'explain query plan' : 'explain';
    const steps = await Promise.all(calls.map(([sql, params]) => site.db.select(`${explain} ${String(sql)}`, params)));
    const plan = steps.flat().map((step) => step.detail ?? step['QUERY PLAN']);
    return {
      result,
      statements: calls.length,
      plan: plan.join('\n'),
      rows: (await Promise.all(results.map(({ value }) => value))).flat().length,
    };
  }

  const SORTS_ALL = /TEMP B-TREE FOR ORDER BY|(?<!Incremental )Sort {2}\(/;

  test.each([
    undefined,
    'views:desc',
    'views:asc',
    'createdAt:desc',
    'updatedAt:asc',
    'publishedAt:desc',
    'id:desc',
    'code:asc',
    'code:desc',
  ])('a first page by %s comes off an index', async (sort) => {
    const { result, plan } = await observe(() => posts.findMany({ sort, limit: 25 }));
    expect(result).toHaveLength(25);
    expect(plan).not.toMatch(SORTS_ALL);
  });

  test.each([
    ['é7', ['7']],
    ['E8', ['8']],
    [{ $in: ['é7', 'e8', 'E10'] }, ['7', '10']],
    [{ $between: ['e997', 'f'] }, ['997', '998', '999']],
  ])('the text %j is found through its index', async (code, titles) => {
    const { result, plan } = await observe(() => posts.findMany({ filters: { code }, sort: 'title' }));
    expect(pluck(result, 'title')).toEqual(titles.toSorted());
    expect(plan).toMatch(/posts_code_\w+ \(_draft=\? AND locale=\? AND <expr>|Index Cond: .*mortise_sort_prefix/);
  });

  test('a page by a field without an index is sorted, and in order', async () => {
    const { result, plan } = await observe(() => posts.findMany({ sort: 'title:desc', start: 1, limit: 3 }));
    expect(pluck(result, 'title')).toEqual(['998', '997', '996']);
    expect(plan).toMatch(SORTS_ALL);
  });

  test('ties go by id in both directions', async () => {
    const titles = async (sort) => pluck(await posts.findMany({ sort, limit: 4 }), 'title');
    expect(await titles('views:asc')).toEqual(['0', '1', '2', '3']);
    expect(await titles('views:desc')).toEqual(['2998', '2999', '2996', '2997']);
  });

  test('a filter through a relation starts from its targets', async () => {
    const { result, plan } = await observe(() => posts.findMany({ filters: { topics: { name: 'rare' } } }));
    expect(pluck(result, 'title')).toEqual(['999', '1999', '2999']);
    expect(plan).not.toMatch(/CORRELATED|SubPlan/);
  });

  test('a range on linked documents is tested along the links, and not against every target', async () => {
    const { result, plan } = await observe(() => posts.count({ filters: { next: { views: { $gte: 0 } } } }));
    expect(result).toBe(POSTS - 1);
    expect(plan).not.toMatch(/SEARCH a\d+ .*views>/);
  });

  test("a linked document's items are tested once, and not for each link", async () => {
    const { result, plan } = await observe(() => posts.count({ filters: { topics: { aliases: { text: 'scarce' } } } }));
    expect(result).toBe(3);
    expect(plan).toMatch(/CORRELATED SCALAR SUBQUERY \d+\nSCAN a\d+ VIRTUAL|InitPlan/);
  });

  test('a sort through a relation to a list reads each list once', async () => {
    const { result, plan } = await observe(() => posts.findMany({ sort: 'main.posts.views', limit: 2 }));
    expect(pluck(result, 'title')).toEqual(['0', '1']);
    expect(plan).toMatch(/MATERIALIZE known[^]*SEARCH known USING AUTOMATIC|InitPlan[^]*CTE known/);
    expect((await posts.findFirst({ sort: 'main.posts.views,views:desc' })).title).toBe('2998');
  });

  test('a limit on an inverse side holds for each document, and no more is read', async () => {
    const populate = { posts: { fields: ['title'], start: 1, limit: 2 } };
    const { result, rows, statements } = await observe(() => site.docs('topic').findMany({ populate }));
    expect(result.map((topic) => pluck(topic.posts, 'title'))).toEqual([
      ['1', '2'],
      ['1999', '2999'],
    ]);
    expect([statements, rows]).toEqual([2, 2 + 2 + 2]);
  });

  test('matching in any case agrees with folding, whatever the letters', async () => {
    const text = fc.string({
      unit: fc.constantFrom(...'aAiIİı\u0307\u0301ákK\u212AßẞsſfﬁΣςσ %_\\'.split('')),
      minLength: 1,
      maxLength: 6,
    });
    const texts = fc.sample(text, { seed: 7, numRuns: 150 });
    for (const one of texts) await site.add('note', { text: one });
    for (const needle of texts.map((one) => one.slice(0, 3))) {
      const found = await site.docs('note').findMany({ filters: { text: { $containsi: needle } } });
      expect(pluck(found, 'text')).toEqual(texts.filter((one) => foldCase(one).includes(foldCase(needle))));
    }
  });

  test('the log names the index that a slow query lacks, and a schema can declare it', async () => {
    const db = await openDatabase({ ...site.config, slowQueryThreshold: 1 }, { appDir: '.', log: site.log });
    const query = { filters: { stage: 'ready' }, sort: 'title:desc', limit: 2 };
    await (await loadContent(db, schemas)).documents('api::post.post').findMany(query);
    await db.close();
    const advice =
      /Slow query \(\d+ ms\) on api::post.post; filtered by stage eq; sorted by title. Add to its schema: "indexes": (.*)/;
    const indexes = JSON.parse(advice.exec(site.log.lines.join('\n'))[1]);
    expect(indexes).toEqual([{ columns: ['stage', 'title'] }]);

    const [post, ...others] = schemas.contentTypes;
    const content = await loadContent(site.db, { ...schemas, contentTypes: [{ ...post, indexes }, ...others] });
    const indexed = content.documents('api::post.post');
    const { result, plan } = await observe(() => indexed.findMany(query));
    expect(pluck(result, 'title')).toEqual(['999', '997']);
    expect(plan).not.toMatch(SORTS_ALL);
    const title = randomBytes(3000).toString('hex');
    await indexed.create({ data: { title } });
    expect(await indexed.count({ filters: { title } })).toBe(1);
  });
});

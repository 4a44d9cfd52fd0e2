import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { dialects } from '../support/databases.ts';
import { openSite } from './merge-site.ts';

const RUNS = { seed: Number(process.env.SEED ?? 16), numRuns: Number(process.env.RUNS ?? 12) };
const IDS = { article: ['a1', 'a2', 'a3'], author: ['p1', 'p2'], tag: ['t1', 't2', 't3'], desk: ['d1', 'd2'] };

const one = (name) => fc.constantFrom(...IDS[name]);
const some = (name) => fc.shuffledSubarray(IDS[name], { maxLength: 2 });
const word = fc.constantFrom('x', 'y', 'z');
const locale = fc.constantFrom('en', 'en', 'fr');
const links = (name) =>
  fc.oneof(some(name), fc.record({ connect: fc.tuple(one(name)) }), fc.record({ disconnect: fc.tuple(one(name)) }));
const inverse = (name) => {
  const target = fc.tuple(fc.record({ documentId: one(name), locale }));
  return fc.oneof(fc.record({ connect: target }), fc.record({ disconnect: target }));
};
const anyOf = (fields) => fc.oneof(...Object.entries(fields).map(([name, value]) => fc.record({ [name]: value })));
const link = fc.record({ label: word, tags: some('tag') });
const DATA = {
  article: anyOf({
    title: word,
    slug: word,
    price: fc.nat(3),
    author: fc.option(one('author')),
    tags: links('tag'),
    seo: fc.option(fc.record({ title: word, reviewer: one('author') })),
    links: fc.array(link, { maxLength: 2 }),
    body: fc.array(
      fc.oneof(
        fc.record({ __component: fc.constant('blocks.quote'), text: word }),
        fc.record({ __component: fc.constant('blocks.menu'), links: fc.array(link, { maxLength: 2 }) }),
      ),
      { maxLength: 2 },
    ),
  }),
  author: anyOf({ name: word, articles: inverse('article'), desk: fc.option(one('desk')) }),
  tag: anyOf({ name: word, articles: inverse('article') }),
  desk: anyOf({ name: word, author: fc.option(one('author')) }),
};
const ACTIONS = [
  'update',
  'update',
  'update',
  'update',
  'publish',
  'publish',
  'unpublish',
  'discardDraft',
  'create',
  'delete',
];
const edit = fc.constantFrom('article', 'article', 'article', 'author', 'author', 'tag', 'desk').chain((name) =>
  fc.record({
    name: fc.constant(name),
    action: fc.constantFrom(...ACTIONS),
    documentId: one(name),
    locale,
    data: DATA[name],
  }),
);

/** Gives whether each edit was refused. */
async function run({ docs }, edits) {
  const refusals = [];
  for (const { name, action, documentId, locale, data } of edits) {
    const given = action === 'create' ? { title: 'New', ...data, documentId } : data;
    refusals.push(
      await docs(name)
        [action]({ documentId, locale, data: given })
        .then(
          () => false,
          ({ name }) => name,
        ),
    );
  }
  return refusals;
}

async function start(site, edits) {
  await site.clear();
  for (const documentId of ['t1', 't2']) await site.add('tag', { documentId, name: documentId });
  for (const documentId of IDS.desk) await site.add('desk', { documentId });
  await site.add('author', { documentId: 'p1', desk: 'd1' }, { status: 'published' });
  await site.add('author', { documentId: 'p2' });
  await site.add('article', { documentId: 'a1', title: 'One', tags: ['t1'], author: 'p1' }, { status: 'published' });
  await site.edit('article', 'a1', { title: 'Un' }, { locale: 'fr', status: 'published' });
  await site.add('article', { documentId: 'a2', title: 'Two', tags: ['t2', 't1'] });
  await run(site, edits);
}

const named = { fields: 'documentId' };
const POPULATE = {
  article: {
    author: named,
    tags: named,
    seo: { populate: '*' },
    links: { populate: '*' },
    body: { on: { 'blocks.quote': true, 'blocks.menu': { populate: { links: { populate: '*' } } } } },
  },
  author: { articles: { fields: 'locale' }, desk: named },
  tag: { articles: { fields: 'locale' } },
  desk: { author: named },
};
const VARIES = ['id', 'createdAt', 'updatedAt', 'publishedAt', 'version', 'others'];

/** Gives all that a reader can see, without the ids and times, which differ between two sites. */
async function contentOf({ docs }) {
  const found = {};
  for (const [name, populate] of Object.entries(POPULATE))
    for (const status of ['draft', 'published']) {
      const sort = name === 'article' ? ['documentId', 'locale'] : 'documentId';
      found[`${name} ${status}`] = await docs(name).findMany({ locale: '*', status, populate, sort, withState: true });
    }
  return JSON.parse(JSON.stringify(found, (key, value) => (VARIES.includes(key) ? undefined : value)));
}

/** Publishing an inverse side shows which of its links were pending. */
const PUBLISH_AUTHORS = IDS.author.map((documentId) => ({ name: 'author', action: 'publish', documentId }));

describe.each(dialects)('on %s', (dialect) => {
  let direct, staged;
  beforeAll(async () => void ([direct, staged] = await Promise.all([openSite(dialect), openSite(dialect)])));
  afterAll(() => Promise.all([direct.close(), staged.close()]));
  const earlier = fc.array(edit, { maxLength: 5 });
  const edits = fc.array(edit, { minLength: 1, maxLength: 16, size: 'max' });

  async function expectSameSites() {
    expect(await contentOf(staged)).toEqual(await contentOf(direct));
    for (const site of [direct, staged]) await run(site, PUBLISH_AUTHORS);
    expect(await contentOf(staged)).toEqual(await contentOf(direct));
  }

  test('any run of edits in a set, once merged, equals the same run made directly', async () => {
    const holds = async (before, inSet) => {
      for (const site of [direct, staged]) await start(site, before);
      const refusals = await run(direct, inSet);
      await staged.sets.merge(await staged.stage(async () => expect(await run(staged, inSet)).toEqual(refusals)));
      await expectSameSites();
    };
    await fc.assert(fc.asyncProperty(earlier, edits, holds), RUNS);
  });

  test('beside edits outside the set, a merge does what its review said, and a revert undoes only that', async () => {
    const { sets, docs } = staged;
    const holds = async (inSet, outside, take, publish) => {
      await start(staged, []);
      const id = await staged.stage(() => run(staged, inSet));
      await run(staged, outside);
      let review = await sets.review(id);
      for (let left = 20; review.conflicts.length > 0; review = await sets.review(id)) {
        await sets.resolve(id, { ...review.conflicts[0], take });
        expect(--left).toBeGreaterThan(0);
      }
      const before = await contentOf(staged);
      const isStopped = review.problems.some(
        ({ kind, stops }) => kind !== 'changed-outside' && (publish || stops === 'merge'),
      );
      const isMerged = await sets.merge(id, { publish, expectedVersion: review.version }).then(Boolean, () => false);
      expect(isMerged).toBe(!isStopped);
      const drafts = await docs('article').findMany({ locale: '*', populate: 'localizations' });
      for (const { price, localizations } of drafts)
        expect(localizations.filter((other) => other.price !== price)).toEqual([]);
      for (const { documentId, locale } of await docs('article').findMany({ locale: '*', status: 'published' }))
        expect(drafts).toContainEqual(expect.objectContaining({ documentId, locale }));
      if (isMerged) await sets.revert(id);
      expect(await contentOf(staged)).toEqual(before);
    };
    await fc.assert(fc.asyncProperty(edits, edits, fc.constantFrom('mine', 'theirs'), fc.boolean(), holds), RUNS);
  });

  test('a revert restores what was before', async () => {
    const holds = async (before, inSet, publish) => {
      for (const site of [direct, staged]) await start(site, before);
      const id = await staged.stage(() => run(staged, inSet));
      const { problems } = await staged.sets.review(id);
      const isMerged = await staged.sets.merge(id, { publish }).then(Boolean, () => false);
      // The review says beforehand whether publishing can succeed.
      expect(isMerged).toBe(!publish || problems.length === 0);
      if (isMerged) await staged.sets.revert(id);
      await expectSameSites();
    };
    await fc.assert(fc.asyncProperty(earlier, edits, fc.boolean(), holds), RUNS);
  });
});

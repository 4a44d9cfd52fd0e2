import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { LIMITS } from '../../packages/content/index.ts';
import { runAs } from '../../packages/utils/index.ts';
import { dialects } from '../support/databases.ts';
import { guardOf, loadContent, openContent, own, relation, type, uid } from './support.ts';

const title = own({ type: 'string' });
/** Each kind of relation, as the chapter's side and the book's. */
const KINDS = {
  manyToOne: ['book', 'chapters', 'oneToMany'],
  manyToMany: ['readers', 'extras', 'manyToMany'],
  oneToOne: ['opens', 'opener', 'oneToOne'],
  oneToMany: ['reviews', 'review', 'manyToOne'],
};
const sides = (side) => Object.fromEntries(Object.entries(KINDS).map(([kind, names]) => side(kind, ...names)));

const schemasOf = (book, chapter) => ({
  components: [],
  contentTypes: [
    type(
      'chapter',
      {
        title,
        parent: relation('manyToOne', 'chapter', { inversedBy: 'children' }),
        children: relation('oneToMany', 'chapter', { mappedBy: 'parent' }),
        ...sides((kind, owning, inverse) => [owning, relation(kind, 'book', { inversedBy: inverse })]),
      },
      { drafts: true, ...chapter },
    ),
    type(
      'book',
      { title, ...sides((_, owning, inverse, kind) => [inverse, relation(kind, 'chapter', { mappedBy: owning })]) },
      book,
    ),
  ],
});

const live = { status: 'published' };
const anyone = guardOf({ book: { '*': [{}] }, chapter: { '*': [{}] } });

function useSite(dialect, book, chapter) {
  const site = {};
  beforeAll(async () => void Object.assign(site, await openContent(dialect, schemasOf(book, chapter))));
  beforeEach(() => site.clear());
  afterAll(() => site.close());
  return Object.assign(site, {
    published: async (name, ...titles) => {
      const ids = [];
      for (const title of titles) ids.push(await site.add(name, { title }, live));
      return ids;
    },
    titles: async (documentId, field, more = live, name = 'book') => {
      const document = await site.docs(name).findOne({ documentId, populate: field, ...more });
      return [document[field] ?? []].flat().map(({ title }) => title);
    },
    edit: (name, documentId, data, guard = anyone, more = {}) =>
      site.docs(name, guard).update({ documentId, data, withState: true, ...more }),
    publish: async (name, documentId, guard = anyone, more = {}) =>
      (await site.docs(name, guard).publish({ documentId, withState: true, ...more })).entries[0]._state
        .unpublishedLinks,
  });
}

describe.each(dialects)('the inverse side of a type with drafts, on %s', (dialect) => {
  const site = useSite(dialect, { drafts: true });
  const { published, titles, edit, publish } = site;

  test.each(Object.values(KINDS).map(([, field]) => field))(
    'publishes links added to and removed from %s, and no more',
    async (field) => {
      const [[book], [one, two]] = [await published('book', 'book'), await published('chapter', 'one', 'two')];
      await edit('chapter', one, { title: 'unfinished' });
      await edit('book', book, { [field]: [one] });
      expect(await titles(book, field)).toEqual([]);
      expect(await publish('book', book)).toBeUndefined();
      expect(await titles(book, field)).toEqual(['one']);
      await edit('book', book, { [field]: [two] });
      expect(await titles(book, field)).toEqual(['one']);
      await publish('book', book);
      expect(await titles(book, field)).toEqual(['two']);
      const modified = await site.docs('chapter').findMany({ publicationFilter: 'modified' });
      expect(modified.map(({ title }) => title)).toEqual(['unfinished']);
    },
  );

  test.each(['chapters', 'opener'])(
    'takes a link in %s from another document when the taker is published',
    async (field) => {
      const [[first, second], [one]] = [await published('book', 'first', 'second'), await published('chapter', 'one')];
      await edit('book', first, { [field]: [one] }, anyone, live);
      await edit('book', second, { [field]: [one] });
      await publish('book', first);
      expect([await titles(first, field), await titles(second, field)]).toEqual([['one'], []]);
      await publish('book', second);
      expect([await titles(first, field), await titles(second, field)]).toEqual([[], ['one']]);
    },
  );

  test("leaves what was changed from the owner's side to the owner's publish", async () => {
    const [[book], [kept, added, redone]] = [
      await published('book', 'book'),
      await published('chapter', 'kept', 'added', 'redone'),
    ];
    await edit('book', book, { chapters: [kept, redone] });
    await publish('chapter', kept);
    for (const documentId of [kept, redone]) await edit('chapter', documentId, { book: null });
    for (const documentId of [added, redone]) await edit('chapter', documentId, { book });
    await edit('book', book, { chapters: [added, redone] });
    await publish('book', book);
    expect(await titles(book, 'chapters')).toEqual(['kept']);
  });

  test("publishes the draft's order", async () => {
    const [[book], [a, b, c]] = [await published('book', 'book'), await published('chapter', 'a', 'b', 'c')];
    await edit('book', book, { chapters: { connect: [c, a, b] } });
    await publish('chapter', a);
    await publish('book', book);
    expect(await titles(book, 'chapters')).toEqual(['c', 'a', 'b']);
    await edit('book', book, { chapters: [b, a, c] });
    expect(await titles(book, 'chapters')).toEqual(['c', 'a', 'b']);
    await publish('book', book);
    expect(await titles(book, 'chapters')).toEqual(['b', 'a', 'c']);
  });

  test('says which links stay unpublished, and a later publish takes them', async () => {
    const [[book], [free, barred]] = [await published('book', 'book'), await published('chapter', 'free', 'barred')];
    const draft = await site.add('chapter', { title: 'draft' });
    await edit('book', book, { chapters: [free, barred, draft] });
    const limited = guardOf({ book: { '*': [{}] }, chapter: { publish: [{ filters: { title: 'free' } }], '*': [{}] } });
    const link = { field: 'chapters', type: uid('chapter'), change: 'added' };
    expect(await publish('book', book, limited)).toEqual([
      { ...link, documentId: barred, reason: 'You may not publish it.' },
      { ...link, documentId: draft, reason: expect.stringContaining('not published itself') },
    ]);
    expect(await publish('book', book, guardOf({ book: { '*': [{}] } }))).toEqual([
      { ...link, reason: 'You may not publish it.' },
    ]);
    expect(await titles(book, 'chapters')).toEqual(['free']);
    await publish('book', book);
    expect(await titles(book, 'chapters')).toEqual(['free', 'barred']);
  });

  test('keeps a target with an owner that the caller may not publish', async () => {
    const [[book], [barred, free]] = [await published('book', 'book'), await published('chapter', 'barred', 'free')];
    await edit('book', book, { opener: barred }, anyone, live);
    await edit('book', book, { opener: free });
    const limited = guardOf({ book: { '*': [{}] }, chapter: { publish: [{ filters: { title: 'free' } }], '*': [{}] } });
    expect((await publish('book', book, limited)).map(({ change }) => change)).toEqual(['removed', 'added']);
    expect(await titles(book, 'opener')).toEqual(['barred']);
  });

  test('discards the links that were changed from its side', async () => {
    const [[book, other], [a, b, taken]] = [
      await published('book', 'book', 'other'),
      await published('chapter', 'a', 'b', 'taken'),
    ];
    await edit('book', book, { chapters: { connect: [a, b] } }, anyone, live);
    await edit('book', other, { chapters: [taken] }, anyone, live);
    await edit('book', book, { chapters: { connect: [taken], disconnect: [a] } });
    await site.docs('book', anyone).discardDraft({ documentId: book });
    await publish('book', book);
    for (const status of ['draft', 'published'])
      expect([await titles(book, 'chapters', { status }), await titles(other, 'chapters', { status })]).toEqual([
        ['a', 'b'],
        ['taken'],
      ]);
  });

  test('gives a restored, discarded or republished link its place back', async () => {
    const [[book, other], [a, b, c]] = [
      await published('book', 'book', 'other'),
      await published('chapter', 'a', 'b', 'c'),
    ];
    await edit('book', book, { chapters: { connect: [a, b, c] } }, anyone, live);
    const chapters = site.docs('chapter');
    const newest = async (documentId) =>
      (await site.content.revisions.list({ documentId, limit: 5 })).find(({ status }) => status === 'draft').revisionId;
    const revisionId = await newest(b);
    await edit('chapter', b, { book: other });
    await edit('chapter', b, { book });
    await edit('chapter', b, { book: other });
    await chapters.restore({ documentId: b, revisionId });
    await edit('chapter', b, { book: null });
    await chapters.discardDraft({ documentId: b });
    await chapters.delete({ documentId: a });
    await chapters.restore({ documentId: a, revisionId: await newest(a) });
    await publish('chapter', a);
    for (const status of ['draft', 'published'])
      expect(await titles(book, 'chapters', { status })).toEqual(['a', 'b', 'c']);

    await site.content.revisions.prune(new Date(Date.now() + 1000));
    expect(await site.db.select('select 1 from mortise_former_links')).toEqual([]);
  });

  test('shows live what the draft shows, whatever was changed from this side', async () => {
    const step = fc.record({
      book: fc.nat(1),
      field: fc.constantFrom('chapters', 'extras'),
      verb: fc.constantFrom('set', 'connect', 'disconnect'),
      picks: fc.shuffledSubarray([0, 1, 2]),
      isPublished: fc.boolean(),
    });
    const property = fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 6 }), async (steps) => {
      const [books, chapters] = [await published('book', 'x', 'y'), await published('chapter', 'a', 'b', 'c')];
      for (const { book, field, verb, picks, isPublished } of steps) {
        await edit('book', books[book], { [field]: { [verb]: picks.map((pick) => chapters[pick]) } });
        if (isPublished) await publish('book', books[book]);
      }
      for (const book of books) await publish('book', book);
      for (const book of books)
        for (const field of ['chapters', 'extras'])
          expect(await titles(book, field)).toEqual(await titles(book, field, {}));
    });
    await fc.assert(property, { seed: 13, numRuns: 10 });
  });

  test('takes concurrent writes that name the same documents in different orders, each at its first attempt', async () => {
    const [books, chapters] = [
      await published('book', ...'123456'.split('')),
      await published('chapter', ...'abcdef'.split('')),
    ];
    const rotated = (by) => [...chapters.slice(by), ...chapters.slice(0, by)];
    let attempts = 0;
    const stop = site.content.lifecycles.subscribe({
      beforeUpdate: () => {
        attempts++;
      },
    });
    await Promise.all(books.map((book, index) => edit('book', book, { extras: { connect: rotated(index) } })));
    await Promise.all(books.map((book) => publish('book', book)));
    await Promise.all(chapters.map((chapter, index) => edit('chapter', chapter, { children: [rotated(index)[1]] })));
    await Promise.all(chapters.map((chapter) => publish('chapter', chapter)));
    await Promise.all(
      chapters.map((chapter, index) => edit('chapter', chapter, { reviews: index % 2 ? books : books.toReversed() })),
    );
    stop();
    expect(attempts).toBe(18);
    expect(await titles(books[2], 'extras')).toEqual('cdefab'.split(''));
    expect(await titles(chapters[5], 'children', live, 'chapter')).toEqual(['a']);
  });

  test('completes publishes that deadlock, as two owners that swap their targets can', async () => {
    const [books, chapters] = [await published('book', 'x', 'y'), await published('chapter', 'a', 'b')];
    for (const index of [0, 1]) await edit('chapter', chapters[index], { opens: books[index] }, anyone, live);
    for (const index of [0, 1]) await edit('chapter', chapters[index], { opens: books[1 - index] });
    await Promise.all(chapters.map((chapter) => publish('chapter', chapter)));
    expect([await titles(books[0], 'opener'), await titles(books[1], 'opener')]).toEqual([['b'], ['a']]);
  });

  test('keeps links pending through a schema change that converts their owners', async () => {
    const [[documentId], [a, b]] = [await published('book', 'book'), await published('chapter', 'a', 'b')];
    await edit('book', documentId, { chapters: [a] }, anyone, live);
    await edit('book', documentId, { chapters: [b] });
    const { documents } = await loadContent(site.db, schemasOf({ drafts: true }, { localized: true }));
    const { entries } = await documents(uid('book')).publish({ documentId, populate: 'chapters' });
    expect(entries[0].chapters).toMatchObject([{ title: 'b' }]);
  });
});

describe.each(dialects)('the inverse side of a type without drafts, on %s', (dialect) => {
  const site = useSite(dialect, {}, { localized: true });
  const { published, titles, edit } = site;

  test.each([
    ['a caller', anyone],
    ["the app's code", null],
  ])('is live when %s saves it', async (_, guard) => {
    const [one, two] = await published('chapter', 'one', 'two');
    await site.docs('chapter').update({ documentId: one, locale: 'fr', data: { title: 'un' }, ...live });
    await edit('chapter', one, { title: 'unfinished' });
    const data = { chapters: [one, two, { documentId: one, locale: 'fr' }] };
    const { documentId } = await site.docs('book', guard).create({ data });
    expect(await titles(documentId, 'chapters')).toEqual(['one', 'two', 'un']);
    await edit('book', documentId, { chapters: { disconnect: [one] } }, guard);
    expect(await titles(documentId, 'chapters')).toEqual(['two', 'un']);
  });

  test('stays in the drafts of owners that the caller may not publish, until someone who may saves that field', async () => {
    const [[book], [one]] = [await published('book', 'book'), await published('chapter', 'one')];
    const editor = guardOf({ book: { '*': [{}] }, chapter: { publish: [], '*': [{}] } });
    const { _state } = await edit('book', book, { chapters: [one] }, editor);
    expect(_state.unpublishedLinks).toMatchObject([{ documentId: one, locale: 'en' }]);
    await edit('book', book, { title: 'renamed' });
    expect(await titles(book, 'chapters')).toEqual([]);
    await edit('book', book, { chapters: [one] });
    expect(await titles(book, 'chapters')).toEqual(['one']);
  });
});

describe.each(dialects)('an inverse side with more owners than one write may change, on %s', (dialect) => {
  const site = useSite(dialect, { drafts: true }, {});

  test('is limited for callers, who can link in several writes and then publish and delete it whole', async () => {
    const [book] = await site.published('book', 'book');
    const chapters = await site.published('chapter', ...Array.from({ length: LIMITS.owners + 1 }, (_, n) => `c${n}`));
    const refusal = /chapters is stored in the linked documents.*"connect" or "disconnect"/;
    await expect(site.edit('book', book, { chapters })).rejects.toThrow(refusal);
    const byApp = (data) => site.docs('book').update({ documentId: book, data });
    await expect(runAs({ via: 'rest' }, () => byApp({ chapters }))).rejects.toThrow(refusal);
    expect(await site.titles(book, 'chapters', {})).toEqual([]);

    for (const connect of [chapters.slice(0, -1), chapters.slice(-1)])
      await site.edit('book', book, { chapters: { connect } });
    await site.edit('book', book, { chapters: chapters.toReversed() });
    await site.publish('book', book);
    expect(await site.titles(book, 'chapters')).toHaveLength(chapters.length);
    await expect(site.edit('book', book, { chapters: [] })).rejects.toThrow(refusal);

    await site.docs('book', anyone).delete({ documentId: book });
    const [{ revisionId }] = await site.content.revisions.list({ documentId: book, limit: 1 });
    await site.docs('book', anyone).restore({ documentId: book, revisionId });
    expect(await site.titles(book, 'chapters', {})).toHaveLength(chapters.length);
    await byApp({ chapters: [] });
    expect(await site.titles(book, 'chapters', {})).toEqual([]);
  }, 30_000);

  test("each write of the app's own code has a call id, which the owners' revisions share", async () => {
    const [[book], [one]] = [await site.published('book', 'book'), await site.published('chapter', 'one')];
    await site.docs('book').update({ documentId: book, data: { chapters: [one] } });
    const [{ callId }] = await site.content.revisions.list({ documentId: book, limit: 1 });
    expect(callId).toEqual(expect.any(String));
    expect((await site.content.revisions.list({ callId })).map(({ documentId }) => documentId)).toEqual([one, book]);
  });
});

describe.each(dialects)('the inverse side of a localized type, on %s', (dialect) => {
  describe.each([true, false])('with owners that are localized: %s', (localized) => {
    const site = useSite(dialect, { drafts: true, localized: true }, { localized });

    test('publishes the links of one locale', async () => {
      const [[book], [one]] = [await site.published('book', 'book'), await site.published('chapter', 'one')];
      const fr = { locale: 'fr', ...live };
      await site.edit('book', book, { title: 'livre' }, anyone, fr);
      await site.edit('chapter', one, { title: 'one' }, anyone, fr);
      for (const locale of ['en', 'fr']) await site.edit('book', book, { extras: [one] }, anyone, { locale });
      await site.publish('book', book, anyone, { locale: 'fr' });
      expect([await site.titles(book, 'extras'), await site.titles(book, 'extras', fr)]).toEqual([[], ['one']]);
      await site.publish('book', book, anyone, { locale: '*' });
      expect(await site.titles(book, 'extras')).toEqual(['one']);
    });
  });
});

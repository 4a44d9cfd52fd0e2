import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { errors, runAs } from '../../packages/utils/index.ts';
import { guardOf, pluck, uid } from '../content/support.ts';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { openSite } from './merge-site.ts';

const LIVE = { status: 'published' };
const ALL = [{}];
const as = (userId, work) => runAs({ via: 'admin', userId }, work);

describe.each(dialects)('on %s', (dialect) => {
  let site, sets, docs, add, edit, read, stage;
  const removers = [];
  beforeAll(async () => void ({ sets, docs, add, edit, read, stage } = site = await openSite(dialect)));
  afterAll(() => site.close());
  beforeEach(() => site.clear());
  afterEach(() => removers.splice(0).forEach((remove) => remove()));
  const changesOf = async (id, options?) =>
    (await sets.review(id, options)).documents.flatMap(({ changes }) => changes);
  const key = (name, documentId) => ({ type: uid(name), documentId });

  describe('a review', () => {
    test('lists each change with its author and difference, before the merge and after it', async () => {
      const article = await add('article', { title: 'Old' }, LIVE);
      const id = await stage(async () => {
        await as(1, () => edit('article', article, { title: 'New' }));
        await as(2, () => docs('article').publish({ documentId: article }));
        await as(3, () => add('tag', { name: 'launch' }));
      });
      const difference = [{ path: 'title', before: 'Old', after: 'New' }];
      const expected = [
        { action: 'update', locale: 'en', author: { userId: 1 }, difference },
        { action: 'publish', locale: 'en', author: { userId: 2 }, difference },
        { action: 'create', locale: null, author: { userId: 3 }, before: null, after: { name: 'launch' } },
      ];
      expect(await changesOf(id)).toMatchObject(expected);
      expect(await sets.review(id, { start: 1, limit: 1 })).toMatchObject({
        total: 2,
        counts: { documents: 2, changes: 3, publish: 1 },
        documents: [{ type: uid('tag') }],
      });
      const { callId } = await as(9, () => sets.merge(id));
      await edit('article', article, { title: 'Later' });
      expect(await changesOf(id)).toMatchObject(expected);
      expect(await site.content.revisions.list({ callId })).toMatchObject(
        [3, 2, 1].map((userId) => ({ userId: 9, changeSet: id, author: { userId } })),
      );
    });

    test('shows nothing that the caller may not read, in changes, counts, conflicts or errors', async () => {
      const [shown, hidden] = [await add('tag', { name: 'shown' }), await add('tag', { name: 'classified' })];
      const article = await add('article', { title: 'Old', price: 1 });
      const id = await stage(async () => {
        await edit('article', article, { title: 'New', price: 4711, tags: [shown, hidden] });
        await edit('tag', hidden, { note: 'mine' });
        await add('desk', { name: 'classified' });
      });
      await edit('article', article, { price: 4712 });
      await edit('tag', hidden, { note: 'theirs' });
      const guard = guardOf({
        article: { read: [{ deniedFields: ['price'] }], '*': ALL },
        tag: { read: [{ filters: { name: 'shown' } }], '*': ALL },
        desk: { create: ALL },
      });
      const review = await sets.review(id, { guard });
      expect(review).toMatchObject({ total: 1, readsAll: false, counts: { changes: 1, conflicts: 0, blocked: 0 } });
      expect(review.documents[0].changes[0].after).toEqual({ title: 'New', tags: [{ documentId: shown }] });
      const refusal = await sets.merge(id, { guard }).catch((error) => error);
      expect(refusal.message).toMatch(/may not read/);
      expect(JSON.stringify([review, refusal.message, refusal.details])).not.toMatch(
        new RegExp(`classified|price|4711|desk|${hidden}`),
      );
      await expect(sets.drop(id, { guard, ...key('tag', hidden) })).rejects.toThrow(errors.NotFoundError);
      expect([await sets.readsAll(id, guard), await sets.readsAll(id)]).toEqual([false, true]);
    });
  });

  test('a large set pages, notices a new conflict, and sends every event', async () => {
    const tag = await add('tag', { name: 'base' });
    const id = await stage(async () => {
      await edit('tag', tag, { name: 'mine' });
      await site.db.transaction(async () => {
        for (let index = 0; index < 501; index++) await add('desk', { name: `${index}` });
      });
    });
    expect(await changesOf(id, { start: 501 })).toMatchObject([{ after: { name: '500' } }]);
    expect((await sets.review(id, { guard: guardOf({ tag: { read: ALL } }) })).counts.documents).toBe(1);
    await edit('tag', tag, { name: 'theirs' });
    expect(await sets.review(id, { blocked: true })).toMatchObject({
      total: 1,
      counts: { documents: 502, conflicts: 1 },
    });
    await sets.resolve(id, { ...key('tag', tag), path: 'name', take: 'mine' });
    expect((await sets.review(id)).counts).toMatchObject({ update: 1, conflicts: 0, problems: 0 });
    // The set's tag stays as it was, and its name is taken from it all the same.
    await add('tag', { name: 'mine' });
    const [{ documentId: desk }] = await sets.stagedKeys(id, { type: uid('desk') });
    await sets.run(id, () => edit('desk', desk, { name: '0.0' }));
    expect((await sets.review(id)).problems).toMatchObject([{ kind: 'taken', documentId: tag }]);
    await sets.run(id, () => site.docs('tag').delete({ documentId: tag }));
    expect((await sets.review(id)).counts).toMatchObject({ update: 0, delete: 1, problems: 0 });
    await sets.drop(id, key('tag', tag));
    const names = [];
    removers.push(site.content.onChange(({ after }) => site.db.afterCommit(() => names.push(Number(after.name)))));
    await sets.merge(id);
    await until(() => names.length === 501);
    expect(names).toEqual(names.map((_, index) => index));
  });

  describe('conflicts', () => {
    test('each is named, stops the merge, and can be resolved either way or with a value', async () => {
      const article = await add('article', { title: 'Base', slug: 'base', price: 1, notes: 'A\n\nB' });
      const id = await stage(() =>
        edit('article', article, { title: 'Mine', slug: 'mine', price: 2, notes: 'A!\n\nB' }),
      );
      await edit('article', article, { title: 'Theirs', slug: 'theirs', price: 3, notes: 'A\n\nB!' });
      expect((await sets.review(id)).conflicts[0]).toMatchObject({
        path: 'title',
        base: 'Base',
        mine: 'Mine',
        theirs: 'Theirs',
      });
      await expect(sets.merge(id)).rejects.toThrow(new RegExp(`${article} \\(en\\): both sides changed title`));
      const resolve = (how) => sets.resolve(id, { ...key('article', article), ...how });
      await resolve({ path: 'title', take: 'mine' });
      await resolve({ path: 'slug', take: 'theirs' });
      await expect(resolve({ path: 'price', value: -1 })).rejects.toThrow(/price must be greater/);
      expect(pluck((await sets.review(id)).conflicts, 'path')).toEqual(['price']);
      await resolve({ path: 'price', value: '7' });
      await sets.merge(id);
      expect(await read('article', article)).toMatchObject({
        title: 'Mine',
        slug: 'theirs',
        price: 7,
        notes: 'A!\n\nB!',
      });
    });

    test.each([
      ['mine', 'mine', null],
      ['mine', 'theirs', 'Edited'],
      ['theirs', 'mine', 'Edited'],
      ['theirs', 'theirs', null],
    ])('a delete by %s meets an edit, and %s wins', async (remover, take, title) => {
      const documentId = await add('article', { title: 'Base' }, LIVE);
      const steps = [
        () => docs('article').delete({ documentId }),
        () => edit('article', documentId, { title: 'Edited' }),
      ];
      const [inSet, outside] = remover === 'mine' ? steps : steps.toReversed();
      const id = await stage(inSet);
      await outside();
      await expect(sets.merge(id)).rejects.toThrow(/one side removed it/);
      await sets.resolve(id, { ...key('article', documentId), path: '*', take });
      await sets.merge(id);
      expect((await read('article', documentId))?.title ?? null).toBe(title);
      // Keeping an edit must not publish again what someone has deleted.
      expect(Boolean(await read('article', documentId, LIVE))).toBe(remover === 'mine' && take === 'theirs');
    });

    test('a locale that one side added gets the other side’s shared fields', async () => {
      const article = await add('article', { title: 'En', price: 1 });
      const id = await stage(async () => {
        await edit('article', article, { title: 'Fr' }, { locale: 'fr' });
        await edit('article', article, { seo: { title: 'Mine' } });
      });
      await edit('article', article, { title: 'De', price: 2 }, { locale: 'de' });
      await sets.merge(id);
      expect(await docs('article').findMany({ locale: '*', populate: 'seo' })).toMatchObject(
        Array(3).fill({ price: 2, seo: { title: 'Mine' } }),
      );
    });
  });

  test('a change can be dropped: a document, a locale, or only its publishing', async () => {
    const [article, tag] = [await add('article', { title: 'Old', price: 1 }, LIVE), await add('tag', { name: 'old' })];
    const id = await stage(async () => {
      await edit('article', article, { title: 'New' }, LIVE);
      await edit('article', article, { title: 'Fr' }, { locale: 'fr' });
      await docs('tag').delete({ documentId: tag });
    });
    const { version } = await sets.get(id);
    await sets.drop(id, key('tag', tag));
    await sets.drop(id, { ...key('article', article), locale: 'fr' });
    await sets.drop(id, { ...key('article', article), locale: 'en', action: 'publish' });
    expect(await changesOf(id)).toMatchObject([{ action: 'update', locale: 'en' }]);
    await expect(sets.merge(id, { expectedVersion: version })).rejects.toThrow(/has changed since version/);
    await sets.merge(id);
    expect([
      await read('article', article),
      await read('article', article, LIVE),
      await read('tag', tag),
    ]).toMatchObject([{ title: 'New' }, { title: 'Old' }, { name: 'old' }]);
  });

  describe('what stops a merge', () => {
    test('a unique value that was taken since, though two documents may swap theirs', async () => {
      const [a, b] = [await add('tag', { name: 'a' }), await add('tag', { name: 'b' })];
      const id = await stage(async () => {
        for (const [tag, name] of [
          [a, 'free'],
          [b, 'a'],
          [a, 'b'],
        ])
          await edit('tag', tag, { name });
        await add('tag', { name: 'c' });
      });
      const rival = await add('tag', { name: 'c' });
      expect((await sets.review(id)).problems).toMatchObject([{ kind: 'taken', stops: 'merge', path: 'name' }]);
      await expect(sets.merge(id)).rejects.toThrow(/name must be unique/);
      await docs('tag').delete({ documentId: rival });
      const names = async () => pluck(await docs('tag').findMany({ sort: 'id' }), 'name');
      await sets.merge(id);
      expect(await names()).toEqual(['b', 'a', 'c']);
      await sets.revert(id);
      expect(await names()).toEqual(['a', 'b']);
    });

    test('a second owner of a one-to-one link, and a second document of a single type', async () => {
      const desk = await add('desk', {});
      const both = async () => [await add('author', { desk }), await add('home', {})];
      const id = await stage(both);
      await both();
      await expect(sets.merge(id)).rejects.toThrow(/desk links to .* only one[^]*is a single type/);
    });

    test('a draft that cannot be published stops only a merge that publishes', async () => {
      const id = await stage(() => add('article', { slug: 'untitled' }));
      expect((await sets.review(id)).problems).toMatchObject([{ kind: 'invalid', stops: 'publish', path: 'title' }]);
      await expect(sets.merge(id, { publish: true })).rejects.toThrow(/title must be defined/);
      await sets.merge(id);
      expect(await docs('article').count()).toBe(1);
    });

    test.each([true, false])(
      'publishing an outside edit that the merger has not seen (staged: %s)',
      async (isStaged) => {
        const article = await add('article', { title: 'Old' }, LIVE);
        const id = await stage(() => edit('article', article, { title: 'New' }, isStaged && LIVE));
        const { version } = await as(1, () => sets.review(id));
        const merge = () => as(1, () => sets.merge(id, { publish: !isStaged, expectedVersion: version }));
        await edit('article', article, { notes: 'Unfinished' });
        await as(2, () => sets.review(id));
        await expect(merge()).rejects.toThrow(/changed outside the set, in notes/);
        expect(JSON.stringify(await as(1, () => changesOf(id)))).toContain('Unfinished');
        await edit('article', article, { notes: 'Finished' });
        await expect(merge()).rejects.toThrow(/changed outside the set/);
        await as(1, () => sets.review(id));
        await merge();
        expect(await read('article', article, LIVE)).toMatchObject({ title: 'New', notes: 'Finished' });
      },
    );

    test('an outside edit counts as seen only once a page of the review has shown its document', async () => {
      const articles = [await add('article', { title: 'A' }, LIVE), await add('article', { title: 'B' }, LIVE)];
      const id = await stage(async () => {
        for (const article of articles) await edit('article', article, { price: 1 });
      });
      for (const article of articles) await edit('article', article, { notes: 'Unfinished' });
      const { version, outsideVersion } = await sets.review(id, { limit: 1 });
      const merge = () => sets.merge(id, { publish: true, expectedVersion: version });
      await expect(merge()).rejects.toMatchObject({ details: { problems: [{ documentId: articles[1] }] } });
      await edit('article', articles[1], { notes: 'Finished' });
      expect((await sets.review(id, { limit: 1 })).outsideVersion).not.toBe(outsideVersion);
      await sets.review(id, { start: 1 });
      expect(await merge()).toMatchObject({ documents: 2 });
    });

    test('a change for which the merger has no permission', async () => {
      const article = await add('article', { title: 'Old' });
      const id = await stage(() => edit('article', article, { title: 'New', price: 2 }));
      const merge = (grants, publish?) =>
        sets.merge(id, { publish, guard: guardOf({ article: { read: ALL, ...grants } }) });
      await expect(merge({})).rejects.toThrow(/may not update/);
      await expect(merge({ update: [{ fields: ['title'] }] })).rejects.toThrow(/may not change price/);
      await expect(merge({ update: [{ filters: { title: 'New' } }] })).rejects.toThrow(errors.ForbiddenError);
      await expect(merge({ update: ALL }, true)).rejects.toThrow(/may not publish/);
      await merge({ update: ALL, publish: ALL }, true);
      await expect(sets.revert(id, { guard: guardOf({ article: { read: ALL, update: ALL } }) })).rejects.toThrow(
        /may not unpublish/,
      );
    });
  });

  test('a revert keeps later edits, in drafts, published rows and links, and stops at a true conflict', async () => {
    const [a, b, gone] = [
      await add('tag', { name: 'a' }),
      await add('tag', { name: 'b' }),
      await add('tag', { name: 'gone' }),
    ];
    const article = await add('article', { title: 'Old', notes: 'A\n\nB', tags: [gone] }, LIVE);
    const id = await stage(async () => {
      await edit('article', article, { title: 'New', notes: 'A!\n\nB', tags: { connect: [a] } });
      await docs('tag').delete({ documentId: gone });
    });
    await sets.merge(id, { publish: true });
    await edit('article', article, { title: 'Newer', notes: 'A!\n\nB!', tags: { connect: [b] } }, LIVE);
    await expect(sets.revert(id)).rejects.toThrow(/both sides changed title/);
    await edit('article', article, { title: 'New' }, LIVE);
    await sets.revert(id);
    for (const status of ['draft', 'published'])
      expect(await read('article', article, { status, populate: 'tags', withState: true })).toMatchObject({
        title: 'Old',
        notes: 'A\n\nB!',
        tags: [{ name: 'gone' }, { name: 'b' }],
        _state: { status: 'published' },
      });
    await expect(sets.revert(id)).rejects.toThrow(/is reverted/);
  });

  test('a revert that skips conflicts leaves what was changed again, and takes back the rest', async () => {
    const article = await add('article', { title: 'Old', price: 1, notes: 'A\n\nB' }, LIVE);
    let edited;
    const id = await stage(async () => {
      await edit('article', article, { title: 'New', price: 2, notes: 'A!\n\nB!' }, LIVE);
      edited = await add('tag', { name: 'edited' });
      await add('tag', { name: 'untouched' });
    });
    await sets.merge(id);
    await edit('article', article, { title: 'Newer', notes: 'A!\n\nB?' }, LIVE);
    await edit('tag', edited, { note: 'later' });
    await expect(sets.revert(id)).rejects.toThrow(/skip the conflicts/);
    await sets.revert(id, { skipConflicts: true });
    for (const status of ['draft', 'published'])
      expect(await read('article', article, { status })).toMatchObject({ title: 'Newer', price: 1, notes: 'A\n\nB?' });
    expect(await docs('tag').findMany()).toMatchObject([{ name: 'edited', note: 'later' }]);
  });

  test('a merged set keeps its changes for the retention period, and an open one for ever', async () => {
    const [merged, open] = [await stage(() => add('desk', {})), await stage(() => add('desk', {}))];
    await sets.merge(merged);
    await sets.prune(new Date(Date.now() - 60_000));
    expect(await changesOf(merged)).toHaveLength(1);
    await sets.prune(new Date(Date.now() + 60_000));
    expect([await changesOf(merged), (await changesOf(open)).length]).toEqual([[], 1]);
    await expect(sets.revert(merged)).rejects.toThrow(/past the retention period/);
    await expect(sets.documents(merged).next()).rejects.toThrow(/past the retention period/);
  });

  test('the preview of a merge with publish shows what that merge publishes', async () => {
    const [takenDown, changedBack, dropped] = [
      await add('article', { title: 'Taken down' }, LIVE),
      await add('article', { title: 'Changed back' }),
      await add('article', { title: 'Dropped' }),
    ];
    const id = await stage(async () => {
      await docs('article').unpublish({ documentId: takenDown });
      await edit('article', takenDown, { price: 1 });
      for (const title of ['Other', 'Changed back']) await edit('article', changedBack, { title });
      for (const locale of ['en', 'fr']) await edit('article', dropped, { title: `In ${locale}` }, { locale });
      await docs('article').unpublish({ documentId: await add('article', { title: 'New' }, LIVE) });
    });
    await sets.drop(id, { ...key('article', dropped), locale: 'en' });
    const titles = async () => pluck(await docs('article').findMany({ ...LIVE, locale: '*', sort: 'title' }), 'title');
    const previewed = await sets.run(id, titles, { publish: true });
    await sets.merge(id, { publish: true });
    expect([previewed, await titles()]).toEqual(Array(2).fill(['In fr', 'New']));
  });

  describe('app code', () => {
    let told;
    beforeEach(() => void (told = []));
    const tell = (what) => void told.push(site.db.inTransaction() ? `${what} before the commit` : what);
    const subscribe = (hooks) =>
      removers.push(site.content.lifecycles.subscribe({ models: [uid('article')], ...hooks }));
    const onWrites = (middleware) =>
      removers.push(
        site.content.documents.use((context, next) =>
          context.uid === uid('article') && !/find|count/.test(context.action) ? middleware(context, next) : next(),
        ),
      );

    test('stored values win, and what follows a write runs once, after the commit', async () => {
      const [kept, gone] = [await add('article', { title: 'Kept' }), await add('article', { title: 'Gone' })];
      subscribe({
        async beforeUpdate(event) {
          if (event.params.data.price) event.params.data.price *= 10;
          event.state.mark = 'with its state';
          await add('desk', { name: 'by the hook' });
        },
        afterUpdate: ({ result, state }) => tell(`afterUpdate ${result.price} ${state.mark}`),
        beforeDelete() {
          told.push('beforeDelete');
          throw new Error('The other system is down.');
        },
        afterDelete: ({ result }) => tell(`afterDelete ${result.title}`),
      });
      onWrites(async ({ action, params }, next) => {
        if (params.data?.price) params.data.price += 1;
        const result = await next();
        tell(`${action} ${(result.entries?.[0] ?? result).title} of ${await docs('article').count()}`);
        return result;
      });
      removers.push(
        site.content.onChange(({ model, merge }) =>
          site.db.afterCommit(() => model.uid === uid('article') && tell(`event ${merge.changeSet}`)),
        ),
      );
      const id = await stage(async () => {
        await edit('article', kept, { price: 1 });
        await edit('article', kept, { price: 2 });
        await docs('article').delete({ documentId: gone });
      });
      await expect(sets.merge(id, { beforeCommit: () => Promise.reject(new Error('No')) })).rejects.toThrow('No');
      expect(told).toEqual([]);
      await sets.merge(id);
      expect(told).toEqual([
        `event ${id}`,
        `event ${id}`,
        'afterUpdate 30 with its state',
        'update Kept of 1',
        'beforeDelete',
        'afterDelete Gone',
        'delete Gone of 1',
      ]);
      expect([(await read('article', kept)).price, await docs('desk').count()]).toEqual([30, 2]);
    });

    test('beforeDelete reads its document, and what it writes is kept', async () => {
      const [gone, edited] = [await add('article', { title: 'Gone' }), await add('article', { title: 'Edited' })];
      subscribe({
        async beforeDelete({ params: { where } }) {
          const { documentId, title } = await site.content.query(uid('article')).findOne({ where });
          await add('desk', { name: title });
          if (documentId === edited) await edit('article', edited, { price: 5 });
        },
      });
      const id = await stage(async () => {
        for (const documentId of [gone, edited]) await docs('article').delete({ documentId });
      });
      await sets.merge(id);
      expect(pluck(await docs('desk').findMany(), 'name')).toEqual(['Gone', 'Edited']);
      expect(await docs('article').count()).toBe(0);
      await sets.revert(id);
      expect(await docs('article').count()).toBe(2);
    });

    test('a middleware or a before hook may refuse the whole merge', async () => {
      let article;
      const id = await stage(
        async () => void (await add('tag', { name: 'first' }), (article = await add('article', { title: 'No' }))),
      );
      const refuse = ({ params }) => {
        if (params.data.title === 'No') throw new errors.ValidationError('Not now.');
      };
      for (const install of [() => subscribe({ beforeCreate: refuse }), () => onWrites(refuse)]) {
        install();
        await expect(sets.merge(id)).rejects.toThrow(`${article}: Not now.`);
        removers.pop()();
      }
      onWrites(() => null);
      await expect(sets.merge(id)).rejects.toThrow(/did not let the write through/);
      expect([await docs('tag').count(), (await sets.get(id)).state]).toEqual([0, 'open']);
    });

    let turn = Promise.resolve();
    test.each([
      ['a transaction', (work) => site.db.transaction(work)],
      ['a lock', (work) => (turn = turn.then(work, work))],
    ])('a middleware that holds %s around next() finishes once for each document', async (_what, around) => {
      const id = await stage(async () => [await add('article', { title: 'A' }), await add('article', { title: 'B' })]);
      onWrites((_context, next) => around(async () => void told.push((await next()).title)));
      await sets.merge(id);
      expect(told).toEqual(['A', 'B']);
    });
  });

  describe('races', () => {
    const outcomes = async (...calls) => pluck(await Promise.allSettled(calls), 'status').sort();

    test('one set merges once, and of two sets that conflict only one does', async () => {
      const tag = await add('tag', { name: 'base' });
      const [one, two, three] = [
        await stage(() => edit('tag', tag, { note: 'one' })),
        await stage(() => edit('tag', tag, { name: 'two' })),
        await stage(() => edit('tag', tag, { name: 'three' })),
      ];
      expect(await outcomes(sets.merge(one), sets.merge(one))).toEqual(['fulfilled', 'rejected']);
      expect(await outcomes(sets.merge(two), sets.merge(three))).toEqual(['fulfilled', 'rejected']);
      expect(await read('tag', tag)).toMatchObject({ note: 'one', name: expect.stringMatching(/two|three/) });
    });

    test('writes that race a merge are all kept, outside the set and inside it', async () => {
      const tags = [];
      for (let index = 0; index < 12; index++) tags.push(await add('tag', { name: `old ${index}` }));
      const id = await stage(async () => {
        for (const tag of tags) await edit('tag', tag, { name: `new ${tag}` });
      });
      const outside = tags
        .toReversed()
        .map((tag, index) => sleep(index).then(() => edit('tag', tag, { note: 'outside' })));
      const inside = [0, 2, 5].map((wait) => sleep(wait).then(() => sets.run(id, () => add('desk', {}))));
      const [staged] = await Promise.all([outcomes(...inside), sets.merge(id), ...outside]);
      expect(await docs('tag').count({ filters: { name: { $startsWith: 'new' }, note: 'outside' } })).toBe(12);
      expect(await docs('desk').count()).toBe(staged.filter((status) => status === 'fulfilled').length);
    });
  });
});

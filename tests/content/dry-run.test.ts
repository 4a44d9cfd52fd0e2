import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { guardOf, openContent, pluck, uid } from './support.ts';

describe.each(dialects)('a write in a dry run on %s', (dialect) => {
  let site, docs, add, db;
  const undo = [];
  const effects = [];
  beforeAll(async () => ({ docs, add, db } = site = await openContent(dialect)));
  afterEach(async () => {
    undo.splice(0).forEach((remove) => remove());
    effects.length = 0;
    await site.clear();
  });
  afterAll(() => site.close());

  const use = (middleware) => undo.push(site.content.documents.use(middleware));
  const onWrites = (middleware) =>
    use((context, next) => (/^(find|count)/.test(context.action) ? next() : middleware(context, next)));
  const announce = async ({ action }, next) => {
    const result = await next();
    effects.push(action);
    return result;
  };

  test('runs no delete hook and nothing after next(), for any action, and later calls go on from it', async () => {
    onWrites(announce);
    const note = ({ action }) => effects.push(action);
    undo.push(site.content.lifecycles.subscribe({ beforeDelete: note, beforeDeleteMany: note, afterUpdate: note }));
    const articles = docs('article');
    const titles = await db.rehearse(async () => {
      const { documentId } = await articles.create({ data: { title: 'a' } });
      const [{ revisionId }] = await site.content.revisions.list({ documentId });
      const results = [
        ...(await articles.publish({ documentId })).entries,
        await articles.update({ documentId, data: { title: 'b' } }),
        ...(await articles.clone({ documentId })).entries,
        ...(await articles.discardDraft({ documentId })).entries,
        ...(await articles.unpublish({ documentId })).entries,
        ...(await articles.delete({ documentId })).entries,
        await articles.restore({ documentId, revisionId }),
      ];
      await site.content.query(uid('article')).deleteMany({ where: { title: 'b' } });
      return pluck(results, 'title').join('');
    });
    expect([titles, effects, await articles.count()]).toEqual(['abbaaaa', [], 0]);
    await add('tag', {});
    expect(effects).toEqual(['create']);
  });

  test.each([
    ['swallows errors', (_, next) => next().catch(() => null)],
    ['retries', (_, next) => next().catch(next)],
    ['has its own transaction', (_, next) => db.transaction(() => db.transaction(next))],
    ['wraps errors in one', (_, next) => db.transaction(() => next().catch(() => Promise.reject(new Error('No'))))],
    ['writes in its place', ({ uid: of, params }, next) => (of === uid('tag') ? docs('desk').create(params) : next())],
  ])('is made once, unannounced, under a middleware that %s', async (_, middleware) => {
    onWrites(announce);
    onWrites(middleware);
    const [created, count] = await db.rehearse(async () => [
      await docs('tag').create({ data: { name: 'a' } }),
      (await docs('tag').count()) + (await docs('desk').count()),
    ]);
    expect([created.documentId, count, effects, await docs('tag').count()]).toEqual([expect.any(String), 1, [], 0]);
  });

  test('is shaped, refused and redacted by middlewares', async () => {
    const documentId = await add('article', { title: 'a', views: 5 });
    use(async ({ params }, next) => {
      if (params.data?.title === 'rude') throw new Error('Too rude.');
      if (params.data) params.data.title += '!';
      const result = await next();
      for (const entry of result?.entries ?? [result]) delete entry?.views;
      return result;
    });
    const articles = docs('article', guardOf({ article: { '*': [{}] } }));
    const updated = await db.rehearse(() => articles.update({ documentId, data: { title: 'b' } }));
    const { entries } = await db.rehearse(() => articles.delete({ documentId }));
    expect([updated, ...entries].map(({ title, views }) => [title, views])).toEqual([
      ['b!', undefined],
      ['a', undefined],
    ]);
    await expect(db.rehearse(() => articles.create({ data: { title: 'rude' } }))).rejects.toThrow('Too rude.');
    await expect(db.rehearse(() => articles.create({ data: { views: -1 } }))).rejects.toThrow('views');
  });

  test('gives only its ids to a caller who may not read it', async () => {
    onWrites(announce);
    const tags = docs('tag', guardOf({ tag: { create: [{}] } }));
    const created = await db.rehearse(() => tags.create({ data: { name: 'a' } }));
    expect(Object.keys(created)).toEqual(['id', 'documentId']);
  });

  test('is as quiet when a hook or a read makes it', async () => {
    onWrites(announce);
    use(async ({ action }, next) => {
      if (action === 'findOne') await add('desk', {});
      return next();
    });
    const beforeCreate = async ({ params }) => void (params.data.tags = [await add('tag', { name: 'auto' })]);
    undo.push(site.content.lifecycles.subscribe({ models: [uid('article')], beforeCreate }));
    const { tags } = await db.rehearse(() => docs('article').create({ data: {}, populate: 'tags' }));
    expect([pluck(tags, 'name'), effects]).toEqual([['auto'], []]);
  });
});

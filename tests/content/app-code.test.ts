import { createMongoAbility } from '@casl/ability';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { FILTER_OPERATORS } from '../../packages/content/query/parse-filters.ts';
import { dialects } from '../support/databases.ts';
import { guardOf, openContent, pluck, uid } from './support.ts';

describe.each(dialects)("beside an app's own code on %s", (dialect) => {
  let site, docs, add, content;
  const undo = [];
  beforeAll(async () => ({ docs, add, content } = site = await openContent(dialect)));
  beforeEach(() => site.clear());
  afterEach(() => undo.splice(0).forEach((remove) => remove()));
  afterAll(() => site.close());

  const rows = (name) => content.query(uid(name));
  const hook = (name, hooks) => undo.push(content.lifecycles.subscribe({ models: [uid(name)], ...hooks }));
  const live = { status: 'published' };
  const onlyOneFeatured = async ({ params }) => {
    if (params.data.views === 1) await rows('article').updateMany({ where: { views: 1 }, data: { views: 0 } });
  };

  test('an update lands although its before hook has written the same row', async () => {
    const documentId = await add('article', { title: 'a', views: 1 });
    hook('article', { beforeUpdate: onlyOneFeatured });
    await docs('article').update({ documentId, data: { views: 1 }, expectedVersion: 1 });
    expect((await docs('article').findOne({ documentId })).views).toBe(1);
    expect(pluck(await content.revisions.list({ documentId }), 'version')).toEqual([3, 2, 1]);
  });

  test("a new document's state has the locale that a listener added", async () => {
    const create = () => docs('guide').create({ data: { title: 'Planes' }, withState: true });
    expect((await create())._state).toEqual({ version: 1, status: 'draft', others: [] });
    const stop = site.content.onChange(async ({ action, documentId, locale }) => {
      if (action === 'create' && locale === 'en') await docs('guide').update({ documentId, locale: 'fr', data: {} });
    });
    const { _state } = await create().finally(stop);
    expect(_state.others).toMatchObject([{ locale: 'fr' }]);
  });

  test('a publish lands although its before hook has written or removed the live row', async () => {
    const documentId = await add('article', { title: 'a', views: 1 }, live);
    hook('article', { beforeCreate: onlyOneFeatured });
    await docs('article').publish({ documentId });
    expect((await docs('article').findOne({ documentId, ...live })).views).toBe(1);
    hook('article', { beforeCreate: () => docs('article').unpublish({ documentId }) });
    await docs('article').publish({ documentId });
    expect(await docs('article').count(live)).toBe(1);
  });

  test('a restore lands although its before hook has written the same row', async () => {
    const documentId = await add('article', { title: 'a', views: 1 });
    const [{ revisionId }] = await content.revisions.list({ documentId });
    hook('article', { beforeUpdate: () => rows('article').updateMany({ data: { views: 0 } }) });
    await docs('article').restore({ documentId, revisionId });
    expect((await docs('article').findOne({ documentId })).views).toBe(1);
  });

  test('what an after hook adds to the draft is published with it', async () => {
    hook('article', {
      afterCreate: ({ result: { documentId, publishedAt } }) =>
        publishedAt ?? docs('article').update({ documentId, data: { slug: 'from-hook' } }),
    });
    const documentId = await add('article', { title: 'a' }, live);
    expect((await docs('article').findOne({ documentId, ...live })).slug).toBe('from-hook');
  });

  test.each([
    ['passes filters on', () => undo.push(content.documents.use((_, next) => next())), ['a', 'b']],
    [
      'adds a filter',
      () =>
        undo.push(
          content.documents.use(({ params }, next) => {
            params.filters = { $and: [params.filters ?? {}, { secret: { $null: true } }] };
            return next();
          }),
        ),
      ['a'],
    ],
    ['has a read hook', () => hook('article', { beforeFindMany: ({ params }) => (params.where.secret = null) }), ['a']],
  ])('a filter tells nothing of hidden documents where the app %s', async (_, install, titles) => {
    await add('article', { title: 'a', tags: [await add('tag', { name: 'merger' })] });
    await add('article', { title: 'b', secret: 's' });
    install();
    const guard = guardOf({
      article: { read: [{ deniedFields: ['secret'] }] },
      tag: { read: [{ filters: { name: 'open' } }] },
    });
    for (const filters of [{ $not: { tags: { name: 'merger' } } }, { tags: { id: { $null: true } } }])
      expect(pluck(await docs('article', guard).findMany({ filters }), 'title')).toEqual(titles);
  });

  test('what after hooks do to a result shows in the reply, and is not stored', async () => {
    const mark = ({ action, result }) => {
      Object.assign(result, { [action]: true, title: `${result.title}!` });
      delete result.views;
    };
    hook('article', { afterCreate: mark, afterUpdate: mark, afterDelete: mark });
    hook('article', { afterFindOne: ({ result }) => (result.wasRead = true) });
    const created = await docs('article').create({ data: { title: 'a' } });
    const { documentId } = created;
    const replies = [
      [created, 'afterCreate'],
      [await docs('article').update({ documentId, data: { views: 2 } }), 'afterUpdate'],
      [await rows('article').update({ where: { id: created.id }, data: { views: 3 } }), 'afterUpdate'],
      [await docs('article').update({ documentId, data: {}, ...live }), 'afterCreate'],
      [(await docs('article').publish({ documentId })).entries[0], 'afterCreate'],
    ];
    expect(await docs('article').findMany(live)).toMatchObject([{ title: 'a', views: 3 }]);
    replies.push([(await docs('article').unpublish({ documentId })).entries[0], 'afterDelete']);
    replies.push([(await docs('article').delete({ documentId })).entries[0], 'afterDelete']);
    for (const [reply, action] of replies) {
      expect(reply).toMatchObject({ title: 'a!', [action]: true, wasRead: true });
      expect(reply).not.toHaveProperty('views');
    }
  });

  test('an after hook does not show a caller the fields or links that are hidden from them', async () => {
    const documentId = await add('article', { title: 'a', secret: 's', tags: [await add('tag', { name: 'merger' })] });
    hook('article', {
      afterUpdate({ result }) {
        Object.assign(result, { title: 'A', secret: 'S', initial: 'a', tags: result.tags.map((tag) => tag.name) });
      },
    });
    const guard = guardOf({
      article: { '*': [{ deniedFields: ['secret'] }] },
      tag: { read: [{ filters: { name: 'open' } }] },
    });
    const reply = await docs('article', guard).update({ documentId, data: { views: 1 }, populate: 'tags' });
    expect(reply).toMatchObject({ title: 'a', tags: [] });
    expect(reply).not.toHaveProperty('secret');
    expect(reply).not.toHaveProperty('initial');
  });

  const all = { '*': [{}] };
  test.each([
    ['a denied field', guardOf({ article: { '*': [{ deniedFields: ['secret'] }] }, tag: all })],
    ['a private field', guardOf({ article: all, tag: all }, { hidesPrivate: true })],
    ['a field of a component', guardOf({ article: { '*': [{ deniedFields: ['seo.note'] }] }, tag: all })],
    [
      'a field of this row',
      guardOf({ article: { '*': [{ deniedFields: ['secret'] }, { filters: { views: 9 } }] }, tag: all }),
    ],
    ['a linked document', guardOf({ article: all, tag: { read: [{ filters: { name: 'open' } }] } })],
    ['a field of a linked document', guardOf({ article: all, tag: { read: [{ deniedFields: ['name'] }] } })],
  ])('what hooks make of %s stays out of the reply to a write, as it does of a read', async (_, guard) => {
    const tags = [await add('tag', { name: 'merger' })];
    const documentId = await add('article', { title: 'a', secret: 's', seo: { note: 'n' }, tags });
    const digest = ({ secret, seo, tags }) => `${secret} ${seo?.note} ${tags?.[0]?.name}`;
    hook('article', {
      afterFindOne: ({ result }) => Object.assign(result, { label: digest(result), slug: digest(result) }),
      afterUpdate: ({ result }) => Object.assign(result, { extra: digest(result), title: digest(result) }),
    });
    const params = { documentId, populate: ['seo', 'tags'] };
    const reply = await docs('article', guard).update({ ...params, data: { views: 1 } });
    expect(JSON.stringify(reply)).not.toContain('s n merger');
    expect(reply).toEqual(await docs('article', guard).findOne(params));
    const seesAll = guardOf({ article: all, tag: all });
    expect((await docs('article', seesAll).update({ ...params, data: { views: 2 } })).extra).toBe('s n merger');
  });

  test('a read hook that needs a hidden field does not make a saved write look failed', async () => {
    hook('article', { afterFindOne: ({ result }) => (result.length = result.secret.length) });
    const guard = guardOf({ article: { '*': [{ deniedFields: ['secret'] }] } });
    const { id, documentId } = await docs('article').create({ data: { title: 'a', secret: 's' } });
    expect(await docs('article', guard).update({ documentId, data: { views: 1 } })).toEqual({ id, documentId });
  });

  test.each([[{ title: undefined }], [{ 'author.id': { $in: undefined } }], [{ $or: [] }]])(
    'the condition %p allows nothing',
    async (conditions) => {
      await add('article', { title: 'a' });
      const rule = { action: 'plugin::content-manager.explorer.read', subject: uid('article'), conditions };
      expect(await docs('article', content.guardFor(createMongoAbility([rule]), 1)).count()).toBe(0);
    },
  );

  test('a test against undefined matches nothing or is refused, with every operator and at any depth', async () => {
    const [author, tag] = [await add('author', { name: 'Ann' }), await add('tag', { name: 'oak' })];
    await add('article', { title: 'a', author, tags: [tag], seo: { title: 's' }, links: [{ label: 'l' }] });
    await add('article', { title: 'b' });
    const tests = [
      undefined,
      [undefined],
      { $between: ['', undefined] },
      ...[...FILTER_OPERATORS, '$not', '$and', '$or'].flatMap((name) => [
        { [name]: undefined },
        { [name]: [undefined] },
      ]),
    ];
    const paths = 'title views createdAt author author.id author.name tags.name seo seo.title links.label createdBy.id';
    const clauses = paths
      .split(' ')
      .flatMap((path) => tests.map((test) => path.split('.').reduceRight((inner, name) => ({ [name]: inner }), test)));
    const wrapped = clauses.flatMap((clause) => [clause, { $not: clause }, { $or: [clause] }]);
    for (const filters of [...wrapped, { $not: undefined }, { $or: undefined }, { $and: [undefined] }]) {
      const found = await docs('article')
        .count({ filters })
        .catch(({ name }) => name);
      expect([filters, found]).toEqual([filters, found === 0 ? 0 : 'ValidationError']);
    }
  });

  test('undefined in a filter keeps the meanings that apps rely on, in every kind of read', async () => {
    const documentId = await add('article', { title: 'a', tags: [await add('tag', { name: 'oak' })] });
    const articles = docs('article');
    const filters = { title: undefined };
    expect(await articles.findFirst({ filters })).toBeNull();
    expect(await articles.aggregate({ filters, metrics: { all: { count: 'id' } } })).toEqual([{ all: 0 }]);
    expect((await articles.findFirst({ populate: { tags: { filters: { name: undefined } } } })).tags).toEqual([]);
    expect((await articles.delete({ documentId, filters })).entries).toEqual([]);
    expect(await docs('article', guardOf({ article: { read: [{ filters }] } })).count()).toBe(0);
    await expect(articles.count({ filters: { author: { id: undefined } } })).rejects.toThrow('author.id');
    for (const kept of [undefined, { $or: [filters, { title: 'a' }] }, { documentId: { $ne: undefined } }])
      expect(await articles.count({ filters: kept })).toBe(1);
  });

  test('a populate that is frozen only at the top is read again on each call', async () => {
    await add('article', { title: 'a', tags: [await add('tag', { name: 'oak' }), await add('tag', { name: 'elm' })] });
    const filters = { name: 'oak' };
    const byGetter = Object.freeze({
      get filters() {
        return { ...filters };
      },
    });
    const populates = [Object.freeze({ tags: { filters } }), Object.freeze({ tags: byGetter })];
    for (const name of ['oak', 'elm']) {
      filters.name = name;
      for (const populate of populates)
        expect(pluck((await docs('article').findFirst({ populate })).tags, 'name')).toEqual([name]);
    }
  });

  test('a read without a locale is in one that the caller may read', async () => {
    const documentId = await add('guide', { title: 'Planes' });
    await docs('guide').update({ documentId, locale: 'fr', data: { title: 'Rabots' } });
    const within = (...locales) => docs('guide', guardOf({ guide: { read: [{ locales }] } }));
    expect(pluck((await within('fr').findPage()).results, 'title')).toEqual(['Rabots']);
    expect((await within('de', 'fr').findOne({ documentId })).title).toBe('Rabots');
    expect(pluck(await within('fr', 'en').findMany(), 'title')).toEqual(['Planes']);
  });

  test("a middleware's undefined restriction never matches everything", async () => {
    for (const name of ['open', 'closed']) await add('tag', { name });
    let restrict;
    undo.push(content.documents.use(({ params }, next) => ((params.filters = restrict(params.filters)), next())));
    const other = { name: { $ne: 'x' } };
    for (restrict of [
      (filters) => ({ $and: [filters ?? {}, undefined] }),
      (filters) => ({ $and: [undefined, filters ?? {}] }),
      (filters) => ({ $and: [{ ...filters, ...other }, undefined] }),
      (filters) => ({ ...filters, $and: [other, undefined] }),
      (filters) => ({ $and: [filters, other, undefined] }),
      () => ({ $and: [undefined] }),
    ])
      await expect(docs('tag').findMany()).rejects.toThrow('undefined');
    for (restrict of ['$and', '$or'].map((key) => (filters) => ({ [key]: [filters, { name: 'open' }] })))
      expect(pluck(await docs('tag').findMany(), 'name')).toEqual(['open']);
  });

  test('the document service reads by page, and nothing heeds `pagination`', async () => {
    for (const name of ['a', 'b', 'c']) await add('tag', { name });
    const params = { sort: 'name', page: 2, pageSize: 2, pagination: { limit: 1 } };
    expect(pluck(await docs('tag').findMany(params), 'name')).toEqual(['c']);
    expect(await docs('tag').findMany({ pagination: { limit: 1 } })).toHaveLength(3);
    expect(await rows('tag').findMany(params)).toHaveLength(3);
    const page = { results: [{ name: 'c' }], pagination: { page: 2, pageSize: 2, pageCount: 2, total: 3 } };
    for (const service of [docs('tag'), rows('tag')]) expect(await service.findPage(params)).toMatchObject(page);
    undo.push(content.documents.use((_, next) => next()));
    expect(await docs('tag').findPage(params)).toMatchObject(page);
  });

  test('db.query refuses an undefined value in where, which would match every row', async () => {
    await add('tag', { name: 'kept' });
    await expect(rows('tag').deleteMany({ where: { id: undefined } })).rejects.toThrow('where.id is undefined');
    await expect(rows('tag').updateMany({ where: { id: { $in: undefined } }, data: {} })).rejects.toThrow('undefined');
    await expect(rows('tag').deleteMany({ filters: { documentId: { $ne: undefined } } })).rejects.toThrow('undefined');
    expect(await rows('tag').findOne({ where: { $or: [{ name: undefined }] } })).toBeNull();
    expect(await rows('tag').count({ where: undefined })).toBe(1);
  });

  test("a live write to a relation's inverse side is live, and publishes nothing else of the owners", async () => {
    const [one, two, edited] = await Promise.all(['1', '2', '3'].map((title) => add('article', { title }, live)));
    const unpublished = await add('article', { title: '4' });
    await docs('article').update({ documentId: edited, data: { title: 'pending' } });
    const documentId = await add('author', { articles: [one, edited, unpublished] }, live);
    const titles = async () =>
      pluck((await docs('author').findOne({ documentId, populate: 'articles', ...live })).articles, 'title');
    expect(await titles()).toEqual(['1', '3']);
    await docs('author').update({ documentId, data: { articles: { connect: [two], disconnect: [one] } }, ...live });
    expect(await titles()).toEqual(['3', '2']);
    const modified = await docs('article').findMany({ publicationFilter: 'modified' });
    expect(pluck(modified, 'title')).toEqual(['pending']);

    const editor = guardOf({ author: { '*': [{}] }, article: { read: [{}], update: [{}] } });
    await docs('author', editor).update({ documentId, data: { articles: [] }, ...live });
    expect(await titles()).toEqual(['3', '2']);
  });

  test('bringing a deleted document back does not roll back a field that the caller may not write', async () => {
    const documentId = await add('article', { title: 'old', views: 1 });
    const [{ revisionId }] = await content.revisions.list({ documentId });
    await docs('article').update({ documentId, data: { title: 'new', views: 2 } });
    await docs('article').delete({ documentId });
    const guard = guardOf({ article: { read: [{}], '*': [{ fields: ['title'] }] } });
    expect(await docs('article', guard).restore({ documentId, revisionId })).toMatchObject({ title: 'old', views: 2 });
  });

  test('publishing an imported draft keeps a revision', async () => {
    const model = content.model(uid('article'));
    const now = new Date().toISOString();
    const row = { id: 0, documentId: 'imported', locale: '', title: 'a', createdAt: now, updatedAt: now };
    await site.db.transaction(() =>
      content.storage.save(model, 'import', undefined, { ...row, _draft: true, _version: 0 }),
    );
    await docs('article').publish({ documentId: 'imported' });
    expect(pluck(await content.revisions.list({ documentId: 'imported' }), 'action')).toEqual(['publish']);
  });
});

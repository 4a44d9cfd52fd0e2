import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { runAs } from '../../packages/utils/index.ts';
import { dialects } from '../support/databases.ts';
import { openContent, pluck, uid } from './support.ts';

describe.each(dialects)('writing documents on %s', (dialect) => {
  let site, docs, add, content;
  beforeAll(async () => ({ docs, add, content } = site = await openContent(dialect)));
  beforeEach(() => site.clear());
  afterAll(() => site.close());

  const read = (name, documentId, params) => docs(name).findOne({ documentId, populate: '*', ...params });
  const update = (name, documentId, data, more) => docs(name).update({ documentId, data, ...more });
  const statusOf = async (name, documentId, locale) =>
    (await read(name, documentId, { locale, withState: true }))._state.status;

  test('a draft may be incomplete, and publishing says all that is missing', async () => {
    const documentId = await add('article', { body: [{ __component: 'blocks.quote' }] });
    await expect(docs('article').publish({ documentId })).rejects.toThrow(
      'title must be defined. body[0].text must be defined.',
    );
    expect(await docs('article').count({ status: 'published' })).toBe(0);
  });

  test.each([
    [{ views: -1 }, /^views must be greater than or equal to 0/],
    [{ views: 1.5 }, /^views must be a whole number/],
    [{ title: 'a\0b' }, /^title must be text/],
    [{ slug: 'a b' }, /^slug may hold only/],
    [{ seo: { title: 'x'.repeat(21) } }, /^seo.title must be at most 20/],
    [{ links: {} }, /^links must be a list/],
    [{ body: [{ __component: 'blocks.qoute' }] }, /Did you mean "blocks.quote"/],
    [{ author: 'nobody' }, /^author links to documentId "nobody"/],
    [{ tags: { connect: [], add: [] } }, /^tags.add is not known/],
  ])('%j is refused and nothing is written', async (data, message) => {
    await expect(add('article', data)).rejects.toThrow(message);
    expect([await docs('article').count(), await content.revisions.list({})]).toEqual([0, []]);
  });

  test.each([[{ gone: true, author: { populate: { gone: {} } } }], [['gone', 'gone.too', 'author.gone']]])(
    'db.query passes over the unknown names in populate %j, and the document service does not',
    async (populate) => {
      await add('article', { title: 'a', author: await add('author', { name: 'Ida' }) });
      expect(await content.query(uid('article')).findOne({ populate })).toMatchObject({ author: { name: 'Ida' } });
      await expect(docs('article').findFirst({ populate })).rejects.toThrow('gone');
    },
  );

  test('drafts may share a unique value, and live documents may not, even in a race', async () => {
    const ids = await Promise.all([1, 2, 3].map(() => add('article', { title: 'a', slug: 'same' })));
    const outcomes = await Promise.allSettled(ids.map((documentId) => docs('article').publish({ documentId })));
    expect(outcomes.flatMap(({ reason }) => reason?.message ?? [])).toEqual(
      Array(2).fill(expect.stringMatching(/^slug must be unique/)),
    );
  });

  test('slugs never collide, however many share a title and whatever order they come in', async () => {
    const titles = [...Array(30).fill('Crème Brûlée'), 'Creme brulee 2', 'Creme brulee 31', '木工'];
    const made = await Promise.all(
      titles.map((title) => docs('article').create({ data: { title }, generateSlugs: true })),
    );
    expect(new Set(pluck(made, 'slug')).size).toBe(titles.length);
    expect(pluck(made, 'slug')).toEqual(expect.arrayContaining(['creme-brulee', 'creme-brulee-1', 'article']));
  });

  test('concurrent updates of different fields all survive, inside a component too', async () => {
    const id = await add('article', {});
    const changes = [{ title: 't' }, { views: 3 }, { seo: { title: 's' } }, { seo: { note: 'n' } }];
    await Promise.all(changes.map((data) => update('article', id, data, { merge: true })));
    expect(await read('article', id)).toMatchObject({ title: 't', views: 3, seo: { title: 's', note: 'n' } });
  });

  test('of writers that hold one version, one wins', async () => {
    const id = await add('article', {});
    const outcomes = await Promise.allSettled(
      [0, 1, 2, 3].map((views) => update('article', id, { views }, { expectedVersion: 1 })),
    );
    expect(outcomes.flatMap(({ reason }) => reason?.name ?? [])).toEqual(Array(3).fill('ConflictError'));
  });

  test('an item with its id is merged, and one without is new', async () => {
    const id = await add('article', {
      links: [{ label: 'a', url: '/a' }, { label: 'b' }],
      seo: { title: 'old', note: 'n' },
    });
    const { links } = await read('article', id);
    expect((await read('article', id, { populate: { links: { count: true } } })).links).toEqual({ count: 2 });
    await update('article', id, { links: [{ label: 'c' }, { id: links[0].id, label: 'A' }], seo: { title: 'new' } });
    expect(await read('article', id)).toMatchObject({
      links: [
        { label: 'c', url: null, weight: 1 },
        { id: links[0].id, label: 'A', url: '/a' },
      ],
      seo: { title: 'new', note: null },
    });
  });

  test('links keep their order on both sides', async () => {
    const [a, b, c] = [
      await add('tag', { name: 'a' }),
      await add('tag', { name: 'b' }),
      await add('tag', { name: 'c' }),
    ];
    const first = await add('article', { title: '1', tags: [a, b] });
    const second = await add('article', { title: '2', tags: [a] });
    await update('article', first, { tags: { connect: [{ documentId: c, position: { before: b } }] } });
    expect(pluck((await read('article', first)).tags, 'name')).toEqual(['a', 'c', 'b']);
    expect(pluck((await read('tag', a)).articles, 'title')).toEqual(['1', '2']);
    await update('tag', a, { articles: [second, first] });
    expect(pluck((await read('tag', a)).articles, 'title')).toEqual(['2', '1']);
    expect((await read('tag', a, { populate: { articles: { count: true } } })).articles).toEqual({ count: 2 });
    expect(pluck((await read('tag', a, { populate: { articles: { limit: 1 } } })).articles, 'title')).toEqual(['2']);
  });

  test('a change from the inverse side with the status draft goes to the drafts alone, with a revision', async () => {
    const [ida, max] = [await add('author', { name: 'Ida' }), await add('author', { name: 'Max' })];
    const id = await add('article', { title: 'a', author: ida }, { status: 'published' });
    await update('author', max, { articles: { connect: [id] } }, { status: 'draft' });
    expect((await read('article', id)).author.name).toBe('Max');
    expect((await read('article', id, { status: 'published' })).author.name).toBe('Ida');
    expect((await content.revisions.list({ documentId: id }))[0]).toMatchObject({
      action: 'update',
      changedFields: ['author'],
    });
  });

  test('a one-to-one target has one owner, even in a race', async () => {
    const desk = await add('desk', {});
    const ids = await Promise.all([1, 2, 3].map(() => add('article', {})));
    await Promise.all(ids.map((id) => update('article', id, { desk })));
    expect(await docs('article').count({ filters: { desk: { $notNull: true } } })).toBe(1);
  });

  test('a link outlives its target being deleted and restored', async () => {
    const author = await add('author', { name: 'Ida' });
    const id = await add('article', { author, seo: { reviewer: author } });
    const names = async () => {
      const article = await read('article', id, { populate: ['author', 'seo.reviewer'] });
      return [article.author?.name, article.seo.reviewer?.name];
    };
    await docs('author').delete({ documentId: author });
    expect(await names()).toEqual([undefined, undefined]);
    const [{ revisionId }] = await content.revisions.list({ documentId: author });
    await docs('author').restore({ documentId: author, revisionId });
    expect(await names()).toEqual(['Ida', 'Ida']);
  });

  test('links stay within a locale, and name one where the holder has none', async () => {
    const target = await add('guide', { title: 'next' });
    const id = await add('guide', { next: target });
    await expect(update('guide', id, { next: target }, { locale: 'fr' })).rejects.toThrow(
      /no such .* in the locale "fr"/,
    );
    await update('guide', target, { title: 'suite' }, { locale: 'fr' });
    expect((await update('guide', id, { next: target }, { locale: 'fr', populate: 'next' })).next.title).toBe('suite');
    const author = await add('author', { favourite: { documentId: target, locale: 'fr' } });
    expect((await read('author', author)).favourite.title).toBe('suite');
    expect(await docs('author').count({ filters: { favourite: { title: 'next' } } })).toBe(0);
  });

  test('shared fields follow in every locale, and go live with any', async () => {
    const documentId = await add('guide', { title: 'en', sku: '1' });
    await update('guide', documentId, { title: 'fr' }, { locale: 'fr' });
    await docs('guide').publish({ documentId, locale: '*' });
    await update('guide', documentId, { sku: '2' });
    expect(await statusOf('guide', documentId, 'fr')).toBe('modified');
    expect(pluck(await docs('guide').findMany({ filters: { locale: 'fr' } }), 'title')).toEqual(['fr']);
    await docs('guide').publish({ documentId });
    expect(await read('guide', documentId, { locale: 'fr', status: 'published' })).toMatchObject({
      title: 'fr',
      sku: '2',
    });
    expect(await statusOf('guide', documentId, 'fr')).toBe('published');
  });

  test('a clone copies drafts and leaves one-to-one links with the original', async () => {
    const id = await add(
      'article',
      { title: 'a', desk: await add('desk', {}), links: [{ label: 'l' }] },
      { status: 'published' },
    );
    const { documentId } = await docs('article').clone({ documentId: id, data: { views: 4 } });
    expect(await read('article', documentId)).toMatchObject({
      title: 'a',
      views: 4,
      desk: null,
      links: [{ label: 'l' }],
    });
    expect([(await read('article', id)).desk, await statusOf('article', documentId)]).toEqual([
      expect.any(Object),
      'draft',
    ]);
  });

  test('a password is hashed, and cannot be read or asked about', async () => {
    await expect(add('author', { pin: '123' })).rejects.toThrow(/^pin must be at least 4/);
    expect(await read('author', await add('author', { pin: '1234' }))).not.toHaveProperty('pin');
    expect((await site.db.select('select pin from authors'))[0].pin).toMatch(/^\$2/);
    for (const params of [{ filters: { pin: { $startsWith: '$' } } }, { sort: 'pin' }, { fields: 'pin' }])
      await expect(docs('author').findMany(params)).rejects.toThrow(/^Invalid key pin/);
  });

  test('a revision says who changed what, and pruning keeps what is current', async () => {
    const actor = { via: 'mcp', userId: 3, tokenId: 9, name: 'update_article', callId: 'c1' };
    const [kept, deleted] = [await add('article', { title: 'a' }), await add('article', {})];
    await runAs(actor, () => update('article', kept, { title: 'b' }));
    await docs('article').delete({ documentId: deleted });
    const [latest] = await content.revisions.list({ callId: 'c1' });
    expect(latest).toMatchObject({
      via: 'mcp',
      userId: 3,
      tokenId: 9,
      source: 'update_article',
      changedFields: ['title'],
    });
    expect((await content.revisions.get(latest.previousId)).document.title).toBe('a');
    await content.revisions.prune(new Date(Date.now() - 60_000));
    expect(await content.revisions.list({})).toHaveLength(4);
    await content.revisions.prune(new Date(Date.now() + 60_000));
    expect(pluck(await content.revisions.list({}), 'revisionId')).toEqual([latest.revisionId]);
  });

  test('hooks change data, see results, and undo the write by throwing', async () => {
    const seen = [];
    const stop = content.lifecycles.subscribe({
      models: [uid('article')],
      beforeCreate: ({ params }) => void (params.data.views = params.data.publishedAt ? 2 : 1),
      afterCreate: ({ result }) => void seen.push(result.views),
      afterUpdate: () => Promise.reject(new Error('no updates')),
    });
    const id = await add('article', { title: 'a' }, { status: 'published' });
    await expect(update('article', id, { title: 'b' })).rejects.toThrow('no updates');
    stop();
    expect([seen, (await read('article', id)).title]).toEqual([[1, 2], 'a']);
  });

  test('middlewares wrap each call', async () => {
    const stop = content.documents.use(async ({ action, params }, next) => {
      if (action === 'create') params.data.name = params.data.name.toUpperCase();
      return action === 'count' ? (await next()) + 100 : next();
    });
    const data = { name: 'oak' };
    expect([(await docs('tag').create({ data })).name, await docs('tag').count(), data.name]).toEqual([
      'OAK',
      101,
      'oak',
    ]);
    stop();
  });

  test('a transaction holds several writes, and a caught failure undoes only itself', async () => {
    await site.db.transaction(async () => {
      await Promise.allSettled(['a', 'a', 'b'].map((name) => add('author', { email: `${name}@example.com` })));
    });
    await expect(
      site.db.transaction(() => add('author', {}).then(() => add('author', { email: 'no' }))),
    ).rejects.toThrow(/email/);
    expect(await docs('author').count()).toBe(2);
  });

  test('db.query works on rows of every status, and its `where` is a compare-and-set', async () => {
    const rows = content.query(uid('article'));
    const documentId = await add(
      'article',
      { title: 'a', tags: [await add('tag', { name: 't' })] },
      { status: 'published' },
    );
    expect([await rows.count(), await rows.count({ where: { publishedAt: null } })]).toEqual([2, 1]);
    const claim = () => rows.update({ where: { documentId, views: 0, publishedAt: null }, data: { views: 1 } });
    expect((await Promise.all([claim(), claim(), claim()])).filter(Boolean)).toHaveLength(1);
    expect(
      await rows.findMany({ select: ['views'], orderBy: { views: 'desc' }, populate: { tags: { select: ['name'] } } }),
    ).toMatchObject([
      { views: 1, tags: [{ name: 't' }] },
      { views: 0, tags: [{ name: 't' }] },
    ]);
    await expect(rows.delete({ where: { id: undefined } })).rejects.toThrow(/where.id is undefined/);
    expect((await rows.createMany({ data: [{}, { publishedAt: null }] })).count).toBe(2);
    expect(await rows.count({ where: { title: null, publishedAt: null } })).toBe(1);
    expect(await rows.deleteMany({ where: { title: null } })).toEqual({ count: 2 });
  });
});

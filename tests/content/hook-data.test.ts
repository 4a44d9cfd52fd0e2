import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { ComponentQuery } from '../../packages/content/index.ts';
import { dialects } from '../support/databases.ts';
import { guardOf, openContent, pluck, uid } from './support.ts';

describe.each(dialects)('the data that hooks get on %s', (dialect) => {
  let site, docs, content, ida, oak, elm;
  const undo = [];
  const make = (name, data, more) => docs(name).create({ data, ...more });
  beforeAll(async () => {
    ({ docs, content } = site = await openContent(dialect));
    ida = await make('author', { name: 'Ida' });
    oak = await make('tag', { name: 'oak' });
    elm = await make('tag', { name: 'elm' });
  });
  afterEach(() => undo.splice(0).forEach((remove) => remove()));
  afterAll(() => site.close());

  const rows = (name) => content.query(uid(name));
  const items = (component) => new ComponentQuery(content.models.get(component));
  const hook = (name, hooks) => undo.push(content.lifecycles.subscribe({ models: [uid(name)], ...hooks }));
  const record = (name) => {
    const seen = [];
    const note = ({ params }) => seen.push(params.data);
    hook(name, { beforeCreate: note, beforeUpdate: note });
    return seen;
  };
  const ids = (...documents) => documents.map(({ id }) => ({ id }));
  const live = { status: 'published' };
  const all = { '*': [{}] };
  const editor = guardOf({ article: all, author: all, tag: all });

  test('every spelling of a relation comes as row ids', async () => {
    const { documentId } = await make('article', { title: 'a' });
    const seen = record('article');
    const spellings = [
      [oak.documentId, { set: ids(oak) }],
      [[oak.id, { documentId: elm.documentId }], { set: ids(oak, elm) }],
      [
        { connect: [{ documentId: elm.documentId, position: { before: oak.documentId } }], disconnect: [] },
        { connect: [{ id: elm.id, position: { before: oak.id } }], disconnect: [] },
      ],
      [{ disconnect: oak.documentId }, { disconnect: ids(oak) }],
      [[], { set: [] }],
      [null, null],
    ];
    for (const [tags] of spellings) await docs('article', editor).update({ documentId, data: { tags } });
    expect(pluck(seen, 'tags')).toEqual(pluck(spellings, 1));
    expect(seen[0]).toMatchObject({ updatedBy: 7, updatedAt: expect.any(Date), publishedAt: null });
    await rows('article').update({ where: { documentId }, data: { tags: [oak.id] } });
    expect(seen.at(-1).tags).toEqual([oak.id]);
    await expect(docs('article').update({ documentId, data: { tags: ['none'] } })).rejects.toThrow('no such');
    expect(seen).toHaveLength(spellings.length + 1);
  });

  test('the ids are those of the locale and status that is written', async () => {
    const published = await make('guide', { title: 'en' }, live);
    const { documentId } = published;
    const draft = await docs('guide').findOne({ documentId });
    const french = await docs('guide').update({ documentId, locale: 'fr', data: { title: 'fr' } });
    const [guides, authors] = [record('guide'), record('author')];
    await make('guide', { next: documentId }, live);
    await make('guide', { next: documentId }, { locale: 'fr', ...live });
    expect(pluck(guides, 'next')).toEqual([ids(draft), ids(published), ids(french), []].map((set) => ({ set })));
    await make('author', { favourite: documentId });
    expect(authors[0].favourite).toEqual({ set: ids(draft, published) });
  });

  test('a publish gives all fields, and who last changed the draft', async () => {
    const seen = record('article');
    const data = { title: 'a', author: ida.documentId, seo: { title: 's' } };
    const { documentId, seo } = await docs('article', editor).create({ data, populate: 'seo', ...live });
    const item = { id: seo.id, title: 's', __pivot: { field: 'seo', component_type: 'shared.seo' } };
    expect(seen).toMatchObject([
      { views: 0, seo: item, createdBy: 7 },
      { author: { set: ids(ida) }, tags: { set: [] }, desk: null, seo: item, body: [], updatedBy: { id: 7 } },
    ]);
    await docs('article').update({ documentId, data: { updatedBy: null }, ...live });
    expect(seen.at(-1)).toMatchObject({ updatedBy: null, createdBy: { id: 7 }, publishedAt: expect.any(Date) });
  });

  test('what a hook changes is stored, also on publishing', async () => {
    hook('article', {
      beforeCreate({ params: { data } }) {
        if (data.publishedAt) return void Object.assign(data, { author: ida.id, links: data.links.slice(1) });
        data.tags.set.push({ id: elm.id });
        data.links[1].url = '/second';
        data.createdBy = 3;
        delete data.seo;
      },
    });
    const data = { title: 'a', tags: [oak.documentId], seo: {}, links: [{ label: '1' }, { label: '2' }] };
    const { documentId } = await docs('article', editor).create({ data, ...live });
    const read = (status) => docs('article').findOne({ documentId, status, populate: '*' });
    const second = { label: '2', url: '/second' };
    const tags = ids(oak, elm);
    expect(await read('draft')).toMatchObject({ author: null, seo: null, tags, links: [{ label: '1' }, second] });
    expect(await read('published')).toMatchObject({ author: { id: ida.id }, tags, links: [second] });
    expect(await rows('article').count({ where: { documentId, createdBy: { id: 3 } } })).toBe(2);
  });

  test('a hook that changes no link lifts no permission', async () => {
    const { documentId } = await make('article', { title: 'a', tags: [oak.id, elm.id] });
    const seen = record('article');
    const limited = docs('article', guardOf({ article: all, tag: { read: [{ filters: { name: 'oak' } }] } }));
    await expect(limited.update({ documentId, data: { tags: [elm.documentId] } })).rejects.toThrow('no such');
    expect(seen).toEqual([]);
    await limited.update({ documentId, data: { tags: [] } });
    expect(await rows('article').load(await docs('article').findOne({ documentId }), 'tags')).toMatchObject(ids(elm));
  });

  test('a hook can read and change the items of components by their ids', async () => {
    let menu;
    hook('article', {
      async beforeCreate({ params: { data } }) {
        menu = await items('blocks.menu').findOne({ where: { id: data.body[1].id }, populate: ['links.tags'] });
        await items('shared.link').update({ where: { id: menu.links[1].id }, data: { url: '/before' } });
      },
      afterCreate: ({ params }) =>
        items('shared.seo').update({ where: { id: params.data.seo.id }, data: { note: 'n' } }),
    });
    const links = [{ label: '1', tags: [oak.documentId] }, { label: '2' }];
    const body = [
      { __component: 'blocks.quote', text: 'q' },
      { __component: 'blocks.menu', links },
    ];
    const { documentId } = await make('article', { title: 'a', seo: { title: 's' }, body });
    expect(menu.links).toMatchObject([{ label: '1', tags: [{ name: 'oak' }] }, { label: '2' }]);
    const populate = { seo: true, body: { on: { 'blocks.quote': true, 'blocks.menu': { populate: 'links' } } } };
    expect(await docs('article').findOne({ documentId, populate })).toMatchObject({
      seo: { title: 's', note: 'n' },
      body: [{ text: 'q' }, { id: menu.id, links: [{ url: null }, { label: '2', url: '/before' }] }],
    });
    await expect(items('shared.seo').findMany()).rejects.toThrow('stored inside its document');
  });

  test('work that a hook leaves running cannot change an item, which would be lost', async () => {
    let resume, late;
    hook('article', {
      beforeCreate({ params }) {
        const change = { where: { id: params.data.seo.id }, data: { note: 'late' } };
        late = new Promise((resolve) => (resume = resolve)).then(() => items('shared.seo').update(change));
      },
    });
    await make('article', { title: 'a', seo: {} });
    resume();
    await expect(late).rejects.toThrow('stored inside its document');
  });

  test('db.query loads and changes the relations of a row', async () => {
    const article = await make('article', { title: 'a', author: ida.id });
    await rows('article').attachRelations(article.id, { tags: [oak.id, elm.id] });
    expect(await rows('article').load(article, ['author'], { select: 'name' })).toMatchObject({
      author: { name: 'Ida' },
    });
    expect(await rows('article').loadPages(article, 'tags', { page: 2, pageSize: 1 })).toMatchObject({
      results: ids(elm),
      pagination: { page: 2, pageCount: 2, total: 2 },
    });
    await rows('article').deleteRelations(article.id);
    expect(await rows('article').populate(article, ['tags'])).toMatchObject({ title: 'a', tags: [] });
  });
});

import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { guardOf, loadContent, openContent, pluck, relation, type, uid } from './support.ts';

const text = { type: 'string' };
const FILE = 'plugin::upload.file';
const schemas = {
  components: [
    {
      uid: 'shared.card',
      attributes: { label: text, image: { type: 'media' }, link: { type: 'relation', relation: 'morphToOne' } },
    },
  ],
  contentTypes: [
    type('item', {
      name: text,
      one: { type: 'relation', relation: 'morphToOne' },
      many: { type: 'relation', relation: 'morphToMany' },
    }),
    type(
      'page',
      {
        title: text,
        items: relation('morphMany', 'item', { morphBy: 'many' }),
        cover: { type: 'media' },
        cards: { type: 'component', component: 'shared.card', repeatable: true },
      },
      { drafts: true },
    ),
    type('vault', { code: text }),
    { ...type('file', { name: text }), uid: FILE },
  ],
};
const to = (name, documentId, more) => ({ __type: uid(name), documentId, ...more });

describe.each(dialects)('polymorphic relations on %s', (dialect) => {
  let site, page, vault;
  const read = (documentId, populate, guard, more) =>
    site.docs('item', guard).findOne({ documentId, populate, ...more });
  const linksOf = async (documentId, ...rest) => pluck((await read(documentId, 'many', ...rest)).many, 'documentId');

  beforeAll(async () => {
    site = await openContent(dialect, schemas);
    page = await site.add('page', { title: 'Home' });
    vault = await site.add('vault', { code: '1234' });
  });
  afterAll(() => site.close());

  test('keep their order across types, and are populated for all types or with "on"', async () => {
    const item = await site.add('item', { one: to('vault', vault), many: [to('vault', vault)] });
    const position = { before: vault, __type: uid('vault') };
    await site.docs('item').update({ documentId: item, data: { many: { connect: [to('page', page, { position })] } } });
    expect(await read(item, '*')).toMatchObject({
      one: to('vault', vault, { code: '1234' }),
      many: [to('page', page, { title: 'Home' }), to('vault', vault)],
    });
    const on = { [uid('page')]: { fields: ['title'] } };
    expect(await read(item, { one: { on }, many: { on } })).toMatchObject({ one: null, many: [to('page', page)] });
    expect((await read(item, { many: { count: true } })).many).toEqual({ count: 2 });
    expect(await linksOf(item, undefined, { status: 'published' })).toEqual([vault]);
  });

  test('reach a hook as row ids with their types, and take its changes', async () => {
    const [home, safe] = [await site.docs('page').findOne({ documentId: page }), await site.docs('vault').findFirst()];
    let seen;
    const stop = site.content.lifecycles.subscribe({
      beforeCreate({ params: { data } }) {
        seen = structuredClone(data.many);
        data.many.set.push({ id: safe.id, __type: uid('vault') });
      },
    });
    const item = await site.add('item', { many: [to('page', page)] }).finally(stop);
    expect(seen).toEqual({ set: [{ id: home.id, __type: uid('page') }] });
    expect(await linksOf(item)).toEqual([page, vault]);
    await site.docs('item').delete({ documentId: item });
  });

  test('refuse a link without a type, a missing target, and a filter', async () => {
    await expect(site.add('item', { one: page })).rejects.toThrow('__type');
    await expect(site.add('item', { one: to('vault', page) })).rejects.toThrow('no such api::vault.vault');
    await expect(site.docs('item').findMany({ filters: { one: { id: 1 } } })).rejects.toThrow('cannot be filtered');
  });

  test('hide a target that the caller may not read, and keep it through their writes', async () => {
    const guard = guardOf({ item: { '*': [{}] }, page: { read: [{}] } });
    const item = await site.add('item', { one: to('vault', vault), many: [to('vault', vault), to('page', page)] });
    expect(await read(item, { one: true, many: { count: true } }, guard)).toMatchObject({
      one: null,
      many: { count: 1 },
    });
    const update = (data) => site.docs('item', guard).update({ documentId: item, data });
    await expect(update({ one: to('vault', vault) })).rejects.toThrow('no such');
    await update({ many: [] });
    expect(await linksOf(item)).toEqual([vault]);
  });

  test('are read, filtered and written from the inverse side', async () => {
    const item = await site.add('item', { name: 'menu', many: [to('vault', vault)] });
    const other = await site.add('page', { title: 'About', items: [item] });
    expect(await linksOf(item)).toEqual([vault, other]);
    const found = await site.docs('page').findMany({ filters: { items: { name: 'menu' } }, populate: 'items' });
    expect(found).toMatchObject([{ title: 'About', items: [{ documentId: item }] }]);
    await site.docs('page').update({ documentId: other, data: { items: [] } });
    expect(await linksOf(item)).toEqual([vault]);
  });

  test('are published and restored with the component that holds them', async () => {
    const pages = site.docs('page');
    const documentId = await site.add('page', { cards: [{ link: to('vault', vault) }] }, { status: 'published' });
    const [{ revisionId }] = await site.content.revisions.list({ documentId });
    const linkIn = async (status) =>
      (await pages.findOne({ documentId, status, populate: 'cards.link' })).cards[0].link;
    await pages.update({ documentId, data: { cards: [{ link: to('page', page) }] } });
    expect([await linkIn('draft'), await linkIn('published')]).toMatchObject([to('page', page), to('vault', vault)]);
    await pages.restore({ documentId, revisionId });
    expect(await linkIn('draft')).toMatchObject(to('vault', vault));
    const uses = await site.content.findUses(uid('vault'), { documentIds: [vault], limit: 50 });
    expect(uses).toContainEqual(expect.objectContaining({ documentId, status: 'draft', field: 'cards.link' }));
  });

  test('give a file the documents and components that use it', async () => {
    const files = site.content.documents(FILE);
    const { documentId } = await files.create({ data: { name: 'logo' } });
    const cards = [{ label: 'plain' }, { label: 'with logo', image: documentId }];
    await site.add('page', { title: 'Brand', cover: documentId, cards });
    expect((await files.findOne({ documentId, populate: 'related' })).related).toMatchObject([
      { __type: uid('page'), title: 'Brand' },
      { __type: 'shared.card', label: 'with logo' },
    ]);
    const guard = guardOf({ file: { read: [{}] }, page: { read: [{ fields: ['title'] }] } });
    expect((await site.content.documents.as(guard)(FILE).findOne({ documentId, populate: '*' })).related).toEqual([]);
  });

  test('follow a type that is renamed', async () => {
    const documentId = await site.add('item', { one: to('vault', vault) });
    const renamed = { ...type('safe', { code: text }), renamedFrom: uid('vault') };
    const content = await loadContent(site.db, { ...schemas, contentTypes: schemas.contentTypes.with(2, renamed) });
    const { one } = await content.documents(uid('item')).findOne({ documentId, populate: 'one' });
    expect(one).toMatchObject(to('safe', vault));
  });
});

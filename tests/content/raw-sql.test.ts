import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { library, openContent, type } from './support.ts';

const schemas = {
  ...library,
  contentTypes: [
    ...library.contentTypes,
    type('shop', { address1: { type: 'string' }, photos: { type: 'media', multiple: true } }),
    { ...type('file', { name: { type: 'string' } }), uid: 'plugin::upload.file' },
  ],
};

describe.each(dialects)("SQL that was written for Strapi's tables, on %s", (dialect) => {
  let site, knex;

  beforeAll(async () => {
    site = await openContent(dialect, schemas);
    knex = site.db.connection;
  });
  afterAll(() => site.close());

  test('reads link tables', async () => {
    const tags = [await site.add('tag', { name: 'a' }), await site.add('tag', { name: 'b' })];
    const documentId = await site.add('article', { title: 'One', tags }, { status: 'published' });
    await site.docs('article').update({ documentId, data: { tags: tags.toReversed() } });
    const linked = () =>
      knex('articles')
        .join('articles_tags_lnk as l', 'l.article_id', 'articles.id')
        .join('tags', 'tags.id', 'l.tag_id')
        .orderBy('tag_ord')
        .pluck('tags.name');
    expect(await linked().whereNull('articles.published_at')).toEqual(['b', 'a']);
    expect(await linked().whereNotNull('articles.published_at')).toEqual(['a', 'b']);

    const file = await site.content.documents('plugin::upload.file').create({ data: { name: 'door' } });
    const shop = await site.docs('shop').create({ data: { photos: [file.id] } });
    expect(await knex.with('used', knex('files_related_mph')).from('used')).toMatchObject([
      { file_id: file.id, related_id: shop.id, related_type: 'api::shop.shop', field: 'photos', order: 1 },
    ]);
  });

  test.each([
    ['delete from articles_author_lnk', 'Change links with strapi.documents'],
    ['select * from articles_cmps', 'Components are JSON'],
    ['select address_1 from shops', 'the column of "address1" is "address1"'],
    [`insert into tags (name) values ('c')`, `strapi.db.query('api::tag.tag').create`],
  ])('says what to write for: %s', async (sql, advice) => {
    await expect(Promise.resolve(knex.raw(sql))).rejects.toMatchObject({ message: expect.stringContaining(advice) });
  });
});

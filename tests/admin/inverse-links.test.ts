import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { may, startSite, uid } from './site.ts';

const link = (relation, target, side) => ({ type: 'relation', relation, target: uid(target), ...side });
const type = (name, attributes) => ({
  [`src/api/${name}/content-types/${name}/schema.json`]: {
    kind: 'collectionType',
    collectionName: `${name}s`,
    info: { singularName: name, pluralName: `${name}s`, displayName: name },
    options: { draftAndPublish: true },
    attributes: { title: { type: 'string' }, ...attributes },
  },
});
const files = {
  ...type('book', {
    chapters: link('oneToMany', 'chapter', { mappedBy: 'book' }),
    reviews: link('oneToMany', 'review', { mappedBy: 'book' }),
  }),
  ...type('chapter', { book: link('manyToOne', 'book', { inversedBy: 'chapters' }) }),
  ...type('review', { book: link('manyToOne', 'book', { inversedBy: 'reviews' }) }),
};
const mcp = { domains: { content: { approval: { publish_review: 'admin' } } } };

describe.each(dialects)('links from the inverse side, on %s', (dialect) => {
  let site, owner, agent;
  beforeAll(async () => {
    ({ owner } = site = await startSite({ dialect, files, mcp }));
    agent = await site.agent();
  });
  afterAll(() => site?.stop());

  const path = (name, documentId) => `/content/${uid(name)}/documents/${documentId}`;
  const published = async (name, data) =>
    (await owner.ok('PUT', path(name, 'new'), { data, expectedVersion: null, publish: true })).documentId;
  const titles = async (book, field = 'chapters', status = 'published') =>
    (await site.versions('book'))[status]
      .find(({ documentId }) => documentId === book)
      ?.[field].map(({ title }) => title);
  const undoAll = ({ id }) => owner.ok('POST', '/undo', { tokenId: id, since: new Date(0).toISOString() });

  test('a tool and its dry run say what a lease or an approval rule keeps unpublished', async () => {
    const [free, open] = [await published('chapter', { title: 'free' }), await published('chapter', { title: 'open' })];
    const review = await published('review', { title: 'review' });
    const documentId = await agent.create('book', { chapters: [free, open], reviews: [review] });
    await owner.ok('PUT', `${path('chapter', open)}/lease`, { tab: 'a' });
    const links = [
      { field: 'chapters', type: 'chapter', documentId: open, reason: expect.stringContaining('editing it') },
      { field: 'reviews', type: 'review', documentId: review, reason: expect.stringContaining('publish_review') },
    ];
    expect(await agent.call('publish_book', { documentId, dryRun: true })).toMatchObject({
      alsoChanges: [{ documentId: free, status: 'published', changedFields: ['book'] }],
      unpublishedLinks: { links },
    });
    expect((await agent.call('publish_book', { documentId })).unpublishedLinks).toMatchObject({ total: 2, links });
    expect([await titles(documentId), await titles(documentId, 'reviews')]).toEqual([['free'], []]);
  });

  test('the panel says what stays unpublished, and offers it to the next publisher', async () => {
    const chapter = await published('chapter', { title: 'One' });
    const editor = await site.admin([may('read'), may('create'), may('update'), may('publish', 'book')]);
    const save = { data: { chapters: [chapter] }, expectedVersion: null, publish: true };
    const { documentId, saved, ...written } = await editor.ok('PUT', path('book', 'new'), save);
    expect(written).toMatchObject({
      hasLinksToPublish: true,
      unpublishedLinks: ['In chapters, the link to "One" is not live. You may not publish it.'],
    });
    const after = await owner.ok('POST', `${path('book', documentId)}/publish`, { expectedVersion: saved.version });
    expect([after.hasLinksToPublish, after.unpublishedLinks, await titles(documentId)]).toEqual([
      false,
      undefined,
      ['One'],
    ]);
  });

  test('an undo keeps a created document that someone has linked to since', async () => {
    const [maker, chapter] = [await site.agent(), await published('chapter', { title: 'Theirs' })];
    const book = await maker.create('book', { title: 'Kept', chapters: [chapter] });
    await maker.call('publish_book', { documentId: book });
    await agent.call('publish_chapter', { documentId: chapter });
    await maker.create('book', { title: 'Gone', chapters: [await maker.create('chapter', { title: 'Gone too' })] });
    const { undone, skipped } = await undoAll(maker);
    expect(undone.map(({ title }) => title).sort()).toEqual(['Gone', 'Gone too']);
    expect(skipped.find(({ title }) => title === 'Kept').reason).toContain('has linked to it since');
    expect(await titles(book)).toEqual(['Theirs']);
  });

  test('an undo gives deleted and relinked documents their places back', async () => {
    const [book, other] = [await published('book', {}), await published('book', {})];
    const ids = [];
    for (const title of 'abcde') ids.push(await published('chapter', { title, book }));
    const mover = await site.agent();
    await mover.call('delete_chapter', { documentId: ids[0] });
    await mover.call('update_chapter', { documentId: ids[1], data: { book: other } });
    await mover.call('publish_chapter', { documentId: ids[1] });
    await mover.call('update_book', { documentId: book, data: { chapters: { disconnect: [ids[2]] } } });
    await mover.call('publish_book', { documentId: book });
    await mover.call('update_book', { documentId: other, data: { chapters: [ids[3]] } });
    expect((await undoAll(mover)).skipped).toEqual([]);
    for (const status of ['draft', 'published'])
      expect(await titles(book, 'chapters', status)).toEqual('abcde'.split(''));
  });

  test("an undo leaves others' pending links alone, and makes those that it unpublishes pending again", async () => {
    const [old, added] = [await published('chapter', { title: 'old' }), await published('chapter', { title: 'added' })];
    const documentId = await published('book', { chapters: [old] });
    const [publisher, renamer] = [await site.agent(), await site.agent()];
    await agent.call('update_book', { documentId, data: { chapters: [added] } });
    await publisher.call('publish_book', { documentId });
    await undoAll(publisher);
    expect(await titles(documentId)).toEqual(['old']);
    await agent.call('publish_book', { documentId });
    expect(await titles(documentId)).toEqual(['added']);

    await renamer.call('update_book', { documentId, data: { title: 'renamed' } });
    const connect = [await agent.create('chapter', { title: 'draft' })];
    await agent.call('update_book', { documentId, data: { chapters: { connect } } });
    expect((await undoAll(renamer)).undone).toHaveLength(1);
    expect(await titles(documentId, 'chapters', 'draft')).toEqual(['added', 'draft']);
  });
});

import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { guardOf, openContent, uid } from './support.ts';

describe.each(dialects)('a target with one owner, on %s', (dialect) => {
  let site, docs, desk, former;
  const live = { status: 'published' };
  beforeAll(async () => ({ docs } = site = await openContent(dialect)));
  beforeEach(async () => {
    await site.clear();
    desk = await site.add('desk', { name: 'corner' });
    former = await site.add('article', { title: 'former', desk }, live);
  });
  afterAll(() => site.close());

  const owners = async (more) =>
    (await docs('article').findMany({ filters: { desk: { name: 'corner' } }, ...more })).map(({ title }) => title);

  test('leaves the published owner when the new one is published, and no sooner', async () => {
    const documentId = await site.add('article', { title: 'new', desk });
    expect([await owners(), await owners(live)]).toEqual([['new'], ['former']]);
    await docs('article').publish({ documentId });
    expect(await owners(live)).toEqual(['new']);
    expect(await docs('article').count({ publicationFilter: 'modified' })).toBe(0);
  });

  test('publishes nothing else of the former owner', async () => {
    await docs('article').update({ documentId: former, data: { title: 'pending' } });
    await site.add('article', { title: 'new', desk }, live);
    expect(await owners(live)).toEqual(['new']);
    expect((await docs('article').findOne({ documentId: former, ...live })).title).toBe('former');
  });

  test('is taken by a published row that db.query writes', async () => {
    await site.content.query(uid('article')).create({ data: { title: 'row', desk } });
    expect(await owners(live)).toEqual(['row']);
  });

  test('stays where the caller may not publish its owner', async () => {
    const documentId = await site.add('article', { title: 'new', desk });
    const guard = guardOf({ article: { publish: [{ filters: { title: 'new' } }], '*': [{}] } });
    await expect(docs('article', guard).publish({ documentId })).rejects.toThrow('which you may not publish');
    expect(await owners(live)).toEqual(['former']);
  });
});

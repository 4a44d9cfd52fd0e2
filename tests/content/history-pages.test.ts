import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { guardOf, openContent, pluck, uid } from './support.ts';

describe.each(dialects)('a history that is mostly hidden, on %s', (dialect) => {
  let site;
  beforeAll(async () => (site = await openContent(dialect)));
  afterAll(() => site.close());

  const guard = guardOf({ article: { read: [{ filters: { author: { name: 'me' } } }] } });
  const repeatRevision = (documentId, times) =>
    site.db.write(
      `with recursive n(i) as (select 1 union all select i + 1 from n where i < ${times})
       insert into mortise_revisions (type, document_id, locale, status, action, version, created_at, via, snapshot)
       select type, document_id, locale, status, action, version, created_at, via, snapshot
       from n, mortise_revisions where document_id = ? and action = 'create'`,
      [documentId],
    );

  test.each([
    ['that exists', 25_000, false],
    ['that was deleted', 1500, true],
  ])('is read in bounded pages, past a document %s', async (_, times, isDeleted) => {
    await site.clear();
    const author = await site.add('author', { name: 'me' });
    const oldest = await site.add('article', { title: 'oldest', author }, { status: 'published' });
    const hidden = await site.add('article', { title: 'hidden' });
    await repeatRevision(hidden, times);
    if (isDeleted) await site.docs('article').delete({ documentId: hidden });
    const newest = await site.add('article', { title: 'newest', author });

    const page = (more) => site.content.revisions.page({ type: uid('article'), ...more }, guard);
    const first = await page();
    expect(pluck(first.revisions, 'documentId')).toEqual([newest]);
    const second = await page({ before: first.nextBefore });
    expect([pluck(second.revisions, 'documentId'), second.nextBefore]).toEqual([[oldest, oldest], undefined]);
    expect(await page({ documentId: hidden })).toEqual({ revisions: [] });
  });
});

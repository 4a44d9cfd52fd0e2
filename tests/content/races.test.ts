import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { openContent, pluck } from './support.ts';

describe.each(dialects)('calls that make the same document at once on %s', (dialect) => {
  let site, docs, add;
  beforeAll(async () => ({ docs, add } = site = await openContent(dialect)));
  afterAll(() => site.close());

  const together = (work) => Array.from({ length: 5 }, work);

  test('restores all succeed', async () => {
    const documentId = await add('article', { title: 'a' });
    await docs('article').delete({ documentId });
    const [{ revisionId }] = await site.content.revisions.list({ documentId });
    const restored = await Promise.all(together(() => docs('article').restore({ documentId, revisionId })));
    expect(pluck(restored, 'title').join('')).toBe('aaaaa');
  });

  test('of creates with one id, all but one are told that it exists', async () => {
    const outcomes = await Promise.allSettled(together(() => add('tag', { documentId: 'same' })));
    expect(outcomes.flatMap(({ reason }) => reason?.name ?? [])).toEqual(Array(4).fill('ConflictError'));
  });

  test('first writes to a locale make it once', async () => {
    const documentId = await add('guide', { title: 'a' });
    await Promise.all(together(() => docs('guide').update({ documentId, locale: 'fr', data: { title: 'b' } })));
    expect(await docs('guide').count({ locale: 'fr' })).toBe(1);
  });
});

import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { loadContent, openContent, type, uid } from './support.ts';

const schemas = (more = { body: { type: 'text' } }) => ({
  components: [{ uid: 'blocks.text', attributes: { text: { type: 'text' } } }],
  contentTypes: [
    type(
      'page',
      { views: { type: 'integer' }, zone: { type: 'dynamiczone', components: ['blocks.text'] }, ...more },
      { drafts: true },
    ),
  ],
});

let seed = 1;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
const words = (count) =>
  Array.from({ length: count }, () => random(1e9).toString(36) + '😀é"'.repeat(random(2))).join(' ');

describe.each(dialects)('revisions of large documents on %s', (dialect) => {
  let site;
  beforeEach(async () => (site = await openContent(dialect, schemas())));
  afterEach(() => site.close());

  const total = async (column, table) =>
    Number((await site.db.select(`select coalesce(sum(length(${column})), 0) as n from ${table}`))[0].n);
  const stored = async () =>
    (await total('snapshot', 'mortise_revisions')) + (await total('text', 'mortise_revision_chunks'));
  const history = async (content, documentId) => {
    const listed = await content.revisions.list({ documentId, limit: 100 });
    const read = listed.map(({ revisionId }) => content.revisions.get(revisionId, { populate: '*' }));
    return (await Promise.all(read)).reverse();
  };

  test.each([
    ['varied', () => words(30_000)],
    ['repeated', () => `${words(60)}\n`.repeat(500)],
  ])('grow with what changed in %s text, and each reads as it was written', async (_kind, makeBody) => {
    const pages = site.docs('page');
    const write = (method, params) => pages[method]({ ...params, populate: '*' });
    const zone = Array.from({ length: 200 }, () => ({ __component: 'blocks.text', text: words(150) }));
    const states = [await write('create', { data: { body: makeBody(), zone } })];
    const { documentId } = states[0];
    const first = await stored();
    for (let edit = 0; edit < 8; edit++) {
      const { body, zone: items } = states.at(-1);
      const at = body.indexOf(' ', random(body.length - 100));
      const edits = [
        { views: edit },
        {},
        { body: body.slice(0, at) + words(3) + body.slice(at) },
        { zone: items.with(random(200), { __component: 'blocks.text', text: 'new' }) },
      ];
      states.push(await write('update', { documentId, data: edits[edit % 4] }));
    }
    await pages.publish({ documentId });
    expect(((await stored()) - first) / 9).toBeLessThan(30_000);
    const revisions = await history(site.content, documentId);
    expect(revisions.slice(0, 9).map(({ document }) => document)).toEqual(states);
    await pages.delete({ documentId });
    expect(await write('restore', { documentId, revisionId: revisions[3].revisionId })).toMatchObject({
      body: states[3].body,
      zone: states[3].zone,
    });
  });

  test('expire without harm to later ones, and leave nothing behind', async () => {
    const [gone, kept] = [words(10_000), words(10_000)];
    const documentId = await site.add('page', { body: gone + kept });
    await site.docs('page').update({ documentId, data: { body: kept } });
    const expire = () => site.content.revisions.prune(new Date(Date.now() + 1000));
    await expire();
    expect((await history(site.content, documentId)).map(({ document }) => document.body)).toEqual([kept]);
    expect(await stored()).toBeLessThan(JSON.stringify(kept).length + 2000);
    await site.docs('page').delete({ documentId });
    await expire();
    expect(await stored()).toBe(0);
  });

  test('follow a change of schema, also those that are stored whole', async () => {
    const body = words(10_000);
    const documentId = await site.add('page', { body });
    const [row] = await site.db.transaction(() =>
      site.content.storage.lock(site.content.model(uid('page')), documentId),
    );
    await site.db.write('update mortise_revisions set snapshot = ?', [JSON.stringify(row)]);
    await site.docs('page').update({ documentId, data: { views: 1 } });
    const renamed = await loadContent(site.db, schemas({ story: { type: 'text', renamedFrom: 'body' } }));
    expect((await history(renamed, documentId)).map(({ document }) => document.story)).toEqual([body, body]);
    await (await loadContent(site.db, schemas({}))).evolution.apply(true);
    expect(await stored()).toBeLessThan(2000);
  });
});

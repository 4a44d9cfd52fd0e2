// A run of edits inside a change set must answer every read as the same run made directly, and change nothing outside.
import { afterAll, beforeAll, describe, expect, jest, test } from '@jest/globals';
import fc from 'fast-check';
import { openContent, own, relation, type, uid } from '../content/support.ts';
import { dialects } from '../support/databases.ts';

const schemas = {
  components: [{ uid: 'test.item', attributes: { n: { type: 'integer' }, tag: relation('oneToOne', 'tag') } }],
  contentTypes: [
    type(
      'node',
      {
        title: own({ type: 'string' }),
        slug: own({ type: 'uid', targetField: 'title' }),
        rank: { type: 'integer' },
        items: own({ type: 'component', component: 'test.item', repeatable: true }),
        links: relation('manyToMany', 'node', { inversedBy: 'backlinks' }),
        backlinks: relation('manyToMany', 'node', { mappedBy: 'links' }),
        tags: relation('manyToMany', 'tag', { inversedBy: 'nodes' }),
        badge: relation('oneToOne', 'tag', { inversedBy: 'holder' }),
      },
      { drafts: true, localized: true },
    ),
    type('tag', {
      name: { type: 'string', unique: true },
      nodes: relation('manyToMany', 'node', { mappedBy: 'tags' }),
      holder: relation('oneToOne', 'node', { mappedBy: 'badge' }),
      about: { type: 'relation', relation: 'morphToMany' },
    }),
  ],
};

const node = fc.constantFrom('a', 'b', 'c');
const tag = fc.constantFrom('x', 'y');
const word = fc.constantFrom('oak', 'Oak', 'Ärm', 'elm');
const number = fc.integer({ min: 0, max: 2 });
const some = (fields) => fc.record(fields, { requiredKeys: [] });
const ACTIONS = `write write write publish publish unpublish discardDraft delete restore
  backlink writeTag writeTag deleteTag updateRows dryRun`;
const step = fc.record({
  action: fc.constantFrom(...ACTIONS.split(/\s+/)),
  documentId: node,
  locale: fc.constantFrom('en', 'en', 'en', 'fr'),
  data: some({ title: word, rank: number }),
  links: fc.oneof(
    some({ links: fc.uniqueArray(node) }),
    some({ tags: fc.uniqueArray(tag), badge: fc.option(tag) }),
    some({ items: fc.array(fc.record({ n: number, tag }), { maxLength: 2 }) }),
  ),
  other: node,
  tag,
  word,
  number,
});

async function apply(site, { action, documentId, locale, data, links, other, tag, word, number }) {
  const [nodes, tags] = [site.docs('node'), site.docs('tag')];
  const address = { documentId, locale };
  const upsert = async (service, params) =>
    (await service.update(params)) ??
    service.create({ ...params, data: { ...params.data, documentId: params.documentId } });
  if (action === 'write') return upsert(nodes, { ...address, data: { ...data, ...links }, generateSlugs: true });
  if (action === 'dryRun') return site.db.rehearse(() => nodes.update({ ...address, data }));
  if (action === 'backlink')
    return nodes.update({ ...address, data: { backlinks: { [number ? 'connect' : 'disconnect']: [other] } } });
  if (action === 'deleteTag') return tags.delete({ documentId: tag });
  if (action === 'updateRows')
    return site.content.query(uid('node')).updateMany({ where: { title: word }, data: { rank: number } });
  if (action === 'writeTag') {
    const link = [{}, { nodes: { connect: [other] } }, { about: [{ __type: uid('node'), documentId: other }] }][number];
    return upsert(tags, { documentId: tag, data: { name: word, ...link } });
  }
  if (action !== 'restore') return nodes[action](address);
  const revisions = await site.content.revisions.list({ type: uid('node'), ...address, limit: 3 });
  return revisions[number] && nodes.restore({ documentId, revisionId: revisions[number].revisionId });
}

/** Ids and times differ between two runs, and are left out. */
const comparable = (value) =>
  JSON.parse(
    JSON.stringify(value ?? null, (key, part) =>
      /^(id|revisionId|previousId|callId|\w+At)$/.test(key) ? undefined : part,
    ),
  );

const outcome = (work) => work.then(comparable, (error) => `${error.name}: ${error.message}`);

const onlyOaks = { userId: 1, grants: () => [{ filters: { $or: [{ id: 0 }, { createdAt: { $notNull: true } }] } }] };

async function everything({ docs, content }) {
  const [nodes, tags] = [docs('node'), docs('tag')];
  const reads = [];
  for (const status of ['draft', 'published']) {
    const all = { status, locale: '*' };
    const filters = [
      { tags: { name: 'oak' } },
      { backlinks: { links: { rank: { $gt: 0 } } } },
      { items: { tag: { name: { $ne: 'elm' } } } },
      { localizations: { rank: { $notNull: true } } },
      { slug: 'oak' },
    ];
    reads.push(
      nodes.findPage({ ...all, populate: '*', withState: true }),
      nodes.findMany({ status, sort: 'slug:desc', start: 1, limit: 2 }),
      nodes.findMany({
        status,
        sort: ['tags.name', 'rank'],
        populate: { backlinks: { limit: 1, sort: 'title' }, tags: { sort: 'name' } },
      }),
      nodes.findMany({ status, populate: { backlinks: { limit: 2 }, links: { count: true } } }),
      nodes.aggregate({ ...all, groupBy: ['title'], metrics: { total: { sum: 'rank' } } }),
      tags.findPage({ status, populate: '*' }),
      tags.findMany({
        status,
        populate: { nodes: { count: true } },
        filters: { nodes: { title: { $containsi: 'a' } } },
      }),
      ...filters.map((one) => nodes.findPage({ ...all, filters: one, fields: 'title' })),
    );
  }
  reads.push(
    content.query(uid('node')).findWithCount({ populate: ['links', 'backlinks'] }),
    content.findUses(uid('tag'), { documentIds: ['x', 'y'], limit: 50 }),
    content.findUses(uid('node'), { documentIds: ['a'], limit: 50 }),
    content.revisions.list({ type: uid('node'), limit: 10 }, onlyOaks),
  );
  return comparable(await Promise.all(reads));
}

describe.each(dialects)('%s', (dialect) => {
  let direct, staged;
  beforeAll(
    async () => ([direct, staged] = await Promise.all([openContent(dialect, schemas), openContent(dialect, schemas)])),
  );
  afterAll(() => Promise.all([direct.close(), staged.close()]));

  test('edits inside a set answer as the same edits made directly, and nothing changes outside', async () => {
    const { changeSets } = staged.content;
    const steps = fc.array(step, { minLength: 12, maxLength: 20 });
    const property = fc.asyncProperty(steps, steps, async (before, inside) => {
      for (const site of [direct, staged]) {
        await site.clear();
        await site.db.write('delete from mortise_former_links');
        for (const documentId of ['x', 'y']) await site.add('tag', { documentId });
        for (const documentId of ['a', 'b']) await site.add('node', { documentId });
        for (const one of before) await outcome(apply(site, one));
      }
      // Earlier runs leave their sets open, and those must make no difference.
      const { id } = await changeSets.create({ title: 'Run' });
      const live = await everything(staged);
      for (const one of inside)
        expect([one, await outcome(changeSets.run(id, () => apply(staged, one)))]).toEqual([
          one,
          await outcome(apply(direct, one)),
        ]);
      expect(await changeSets.run(id, () => everything(staged))).toEqual(await everything(direct));
      expect(await everything(staged)).toEqual(live);
    });
    await fc.assert(property, { seed: 16, numRuns: Number(process.env.RUNS ?? 6), endOnFailure: true });
  });

  test('a total inside a set is read in one statement, so that no live write can fall between its parts', async () => {
    const { changeSets } = staged.content;
    const { id } = await changeSets.create({ title: 'Total' });
    await changeSets.run(id, () => staged.add('node', { rank: 77 }));
    const count = jest.spyOn(staged.db, 'count');
    const total = await changeSets.run(id, () => staged.docs('node').count({ filters: { rank: { $gt: 70 } } }));
    const statements = count.mock.calls.length;
    count.mockRestore();
    expect([total, statements]).toEqual([1, 1]);
  });
});

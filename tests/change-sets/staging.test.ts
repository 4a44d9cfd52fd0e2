import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { currentChangeSet } from '../../packages/utils/index.ts';
import { guardOf, openContent, pluck, relation, type, uid } from '../content/support.ts';
import { dialects } from '../support/databases.ts';

const text = { type: 'string' };
const FILE = 'plugin::upload.file';
const schemas = {
  components: [{ uid: 'test.code', attributes: { code: { ...text, unique: true } } }],
  contentTypes: [
    type(
      'post',
      {
        title: text,
        body: { type: 'richtext' },
        cover: { type: 'media' },
        tags: relation('manyToMany', 'tag', { inversedBy: 'posts' }),
      },
      { drafts: true },
    ),
    {
      ...type('tag', {
        name: text,
        rank: { type: 'integer' },
        codes: { type: 'component', component: 'test.code', repeatable: true },
        posts: relation('manyToMany', 'post', { mappedBy: 'tags' }),
      }),
      indexes: [{ columns: ['name', 'rank'], type: 'unique' }],
    },
    { ...type('home', { title: text }), kind: 'singleType' },
    { ...type('file', { name: text, url: text, hash: text }), uid: FILE },
  ],
};

describe.each(dialects)('%s', (dialect) => {
  let site, content, db, docs;
  beforeAll(async () => {
    ({ content, db, docs } = site = await openContent(dialect, schemas));
    await content.images.prepare(() => 'http://localhost');
  });
  afterAll(() => site.close());

  async function open() {
    const { id } = await content.changeSets.create({ title: 'Set' });
    return Object.assign((work, options) => content.changeSets.run(id, work, options), { id });
  }
  const titleOf = async (documentId, status) => (await docs('post').findOne({ documentId, status }))?.title;

  test('a write raises the version and opens the set again, and a closed set takes none', async () => {
    const { changeSets } = content;
    const inSet = await open();
    const submitted = await changeSets.update(inSet.id, { state: 'submitted' });
    await inSet(() => db.rehearse(() => site.add('tag', {})));
    await inSet(() => docs('tag').update({ documentId: 'missing', data: {} }));
    expect(await changeSets.get(inSet.id)).toEqual(submitted);
    await inSet(() => Promise.all([site.add('tag', {}), site.add('tag', {})]));
    expect(await changeSets.get(inSet.id)).toMatchObject({ state: 'open', version: submitted.version + 2 });
    await expect(changeSets.update(inSet.id, { expectedVersion: submitted.version })).rejects.toThrow(
      /Review it again/,
    );

    const late = inSet(() => changeSets.discard(inSet.id).then(() => site.add('tag', { name: 'late' })));
    await expect(late).rejects.toThrow(/is discarded/);
    await expect(inSet(() => {})).rejects.toThrow(/is discarded/);
    expect(pluck(await changeSets.list({ states: ['discarded'] }), 'id')).toEqual([inSet.id]);
    expect(await docs('tag').count({ filters: { name: 'late' } })).toBe(0);
  });

  test('what shapes a write runs, nothing tells of it, and work that outlives it stays in the set', async () => {
    const [inSet, told] = [await open(), []];
    let later = Promise.resolve();
    const stops = [
      content.documents.use((context, next) =>
        context.action !== 'create' || context.uid !== uid('post')
          ? next()
          : db.transaction(async ({ onCommit }) => {
              onCommit(() => told.push('onCommit'));
              context.params.data.title += ' shaped';
              await next();
              told.push('middleware');
            }),
      ),
      content.lifecycles.subscribe({
        models: [uid('post')],
        beforeCreate({ params }) {
          params.data.title += ' hooked';
          db.afterCommit(() => told.push('afterCommit'));
          later = db.detached(() => site.add('tag', { name: 'later' }));
        },
        afterCreate: () => told.push('afterCreate'),
        beforeDelete: () => told.push('beforeDelete'),
      }),
      content.onChange(() => void told.push('listener')),
      content.onChange(
        ({ model, action, changeSet }) => {
          if (model.uid === uid('post')) told.push([action, changeSet]);
        },
        { staged: true },
      ),
    ];
    const { documentId, title } = await inSet(() => docs('post').create({ data: { title: 'Post' } }));
    await later;
    expect([title, await inSet(() => titleOf(documentId))]).toEqual(['Post shaped hooked', 'Post shaped hooked']);
    await inSet(() => docs('post').delete({ documentId }));
    for (const stop of stops) stop();
    expect(told).toEqual([
      ['create', inSet.id],
      ['delete', inSet.id],
    ]);
    const count = () => docs('tag').count({ filters: { name: 'later' } });
    expect([await inSet(count), await count()]).toEqual([1, 0]);
  });

  test('SQL writes, writes while reading and types that cannot be staged are refused', async () => {
    const inSet = await open();
    for (const write of [
      () => db.connection('tags').update({ name: 'raw' }),
      () => db.connection.raw('with gone as (select 1) delete from tags'),
      () => db.transaction(() => db.queue('delete from mortise_links')),
      () => db.write('update mortise_tokens set expires_at = null'),
    ])
      await expect(inSet(write)).rejects.toThrow(/cannot be staged in a change set/);
    await expect(inSet(() => site.add('tag', {}), { readOnly: true })).rejects.toThrow(/only reads/);
    await expect(content.changeSets.run(null, () => site.add('tag', {}), { readOnly: true })).rejects.toThrow(
      /only reads/,
    );
    content.unstagedTypes.add(uid('tag'));
    await expect(inSet(() => site.add('tag', {}))).rejects.toThrow(/outside the set/);
    content.unstagedTypes.clear();
    expect(await inSet(() => db.cache('scope', currentChangeSet).get())).toBeUndefined();
  });

  test('unique values and single types count what is live and what is staged', async () => {
    const [inSet, data] = [await open(), { name: 'taken', rank: 1 }];
    const live = await site.add('tag', { ...data, codes: [{ code: 'A' }] });
    await inSet(async () => {
      await expect(site.add('tag', data)).rejects.toThrow(/name must be unique together with rank/);
      await expect(site.add('tag', { codes: [{ code: 'A' }] })).rejects.toThrow(/must be unique/);
      await docs('tag').delete({ documentId: live });
      const outcomes = await Promise.allSettled([1, 2].map(() => site.add('tag', { ...data, codes: [{ code: 'A' }] })));
      expect(pluck(outcomes, 'status').sort((a, b) => a.localeCompare(b))).toEqual(['fulfilled', 'rejected']);
      const home = docs('home', guardOf({ home: { '*': [{}] } }));
      await home.create({ data: {} });
      await expect(home.create({ data: {} })).rejects.toThrow(/single type/);
    });
  });

  test('permissions, atomic work and history go by the staged document', async () => {
    const [inSet, documentId] = [await open(), await site.add('post', { title: 'Closed' })];
    const posts = docs(
      'post',
      guardOf({ post: { '*': [{ filters: { tags: { name: 'open' } } }] }, tag: { read: [{}] } }),
    );
    const history = async () => pluck(await content.revisions.list({ documentId }), 'version');
    const revisionId = await inSet(async () => {
      const link = async () =>
        docs('post').update({ documentId, data: { tags: [await site.add('tag', { name: 'open' })] } });
      await db.transaction(link, { isolated: true });
      await posts.update({ documentId, data: { title: 'Open' } });
      return (await content.revisions.list({ documentId }))[0].revisionId;
    });
    await docs('post').update({ documentId, data: { title: 'Meanwhile' }, status: 'published' });
    expect([await inSet(() => posts.count()), await posts.count()]).toEqual([1, 0]);
    expect([await inSet(history), await history()]).toEqual([
      [3, 2, 1],
      [2, 2, 1],
    ]);
    expect(await inSet(() => titleOf(documentId, 'published'))).toBeUndefined();
    await expect(docs('post').restore({ documentId, revisionId })).rejects.toThrow(/no revision/);
  });

  test('a preview with publish shows the drafts that the set changed, and no others', async () => {
    const [inSet, tag] = [await open(), await site.add('tag', { name: 'preview' })];
    const add = (title, status) => site.add('post', { title, tags: [tag] }, { status });
    const [edited, withdrawn] = [await add('Old', 'published'), await add('Withdrawn', 'published')];
    const [, untouched] = [await add('Live', 'published'), await add('Draft')];
    await inSet(async () => {
      await add('Added');
      for (const documentId of [edited, withdrawn])
        await docs('post').update({ documentId, data: { title: 'Edited' } });
      await docs('post').update({ documentId: untouched, data: {} });
      await docs('post').unpublish({ documentId: withdrawn });
    });
    async function shown() {
      const { results, pagination } = await docs('post').findPage({
        status: 'published',
        sort: 'title',
        filters: { tags: { name: 'preview' } },
      });
      const { posts } = await docs('tag').findOne({
        documentId: tag,
        status: 'published',
        populate: { posts: { sort: 'title' } },
      });
      expect([pluck(posts, 'title'), pagination.total]).toEqual([pluck(results, 'title'), results.length]);
      expect(await docs('post').count({ status: 'published' })).toBe(
        (await docs('post').findMany({ status: 'published' })).length,
      );
      return pluck(results, 'title');
    }
    expect([await inSet(shown), await inSet(shown, { publish: true })]).toEqual([
      ['Live', 'Old'],
      ['Added', 'Edited', 'Live'],
    ]);
  });

  test('images in rich text show the staged file, and count as uses where they are staged', async () => {
    const [inSet, files] = [await open(), content.documents(FILE)];
    const { documentId: file } = await files.create({ data: { url: '/uploads/a.png' } });
    const body = '![](/uploads/a.png)';
    const [kept, cleared, edited] = [
      await site.add('post', { body }),
      await site.add('post', { body }),
      await site.add('post', { body }),
    ];
    const added = await inSet(async () => {
      await files.update({ documentId: file, data: { url: '/uploads/b.png' } });
      await docs('post').update({ documentId: cleared, data: { body: 'None' } });
      await docs('post').update({ documentId: edited, data: { title: 'Edited' } });
      return site.add('post', { cover: file });
    });
    const seen = async () => [
      (await docs('post').findOne({ documentId: kept })).body,
      pluck(await content.findUses(FILE, { documentIds: [file], limit: 9 }), 'documentId'),
      pluck((await files.findOne({ documentId: file, populate: 'related' })).related, 'documentId'),
    ];
    expect(await inSet(seen)).toEqual(['![](/uploads/b.png)', [added, kept, edited], [added]]);
    expect(await seen()).toEqual([body, [kept, cleared, edited], []]);
  });
});

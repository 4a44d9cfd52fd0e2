// Schema changes, backups, imports and erasing must keep, or reach, what change sets hold.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { stagedDocuments } from '../../packages/content/change-sets/staged.ts';
import { listTables } from '../../packages/database/index.ts';
import { backUp } from '../../packages/transfer/backup/back-up.ts';
import { readManifest, restoreBackup } from '../../packages/transfer/backup/restore.ts';
import { runAs } from '../../packages/utils/index.ts';
import { loadContent, openContent, pluck, relation, type, uid } from '../content/support.ts';
import { dialects } from '../support/databases.ts';

const text = { type: 'string' };
const schemasOf = (attributes, options, more = []) => ({
  components: [],
  contentTypes: [
    type('post', { ...attributes, tags: relation('manyToMany', 'tag', { inversedBy: 'posts' }) }, options),
    type('tag', { name: text, posts: relation('manyToMany', 'post', { mappedBy: 'tags' }) }),
    ...more,
  ],
});
const FIRST = { title: text, slug: { type: 'uid', targetField: 'title' }, views: text, body: { type: 'text' } };
const LONG = 'A long text, which revisions keep in chunks. '.repeat(500);

describe.each(dialects)('%s', (dialect) => {
  const opened = [];
  afterAll(() => Promise.all(opened.map((site) => site.close())));

  /** The set changes one post, deletes another and adds a third. */
  async function siteWithSet() {
    const site = await openContent(dialect, schemasOf(FIRST));
    opened.push(site);
    await site.add('tag', { documentId: 'news', name: 'News' });
    await site.add('post', { documentId: 'changed', title: 'Old', views: '1' });
    await site.add('post', { documentId: 'deleted', title: 'Gone', tags: ['news'] });
    const { id } = await site.content.changeSets.create({ title: 'Launch' });
    await site.content.changeSets.run(id, async () => {
      await site.add(
        'post',
        { documentId: 'added', title: 'Ärger', views: '3', body: LONG, tags: ['news'] },
        { generateSlugs: true },
      );
      await site.docs('post').update({ documentId: 'changed', data: { title: 'New', views: '2', tags: ['news'] } });
      await site.docs('post').delete({ documentId: 'deleted' });
    });
    return { ...site, id };
  }

  const tagged = (content, id) =>
    content.changeSets.run(
      id,
      async () => (await content.documents(uid('tag')).findFirst({ populate: 'posts' })).posts,
    );

  test('a set follows its schemas through new, renamed, converted and pruned fields, drafts and locales', async () => {
    const { db, id, content: old } = await siteWithSet();
    const grown = await loadContent(db, schemasOf({ ...FIRST, note: text }, {}, [type('page', { title: text })]));
    await grown.changeSets.run(id, async () => {
      await grown.documents(uid('page')).create({ data: { title: 'Page' } });
      await grown.documents(uid('post')).update({ documentId: 'changed', data: { note: 'Kept' } });
    });
    // A node that still has the old schemas carries the new field along.
    await old.changeSets.run(id, () =>
      old.documents(uid('post')).update({ documentId: 'changed', data: { title: 'Newer' } }),
    );

    const changed = {
      name: { ...text, renamedFrom: 'title' },
      slug: { type: 'uid' },
      views: { type: 'integer' },
      note: text,
      body: FIRST.body,
    };
    const content = await loadContent(db, schemasOf(changed, { drafts: true, localized: true }));
    await content.evolution.apply(true);
    expect(await tagged(content, id)).toMatchObject([
      { name: 'Ärger', slug: 'aerger', views: 3, locale: 'en', publishedAt: null },
      { name: 'Newer', views: 2, note: 'Kept' },
    ]);
    expect(pluck(await tagged(content, null), 'name')).toEqual(['Gone']);
    const documents = await stagedDocuments(db, id, {});
    expect(pluck(documents, 'documentId')).toEqual(['added', 'changed', 'deleted']);
    expect(documents[1].base).toMatchObject(
      [false, true].map((_draft) => ({ name: 'Old', views: 1, locale: 'en', _draft })),
    );
    await content.changeSets.run(id, async () => {
      const [{ revisionId }] = await content.revisions.list({ documentId: 'added' });
      expect((await content.revisions.get(revisionId)).document).toMatchObject({ name: 'Ärger', body: LONG });
      expect(await content.documents(uid('post')).count({ status: 'published', filters: { slug: 'aerger' } })).toBe(1);
    });
    expect(pluck(await tagged(await loadContent(db, schemasOf(changed)), id), 'name')).toEqual(['Ärger', 'Newer']);
  });

  test('a set merges after one schema change, and is reverted after another', async () => {
    const { openAgain, id } = await siteWithSet();
    const attributes = { ...FIRST, views: { type: 'integer' } };
    const content = await loadContent(await openAgain(), schemasOf(attributes, { drafts: true }));
    await content.changeSets.merge(id);
    expect(pluck(await tagged(content, null), 'views')).toEqual([3, 2]);
    const { title: _title, ...others } = attributes;
    const renamed = await loadContent(
      await openAgain(),
      schemasOf({ ...others, name: { ...text, renamedFrom: 'title' } }, { drafts: true, localized: true }),
    );
    await renamed.changeSets.revert(id);
    for (const status of ['draft', 'published'])
      expect(await renamed.documents(uid('post')).findMany({ status, sort: 'name' })).toMatchObject([
        { name: 'Gone' },
        { name: 'Old', views: 1 },
      ]);
  });

  test("a staged value that would be lost stops a schema change, and an app's own migration reaches the set", async () => {
    const { db, id, content, docs } = await siteWithSet();
    await content.changeSets.run(id, () => docs('post').update({ documentId: 'added', data: { views: 'many' } }));
    await expect(loadContent(db, schemasOf({ ...FIRST, views: { type: 'integer' } }))).rejects.toThrow(
      `"views" cannot become integer without loss, in change set ${id}: added`,
    );
    const statements = ['alter table posts rename column views to hits', 'alter table posts drop column body'];
    await db.transaction(() =>
      content.evolution.follow(async () => {
        for (const sql of statements) await db.write(sql);
        return statements;
      }),
    );
    const migrated = await loadContent(db, schemasOf({ title: text, slug: FIRST.slug, hits: text }));
    expect(pluck(await tagged(migrated, id), 'hits')).toEqual(['many', '2']);
  });

  test('a backup keeps an open set, on either database', async () => {
    const source = await siteWithSet();
    const target = await openContent(dialects.find((other) => other !== dialect) ?? dialect, schemasOf(FIRST));
    opened.push(target);
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'mortise-sets-'));
    const [file, report] = [path.join(folder, 'site.tar.gz'), { step: () => () => {}, count() {}, note() {} }];
    await backUp({ ...source, uploadsDir: path.join(folder, 'uploads') }, file, report);
    await restoreBackup(
      { ...target, uploadsDir: path.join(folder, 'uploads') },
      file,
      await readManifest(file, report),
      report,
    );
    fs.rmSync(folder, { recursive: true });

    const content = await loadContent(target.db, schemasOf(FIRST));
    const posts = await tagged(content, source.id);
    expect(posts).toEqual(await tagged(source.content, source.id));
    const later = await content.documents(uid('post')).create({ data: { title: 'Later' } });
    expect(later.id).toBeGreaterThan(posts[0].id);
  });

  test('an import that takes the ids of staged rows leaves the set whole', async () => {
    const { db, id, content } = await siteWithSet();
    const [{ storage }, model] = [content, content.model(uid('post'))];
    const [added] = await tagged(content, id);
    await db.transaction(async () => {
      const [row] = await storage.lock(model, 'deleted');
      await storage.save(model, 'import', undefined, {
        ...row,
        id: added.id,
        documentId: 'imported',
        title: 'Imported',
      });
      await storage.advanceIds(model);
    });
    const posts = await tagged(content, id);
    expect(pluck(posts, 'title')).toEqual(['Ärger', 'New', 'Imported']);
    expect(new Set(pluck(posts, 'id')).size).toBe(3);
  });

  test('erasing and discarding leave nothing of a document in any table', async () => {
    const { db, id, content } = await siteWithSet();
    async function holding(pattern) {
      const tables = [];
      for (const table of await listTables(db))
        if (pattern.test(JSON.stringify(await db.select(`select * from "${table}"`)))) tables.push(table);
      return tables;
    }
    await content.changeSets.update(id, { state: 'submitted' });
    for (const documentId of ['added', 'deleted'])
      await runAs({ via: 'cli' }, () => content.erase(uid('post'), documentId));
    expect(await holding(/Ärger|aerger|long text|Gone|"added"|"deleted"/)).toEqual([]);
    expect([(await content.changeSets.get(id)).state, pluck(await tagged(content, id), 'title')]).toEqual([
      'open',
      ['New'],
    ]);

    await content.changeSets.discard(id);
    expect(await holding(/\bNew\b/)).toEqual([]);
  });
});

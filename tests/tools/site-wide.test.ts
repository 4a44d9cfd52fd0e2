import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects } from '../support/databases.ts';
import { schemas } from './schemas.ts';
import { grant, quote, startSite } from './site.ts';

const MANUAL = 'src/api/manual/content-types/manual/schema.json';
const files = {
  [MANUAL]: { ...schemas[MANUAL], attributes: { ...schemas[MANUAL].attributes, maker: { type: 'string' } } },
};

describe.each(dialects)('on %s', (dialect) => {
  let site, call, create, read, update;
  beforeAll(async () => {
    site = await startSite({ dialect, files });
    ({ call, create, read, update } = site.full);
  });
  afterAll(() => site?.stop());

  async function all(name, args, agent = site.full) {
    const rows = [];
    for (let cursor, page; !page || cursor; cursor = page.nextCursor)
      rows.push(...(page = await agent.call(name, { ...args, cursor })).results);
    return rows;
  }

  test('a page that ends inside a document hides no row of the next, once that document is fixed', async () => {
    const ids = (await Promise.all(['A', 'B'].map((title) => create('post', { title, summary: 'Quokka' }))))
      .map(String)
      .sort();
    await update('post', ids[0], { summary: 'Quokka Quokka Quokka' });
    const args = { find: 'Quokka', pageSize: 2 };
    const { nextCursor: cursor } = await call('find_text', args);
    expect((await call('find_text', { ...args, cursor })).results.map((row) => row.documentId)).toEqual(ids);
    await update('post', ids[0], { summary: 'Fixed' });
    expect((await call('find_text', { ...args, cursor })).results).toMatchObject([{ documentId: ids[1] }]);
  });

  test('find_links gives each path, and broken links say what is wrong', async () => {
    const writer = await create('writer', { name: 'Ann' });
    const target = await create('post', { title: 'Target', slug: 'the-target', writer });
    const menu = { __component: 'parts.menu', entries: [{ url: '/other' }, { url: '/blog/the-target/' }] };
    const holder = await create('post', {
      title: 'Holder',
      body: 'See [it](https://example.com/blog/the-target#top), `/the-target` and [not](/not-the-target). ![](/uploads/gone.png)',
      content: '[here](/the-target)',
      sections: [menu, quote('Q', { by: writer })],
    });
    await call('publish_post', { documentId: holder });
    const places = (rows) => rows.map(({ type, title, path }) => `${type} ${title} ${path}`).sort();
    expect(places(await all('find_links', { type: 'post', documentId: target, pageSize: 2 }))).toEqual([
      'post Holder body',
      'post Holder content',
      'post Holder sections.0.entries.1.url',
      'writer Ann posts',
    ]);
    const ofWriter = { type: 'writer', documentId: writer };
    expect(await all('find_links', ofWriter)).toContainEqual({
      type: 'post',
      documentId: holder,
      title: 'Holder',
      path: 'sections.1.by',
      in: ['draft', 'published'],
    });
    const limited = await site.agent([grant('read', 'post', { fields: ['title', 'writer'] }), grant('read', 'writer')]);
    expect(places(await all('find_links', ofWriter, limited))).toEqual(['post Target writer']);

    const [first, second] = [await create('manual', { title: 'First' }), await create('manual', { title: 'Second' })];
    await update('manual', first, { sequel: second });
    await call('publish_manual', { documentId: first });
    const { data: set } = await call('create_change_set', { title: 'Delete' });
    await call('delete_writer', { documentId: writer, changeSet: set.id });
    const broken = async (more, agent) =>
      (await all('find_links', { broken: true, ...more }, agent))
        .map((row) => `${row.title} ${row.path} ${row.problem}`)
        .sort();
    expect(await broken()).toEqual(['First sequel unpublished', 'Holder body missing file']);
    expect(await broken({ changeSet: set.id, type: 'post' })).toEqual([
      'Holder body missing file',
      'Holder sections.1.by deleted',
      'Target writer deleted',
    ]);
    await call('merge_change_set', { id: set.id });
    const noWriters = await site.agent([grant('read', 'post', { fields: ['title', 'writer', 'sections'] })]);
    expect(await broken({}, noWriters)).toEqual([]);
  });

  test('replace_text renames across types, locales and marks, into a change set', async () => {
    const text = 'The **Aero** Desk, [Aero Desk](/aero-desk) and `Aero Desk`.';
    const post = await create('post', {
      title: 'Aero Desk',
      summary: 'Aero Desks, an aero desk',
      body: text,
      content: text,
      sections: [quote('Other'), { __component: 'parts.menu', entries: [{ label: 'Aero Desk', url: '/Aero Desk' }] }],
    });
    const manual = await create('manual', { title: 'Aero Desk, old' });
    await update('manual', manual, { title: 'Le Aero Desk' }, { locale: 'fr' });
    await update('manual', manual, { title: 'Aero Desk, new' });
    const rename = { find: 'Aero Desk', replace: 'Zephyr Desk' };
    const preview = await all('find_text', { ...rename, pageSize: 4 });
    expect(preview.filter(({ skipped }) => skipped).map(({ path, skipped }) => `${path} ${skipped}`)).toEqual([
      'summary inside a word',
      'summary other case',
      'body code',
      'content code',
      'sections.1.entries.0.url url',
    ]);
    expect(preview).toContainEqual(expect.objectContaining({ locale: 'fr', path: 'title', text: 'Le ⟦Aero Desk⟧' }));

    const done = await call('replace_text', rename);
    expect(done).toMatchObject({ documents: 2, replaced: preview.length - 5, skipped: 5 });
    expect((await read('post', post)).title).toBe('Aero Desk');
    await call('merge_change_set', { id: done.changeSet });
    const renamed = 'The **Zephyr** Desk, [Zephyr Desk](/aero-desk) and `Aero Desk`.';
    expect(await read('post', post, { richText: 'markdown' })).toMatchObject({
      title: 'Zephyr Desk',
      slug: 'aero-desk',
      body: renamed,
      content: expect.stringContaining(renamed),
      sections: [{ text: 'Other' }, { entries: [{ label: 'Zephyr Desk', url: '/Aero Desk' }] }],
    });
    // The French title was out of date before, and the new name does not change that.
    expect(await all('list_translations', { state: 'outdated' })).toMatchObject([
      { documentId: manual, outdated: 'fr' },
    ]);
    await call('delete_manual', { documentId: manual, locale: 'fr' });
  });

  test('a rename keeps to what its caller may read and change, and goes on past a document that refuses it', async () => {
    const [short, long] = [
      await create('post', { title: 'Kiln', summary: 'Kiln', secret: 'Kiln' }),
      await create('post', { title: 'Kiln'.padEnd(80, '.') }),
    ];
    const agent = await site.agent([
      grant('read', 'post', { fields: ['title', 'summary'] }),
      grant('update', 'post', { fields: ['title'] }),
      { action: 'mcp:propose-only' },
    ]);
    const rename = { find: 'Kiln', replace: 'Kiln Pro' };
    const preview = await all('find_text', rename, agent);
    expect(preview.map(({ path, skipped = '' }) => `${path}${skipped}`).sort()).toEqual([
      'summaryno permission',
      'title',
      'title',
    ]);
    const done = await agent.call('replace_text', rename);
    expect(done).toMatchObject({
      replaced: 1,
      skipped: 1,
      failed: [{ documentId: long, error: expect.stringMatching(/title/) }],
    });
    expect(await read('post', short, { changeSet: done.changeSet })).toMatchObject({
      title: 'Kiln Pro',
      summary: 'Kiln',
      secret: 'Kiln',
    });
    expect(await agent.call('replace_text', { ...rename, except: [long] })).toMatchObject({
      replaced: 0,
      changeSet: done.changeSet,
    });
  });

  test('a field that the locales share is replaced once', async () => {
    const documentId = await create('manual', { maker: 'Vise' });
    await update('manual', documentId, { title: 'Vise' }, { locale: 'fr' });
    const rename = { find: 'Vise', replace: 'Vise & Vise' };
    expect(await all('find_text', rename)).toMatchObject([
      { path: 'maker', shared: true },
      { path: 'title', locale: 'fr' },
    ]);
    const { changeSet, replaced } = await call('replace_text', rename);
    expect([replaced, (await read('manual', documentId, { changeSet, locale: 'fr' })).maker]).toEqual([
      2,
      'Vise & Vise',
    ]);
  });

  test('a large rename goes on as a job, and replaces each match once', async () => {
    const code = 'for (const name of input.names) await tools.createTopic({ data: { name } })';
    await call('execute', { code, input: { names: Array.from({ length: 215 }, (_, index) => `Lathe ${index}`) } });
    const agent =
      dialect === 'sqlite' ? site.full : await site.agent([{ action: '*' }, { action: 'mcp:propose-only' }]);
    const { jobId, changeSet } = await agent.call('replace_text', {
      find: 'Lathe',
      replace: 'Lathe and Lathe',
      type: 'topic',
    });
    const { result } = await agent.call('job_status', { jobId, wait: 50 });
    expect(result).toMatchObject({ changeSet, documents: 215, replaced: 215 });
    const found = await call('list_topic', { changeSet, filters: { name: { $startsWith: 'Lathe and Lathe ' } } });
    expect(found.pagination.total).toBe(215);
    const hits = new Set();
    for (let page = 1; page <= 5; page++)
      for (const { id } of (await call('search', { query: 'lathe', limit: 50, page })).results) hits.add(id);
    expect(hits.size).toBe(215);
  }, 90_000);

  test('translations are listed, confirmed, and published together', async () => {
    const documentId = await create('manual', { title: 'Sand it' });
    const own = async () =>
      (await all('list_translations', { pageSize: 1 })).filter((row) => row.documentId === documentId);
    expect(await own()).toEqual([
      { type: 'manual', documentId, title: 'Sand it', sourceLocale: 'en', missing: ['fr'] },
    ]);
    await update('manual', documentId, { title: 'Poncez' }, { locale: 'fr' });
    await update('manual', documentId, { title: 'Sand it well' });
    expect(await own()).toMatchObject([
      { outdated: 'fr', changes: [{ path: 'title', before: 'Sand it', after: 'Sand it well' }] },
    ]);
    await call('confirm_translation', { type: 'manual', documentId, locale: 'fr' });
    expect(await own()).toEqual([]);

    await site.control('locale', { code: 'de' });
    await expect(call('publish_manual', { documentId, locales: ['de', 'en'] })).rejects.toThrow(
      /No locale was published.*"de"/,
    );
    expect((await read('manual', documentId)).status).toBe('draft');
    const dryRun = await call('publish_manual', { documentId, locales: ['*'], dryRun: true });
    expect(dryRun.alsoChanges).toMatchObject([{ locale: 'fr', action: 'publish' }]);
    expect((await call('publish_manual', { documentId, locales: ['*'] })).locales).toEqual(['en', 'fr']);
    expect((await read('manual', documentId, { locale: 'fr' })).status).toBe('published');
  });

  test('list_changes names people and tokens, and counts only what the caller may read', async () => {
    const since = new Date().toISOString();
    const other = await site.agent([{ action: '*' }], { name: 'night shift', adminUserOwner: 2 });
    const [mine, theirs] = [await create('post', { title: 'Mine' }), await other.create('post', { title: 'Theirs' })];
    await other.update('post', theirs, { summary: 'S' });
    await other.call('delete_writer', { documentId: await other.create('writer', { name: 'Gone' }) });
    const by = [{ user: 'Second', token: 'night shift' }];
    expect((await call('list_changes', { since })).totals).toMatchObject({
      documents: 3,
      byType: { post: 2, writer: 1 },
    });
    await expect(call('list_changes', { since: '2026-02-31' })).rejects.toThrow('"since" must be');
    expect(await all('list_changes', { since, pageSize: 1 })).toMatchObject([
      { type: 'writer', title: 'Gone', actions: { create: 1, delete: 1 }, by },
      { documentId: theirs, fields: ['summary'], by },
      { documentId: mine, by: [{ user: 'First' }] },
    ]);
    const author = await site.agent([grant('read', 'post', {}, ['admin::is-creator'])]);
    const seen = await author.call('list_changes', { since });
    expect(seen).toMatchObject({
      totals: { documents: 1, by: [{ user: 'First', changes: 1 }] },
      results: [{ title: 'Mine' }],
    });
    await expect(call('list_changes', { since: 'monday' })).rejects.toThrow(/ISO date/);
  });

  test('errors say what works instead', async () => {
    await expect(call('list_manual', { locale: '*' })).rejects.toThrow(/one locale.*Give one of: .*fr/);
    const documentId = await create('post', { title: 'Zone', sections: [quote('A'), quote('The colour')] });
    const replaceText = [{ path: '/sections', find: 'colour', replace: 'color' }];
    await expect(call('update_post', { documentId, replaceText })).rejects.toThrow(/is a list.*\/sections\/1\/text/);
  });
});

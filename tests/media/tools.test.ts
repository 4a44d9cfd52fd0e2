import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { CREATE, image, READ, startSite, UPDATE } from './site.ts';

const names = (items) => items.map(({ name }) => name).sort();

describe.each(dialects)('the media tools on %s', (dialect) => {
  let site, call, put, tools;
  const folder = async (name, parent?) => (await call('create_folder', { name, parent })).data;
  const stored = (type, id) =>
    site.run((strapi, uid, where) => strapi.db.query(uid).findOne({ where }), `plugin::upload.${type}`, { id });
  beforeAll(async () => {
    site = await startSite({ dialect });
    ({ call, put, tools } = await site.agent());
  });
  afterAll(() => site.stop());

  test('a token sees the tools that its permissions allow', async () => {
    expect(tools).toHaveLength(14);
    expect(JSON.stringify(tools).length).toBeLessThan(18_000);
    expect(names(tools.filter(({ annotations }) => annotations.readOnlyHint))).toEqual(
      names((await site.agent([READ])).tools),
    );
    const uploader = await site.agent([CREATE]);
    expect(names(uploader.tools)).toEqual(['media_create_folder', 'media_upload']);
    expect(await site.served((await uploader.put('drop.txt')).url)).toBe('drop.txt');
    expect((await site.agent([UPDATE])).tools).toEqual([]);
  });

  test('base64 is taken in its usual spellings, and refused when damaged', async () => {
    const png = await image(30, 20).png().toBuffer();
    const plain = png.toString('base64');
    for (const base64 of [
      `data:image/png;base64,${plain}`,
      plain.replace(/.{20}/g, '$&\r\n'),
      png.toString('base64url'),
    ])
      expect((await call('upload', { name: 'dot', base64, url: null })).data).toMatchObject({
        width: 30,
        ext: '.png',
        folder: null,
      });
    await expect(call('upload', { name: 'a.txt', base64: 'plain text, really!' })).rejects.toThrow('not valid base64');
    await expect(call('upload', { base64: plain })).rejects.toThrow('name is needed');
    await expect(call('upload', { name: 'a.txt' })).rejects.toThrow('either url or base64');
  });

  test('assets are listed, changed and moved', async () => {
    const home = await folder('Reports');
    const first = await put('Q1 Report.csv', 'a,b', { folder: home.id, caption: 'First' });
    const second = await put('q2 report.txt');
    expect(await call('get_asset', { id: first.id })).toEqual({ data: first });
    expect(first.folder).toEqual({ id: home.id, name: 'Reports' });
    const list = async (args) => (await call('list_assets', { name: 'REPORT', ...args })).results;
    expect(await list({})).toEqual([second, first]);
    expect(await list({ folderId: null })).toEqual([second]);
    expect(await list({ folderId: home.id, mime: 'text' })).toEqual([first]);
    expect(await list({ mime: 'text/CSV' })).toEqual([first]);

    expect(await call('update_asset', { id: first.id, alternativeText: 'Alt', caption: null })).toMatchObject({
      data: { alternativeText: 'Alt', caption: 'First' },
      unchanged: ['caption'],
    });
    expect((await call('update_asset', { id: first.id, caption: '' })).data.caption).toBe('');
    expect(await call('move_assets', { ids: [second.id, 99_999], folder: home.id })).toMatchObject({
      destinationFolder: { id: home.id },
      moved: [{ id: second.id, url: second.url, folder: { id: home.id } }],
      failed: [{ id: 99_999 }],
    });
    expect((await call('move_assets', { ids: [first.id], folder: null })).moved[0].folder).toBeNull();
  });

  test('long texts are left out of a list that would be too large', async () => {
    for (let index = 0; index < 12; index++) await put('wordy.txt', 'x', { caption: 'c'.repeat(10_000) });
    const { results, omitted } = await call('list_assets', { name: 'wordy' });
    expect([results.length, omitted.fields]).toEqual([12, ['caption']]);
  });

  test('folders nest, move with their contents, and refuse loops and twins', async () => {
    const [a, b] = [await folder('A'), await folder('B')];
    const inner = await folder('Inner', a.id);
    const file = await put('deep.txt', 'x', { folder: inner.id });
    await expect(call('move_folder', { id: a.id, parent: inner.id })).rejects.toThrow('into itself');
    await expect(call('rename_folder', { id: a.id, name: 'B' })).rejects.toThrow('already');
    await expect(folder('a/b')).rejects.toThrow('slash');
    expect((await call('move_folder', { id: a.id, parent: b.id })).data.parent).toEqual({ id: b.id, name: 'B' });
    await call('rename_folder', { id: inner.id, name: 'Deep' });
    expect((await call('list_folders')).data).toContainEqual({
      id: b.id,
      name: 'B',
      children: [{ id: a.id, name: 'A', children: [{ id: inner.id, name: 'Deep', children: [] }] }],
    });
    const pathIds = await Promise.all([b, a, inner].map(async ({ id }) => (await stored('folder', id)).pathId));
    expect((await stored('file', file.id)).folderPath).toBe(`/${pathIds.join('/')}`);
    const raced = await Promise.allSettled(Array.from({ length: 6 }, () => folder('Raced')));
    expect(raced.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
  });

  test('a deleted asset is not served, and comes back with its links', async () => {
    const asset = await put('cover.png', await image(600, 600).png().toBuffer());
    const { formats } = await stored('file', asset.id);
    const { documentId } = await site.run(
      (strapi, cover) => strapi.documents('api::post.post').create({ data: { cover }, status: 'published' }),
      asset.id,
    );
    const state = async () => [
      (await site.download(asset.url)).status,
      (await site.download(formats.small.url)).status,
      (
        await site.run((strapi, params) => strapi.documents('api::post.post').findOne(params), {
          documentId,
          status: 'published',
          populate: 'cover',
        })
      ).cover?.id,
    ];
    expect(await call('delete_assets', { ids: [asset.id] })).toEqual({
      dryRun: true,
      deleted: [asset],
      failed: [],
      totalFileNumber: 1,
    });
    expect(await state()).toEqual([200, 200, asset.id]);
    for (const _round of [1, 2]) {
      await call('delete_assets', { ids: [asset.id], dryRun: false });
      expect(await state()).toEqual([404, 404, undefined]);
      expect((await call('list_deleted', { name: 'COVER' })).results).toMatchObject([{ kind: 'asset', id: asset.id }]);
      await call('restore', { assetIds: [asset.id] });
      expect(await state()).toEqual([200, 200, asset.id]);
    }
    expect((await call('list_deleted', { name: 'cover' })).results).toEqual([]);
    const kept = site.stored().filter((name) => name.startsWith('.retained/'));
    expect(kept).toHaveLength(3);
    for (const name of [kept[0], kept[0].replace('.', '%2e')]) expect(await site.served(`/uploads/${name}`)).toBe(404);
  });

  test('a deleted folder comes back with what was deleted with it', async () => {
    const top = await folder('Trip');
    const day = await folder('Trip day', top.id);
    const [kept, early] = [
      await put('trip-kept.txt', 'kept', { folder: day.id }),
      await put('trip-early.txt', 'x', { folder: day.id }),
    ];
    await call('delete_assets', { ids: [early.id], dryRun: false });
    await expect(call('delete_folder', { ids: [top.id, 99_999], dryRun: false })).rejects.toThrow(
      'Nothing was deleted',
    );
    const counts = { totalFolderNumber: 2, totalFileNumber: 1 };
    expect(await call('delete_folder', { ids: [top.id] })).toMatchObject({ dryRun: true, ...counts });
    expect(await call('delete_folder', { ids: [top.id], dryRun: false })).toMatchObject(counts);
    expect(await site.served(kept.url)).toBe(404);
    const page = await call('list_deleted', { name: 'trip', limit: 3 });
    expect(await call('list_deleted', { name: 'trip', limit: 3, cursor: page.next })).toEqual({
      results: [expect.objectContaining({ id: early.id })],
    });

    await folder('Trip');
    expect(names((await call('restore', { folderIds: [top.id] })).folders)).toEqual(['Trip (1)', 'Trip day']);
    expect([await site.served(kept.url), await site.served(early.url)]).toEqual(['kept', 404]);

    await call('delete_folder', { ids: [top.id], dryRun: false });
    await expect(call('restore', { assetIds: [early.id, 99_999] })).rejects.toThrow('Nothing was restored');
    expect(await call('restore', { assetIds: [early.id] })).toMatchObject(counts);
    expect((await call('get_asset', { id: early.id })).data.folder.id).toBe(day.id);
  });

  test('a folder is restored although another has taken its path', async () => {
    const { id } = await folder('Before');
    const { pathId, path } = await stored('folder', id);
    await call('delete_folder', { ids: [id], dryRun: false });
    const other = await site.run((strapi, data) => strapi.db.query('plugin::upload.folder').create({ data }), {
      name: 'Imported',
      pathId,
      path,
    });
    const file = await put('imported.txt', 'x', { folder: other.id });
    await call('restore', { folderIds: [id] });
    expect((await stored('folder', id)).path).toBe(path);
    expect((await stored('file', file.id)).folderPath).toBe(`/${(await stored('folder', other.id)).pathId}`);
  });

  test('restore_revision undoes a replacement', async () => {
    const { id, documentId, url } = await site.upload('terms.txt', 'first');
    await site.upload('terms.txt', 'second', { query: `?id=${id}` });
    const type = 'plugin::upload.file';
    const onPosts = (verb) => ({ action: `plugin::content-manager.explorer.${verb}`, subject: 'api::post.post' });
    const editor = await site.agent([READ, CREATE, UPDATE, onPosts('read'), onPosts('update')]);
    const [{ previousId }] = (await editor.call('list_revisions', { type, documentId })).results;
    await editor.call('restore_revision', { type, revisionId: previousId });
    expect(await until(async () => (await site.served(url)) === 'first')).toBe(true);
  });

  test('a permission’s condition holds in every tool', async () => {
    const own = (action) => ({ action, conditions: ['admin::is-creator'] });
    const [author, reader] = [
      await site.agent([own(READ), CREATE, own(UPDATE)]),
      await site.agent([READ, CREATE, own(UPDATE)]),
    ];
    const shared = (await author.call('create_folder', { name: 'Shared' })).data;
    const [mine, theirs, gone] = [
      await author.put('mine.txt'),
      await put('theirs.txt', 'x', { folder: shared.id }),
      await put('gone.txt'),
    ];
    await call('delete_assets', { ids: [gone.id], dryRun: false });
    expect((await author.call('list_assets')).results).toEqual([mine]);
    expect((await author.call('list_deleted')).results).toEqual([]);
    await expect(author.call('get_asset', { id: theirs.id })).rejects.toThrow('no file');
    await expect(author.call('update_asset', { id: theirs.id, name: 'x' })).rejects.toThrow('no file');
    await expect(author.call('restore', { assetIds: [gone.id] })).rejects.toThrow('No deleted file');
    for (const dryRun of [true, false]) {
      await expect(author.call('delete_folder', { ids: [shared.id], dryRun })).rejects.toThrow('may not delete');
      expect(await reader.call('delete_assets', { ids: [theirs.id], dryRun })).toMatchObject({
        deleted: [],
        failed: [{ reason: expect.stringContaining('may not') }],
      });
    }
    expect(await site.served(theirs.url)).toBe('x');
    await author.call('delete_assets', { ids: [mine.id], dryRun: false });
    expect((await author.call('restore', { assetIds: [mine.id] })).totalFileNumber).toBe(1);
  });
});

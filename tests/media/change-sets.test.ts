import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { dialects } from '../support/databases.ts';
import { CREATE, image, READ, startSite, UPDATE } from './site.ts';

const names = (items) => items.map(({ name }) => name).sort();

describe.each(dialects)('files in a change set on %s', (dialect) => {
  let site, live;
  const sweep = () => site.run((strapi) => strapi.service('plugin::upload.retention').sweep());
  const listed = async ({ call }, name, more = {}) => (await call('list_assets', { name, ...more })).results;
  const inTrash = async ({ call }, name) => names((await call('list_deleted', { name })).results);
  /** This puts all that is retained past the retention period. */
  async function expire() {
    await site.run((strapi) => strapi.db.write('update mortise_media_versions set changed_at = 1'));
    await sweep();
  }

  async function openSet() {
    const { id } = (await live.tool('create_change_set', { title: 'Launch' })).data;
    const code = (work, ...args) =>
      site.run(
        (strapi, set, source, given) =>
          strapi.content.changeSets.run(set, () =>
            process.getBuiltinModule('vm').runInThisContext(source)(strapi, ...given),
          ),
        id,
        String(work),
        args,
      );
    return {
      id,
      code,
      call: (name, args?) => live.call(name, { ...args, changeSet: id }),
      put: (name, content = name, more = {}) => live.put(name, content, { ...more, changeSet: id }),
      end: (verb) => live.tool(`${verb}_change_set`, { id }),
      replace: (file, name, content) =>
        code(
          (strapi, fileId, originalFilename, base64) => {
            const filepath = `${strapi.dirs.app.root}/incoming`;
            process.getBuiltinModule('fs').writeFileSync(filepath, base64, 'base64');
            return strapi.service('plugin::upload.upload').replace(fileId, { file: { filepath, originalFilename } });
          },
          file.id,
          name,
          Buffer.from(content).toString('base64'),
        ),
    };
  }

  beforeAll(async () => {
    site = await startSite({ dialect });
    live = await site.agent();
  });
  afterAll(() => site.stop());

  test('an upload is listed only in its set, can be previewed, and goes when the set is discarded', async () => {
    const [before, set] = [site.stored(), await openSet()];
    const file = await set.put('new.png', await image(800, 400).png().toBuffer());
    expect([await listed(live, 'new.png'), await listed(set, 'new.png')]).toEqual([[], [file]]);
    expect((await site.rest(`/files/${file.id}`)).status).toBe(404);
    expect((await sharp(await (await site.download(`${file.url}?w=400`)).arrayBuffer()).metadata()).width).toBe(400);
    await set.replace(file, 'new.png', await image(20, 20).png().toBuffer());
    await set.end('discard');
    expect([await site.served(file.url), site.stored()]).toEqual([404, before]);
  });

  test('a dropped upload goes, a merged one stays, and a revert moves it to the trash', async () => {
    const set = await openSet();
    const [kept, dropped, deleted] = [await set.put('kept.txt'), await set.put('drop.txt'), await set.put('gone.txt')];
    const { documentId } = await set.code(
      (strapi, id) => strapi.service('plugin::upload.upload').findOne(id),
      dropped.id,
    );
    await live.tool('drop_change_set_change', { id: set.id, type: 'plugin-upload_file', documentId });
    expect(await site.served(dropped.url)).toBe(404);
    await set.call('delete_assets', { ids: [deleted.id], dryRun: false });
    await set.end('merge');
    expect([await site.served(kept.url), await site.served(deleted.url)]).toEqual(['kept.txt', 404]);
    await set.end('revert');
    expect([await site.served(kept.url), await inTrash(live, 'kept')]).toEqual([404, ['kept.txt']]);
    await live.call('restore', { ids: [kept.id] });
    expect(await site.served(kept.url)).toBe('kept.txt');
  });

  test.each([
    ['prices.txt', true],
    ['prices.csv', false],
  ])(
    'a replacement by %s goes live at the merge, and a revert has the old bytes at any age',
    async (name, keepsUrl) => {
      const [file, set] = [await live.put('prices.txt', 'old'), await openSet()];
      await set.replace(file, name, 'first try');
      const { url: previewUrl } = await set.replace(file, name, 'new');
      expect([await site.served(file.url), await site.served(previewUrl)]).toEqual(['old', 'new']);
      const view = async ({ call }) => (await call('view_asset', { id: file.id })).text;
      expect([await view(live), await view(set)]).toEqual(['old', 'new']);
      await expire();
      await set.end('merge');
      const { url } = (await live.call('get_asset', { id: file.id })).data;
      expect([url === file.url, await site.served(url), await site.served(previewUrl)]).toEqual([
        keepsUrl,
        'new',
        'new',
      ]);
      await expire();
      await set.end('revert');
      expect(await site.served(file.url)).toBe('old');
      expect(await site.served(url)).toBe(keepsUrl ? 'old' : 404);
    },
  );

  test('documents read in a set show its replaced image, in media fields and in rich text', async () => {
    const png = (width) => image(width, 300).png().toBuffer();
    const [file, set] = [await live.put('hero.png', await png(600)), await openSet()];
    const data = { cover: file.id, notes: `![](${file.url})` };
    const { documentId } = await site.run((strapi, given) => strapi.documents('api::post.post').create(given), {
      data,
    });
    const before = site.stored();
    await set.replace(file, 'hero.png', await png(900));
    const { cover, notes } = await set.code(
      (strapi, id) =>
        strapi
          .documents('api::post.post')
          .findOne({ documentId: id, populate: { cover: { fields: ['url', 'formats'] } } }),
      documentId,
    );
    const widthAt = async (url) => (await sharp(await (await site.download(url)).arrayBuffer()).metadata()).width;
    const urls = [file.url, cover.url, `${cover.url}?w=700`, cover.formats.medium.url];
    expect(await Promise.all(urls.map(widthAt))).toEqual([600, 900, 700, 750]);
    expect(notes).toBe(`![](${cover.url})`);
    await expect(set.replace(file, 'words.txt', 'words')).rejects.toThrow('does not take text/plain');
    await set.end('discard');
    expect([await widthAt(cover.url), site.stored()]).toEqual([600, before]);
  });

  test('a set has a trash of its own, and keeps the bytes of what it restores', async () => {
    const { id: folder } = (await live.call('create_folder', { name: 'Bin folder' })).data;
    const [inside, old] = [await live.put('bin-a.txt', 'a', { folder }), await live.put('bin-b.txt', 'b')];
    await live.call('delete_assets', { ids: [old.id], dryRun: false });
    const set = await openSet();
    await set.call('delete_folder', { ids: [folder], dryRun: false });
    expect(await inTrash(set, 'bin')).toEqual(['Bin folder', 'bin-a.txt', 'bin-b.txt']);
    await set.call('restore', { folderIds: [folder] });
    expect(names(await listed(set, 'bin', { folderId: folder }))).toEqual(['bin-a.txt']);
    await set.call('delete_assets', { ids: [inside.id], dryRun: false });
    const [restored] = (await set.call('restore', { ids: [old.id] })).assets;
    expect([await inTrash(live, 'bin'), await inTrash(set, 'bin')]).toEqual([['bin-b.txt'], ['bin-a.txt']]);
    expect(await Promise.all([inside, old, restored].map(({ url }) => site.served(url)))).toEqual(['a', 404, 'b']);
    await expire();
    await set.end('merge');
    expect([await site.served(inside.url), await site.served(old.url)]).toEqual([404, 'b']);
    expect(await inTrash(live, 'bin')).toEqual(['bin-a.txt']);
    await set.end('revert');
    expect([await site.served(inside.url), await site.served(old.url)]).toEqual(['a', 404]);
  });

  test('bytes that no merge has taken expire as usual', async () => {
    const before = site.stored();
    const [file, set] = [await live.put('short.txt'), await openSet()];
    await set.call('update_asset', { id: file.id, caption: 'Staged' });
    await set.end('merge');
    await live.call('delete_assets', { ids: [file.id], dryRun: false });
    await expire();
    expect(site.stored().filter((name) => !before.includes(name))).toEqual([]);
  });

  test('folders of several sets merge side by side, but never into a loop or under one name', async () => {
    const make = async ({ call }, name) => (await call('create_folder', { name })).data.id;
    const [one, two, three] = [await openSet(), await openSet(), await openSet()];
    const [a, b] = [await make(one, 'A'), await make(two, 'B'), await make(three, 'A'), await make(live, 'C')];
    await Promise.all([one.end('merge'), two.end('merge')]);
    await expect(three.end('merge')).rejects.toThrow('Another folder named "A"');
    const set = await openSet();
    await set.call('move_folder', { id: a, parent: b });
    await live.call('move_folder', { id: b, parent: a });
    await expect(set.end('merge')).rejects.toThrow('inside itself');
  });

  test('paths follow the folders, whichever side moved them, through a merge and its revert', async () => {
    const make = async ({ call }, name, parent?) => (await call('create_folder', { name, parent })).data.id;
    const [top, movedLive, movedInSet] = [await make(live, 'Top'), await make(live, 'L'), await make(live, 'S')];
    const [shifted, set] = [await live.put('shifted.txt', 'x', { folder: movedLive }), await openSet()];
    await set.put('deep.txt', 'x', { folder: await make(set, 'Inner', movedLive) });
    await set.put('staged.txt', 'x', { folder: movedLive });
    await set.code(
      (strapi, id, folder) => strapi.service('plugin::upload.upload').updateFileInfo(id, { folder }),
      shifted.id,
      top,
    );
    await set.call('move_folder', { id: movedInSet, parent: top });
    await live.call('move_folder', { id: movedLive, parent: top });
    await live.put('later.txt', 'x', { folder: await make(live, 'Later', movedInSet) });
    const doomed = await make(live, 'Doomed');
    await set.code((strapi, id) => strapi.service('plugin::upload.folder').deleteByIds([id]), doomed);
    await live.put('left.txt', 'x', { folder: doomed });
    await live.put('left-deep.txt', 'x', { folder: await make(live, 'Left', doomed) });
    async function misplaced(strapi) {
      const folders = await strapi.db.query('plugin::upload.folder').findMany({ populate: ['parent'] });
      const files = await strapi.db.query('plugin::upload.file').findMany({ populate: ['folder'] });
      return [
        ...folders.filter(({ path, pathId, parent }) => path !== `${parent?.path ?? ''}/${pathId}`),
        ...files.filter(({ folderPath, folder }) => folderPath !== (folder?.path ?? '/')),
      ];
    }
    for (const verb of ['merge', 'revert']) {
      await set.end(verb);
      expect(await site.run(misplaced)).toEqual([]);
    }
  });

  test('the filter by use sees the site as the set would leave it', async () => {
    const [freed, shown, taken] = [
      await live.put('use-1.txt'),
      await live.put('use-2.txt'),
      await live.put('use-3.txt'),
    ];
    const create = (strapi, data) => strapi.documents('api::post.post').create({ data });
    const { documentId } = await site.run(create, { cover: freed.id, notes: `![](${shown.url})` });
    const set = await openSet();
    await set.code((strapi, id) => strapi.documents('api::post.post').delete({ documentId: id }), documentId);
    await set.code(create, { notes: `![](${taken.url})` });
    expect(names(await listed(live, 'use-', { used: false }))).toEqual(['use-3.txt']);
    expect(names(await listed(set, 'use-', { used: false }))).toEqual(['use-1.txt', 'use-2.txt']);
  });

  test('a proposer changes no live file by any tool or signed URL', async () => {
    const { id: folder } = (await live.call('create_folder', { name: 'Live' })).data;
    const [file, trashed] = [await live.put('live.txt', 'live', { folder }), await live.put('trashed.txt')];
    await live.call('delete_assets', { ids: [trashed.id], dryRun: false });
    const state = async () => [
      ...(await Promise.all(['list_assets', 'list_folders', 'list_deleted'].map((name) => live.call(name)))),
      await site.served(file.url),
      await site.served(trashed.url),
    ];
    const before = await state();
    const proposer = await site.agent([READ, CREATE, UPDATE, 'mcp:propose-only']);
    const calls = {
      upload: { name: 'signed.txt', signedUrl: true },
      create_folder: { name: 'Proposed' },
      update_asset: { id: file.id, name: 'renamed.txt' },
      rename_folder: { id: folder, name: 'Renamed' },
      move_folder: { id: folder, parent: null },
      move_assets: { ids: [file.id], folder: null },
      restore: { ids: [trashed.id] },
      delete_assets: { ids: [file.id], dryRun: false },
      delete_folder: { ids: [folder], dryRun: false },
    };
    const writers = names(live.tools.filter(({ annotations }) => !annotations.readOnlyHint));
    expect(Object.keys(calls).map((name) => `media_${name}`)).toEqual(expect.arrayContaining(writers));
    const replies = [];
    for (const [name, args] of Object.entries(calls)) replies.push(await proposer.call(name, args));
    const [{ uploadUrl, changeSet }, late] = [replies[0], await proposer.call('upload', calls.upload)];
    expect(replies.map((reply) => reply.changeSet)).toEqual(replies.map(() => changeSet));
    expect(await (await fetch(uploadUrl, { method: 'PUT', body: 'signed' })).json()).toMatchObject({ changeSet });
    expect(names(await listed(proposer, 'signed'))).toEqual(['signed.txt']);
    expect(await state()).toEqual(before);
    await proposer.tool('discard_change_set', { id: changeSet });
    expect((await fetch(late.uploadUrl, { method: 'PUT', body: 'late' })).status).toBe(409);
    expect(await state()).toEqual(before);
  });

  test('erasing a file removes the bytes that sets have of it', async () => {
    const before = site.stored();
    const [file, set] = [await site.upload('secret.txt'), await openSet()];
    await set.replace(file, 'secret.txt', 'another secret');
    expect(await site.app.cli(['erase', 'file', file.documentId, '--force'])).toMatchObject({ code: 0, stderr: '' });
    expect(site.stored().filter((name) => !before.includes(name))).toEqual([]);
  });
});

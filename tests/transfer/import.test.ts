import fs from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { startApp } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import {
  altered,
  create,
  fileOf,
  importInto,
  mustImport,
  pack,
  STRAPI_ARCHIVE,
  STRAPI_GZIP,
  STRAPI_TAR,
  stateOf,
  strapiAnswers,
  untar,
  uploadsOf,
  webhooksOf,
} from './archives.ts';
import { answersOf, call, files, run, uid } from './workshop.ts';

const FILE = 'plugin::upload.file';
const expected = strapiAnswers();

describe.each(dialects)('mortise import on %s', (dialect) => {
  let app;
  const revisionsOf = (documentId) =>
    run(app, (strapi, documentId) => strapi.content.revisions.list({ documentId }), documentId);
  const served = async (url) => Buffer.from(await (await app.fetch(url)).arrayBuffer());
  beforeAll(async () => void (app = await startApp({ files, dialect })));
  afterAll(() => app.stop());

  test('gives the answers that Strapi gave, with its files, settings and webhooks', async () => {
    const { stdout, stderr } = await mustImport(app, STRAPI_ARCHIVE);
    expect(stderr).toMatch(/Importing entries: \d+ of \d+/);
    expect(stdout).toMatch(/plugin::upload.file +3/);
    expect(stdout).not.toContain('Note');
    expect(await answersOf(app)).toEqual(expected);
    const entries = await untar(STRAPI_TAR);
    const urls = expected.files.flatMap((file) => [file, ...Object.values(file.formats ?? {})]).map(({ url }) => url);
    expect(urls).toHaveLength(5);
    for (const url of urls) expect(await served(url)).toEqual(entries[`assets${url}`]);
    const shop = (strapi) =>
      strapi.store({ type: 'plugin', name: 'shop', environment: 'production' }).get({ key: 'currency' });
    expect(await run(app, shop)).toEqual({ code: 'EUR' });
    expect(await webhooksOf(app)).toMatchObject([
      {
        name: 'Rebuild',
        url: 'https://example.com/hook',
        headers: { 'X-Site': 'workshop' },
        events: ['entry.publish'],
      },
    ]);
  });

  test('new documents get ids above the imported ones, and PostgreSQL has statistics', async () => {
    const analyzed = `select count(*) as n from pg_stats where tablename = 'books' and attname = 'id'`;
    expect(dialect === 'sqlite' || (await run(app, ({ db }, sql) => db.select(sql), analyzed))[0].n > 0).toBe(true);
    const highest = Math.max(...expected['writer draft '].map(({ id }) => id));
    expect((await create(app, 'writer', { name: 'New' })).id).toBeGreaterThan(highest);
  });

  test('what it replaces can be restored, even when its id has gone to another', async () => {
    const mine = await create(app, 'review', { name: 'Only here' });
    await mustImport(
      app,
      await altered(({ entities }) =>
        entities.push({ type: uid('review'), id: mine.id, data: { documentId: 'other', name: 'Other' } }),
      ),
    );
    expect(await call(app, uid('review'), 'findOne', { documentId: mine.documentId })).toBeNull();
    const [last] = await revisionsOf(mine.documentId);
    expect(last).toMatchObject({ action: 'delete', via: 'cli', source: 'import', callId: expect.any(String) });
    const restored = await call(app, uid('review'), 'restore', {
      documentId: mine.documentId,
      revisionId: last.revisionId,
    });
    expect(restored.name).toBe('Only here');
    expect(await call(app, uid('review'), 'findOne', { documentId: 'other' })).toMatchObject({
      id: mine.id,
      name: 'Other',
    });
  });

  test('a version from before the import never matches again, and a webhook keeps its identity', async () => {
    const [{ documentId }] = expected['writer draft '];
    const update = (params) =>
      call(app, uid('writer'), 'update', {
        documentId,
        data: { name: String(Math.random()) },
        withState: true,
        ...params,
      });
    const { version } = (await update({}))._state;
    const webhooks = await webhooksOf(app);
    await mustImport(app, STRAPI_GZIP);
    expect(await answersOf(app)).toEqual(expected);
    expect(await webhooksOf(app)).toEqual(webhooks);
    expect((await revisionsOf(documentId)).slice(0, 3).map(({ action }) => action)).toEqual([
      'import',
      'delete',
      'update',
    ]);
    await expect(update({ expectedVersion: version })).rejects.toThrow('has changed');
    expect((await update({}))._state.version).toBe(version + 2);
  });

  test('reads an export that was unpacked, edited on Windows and packed again', async () => {
    const entries = await untar(STRAPI_TAR);
    for (const name of [fileOf('entities'), fileOf('links')])
      entries[name] = `\uFEFF${String(entries[name]).replaceAll('\n', '\r\n')}\r\n`;
    entries['entities/._entities_00001.jsonl'] = '\0\u0005';
    const renamed = Object.entries(entries).map(([name, content]) => [`./${name}`, content]);
    await mustImport(app, await pack({ './': { type: 'directory' }, ...Object.fromEntries(renamed) }));
    expect(await answersOf(app)).toEqual(expected);
  });

  test('never overwrites other bytes at an address', async () => {
    const oak = expected.files.find(({ name }) => name === 'oak.png');
    const { stdout } = await mustImport(
      app,
      await altered(({ entries }) => (entries[`assets${oak.url}`] = 'other bytes')),
    );
    expect(stdout).toContain('new address');
    const { url, formats } = await call(app, FILE, 'findOne', { documentId: oak.documentId });
    expect(url).not.toBe(oak.url);
    expect(String(await served(url))).toBe('other bytes');
    expect(await served(formats.thumbnail.url)).toEqual(
      (await untar(STRAPI_TAR))[`assets${oak.formats.thumbnail.url}`],
    );
    await mustImport(app, STRAPI_TAR);
    expect(await answersOf(app)).toEqual(expected);
  });

  test('filters leave the rest of the site alone', async () => {
    const [writer, shelf] = [
      await create(app, 'writer', { name: 'Kept' }),
      await create(app, 'shelf', { name: 'Replaced' }),
    ];
    const names = async () => [
      (await call(app, uid('writer'), 'findOne', { documentId: writer.documentId }))?.name,
      (await call(app, uid('shelf'), 'findOne', { documentId: shelf.documentId }))?.name,
    ];
    const uploads = uploadsOf(app);
    const [lost] = Object.keys(uploads);
    fs.rmSync(path.join(app.dir, 'public/uploads', lost));
    await mustImport(app, STRAPI_TAR, '--only', 'config');
    expect(uploadsOf(app)).not.toHaveProperty([lost]);
    await mustImport(app, STRAPI_TAR, '--exclude', 'content,config');
    expect([await names(), uploadsOf(app)]).toEqual([['Kept', 'Replaced'], uploads]);
    await mustImport(app, STRAPI_TAR, '--only-content-types', uid('shelf'));
    expect(await names()).toEqual(['Kept', undefined]);
    expect((await answersOf(app))['shelf draft ']).toEqual(expected['shelf draft ']);
  });

  test('an archive without content empties nothing', async () => {
    const before = await answersOf(app);
    const { stdout } = await mustImport(
      app,
      await altered(({ entities, links }) => (entities.length = links.length = 0)),
    );
    expect(stdout).toContain(`Left ${uid('book')} as it was`);
    expect(await answersOf(app)).toEqual(before);
  });

  test("an archive that lacks a type leaves the site's links to it", async () => {
    await mustImport(app, STRAPI_TAR);
    const onlyBooks = await altered(({ entities }) =>
      entities.splice(0, Infinity, ...entities.filter(({ type }) => type === uid('book'))),
    );
    const { stdout } = await mustImport(app, onlyBooks, '--only-content-types', uid('book'));
    expect(stdout).toContain(`Kept this site's links of ${uid('book')}.cover`);
    const answers = await answersOf(app);
    for (const key of ['book draft en', 'book published en', 'book draft fr'])
      expect(answers[key]).toEqual(expected[key]);
  });

  test('a dry run reports the same as the import, and changes nothing', async () => {
    const archive = await altered(({ entries }) => (entries[`assets${expected.files[0].url}`] = 'other bytes'));
    const before = await stateOf(app);
    app.write({ 'dry.tar': archive });
    const dry = await app.cli(['import', '-f', 'dry.tar', '--dry-run']);
    expect(await stateOf(app)).toEqual(before);
    const lines = ({ stdout }) =>
      stdout
        .trim()
        .split('\n')
        .slice(1, -1)
        .map((line) => line.replace(/ +/g, ' '));
    expect(dry.stdout).toContain('Nothing was changed');
    expect(lines(dry)).toEqual(lines(await mustImport(app, archive)));
  });

  test('a replaced file is in the trash, even when its id has gone to another', async () => {
    await mustImport(app, STRAPI_TAR);
    const [{ id, name, url, documentId }] = expected.files;
    const bytes = await served(url);
    for (const other of ['first', 'second'])
      await mustImport(
        app,
        await altered(({ first }) =>
          Object.assign(first(FILE, (data) => data.name === name).data, {
            documentId: other,
            name: other,
            hash: other,
          }),
        ),
      );
    const { results } = await run(app, (strapi) => strapi.plugin('upload').service('trash').list());
    expect(results.slice(0, 2).map((item) => item.name)).toEqual(['first', name]);
    await run(
      app,
      (strapi, id) =>
        strapi
          .plugin('upload')
          .service('trash')
          .restore({ fileIds: [id] }),
      results[1].id,
    );
    expect(await served((await call(app, FILE, 'findOne', { documentId })).url)).toEqual(bytes);
    expect((await call(app, FILE, 'findOne', { documentId: 'second' })).id).toBe(id);
  });

  test.each([[[]], [['--merge']]])('a file that gets other bytes is in the trash, with the flags %j', async (flags) => {
    await mustImport(app, STRAPI_TAR);
    const { name, url, documentId } = expected.files[0];
    const bytes = await served(url);
    const trash = (method, params) =>
      run(app, (strapi, method, params) => strapi.plugin('upload').service('trash')[method](params), method, params);
    const newest = async () => (await trash('list', { name })).results;
    const current = async () => served((await call(app, FILE, 'findOne', { documentId })).url);
    // The second import finds the address unused, but must not take it from the file in the trash.
    for (const text of ['second', 'third'])
      await mustImport(app, await altered(({ entries }) => (entries[`assets${url}`] = text)), ...flags);
    expect(String(await current())).toBe('third');
    await trash('restore', { fileIds: [(await newest())[1].id] });
    expect([await current(), await served(url)]).toEqual([bytes, bytes]);
    await trash('restore', { fileIds: [(await newest())[0].id] });
    expect(String(await current())).toBe('third');
  });

  test('a merge adds and updates by document id, and deletes nothing', async () => {
    await mustImport(app, STRAPI_TAR);
    const same = await mustImport(app, STRAPI_TAR, '--merge');
    expect(same.stdout).not.toMatch(/added|updated/);
    expect(await answersOf(app)).toEqual(expected);

    const [edited, deleted] = expected['writer draft '];
    await call(app, uid('writer'), 'update', { documentId: edited.documentId, data: { name: 'Edited here' } });
    await call(app, uid('writer'), 'delete', { documentId: deleted.documentId });
    const target = await create(app, 'review', { name: 'Target' });
    const mine = await create(
      app,
      'review',
      { name: 'Mine', slug: 'taken', answer: target.documentId },
      { status: 'published' },
    );
    const folder = await run(app, (strapi) => strapi.plugin('upload').service('folder').create({ name: 'Mine' }));
    const archiveWith = (slug) =>
      altered(({ entities, links, configuration, first }) => {
        const data = { documentId: 'theirs', slug, publishedAt: '2024-01-01T00:00:00Z' };
        entities.push({ type: uid('review'), id: mine.id, data });
        entities.push({ type: uid('review'), id: 9000, data: { documentId: target.documentId, name: 'Target' } });
        links.push({
          left: { type: uid('review'), ref: mine.id, field: 'answer' },
          right: { type: uid('review'), ref: 9000 },
        });
        const { pathId, path: place } = folder;
        entities.push({
          type: 'plugin::upload.folder',
          id: 900,
          data: { documentId: 'theirs', name: 'Theirs', pathId, path: place },
        });
        for (const entity of entities) if (entity.type === uid('home')) entity.data.documentId = 'theirhome';
        first('plugin::i18n.locale').data.documentId = 'theirlocale';
        configuration.splice(
          configuration.findIndex(({ type }) => type === 'webhook'),
          1,
        );
      });
    const before = await stateOf(app);
    expect((await importInto(app, await archiveWith('taken'), '--merge')).stderr).toContain(
      'the document theirs has the slug "taken"',
    );
    expect(await stateOf(app)).toEqual(before);

    await mustImport(app, await archiveWith('free'), '--merge');
    const answers = await answersOf(app);
    expect(answers['writer draft '].map(({ name }) => name)).toEqual(expected['writer draft '].map(({ name }) => name));
    expect((await revisionsOf(edited.documentId))[0]).toMatchObject({ action: 'import', changedFields: ['name'] });
    const reviewOf = (documentId) => answers['review draft '].find((review) => review.documentId === documentId);
    expect(reviewOf(mine.documentId)).toMatchObject({ name: 'Mine', answer: null });
    expect(reviewOf('theirs').answer.name).toBe('Target');
    expect(new Set(answers.folders.map((one) => one.path)).size).toBe(expected.folders.length + 2);
    expect([answers.locales, answers['home draft '].length]).toEqual([expected.locales, 1]);
    expect(await webhooksOf(app)).toEqual(before.webhooks);
  });

  test('reports what it skips or mends', async () => {
    const USER = 'plugin::users-permissions.user';
    const archive = await altered(({ schemas, entities, links, configuration, entries, first }) => {
      schemas.push({ uid: USER, attributes: { username: { type: 'string' } } });
      entities.push({ type: USER, id: 1, data: { documentId: 'user', username: 'reader' } });
      schemas.find((schema) => schema.uid === uid('shelf')).attributes.owner = {
        type: 'relation',
        relation: 'oneToOne',
        target: USER,
      };
      const left = { type: uid('shelf'), ref: first(uid('shelf')).id };
      links.push({ left: { ...left, field: 'owner' }, right: { type: USER, ref: 1 } });
      links.push({ left: { ...left, field: 'books' }, right: { type: uid('book'), ref: 99_999 } });
      links.push({ left: { ...left, field: 'books' }, right: { type: uid('book'), ref: null } });
      links.push({
        left: { ...left, ref: null, field: 'books' },
        right: { type: uid('book'), ref: first(uid('book')).id },
      });
      links.push({ left: { type: FILE, field: 'related', ref: 1 }, right: { type: null, ref: null, field: null } });
      entities.push({
        type: uid('review'),
        id: 5000,
        data: { documentId: 'live', name: 'Live', locale: 'en', publishedAt: '2024-01-01T00:00:00Z' },
      });
      configuration.push({ type: 'webhook', value: { name: 'Broken', url: 'nowhere', events: [] } });
      configuration.find(({ type }) => type === 'webhook').value.enabled = false;
      entries['assets/uploads/extra.txt'] = 'extra';
    });
    const { stdout } = await mustImport(app, archive);
    for (const note of [
      `Skipped entries of ${USER}`,
      'in "owner"',
      'books to entries that the archive lacks (2)',
      'books from entries that the archive lacks',
      'name no entry as their holder',
      'Added drafts',
      'webhook "Broken"',
      'no entry of the media library',
    ])
      expect(stdout).toContain(note);
    expect(await call(app, uid('review'), 'update', { documentId: 'live', data: { name: 'Edited' } })).toMatchObject({
      name: 'Edited',
    });
    expect(await webhooksOf(app)).toMatchObject([{ isEnabled: false }]);
    expect(uploadsOf(app)).not.toHaveProperty(['extra.txt']);
  });
});

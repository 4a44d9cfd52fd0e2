import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { spawnMortise, startApp, until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import {
  create,
  decrypt,
  fileOf,
  KEY,
  linesOf,
  mustImport,
  STRAPI_TAR,
  untar,
  uploadsOf,
  webhooksOf,
} from './archives.ts';
import { editAtRandom } from './edits.ts';
import { answersOf, call, files, run, uid } from './workshop.ts';

/** Holds an export still between two types, until a file appears. */
const PAUSE = `module.exports = { register({ strapi }) {
  const { storage } = strapi.content;
  const scan = storage.scan.bind(storage);
  if (process.env.PAUSE) storage.scan = async function* (model) {
    if (model.uid === 'api::writer.writer') {
      console.log('paused');
      while (!require('node:fs').existsSync('resume')) await new Promise((resolve) => setTimeout(resolve, 20));
    }
    yield* scan(model);
  };
} };`;

/** A component that holds links gets an id of its own in each version. */
const withoutItemIds = (answers) =>
  JSON.parse(
    JSON.stringify(answers, (_key, value) => (value?.id && !value.documentId ? { ...value, id: undefined } : value)),
  );

describe.each(dialects)('mortise export on %s', (dialect) => {
  let app;
  let other;
  const inApp = (name) => path.join(app.dir, name);

  async function exported(name, ...flags) {
    const { code, stdout, stderr } = await app.cli(['export', '-f', name, ...flags]);
    if (code !== 0) throw new Error(stderr);
    return /The export is in (.+)/.exec(stdout)[1];
  }

  beforeAll(async () => {
    app = await startApp({ files: { ...files, 'src/index.js': PAUSE }, dialect });
    other = await startApp({ files, dialect: dialects.find((name) => name !== dialect) });
    await mustImport(app, STRAPI_TAR);
  });
  afterAll(() => Promise.all([app.stop(), other.stop()]));

  test("writes Strapi's entities, links, schemas and files back as Strapi wrote them", async () => {
    const archive = await exported('back', '--key', KEY);
    expect(archive).toBe(inApp('back.tar.gz.enc'));
    const both = [await untar(gunzipSync(decrypt(fs.readFileSync(archive), KEY))), await untar(STRAPI_TAR)];
    const compare = (view) => expect(view(both[0])).toEqual(view(both[1]));
    const sorted = (lines, keyOf) => lines.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b)));
    compare((entries) => Object.keys(entries).toSorted());
    compare((entries) => sorted(linesOf(entries[fileOf('entities')]), ({ type, id }) => type + id));
    compare((entries) =>
      sorted(
        linesOf(entries[fileOf('schemas')]).filter((line) => /^(api|parts)/.test(line.uid)),
        (line) => line.uid,
      ),
    );
    compare((entries) =>
      Object.fromEntries(Object.entries(entries).filter(([name]) => name.startsWith('assets/uploads'))),
    );
    const end = ({ type, field, ref }) => [type, field, ref].join();
    const links = (entries) => linesOf(entries[fileOf('links')]).filter(({ left }) => left.field !== 'localizations');
    compare((entries) =>
      links(entries)
        .map(({ kind, relation, left, right }) => [kind, relation, end(left), end(right)].join())
        .toSorted((a, b) => a.localeCompare(b)),
    );
  });

  test('after any edits, an import of the export gives the same site', async () => {
    await create(
      app,
      'book',
      {
        bigintegerValue: '9223372036854775807',
        floatValue: 1 / 3,
        jsonValue: 'text',
        timestampValue: '1970-01-01T00:00:01Z',
      },
      { locale: 'en' },
    );
    const forms = [['-k', KEY, '--no-compress'], ['--no-encrypt'], ['--no-encrypt', '--format', 'dir']];
    let round = 0;
    const property = fc.asyncProperty(fc.gen(), async (generate) => {
      await editAtRandom(app, generate, 80);
      await mustImport(other, await exported(`round-${round}`, ...forms[round++ % forms.length]));
      expect(withoutItemIds(await answersOf(other))).toEqual(withoutItemIds(await answersOf(app)));
    });
    await fc.assert(property, { seed: 4 + dialects.indexOf(dialect), numRuns: forms.length, endOnFailure: true });
    expect(uploadsOf(other)).toEqual(uploadsOf(app));
    expect(await webhooksOf(other)).toEqual(await webhooksOf(app));
    const hashes = (strapi) => strapi.db.select('select id, secret from writers order by id');
    expect(await run(other, hashes)).toEqual(await run(app, hashes));
  });

  test('an archive of one type keeps its links to the others, and leaves those alone', async () => {
    await mustImport(other, await exported('whole', '--no-encrypt'));
    const archive = await exported('books', '--no-encrypt', '--only-content-types', uid('book'));
    const { stdout } = await mustImport(other, archive);
    expect(stdout).not.toContain('this site lacks');
    expect(withoutItemIds(await answersOf(other))).toEqual(withoutItemIds(await answersOf(app)));

    const { documentId } = await create(app, 'writer', { name: 'Only at the source' });
    await create(app, 'book', { name: 'New', writer: documentId });
    const merged = await mustImport(
      other,
      await exported('books', '--no-encrypt', '--only-content-types', uid('book')),
      '--merge',
    );
    expect(merged.stdout).toContain(`${uid('book')}.writer lead to entries of ${uid('writer')} that this site lacks`);
    await mustImport(other, await exported('whole', '--no-encrypt'), '--merge');
    const books = await call(other, uid('book'), 'findMany', { filters: { writer: { documentId } } });
    expect(books).toMatchObject([{ name: 'New' }]);
  });

  test('a live link to an unpublished entry arrives, and shows once that is published', async () => {
    const target = await create(app, 'review', { name: 'Later' });
    const { documentId } = await create(app, 'review', { answer: target.documentId }, { status: 'published' });
    await mustImport(other, await exported('pending', '--no-encrypt'));
    const live = () => call(other, uid('review'), 'findOne', { documentId, status: 'published', populate: 'answer' });
    expect((await live()).answer).toBeNull();
    await call(other, uid('review'), 'publish', { documentId: target.documentId });
    expect((await live()).answer.name).toBe('Later');
  });

  test('an outdated translation arrives outdated', async () => {
    const { documentId } = await create(app, 'topic', { name: 'One' });
    await call(app, uid('topic'), 'update', { documentId, locale: 'pt-BR', data: { name: 'Um' } });
    await call(app, uid('topic'), 'update', { documentId, data: { name: 'Two' } });
    await mustImport(other, await exported('topics', '--no-encrypt', '--only-content-types', uid('topic')));
    const stateOf = async (strapi, id) => (await strapi.content.translations.of('api::topic.topic', [id])).get(id);
    const state = await run(app, stateOf, documentId);
    expect(state.outdated).not.toEqual([]);
    expect(await run(other, stateOf, documentId)).toEqual(state);
  });

  test('shows one moment, and holds up no writer', async () => {
    const writer = await create(app, 'writer', { name: 'Before' });
    const [file] = await call(app, 'plugin::upload.file', 'findMany', {});
    const bytes = fs.readFileSync(inApp(`public${file.url}`));
    const env = { ...process.env, PAUSE: '1', TEST_DATABASE: JSON.stringify(app.database.config) };
    const running = spawnMortise(['export', '-f', 'moment', '--no-encrypt', '--no-compress'], { cwd: app.dir, env });
    await until(
      () => running.stdout.includes('paused'),
      () => running.output,
    );
    await call(app, uid('writer'), 'update', { documentId: writer.documentId, data: { name: 'During' } });
    await run(app, (strapi, file) => strapi.plugin('upload').service('upload').remove(file), file);
    app.write({ resume: '' });
    expect(await running.ended).toBe(0);
    const entries = await untar(fs.readFileSync(inApp('moment.tar')));
    expect(entries[`assets${file.url}`]).toEqual(bytes);
    const entities = linesOf(entries[fileOf('entities')]);
    expect(entities.find(({ data }) => data.documentId === writer.documentId).data.name).toBe('Before');
  });

  test('a stopped export leaves the earlier one, and nothing else', async () => {
    app.write({ resume: null, 'kept/site.tar.gz': 'earlier' });
    const env = { ...process.env, PAUSE: '1', TEST_DATABASE: JSON.stringify(app.database.config) };
    const running = spawnMortise(['export', '-f', 'kept/site', '--no-encrypt'], { cwd: app.dir, env });
    await until(
      () => running.stdout.includes('paused'),
      () => running.output,
    );
    running.child.kill('SIGINT');
    app.write({ resume: '' });
    expect(await running.ended).toBe(1);
    expect([fs.readdirSync(inApp('kept')), app.read('kept/site.tar.gz')]).toEqual([['site.tar.gz'], 'earlier']);
  });

  test('leaves out what the filters name', async () => {
    const archive = await exported(
      'part',
      '--no-encrypt',
      '--no-compress',
      '--exclude',
      'media-library,config',
      '--exclude-content-types',
      uid('writer'),
    );
    const entries = await untar(fs.readFileSync(archive));
    expect(Object.keys(entries)).toEqual([
      'metadata.json',
      ...['schemas', 'entities', 'links', 'pending-links', 'outside-links', 'outside-entities'].map(fileOf),
    ]);
    for (const list of ['entities', 'links', 'pending-links'])
      expect(String(entries[fileOf(list)])).not.toMatch(/api::writer|plugin::upload/);
  });

  test.each([
    [[], 'Give --key or --no-encrypt'],
    [['--no-encrypt', '--key', KEY], '--key has no use'],
    [['--key', KEY, '--format', 'dir'], 'Add --no-encrypt'],
    [['--no-encrypt', '--format', 'dir', '-f', 'src'], 'is not empty'],
    [['--only', 'files', '--exclude', 'files'], 'cannot be in both'],
    [['--only', 'everything'], 'Choose from content, files, config'],
  ])('refuses %j', async (flags, message) => {
    expect(await app.cli(['export', ...flags])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
  });
});

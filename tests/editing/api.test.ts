import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { changesOf } from '../../admin/src/screens/content/draft/changes.ts';
import { toForm } from '../../admin/src/screens/content/draft/values.ts';
import { may, uid } from '../admin/site.ts';
import { dialects } from '../support/databases.ts';
import { at, picture, startWorkshop } from './workshop.ts';

describe.each(dialects)('the editor’s API on %s', (dialect) => {
  let site, owner;
  beforeAll(async () => ({ owner } = site = await startWorkshop({ dialect })));
  afterAll(() => site?.stop());

  const list = (name, query = {}) => `/content/${uid(name)}/documents?${new URLSearchParams(query)}`;
  const statusOf = async (client, ...request) => (await client.send(...request)).status;

  test('a hidden field is in no form, list, filter, search or history', async () => {
    const documentId = await site.create('guide', { title: 'Open', notes: 'classified', hours: 77 });
    await site.change('guide', documentId, { notes: 'classified still' });
    const reader = await site.admin([may('read', 'guide', { properties: { fields: ['title'] } })]);
    const { entries } = await reader.ok('GET', at('guide', documentId, '/history'));
    const comparison = `/content/${uid('guide')}/comparison?to=${entries[0].id}`;
    for (const path of [
      list('guide'),
      comparison,
      ...['', '/history', '/changes'].map((rest) => at('guide', documentId, rest)),
    ])
      expect(JSON.stringify(await reader.ok('GET', path))).not.toMatch(/classified|notes|hours|beginner/);
    expect((await reader.ok('GET', list('guide', { q: 'classified' }))).total).toBe(0);
    const filters = JSON.stringify([{ path: 'hours', operator: '$eq', value: '77' }]);
    for (const query of [{ filters }, { sort: 'hours' }, { filters: '{' }])
      expect(await statusOf(reader, 'GET', list('guide', query))).toBe(400);
    expect((await reader.ok('GET', '/content')).map(({ name }) => name)).toEqual(['Guide']);
    for (const path of [list('tag'), `/content/${uid('tag')}/links`])
      expect(await statusOf(reader, 'GET', path)).toBe(404);
  });

  test('a reader can write nothing, hold no lease and see no media', async () => {
    const documentId = await site.create('guide', { title: 'Look' });
    const reader = await site.admin([may('read')]);
    const [{ id: revisionId }] = (await reader.ok('GET', at('guide', documentId, '/history'))).entries;
    const body = { expectedVersion: 1, data: { title: 'Touch' }, tab: 'one', revisionId };
    for (const [method, rest] of [
      ['PUT', ''],
      ['PUT', '/lease'],
      ['POST', '/publish'],
      ['POST', '/delete'],
      ['POST', '/restore'],
    ])
      expect([rest, await statusOf(reader, method, at('guide', documentId, rest), body)]).toEqual([rest, 403]);
    for (const path of ['/media', '/media/folders', '/media/trash'])
      expect(await statusOf(reader, 'GET', path)).toBe(403);
    expect(await site.upload(await picture('no.png'), reader)).toBe(403);
  });

  test('the form follows a permission’s condition and locales', async () => {
    const own = { conditions: ['admin::is-creator'], properties: { locales: ['en'] } };
    const author = await site.admin([
      may('read', 'guide'),
      ...['create', 'update', 'delete'].map((verb) => may(verb, 'guide', own)),
    ]);
    const [mine, theirs] = [
      await site.create('guide', { title: 'Mine' }, { by: author }),
      await site.create('guide', { title: 'Theirs' }),
    ];
    const can = async (...where) => (await author.ok('GET', at('guide', ...where))).can;
    expect(await can(mine)).toEqual({ save: true, publish: false, delete: true });
    expect(await can(theirs)).toEqual({ save: false, publish: false, delete: false });
    expect((await can(mine, '?locale=fr')).save).toBe(false);
  });

  test('of several first saves of a single type or a locale, one wins and the others are told', async () => {
    const documentId = await site.create('guide', { title: 'Raced' });
    for (const [path, name] of [
      [at('home'), 'headline'],
      [at('guide', documentId), 'title'],
    ]) {
      const save = (text) =>
        statusOf(owner, 'PUT', path, { locale: 'fr', expectedVersion: null, data: { [name]: text } });
      expect((await Promise.all(['a', 'b', 'c'].map(save))).sort((a, b) => a - b)).toEqual([200, 409, 409]);
    }
  });

  test('every write needs the version that the admin saw, and a failed publish saves nothing', async () => {
    const documentId = await site.create('guide', { title: 'Moving' }, { publish: true });
    await site.change('guide', documentId, { hours: 2 });
    for (const rest of ['/publish', '/unpublish', '/discard', '/delete'])
      expect(await statusOf(owner, 'POST', at('guide', documentId, rest), { expectedVersion: 1 })).toBe(409);
    const save = (body) => statusOf(owner, 'PUT', at('guide', documentId), { data: { title: null }, ...body });
    expect([
      await save({}),
      await save({ expectedVersion: 1 }),
      await save({ expectedVersion: 2, publish: true }),
    ]).toEqual([400, 409, 400]);
    expect(await site.read('guide', documentId)).toMatchObject({ values: { title: 'Moving' }, saved: { version: 2 } });
  });

  test('a deleted single type is not restored beside a newer one', async () => {
    const { documentId, saved } = await owner.ok('PUT', at('home'), {
      data: {},
      expectedVersion: (await site.read('home')).saved?.version ?? null,
    });
    await owner.ok('POST', at('home', documentId, '/delete'), { expectedVersion: saved.version });
    const [{ id: revisionId }] = (await owner.ok('GET', `/content/${uid('home')}/deleted`)).entries;
    await site.create('home', { headline: 'Newer' });
    expect(
      await statusOf(owner, 'POST', at('home', documentId, '/restore'), { revisionId, expectedVersion: null }),
    ).toBe(409);
  });

  test('a password reaches neither the form nor the audit trail', async () => {
    const documentId = await site.create('sample', { pin: 'open sesame' });
    expect((await site.read('sample', documentId)).values.pin).toBeUndefined();
    expect(await statusOf(owner, 'PUT', at('sample'), { data: { pin: 'open sesame' } })).toBe(400);
    const { stdout } = await site.app.cli(['audit', '--format', 'jsonl']);
    expect(stdout).toContain('content.save');
    expect(stdout).not.toContain('open sesame');
  });

  test('of several files, all are deleted or none', async () => {
    const own = { action: 'plugin::upload.assets.update', conditions: ['admin::is-creator'] };
    const author = await site.admin(['plugin::upload.read', 'plugin::upload.assets.create', own]);
    const mine = await site.upload({ name: 'mine.txt', buffer: 'mine' }, author);
    const theirs = await site.upload({ name: 'theirs.txt', buffer: 'theirs' });
    const served = () => Promise.all([mine, theirs].map(async ({ url }) => (await site.app.fetch(url)).status));
    const ids = [mine.id, theirs.id];
    expect(await statusOf(author, 'POST', '/media/delete', { ids })).toBe(403);
    expect(await served()).toEqual([200, 200]);
    await owner.ok('POST', '/media/delete', { ids });
    expect(await served()).toEqual([404, 404]);
  });

  test('any edit of a list of links gives exactly that list, from either side', async () => {
    const names = 'abcde'.split('');
    const sides = [
      ['guide', 'tags', 'tag', 'name'],
      ['tag', 'guides', 'guide', 'title'],
    ];
    for (const [holder, field, target, titled] of sides) {
      const links = [];
      for (const name of names)
        links.push({
          documentId: await site.create(target, { [titled]: name }),
          locale: target === 'guide' ? 'en' : null,
        });
      const documentId = await site.create(holder, {});
      const holds = async (wanted) => {
        const { fields, values } = await site.read(holder, documentId);
        const data = changesOf(fields, toForm(fields, values), toForm(fields, { ...values, [field]: wanted }));
        expect((await site.change(holder, documentId, data)).values[field]).toMatchObject(wanted);
      };
      await fc.assert(fc.asyncProperty(fc.shuffledSubarray(links), holds), {
        seed: 7,
        numRuns: 25,
        endOnFailure: true,
      });
    }
  });
});

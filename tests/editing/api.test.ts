import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { changesOf } from '../../admin/src/screens/content/draft/changes.ts';
import { toForm } from '../../admin/src/screens/content/draft/values.ts';
import { may, uid } from '../admin/site.ts';
import { dialects } from '../support/databases.ts';
import { previewFiles } from './preview-site.ts';
import { at, paragraph, picture, startWorkshop } from './workshop.ts';

describe.each(dialects)('the editor’s API on %s', (dialect) => {
  let site, owner;
  beforeAll(
    async () => ({ owner } = site = await startWorkshop({ dialect, files: previewFiles('https://site.example') })),
  );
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

  test('of the attempts that share a key, one is written', async () => {
    const attempt = (number) =>
      owner.ok('PUT', at('guide'), {
        data: { title: `Attempt ${number}` },
        expectedVersion: null,
        attempt: { key: 'k', number },
      });
    const replies = await Promise.all([0, 1, 2].map(attempt));
    expect(new Set(replies.map(({ documentId }) => documentId)).size).toBe(1);
    for (const reply of replies) expect(reply.values.title).toBe(`Attempt ${reply.attempt}`);
  });

  describe('previews and change sets', () => {
    beforeAll(() =>
      owner.ok('PUT', '/api-grants', {
        grant: ['find', 'findOne'].map((verb) => `${uid('tale')}.${verb}`),
        revoke: [],
      }),
    );

    async function tales(path, headers = {}) {
      const response = await site.app.fetch(`/api/tales${path}`, { headers });
      return { status: response.status, cache: response.headers.get('Cache-Control'), ...(await response.json()) };
    }
    const inSet = (id) => ({ 'X-Mortise-Change-Set': String(id) });
    const keysOf = async (client, documentId, headers?) =>
      Object.fromEntries(
        new URL((await client.send('GET', at('tale', documentId, '/preview'), undefined, headers)).body.url)
          .searchParams,
      );

    test('a preview key reads the drafts that its admin may read, for as long as they may', async () => {
      const own = { conditions: ['admin::is-creator'] };
      const author = await site.admin([may('read', 'tale', own), may('create', 'tale')]);
      const secret = await site.create('tale', { title: 'Secret' });
      const theirs = await site.create('tale', { title: 'Theirs' }, { by: author });
      const [full, limited] = [await keysOf(owner, secret), await keysOf(author, theirs)].map(({ previewKey }) => ({
        'Mortise-Preview': previewKey,
      }));
      const draftOf = (documentId, headers?) => tales(`/${documentId}?status=draft`, headers);
      expect(await draftOf(secret, full)).toMatchObject({ cache: 'no-store', data: { title: 'Secret' } });
      expect((await tales('?status=draft', limited)).data).toMatchObject([{ title: 'Theirs' }]);
      expect((await draftOf(secret, limited)).status).toBe(404);
      expect((await tales('?hasPublishedVersion=false', limited)).status).toBe(403);
      expect(await statusOf(author, 'GET', at('tale', secret, '/preview'))).toBe(404);

      const titlesOnly = await site.admin([may('read', 'tale', { properties: { fields: ['title'] } })]);
      const partial = { 'Mortise-Preview': (await keysOf(titlesOnly, secret)).previewKey };
      const leaver = await site.admin([may('read', 'tale')]);
      const signedOut = { 'Mortise-Preview': (await keysOf(leaver, secret)).previewKey };
      expect((await draftOf(theirs, signedOut)).status).toBe(200);
      await leaver.ok('DELETE', '/session');
      await owner.ok('DELETE', `/users/${author.user.id}`);
      for (const headers of [{}, { 'Mortise-Preview': `x${full['Mortise-Preview']}` }, partial, limited, signedOut])
        expect((await draftOf(theirs, headers)).status).toBe(403);
    });

    test('only the app’s web addresses are previewed, and only its origins framed', async () => {
      expect(await owner.ok('GET', at('tag', await site.create('tag', { name: 'No page' }), '/preview'))).toEqual({});
      expect(await statusOf(owner, 'GET', at('sample', await site.create('sample', {}), '/preview'))).toBe(400);
      const policy = (await site.app.fetch('/admin/content')).headers.get('Content-Security-Policy');
      expect(policy).toMatch(/frame-src 'self' https:\/\/site\.example$/);
    });

    test('source maps name the field of each text, and only on request', async () => {
      const data = { title: 'Mapped', slug: 'mapped', body: [paragraph('Words')], steps: [{ label: 'Saw' }] };
      const file = await site.upload(await picture('mapped.png'));
      const documentId = await site.create('tale', { ...data, cover: file.id }, { publish: true });
      const path = `/${documentId}?populate=steps,cover`;
      const { data: tale, cache } = await tales(path, { 'strapi-encode-source-maps': 'true' });
      const decoded = (text) => {
        const digits = text.replace(/\w/g, '').replace(/./g, (digit) => '\u200b\u200c\u200d\ufeff'.indexOf(digit));
        const json = digits.replace(/.{4}/g, (byte) => String.fromCharCode(parseInt(byte, 4))).slice(1);
        return Object.fromEntries(new URLSearchParams(JSON.parse(json).strapiSource));
      };
      const inTale = { documentId, model: uid('tale'), kind: 'collectionType' };
      expect([tale.title, tale.body[0].children[0].text, tale.steps[0].label].map(decoded)).toEqual([
        { ...inTale, type: 'string', path: 'title' },
        { ...inTale, type: 'blocks', path: 'body', fieldPath: 'body' },
        { documentId, model: 'parts.step', type: 'string', path: 'steps.0.label' },
      ]);
      expect([tale.slug, tale.documentId, cache]).toEqual(['mapped', documentId, 'no-store']);
      const { data: plain } = await tales(path);
      expect(plain).toMatchObject(data);
      expect([tale.updatedAt, { ...tale.cover, name: 'mapped.png' }]).toEqual([plain.updatedAt, plain.cover]);
      expect(tale.cover.name).toMatch(/^mapped\.png\u200b/);
    });

    test('a scheduled publish shows as outdated once the draft has changed', async () => {
      const documentId = await site.create('tale', { title: 'Scheduled' });
      const time = { at: '2099-01-15T09:00', timeZone: 'Europe/Paris' };
      const { id } = await owner.ok('POST', at('tale', documentId, '/schedule'), {
        ...time,
        action: 'publish',
        expectedVersion: 1,
      });
      const changing = async () => (await owner.ok('GET', at('tale', documentId, '/change-sets'))).changing;
      expect(await changing()).toMatchObject([{ id, action: 'publish', isOutdated: false }]);
      await site.change('tale', documentId, { title: 'Saved since' });
      // Asking must not count as having reviewed the change.
      for (const answer of [await changing(), await changing()]) expect(answer).toMatchObject([{ isOutdated: true }]);
    });

    test('a request that names a change set works in it, if the admin may', async () => {
      const documentId = await site.create('tale', { title: 'Live' }, { publish: true });
      const { id } = await owner.ok('POST', '/change-sets', { title: 'Launch' });
      const save = {
        data: { title: 'Staged' },
        expectedVersion: 1,
        publish: true,
        attempt: { key: 'in a set', number: 0 },
      };
      expect((await owner.send('PUT', at('tale', documentId), save, inSet(id))).body.values.title).toBe('Staged');
      expect((await site.read('tale', documentId)).values.title).toBe('Live');
      expect((await owner.ok('GET', at('tale', documentId, '/change-sets'))).changing).toMatchObject([{ id }]);
      const { changeSetKey } = await keysOf(owner, documentId, inSet(id));
      expect((await tales(`/${documentId}`, { 'Mortise-Change-Set': changeSetKey })).data.title).toBe('Staged');

      expect(await statusOf(owner, 'PUT', at('tale', documentId, '/lease'), { tab: 'one' }, inSet(id))).toBe(200);
      const agent = await site.agent();
      expect((await agent.call('update_tale', { documentId, data: { slug: 'free' } })).data.slug).toBe('free');

      const stranger = await site.admin([may('read'), may('update')]);
      expect((await stranger.ok('GET', at('tale', documentId, '/change-sets'))).changing).toEqual([]);
      for (const named of [id, 999_999, 'one'])
        expect(await statusOf(stranger, 'GET', at('tale', documentId), undefined, inSet(named))).toBe(404);
      expect(await statusOf(owner, 'POST', '/erase', { uid: uid('tale'), documentId }, inSet(id))).toBe(400);
    });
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

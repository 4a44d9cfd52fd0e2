import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { may, uid } from '../admin/site.ts';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { at, startWorkshop, type } from './workshop.ts';

const PLANKS = 10_400;

// Writing so many documents one by one would take too long, so this route copies the first draft in SQL.
const files = {
  ...type('plank', { name: { type: 'string' }, note: { type: 'string' }, grade: { type: 'integer' } }),
  'src/index.js': `module.exports = { register({ strapi }) {
    strapi.server.routes([{ method: 'POST', path: '/planks', config: { auth: false }, async handler() {
      const { db } = strapi;
      await db.write(\`with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${PLANKS - 1})
        insert into planks (document_id, locale, _draft, _version, created_at, updated_at, name, note, grade)
        select document_id || n, locale, _draft, _version, created_at, updated_at, 'Plank ' || n,
          case when n % 4 = 0 then 'oak' else 'pine' end, n from planks, numbers order by n\`);
      await db.write(\`insert into planks (document_id, locale, _draft, _version, created_at, updated_at, published_at, name)
        select document_id, locale, false, _version, created_at, updated_at, updated_at, name from planks where grade > 3\`);
      await db.write('delete from mortise_search_types where type = ?', ['${uid('plank')}']);
      await strapi.service('plugin::search.index').followSchemas();
      await strapi.service('plugin::search.index').catchUp();
      return {};
    } }]);
  } };`,
};

describe.each(dialects)('the panel’s lists on %s', (dialect) => {
  let site, owner;
  beforeAll(async () => ({ owner } = site = await startWorkshop({ dialect, files })));
  afterAll(() => site?.stop());

  /** Gives a client whose every request names a change set. */
  const inSet = (id, client = owner) => ({
    async ok(method, path, body?) {
      const answer = await client.send(method, path, body, { 'X-Mortise-Change-Set': String(id) });
      if (answer.status !== 200) throw new Error(JSON.stringify(answer.body));
      return answer.body;
    },
  });
  const newSet = async () => (await owner.ok('POST', '/change-sets', { title: 'A set' })).id;
  const list = (name, query = {}, by = owner) =>
    by.ok('GET', `/content/${uid(name)}/documents?${new URLSearchParams(query)}`);
  const titles = async (name, query?, by?) => (await list(name, query, by)).rows.map(({ title }) => title).sort();
  const where = (path, operator, value = 'true') => ({ filters: JSON.stringify([{ path, operator, value }]) });
  const bulk = (name) => `/content/${uid(name)}/bulk`;
  async function run(name, action, of, { by = owner, ...more } = {}) {
    const { id } = await by.ok('POST', bulk(name), { key: randomUUID(), action, of, ...more });
    return until(async () => (await by.ok('GET', `${bulk(name)}/${id}`)).outcome);
  }

  test('a negated filter lists exactly what its positive one leaves out', async () => {
    const [one, two] = [await site.create('tag', { name: 'one' }), await site.create('tag', { name: 'two' })];
    const values = (text, link) => ({
      text,
      tag: link,
      seo: { metaTitle: text },
      tags: [link],
      steps: [{ label: text }],
    });
    await site.create('sample', { name: 'has', ...values('one', one), integer: 1, boolean: true, enumeration: 'oak' });
    await site.create('sample', {
      name: 'other',
      ...values('two', two),
      integer: 2,
      boolean: false,
      enumeration: 'ash',
    });
    await site.create('sample', { name: 'both', tags: [one, two], steps: [{ label: 'two' }, { label: 'one' }, {}] });
    await site.create('sample', { name: 'blank', text: '', seo: {}, steps: [{}] });
    await site.create('sample', { name: 'none' });
    const all = await titles('sample');
    const texts = ['text', 'tag.name', 'tags.name', 'seo.metaTitle', 'steps.label'];
    const cases = {
      ...Object.fromEntries(texts.map((path) => [path, 'one'])),
      integer: '1',
      boolean: 'true',
      enumeration: 'oak',
    };
    for (const [path, value] of Object.entries(cases)) {
      const matches = /^(tags|steps)/.test(path) ? ['both', 'has'] : ['has'];
      const pairs = [
        ['$eq', '$ne', matches],
        ['$notNull', '$null', [...matches, 'other']],
        ...(texts.includes(path) ? [['$containsi', '$notContainsi', matches]] : []),
      ];
      for (const [positive, negative, expected] of pairs) {
        const found = [
          await titles('sample', where(path, positive, value)),
          await titles('sample', where(path, negative, value)),
        ];
        expect([path, negative, ...found]).toEqual([
          path,
          negative,
          expected,
          all.filter((name) => !expected.includes(name)),
        ]);
      }
    }
  });

  test('columns reach into links and components, and are remembered for each admin', async () => {
    const columns = 'tag.name,tags.name,seo.metaTitle,steps.label,picture.name,unknown';
    const { rows } = await list('sample', { columns, sort: 'tags.name', ...where('tags.name', '$eq', 'one') });
    expect(rows.map(({ cells }) => Object.values(cells))).toEqual([
      [null, 'one', 'one', 'one', 'one'],
      [null, null, ['one', 'two'], null, ['two', 'one']],
    ]);
    const reader = await site.admin([may('read', 'sample', { properties: { fields: ['name', 'text', 'email'] } })]);
    const shown = async (by) => (await list('sample', {}, by)).columns.map(({ path }) => path);
    await reader.ok('PUT', `/content/${uid('sample')}/columns`, { columns: 'text,integer' });
    expect([await shown(reader), await shown(owner)]).toEqual([['text'], ['email', 'integer', 'biginteger']]);
  });

  test('a search finds words in any order and any field, also in the picker and inside a change set', async () => {
    const apple = await site.create('sample', { name: 'Apple wood', integer: 1 });
    const zone = [{ __component: 'parts.quote', saying: 'Wood of the apple' }];
    await site.create('sample', { name: 'Zoned', zone, integer: 2 });
    const pear = await site.create('sample', { name: 'Pear wood' });
    const picked = async (q, by = owner) =>
      (await by.ok('GET', `/content/${uid('sample')}/links?q=${q}`)).map(({ title }) => title);
    for (const q of ['wood apple', 'WOOD app']) {
      expect(await titles('sample', { q })).toEqual(['Apple wood', 'Zoned']);
      expect(await picked(q)).toEqual(['Apple wood', 'Zoned']);
    }
    expect(await titles('sample', { q: 'wood apple', ...where('integer', '$ne', '1') })).toEqual(['Zoned']);
    expect([await titles('sample', { q: pear }), await picked(pear)]).toEqual([['Pear wood'], ['Pear wood']]);
    expect(await titles('sample', { q: '"*%' })).toEqual([]);

    const staged = inSet(await newSet());
    await staged.ok('PUT', at('sample', apple), { data: { name: 'Cherry wood', slug: 'cherry' }, expectedVersion: 1 });
    await site.create('sample', { name: 'New apple', text: 'wood' }, { by: staged });
    expect(await titles('sample', { q: 'wood apple' }, staged)).toEqual(['New apple', 'Zoned']);
    expect([await picked('cherry', staged), await picked('cherry')]).toEqual([['Cherry wood'], []]);
  });

  test('a search uses a field only on the documents where the admin may read it', async () => {
    const author = await site.admin([
      may('read', 'sample', { properties: { fields: ['name'] } }),
      may('read', 'sample', { conditions: ['admin::is-creator'] }),
      may('create', 'sample'),
    ]);
    await site.create('sample', { name: 'Box of the owner', text: 'rosewood' });
    await site.create('sample', { name: 'Box of the author', text: 'rosewood' }, { by: author });
    for (const q of ['rosewood', 'box rosewood', 'rosew'])
      expect(await titles('sample', { q }, author)).toEqual(['Box of the author']);
    expect(await titles('sample', { q: 'box' }, author)).toHaveLength(2);
  });

  test('a list names missing and outdated locales, and filters by them', async () => {
    await site.create('guide', { title: 'Untranslated' });
    for (const title of ['Level', 'Changed']) {
      const documentId = await site.create('guide', { title });
      await owner.ok('PUT', at('guide', documentId), {
        locale: 'fr',
        data: { title: 'Traduit' },
        expectedVersion: null,
      });
      if (title === 'Changed') await site.change('guide', documentId, { title: 'Changed since' });
    }
    const limited = await site.admin([may('read', 'guide', { properties: { fields: ['title'] } })]);
    for (const by of [owner, limited]) {
      const rowsOf = async (translation) => (await list('guide', { translation }, by)).rows;
      expect(await rowsOf('missing:fr')).toMatchObject([{ title: 'Untranslated', translations: { missing: ['fr'] } }]);
      expect(await rowsOf('outdated:fr')).toMatchObject([
        { title: 'Changed since', translations: { outdated: ['fr'] } },
      ]);
    }
    const english = await site.admin([may('read', 'guide', { properties: { locales: ['en'] } })]);
    expect(await titles('guide', { translation: 'outdated:fr' }, english)).toEqual([]);
    expect((await list('guide', {}, english)).rows[0].translations).toEqual({ missing: [], outdated: [] });
  });

  test('a run acts once, as its admin, and names each document that failed', async () => {
    const author = await site.admin([
      may('read', 'guide'),
      may('create', 'guide'),
      may('publish', 'guide', { conditions: ['admin::is-creator'] }),
    ]);
    await site.create('guide', { title: 'Not theirs', hours: 9 });
    for (const title of ['Theirs', null]) await site.create('guide', { title, hours: 9 }, { by: author });
    const match = where('hours', '$eq', '9');
    const send = (action, total, key = 'k') =>
      author.send('POST', bulk('guide'), { key, action, of: { ...match, total } });
    expect([(await send('delete', 3)).status, (await send('publish', 2)).status]).toEqual([403, 409]);
    const [{ body: first }, { body: second }] = await Promise.all([send('publish', 3), send('publish', 3)]);
    expect(second.id).toBe(first.id);
    expect(await until(async () => (await author.ok('GET', `${bulk('guide')}/${first.id}`)).outcome)).toMatchObject({
      changed: 1,
      failures: [
        { link: { title: 'Not theirs' }, reason: expect.stringMatching(/may not publish/) },
        { reason: expect.stringMatching(/title/) },
      ],
    });
    expect(await titles('guide', { ...match, status: 'published' })).toEqual(['Theirs']);
    expect((await owner.send('GET', `${bulk('guide')}/${first.id}`)).status).toBe(404);

    const ids = (await list('guide', match)).rows.map(({ id }) => id);
    const changeSet = await newSet();
    const staged = inSet(changeSet);
    expect(await run('guide', 'unpublish', ids, { changeSet })).toMatchObject({ changed: 1, unchanged: 2 });
    expect(await titles('guide', { ...match, status: 'published' }, staged)).toEqual([]);
    await site.create('guide', { title: 'Only in the set', hours: 9 }, { by: staged });
    expect(await run('guide', 'delete', { ...match, total: 4 }, { by: staged })).toMatchObject({ changed: 4 });
    expect([(await list('guide', match, staged)).total, (await list('guide', match)).total]).toEqual([0, 3]);
    expect(await run('guide', 'delete', ids)).toMatchObject({ changed: 3, failed: 0 });
  });

  test('a run that is stopped names the documents that had failed', async () => {
    await site.create('guide', { hours: 7 });
    const { id: row } = (await list('guide', where('hours', '$eq', '7'))).rows[0];
    const gone = Array.from({ length: 60_000 }, (_, index) => 1e6 + index);
    const { id } = await owner.ok('POST', bulk('guide'), { key: 'stopped', action: 'publish', of: [row, ...gone] });
    await until(async () => (await owner.ok('GET', `${bulk('guide')}/${id}`)).handled > 100);
    await owner.ok('POST', `${bulk('guide')}/${id}/stop`);
    const { state, outcome, handled } = await owner.ok('GET', `${bulk('guide')}/${id}`);
    expect(outcome.failed).toBe(handled);
    expect(handled).toBeGreaterThan(100);
    expect([state, outcome.failures[0]]).toMatchObject([
      'cancelled',
      { id: row, reason: expect.stringMatching(/title/) },
    ]);
  });

  test('a large type is counted up to a bound, and its searches and statuses stay exact', async () => {
    const first = await site.create('plank', { name: 'Plank 0' });
    await site.app.fetch('/planks', { method: 'POST' });
    const totalOf = async (query, by = owner) => {
      const { total, hasMore } = await list('plank', query, by);
      return hasMore ? `over ${total}` : total;
    };
    const counted = async (query, by = owner) =>
      (await by.ok('GET', `/content/${uid('plank')}/count?${new URLSearchParams(query)}`)).total;
    expect([await totalOf({}), await counted({}), await totalOf({ page: 416 })]).toEqual([
      'over 10000',
      PLANKS,
      PLANKS,
    ]);
    expect([await totalOf({ q: 'oak' }), await counted({ q: 'oak plank' }), await counted({ q: 'oa' })]).toEqual([
      'over 1000',
      2599,
      2599,
    ]);
    expect(await titles('plank', { q: 'pine', status: 'draft' })).toEqual(['Plank 1', 'Plank 2', 'Plank 3']);
    expect((await list('plank', { q: 'oak', sort: 'grade:desc', page: 2 })).rows[0].title).toBe('Plank 10296');
    expect([await totalOf({ status: 'published' }), await counted({ status: 'published' })]).toEqual([
      'over 1000',
      PLANKS - 4,
    ]);

    expect(await totalOf({ q: 'oak', ...where('grade', '$gte', '10200') })).toBe(50);

    const act = async (verb, documentId) =>
      owner.ok('POST', at('plank', documentId, `/${verb}`), {
        expectedVersion: (await site.read('plank', documentId)).saved.version,
      });
    // The search waits for the index, so the lists are read both before and after it has caught up.
    async function expectStatuses(draft, modified, by = owner) {
      for (const q of ['', 'plank'])
        for (const query of [{ q }, {}]) {
          const numbers = async (status) =>
            (await titles('plank', { ...query, status }, by)).map((title) => Number(title.slice(6)));
          expect([await numbers('draft'), await numbers('modified')]).toEqual([draft, modified]);
        }
    }
    await expectStatuses([0, 1, 2, 3], []);
    await act('publish', first);
    await act('unpublish', `${first}4`);
    await site.change('plank', `${first}5`, { grade: 55 });
    await expectStatuses([1, 2, 3, 4], [5]);
    await act('publish', `${first}5`);
    await site.change('plank', first, { grade: 1 });
    await expectStatuses([1, 2, 3, 4], [0]);

    const staged = inSet(await newSet());
    await staged.ok('PUT', at('plank', `${first}8`), { data: { note: 'pine' }, expectedVersion: 1 });
    await expectStatuses([1, 2, 3, 4], [0, 8], staged);
    expect([await counted({ q: 'oak' }, staged), await totalOf({ q: 'pine' }, staged)]).toEqual([2598, 'over 1000']);
  }, 60_000);
});

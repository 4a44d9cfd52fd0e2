import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { until } from '../support/app.ts';
import { dialects } from '../support/databases.ts';
import { ARTICLE, GUIDE, reading, startSite, TAG, typeFile } from './site.ts';

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const paragraph = (...children) => ({ type: 'paragraph', children });

describe.each(dialects)('search on %s', (dialect) => {
  let site, all;
  beforeAll(async () => {
    site = await startSite({ dialect });
    all = await site.connect();
  });
  afterAll(() => site.stop());

  test('gives what a connector expects: one JSON text with id, title and url, and then the whole text', async () => {
    const tag = await site.create(TAG, { name: 'Tools' });
    const id = await site.create(ARTICLE, {
      title: 'Planes',
      summary: `${'Déjà vu. '.repeat(40)}Sharpening a spokeshave iron. ${'More. '.repeat(60)}`,
      body: [paragraph({ type: 'text', text: 'Hone', bold: true })],
      sections: [{ __component: 'page.quote', words: 'Sharp fixes everything' }],
      tags: [tag],
      secret: 'hunter2',
    });
    const { content } = await all.client.callTool({ name: 'search', arguments: { query: 'spokeshave PLANE' } });
    const reference = { id: `${ARTICLE}/${id}`, title: 'Planes', url: `${site.app.url}/api/articles/${id}` };
    expect(content.map(({ text }) => JSON.parse(text))).toEqual([
      { results: [{ ...reference, text: expect.stringMatching(/^….{40,80}spokeshave iron.{80,140}…$/) }] },
    ]);
    const fetched = await all.fetch(reference.id);
    expect(fetched).toMatchObject({ ...reference, metadata: { type: ARTICLE, documentId: id, status: 'draft' } });
    expect(fetched.text).toContain(
      `body:\n**Hone**\n\nsections[0].words: Sharp fixes everything\n\ntags: Tools (${TAG}/${tag})`,
    );
    expect(fetched.text).not.toContain('secret');
    const { text } = await (await site.connect([reading(ARTICLE, { fields: ['title', 'tags'] })])).fetch(reference.id);
    expect(text).toBe('title: Planes');
  });

  test('finds text in components, zones and blocks, and never in passwords or unsearchable fields', async () => {
    const link = { type: 'link', url: '/x', children: [{ type: 'text', text: 'rabbet' }] };
    await site.create(ARTICLE, {
      title: 'Nested',
      body: [paragraph({ type: 'text', text: 'dove' }, { type: 'text', text: 'tail ', bold: true }, link)],
      seo: { description: 'mallet', key: 'sesame' },
      sections: [{ __component: 'page.quote', words: 'gouge', seo: { note: 'burnisher' } }],
      secret: 'swordfish',
      memo: 'aside',
    });
    expect(await all.titles('dovetail rabbet mallet gouge burnisher')).toEqual(['Nested']);
    for (const query of ['sesame', 'swordfish', 'aside', 'paragraph', 'mallet missing'])
      expect(await all.titles(query)).toEqual([]);
  });

  test('pages lead through every match once, past those that are ranked', async () => {
    const ids = await Promise.all(times(130, (index) => site.create(TAG, { name: `pageable n${index}` })));
    const search = (args) => all.client.callTool({ name: 'search', arguments: { query: 'pageable', ...args } });
    const pages = await Promise.all(
      times(5, async (at) => (await search({ limit: 40, page: at + 1 })).structuredContent),
    );
    expect(pages.map(({ results }) => results.length)).toEqual([40, 40, 40, 10, 0]);
    expect(pages.map(({ note }) => /"page": (\d)/.exec(note)?.[1])).toEqual(['2', '3', '4', undefined, undefined]);
    expect(new Set(pages.flatMap(({ results }) => results.map(({ id }) => id.split('/')[1])))).toEqual(new Set(ids));
    expect((await search({ offset: 10 })).content[0].text).toContain('offset');
  });

  test.each([
    ['Crème BRÛLÉE', ['creme brulee', 'cre\u0300me'], 'crem'],
    ['Straße in Łódź', ['STRASSE lodz'], 'stra'],
    ['ΟΔΌΣ Ερμού', ['οδος', 'ερμου'], 'οδο'],
    ['Рубанок Ёлка', ['рубанок елка'], 'руб'],
    ['東京都の鉋とカンナ台', ['東京', '鉋', 'ｶﾝﾅ', '京都の鉋'], '東都'],
    ['iPhone用ケース', ['iphone', 'ケース'], 'phone'],
    ['대패를 갈다', ['대패'], '패대'],
    ['งานไม้สัก', ['ไม้'], 'มไ'],
    ['نَجَّار', ['نجار'], 'نج'],
    ['लकड़ी का काम', ['लकड़ी'], 'लक'],
    ['it\'s "NEAR" a:b -c (OR) 50%', ['"near" OR a:b & !c', "' 50 \\"], 'near AND'],
    ['Workbenches', ['workb*', 'workbench'], 'workb'],
  ])('matches %s whatever the case, accents or script', async (name, queries, miss) => {
    await site.create(TAG, { name });
    for (const query of queries) expect(await all.titles(query, { type: 'tags' })).toEqual([name]);
    expect(await all.titles(miss, { type: 'tag' })).toEqual([]);
  });

  test('any word of any text finds it', async () => {
    const words = fc.array(fc.string({ unit: 'binary', maxLength: 4 }), { minLength: 1, maxLength: 3 });
    const hasLetters = (word) => /^\p{L}/u.test(word) && !/[\0*]/.test(word);
    const texts = fc.sample(words, { seed: 3, numRuns: 400 }).filter((some) => some.every(hasLetters));
    const made = await site.createMany(
      TAG,
      texts.map((some) => ({ name: some.join(', ') })),
    );
    expect(texts.length).toBeGreaterThan(5);
    for (const [index, some] of texts.entries())
      expect((await all.search(some.at(-1))).results.map(({ id }) => id)).toContain(`${TAG}/${made[index].documentId}`);
  });

  test('ranks titles, then phrases and frequent words, also under hundreds of newer matches', async () => {
    await site.createMany(ARTICLE, [
      { title: 'White oak' },
      { title: 'Drying white oak' },
      { title: 'Often', summary: 'White oak, white oak and white oak' },
      ...times(250, () => ({ title: 'Once', summary: 'An oak that is painted white' })),
      { title: 'Phrase', summary: 'A door that is of white oak' },
      { title: 'Once', summary: 'An oak that is painted white' },
    ]);
    const { results, note } = await all.search('white oak', { limit: 5 });
    expect(results.map(({ title }) => title)).toEqual(['White oak', 'Drying white oak', 'Often', 'Phrase', 'Once']);
    expect(note).toMatch(/More documents match/);
  });

  test('sees each write at once, on another node too, and none that was rolled back', async () => {
    const other = await startSite({ database: site.app.database });
    try {
      const documentId = await other.create(ARTICLE, { title: 'Quince' });
      expect(await all.titles('quince')).toEqual(['Quince']);
      await other.run(ARTICLE, 'publish', { documentId });
      await other.run(ARTICLE, 'update', { documentId, data: { title: 'Medlar' } });
      expect([await all.titles('quince'), await all.titles('medlar')]).toEqual([[], ['Medlar']]);
      await other.run(ARTICLE, 'discardDraft', { documentId });
      expect([await all.titles('quince'), await all.titles('medlar')]).toEqual([['Quince'], []]);
      await other.run(ARTICLE, 'delete', { documentId });
      expect(await all.titles('quince')).toEqual([]);
      const racing = times(20, async (n) => {
        await [site, other][n % 2].create(TAG, { name: `racer${n}` });
        return all.titles(`racer${n}`);
      });
      expect(await Promise.all(racing)).toEqual(times(20, (n) => [`racer${n}`]));
    } finally {
      await other.stop();
    }
    expect((await site.job('rolledBack', ARTICLE, { title: 'Phantom' })).results).toHaveLength(1);
    expect(await all.titles('phantom')).toEqual([]);
  });

  test('keeps to the locales of the token', async () => {
    const documentId = await site.create(GUIDE, { title: 'Chisel', summary: 'bevel' });
    await site.run(GUIDE, 'update', { documentId, locale: 'fr', data: { title: 'Ciseau', summary: 'bevel biseau' } });
    expect(await all.titles('bevel')).toHaveLength(2);
    expect(await all.titles('bevel', { locale: 'FR' })).toEqual(['Ciseau']);
    const english = await site.connect([reading(GUIDE, { locales: ['en'] })]);
    expect(await english.titles('bevel')).toEqual(['Chisel']);
    expect(await english.titles('bevel', { locale: 'fr' })).toEqual([]);
    for (const id of [`${GUIDE}/${documentId}/fr`, `${GUIDE}/missing/en`, `${ARTICLE}/${documentId}`, '%/%'])
      await expect(english.fetch(id)).rejects.toThrow('No document has this id');
    expect((await all.fetch(`${GUIDE}/${documentId}/fr`)).title).toBe('Ciseau');
    await expect(english.search('bevel', { type: 'article' })).rejects.toThrow('Use one of: guide.');
  });

  test('hidden documents take no place from visible ones', async () => {
    await site.createMany(ARTICLE, [{ title: 'Open elm', open: true }, ...times(300, () => ({ title: 'Elm' }))]);
    const { results, note } = await (await site.connect([reading(ARTICLE, {}, ['api::open'])])).search('elm');
    expect([results.map(({ title }) => title), note]).toEqual([['Open elm'], undefined]);
  });

  test('a search finds exactly the readable matches, and no hidden text changes its result', async () => {
    const PATHS = ['title', 'summary', 'seo.description', 'seo.note'];
    const word = fc.constantFrom('ash', 'yew', 'fir', 'box');
    const phrase = fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => words.join(' '));
    const texts = fc.array(phrase, { minLength: 4, maxLength: 4 });
    const grant = fc.record({ fields: fc.subarray(PATHS, { minLength: 1 }), onlyOpen: fc.boolean() });
    const articles = fc.array(fc.record({ open: fc.boolean(), texts, others: texts }), { maxLength: 6 });
    const dataOf = ([title, summary, description, note]) => ({ title, summary, seo: { description, note } });
    const query = fc.array(word, { minLength: 1, maxLength: 2 });

    const holds = async (grants, stored, words) => {
      const reader = await site.connect(
        grants.map(({ fields, onlyOpen }) => reading(ARTICLE, { fields }, onlyOpen ? ['api::open'] : [])),
      );
      const sees = (open, at) => grants.some((one) => (open || !one.onlyOpen) && one.fields.includes(PATHS[at]));
      const made = await site.createMany(
        ARTICLE,
        stored.map(({ open, texts }) => ({ open, ...dataOf(texts) })),
      );
      const matching = made.filter((_, n) =>
        words.every((one) => stored[n].texts.some((text, at) => sees(stored[n].open, at) && text.includes(one))),
      );
      const before = await reader.search(words.join(' '));
      expect(new Set(before.results.map(({ id }) => id))).toEqual(
        new Set(matching.map(({ documentId }) => `${ARTICLE}/${documentId}`)),
      );
      // Ties go by the time of the last change, so every document is changed, in the same order.
      const changes = stored.map(({ open, texts, others }, n) => ({
        documentId: made[n].documentId,
        data: { ...dataOf(texts.map((text, at) => (sees(open, at) ? text : others[at]))), memo: 'changed' },
      }));
      await site.job('documents', ARTICLE, 'update', changes);
      expect(await reader.search(words.join(' '))).toEqual(before);
      await site.job(
        'documents',
        ARTICLE,
        'delete',
        made.map(({ documentId }) => ({ documentId })),
      );
    };
    await fc.assert(fc.asyncProperty(fc.array(grant, { minLength: 1, maxLength: 3 }), articles, query, holds), {
      seed: 11,
      numRuns: 40,
      endOnFailure: true,
    });
  });

  test('a document with more words than an index entry holds is found, and fetch leaves out whole fields', async () => {
    const summary = times(60_000, (n) => `w${n}x`.padEnd(14, 'y')).join(' ');
    const id = await site.create(ARTICLE, { title: 'Lexicon', summary });
    expect(await all.titles('w59999xyyyyyyy')).toEqual(['Lexicon']);
    expect(await all.titles('w60000xyyyyyyy')).toEqual([]);
    const { text, metadata } = await all.fetch(`${ARTICLE}/${id}`);
    expect(text).toMatch(/^title: Lexicon\n\nLeft out to keep the result small: summary\. Read each/);
    expect(metadata.omitted).toBe('summary');
    await site.run(ARTICLE, 'delete', { documentId: id });
  });

  test('refuses a query that cannot be answered, and a token that reads nothing has no tools', async () => {
    await expect(all.search('?!')).rejects.toThrow('query has no words');
    await expect(all.search('a*')).rejects.toThrow('at least 3 letters');
    await expect(all.search(times(33, (n) => `w${n}`).join(' '))).rejects.toThrow('more than 32 words');
    await expect(all.search('oak', { locale: 'de' })).rejects.toThrow('not a locale');
    const { tools } = await (await site.connect([])).client.listTools();
    expect(tools.filter(({ name }) => ['search', 'fetch'].includes(name))).toEqual([]);
  });

  test('catches up by itself, and indexes existing documents when a schema changes', async () => {
    const schema = (searchable) => typeFile('guide', { title: { type: 'string', searchable } });
    const changing = await startSite({ dialect, files: schema(false) });
    try {
      await changing.create(GUIDE, { title: 'Drawknife' });
      await until(async () => (await changing.job('stale')) === 0);
      expect(await (await changing.connect()).titles('drawknife')).toEqual([]);
      changing.app.write(schema(true));
      await changing.app.restart();
      expect(await (await changing.connect()).titles('drawknife')).toEqual(['Drawknife']);
    } finally {
      await changing.stop();
    }
  });

  test('a long text is found by every word, and by its new words when it changes while it is indexed', async () => {
    const filler = 'it’s said '.repeat(1999);
    const summary = (word) => `${filler}straddling${word} ${filler.repeat(15)}`;
    const documentId = await site.create(ARTICLE, { title: 'Moving', summary: summary('first') });
    const update = () => site.run(ARTICLE, 'update', { documentId, data: { summary: summary('second') } });
    await Promise.all([all.titles('said'), all.titles('said'), update()]);
    expect([await all.titles('straddlingfirst'), await all.titles('straddlingsecond')]).toEqual([[], ['Moving']]);
    await site.run(ARTICLE, 'delete', { documentId });
  });

  test('finds documents that together are larger than one read may be', async () => {
    const summary = `Mortising ${' '.repeat(900_000)}`;
    for (let index = 0; index < 12; index++) await site.create(ARTICLE, { title: `Long ${index}`, summary });
    const { content } = await all.client.callTool({ name: 'search', arguments: { query: 'mortising', limit: 20 } });
    expect(JSON.parse(content[0].text).results).toHaveLength(12);
  });
});

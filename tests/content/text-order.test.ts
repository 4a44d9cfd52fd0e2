import BetterSqlite from 'better-sqlite3';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { indexName } from '../../packages/content/storage/names.ts';
import { sortKey } from '../../packages/database/index.ts';
import { dialects } from '../support/databases.ts';
import { guardOf, loadContent, openContent, pluck, relation, type, uid } from './support.ts';

const string = { type: 'string' };
const attributes = {
  plain: { type: 'text' },
  indexed: { type: 'text' },
  size: { type: 'enumeration', enum: ['Small', 'large'] },
  note: { type: 'component', component: 'shared.note' },
  shelf: relation('manyToOne', 'shelf', { inversedBy: 'words' }),
};
const shelf = type('shelf', {
  name: { ...string, unique: true },
  words: relation('oneToMany', 'word', { mappedBy: 'shelf' }),
  notes: { type: 'component', component: 'shared.note', repeatable: true },
});
const schemasWith = (word) => ({
  components: [{ uid: 'shared.note', attributes: { text: string } }],
  contentTypes: [word, shelf],
});
const schemas = schemasWith({
  ...type('word', attributes),
  indexes: [{ columns: ['indexed'] }, { columns: ['size'] }],
});

const DICTIONARY = [
  ['', '“Quoted”', '10', '9', 'Æble', 'aerial', 'apple', 'Apple', 'APPLE', 'apple pie', 'apples', 'Birch'],
  ['cote', 'coté', 'côte', 'côté', 'Érable', 'ﬁg', 'film', 'İstanbul', 'Łódź', 'London', 'Œuvre', 'Øre'],
  ['Strasse', 'Straße', 'Strauch', 'Zinc', 'άλφα', 'Βήτα', 'ωμέγα', 'ёж', 'Ель', 'ия', 'Йод', 'як', 'か', 'が', '中'],
].flat();

const UNITS = [
  ...'aAbeEzZsSiIkK09 -_.,\'"%\\~\t\u0001éÉèåßẞæŒøłıİﬁǅ½²«—’\u00ad\u00a0\u0301\u0306\u0307\u0323αΑάςσΣΐᾳиИйЙёЕіїџ中文かがｶ가각ש\u05b8'.split(
    '',
  ),
  '😀',
  '👩‍👩‍👧',
  '❤️',
  '𝐀',
];
const short = fc.string({ unit: fc.constantFrom(...UNITS), maxLength: 5 });
const long = fc.tuple(fc.constantFrom('a', 'É', 'ß', '각'), fc.constantFrom(42, 63, 127, 3000), short);
const anyText = fc.oneof(
  { arbitrary: short, weight: 4 },
  { arbitrary: long.map(([letter, times, end]) => letter.repeat(times) + end), weight: 1 },
);
const compare = (a, b) => Buffer.compare(Buffer.from(sortKey(a)), Buffer.from(sortKey(b)));

describe.each(dialects)('text on %s', (dialect) => {
  let site, words;
  beforeAll(async () => {
    site = await openContent(dialect, schemas);
    words = site.docs('word');
  });
  beforeEach(() => site.clear());
  afterAll(() => site.close());

  const addAll = (texts, more) =>
    site.db.transaction(async () => {
      for (const text of texts) await site.add('word', { plain: text, indexed: text, note: { text }, ...more });
    });
  const list = async (params, field = 'plain') => pluck(await words.findMany(params), field);

  test('sorts as a dictionary does, in fields, components, populates and aggregates', async () => {
    const home = await site.add('shelf', { notes: DICTIONARY.toReversed().map((text) => ({ text })) });
    await addAll(DICTIONARY.toReversed(), { shelf: home });
    for (const field of ['plain', 'indexed', 'note.text']) {
      expect(await list({ sort: field })).toEqual(DICTIONARY);
      expect(await list({ sort: `${field}:desc`, limit: 100 })).toEqual(DICTIONARY.toReversed());
      const groups = await words.aggregate({ groupBy: field, metrics: { total: { count: true } } });
      expect(pluck(groups, field)).toEqual(DICTIONARY);
      const metrics = { first: { min: field }, last: { max: field }, kinds: { countDistinct: field } };
      const filters = { plain: { $in: ['Birch', 'Zinc', 'apple', 'Apple', 'Érable'] } };
      expect(await words.aggregate({ metrics, filters })).toEqual([{ first: 'apple', last: 'Zinc', kinds: 5 }]);
    }
    const found = await site
      .docs('shelf')
      .findFirst({ populate: { words: { sort: 'indexed' }, notes: { sort: 'text' } } });
    expect([pluck(found.words, 'plain'), pluck(found.notes, 'text')]).toEqual([DICTIONARY, DICTIONARY]);
  });

  test('sorts through relations, and by an enumeration', async () => {
    const shelves = { Zinc: ['Birch', 'Érable'], apple: ['Zinc', 'ash'], Érable: ['cedar'] };
    for (const [name, texts] of Object.entries(shelves))
      await addAll(texts, { shelf: await site.add('shelf', { name }), size: name === 'Zinc' ? 'Small' : 'large' });
    const names = async (sort) => pluck(await site.docs('shelf').findMany({ sort }), 'name');
    expect(await names('words.plain')).toEqual(['apple', 'Zinc', 'Érable']);
    expect(await names('words.indexed:desc')).toEqual(['apple', 'Zinc', 'Érable']);
    expect(await list({ sort: 'shelf.name' })).toEqual(['Zinc', 'ash', 'cedar', 'Birch', 'Érable']);
    expect(await list({ sort: 'shelf.words.plain' })).toEqual(['Zinc', 'ash', 'Birch', 'Érable', 'cedar']);
    expect(await list({ sort: 'size' }, 'size')).toEqual(['large', 'large', 'large', 'Small', 'Small']);
  });

  test('any texts have one order on either database, which ranges follow, while equality stays exact', async () => {
    const texts = fc.sample(anyText, { seed: 13, numRuns: 300 });
    await addAll(texts);
    const sorted = texts.toSorted(compare);
    for (const field of ['plain', 'indexed']) {
      const where = (test) => list({ filters: { [field]: test }, sort: field });
      expect(await where({ $notNull: true })).toEqual(sorted);
      for (const [index, text] of texts.slice(0, 12).entries()) {
        const other = texts[index + 12];
        const [from, to] = [sorted.indexOf(text), sorted.lastIndexOf(text) + 1];
        expect(await where({ $lt: text })).toEqual(sorted.slice(0, from));
        expect(await where({ $gt: text })).toEqual(sorted.slice(to));
        expect(await where({ $between: [text, other] })).toEqual(sorted.slice(from, sorted.lastIndexOf(other) + 1));
        expect(await where({ $eq: text })).toEqual(sorted.slice(from, to));
        expect(await where({ $in: [text, other] })).toEqual(sorted.filter((one) => one === text || one === other));
      }
    }
  });

  test('values are unique only if they are exactly alike', async () => {
    for (const name of ['cote', 'Cote', 'côte']) await site.add('shelf', { name });
    await expect(site.add('shelf', { name: 'côte' })).rejects.toThrow(/unique/);
  });

  test('a permission may compare an indexed text of a document that is not yet stored', async () => {
    const guarded = site.docs('word', guardOf({ word: { '*': [{ filters: { indexed: { $lt: 'f' } } }] } }));
    expect(await guarded.create({ data: { indexed: 'Érable' } })).toMatchObject({ indexed: 'Érable' });
    await expect(guarded.create({ data: { indexed: 'Zinc' } })).rejects.toThrow(/may not|permission|forbidden/i);
  });

  test('the index follows raw SQL, also from a client that has none of our functions', async () => {
    await addAll(['Ähre', 'b', 'c', 'd']);
    await site.db.connection('words').where({ plain: 'Ähre' }).update({ indexed: 'Zinc' });
    const statements = [
      "update words set indexed = 'Érable' where plain = 'b'",
      `insert into words (_draft, _version, document_id, locale, created_at, updated_at, indexed)
       select _draft, 1, 'raw', locale, created_at, updated_at, 'Ångström' from words where plain = 'c'`,
    ];
    if (dialect === 'sqlite') {
      const client = new BetterSqlite(site.config.connection.filename);
      client.exec(`${statements.join(';')}; reindex; vacuum`);
      client.close();
    } else for (const sql of statements) await site.db.connection.raw(sql);
    expect(await list({ sort: 'indexed' }, 'indexed')).toEqual(['Ångström', 'c', 'd', 'Érable', 'Zinc']);
    expect(await words.count({ filters: { indexed: ['Zinc', 'Érable', 'Ångström'] } })).toBe(3);
  });

  test.each([
    ['İstanbul', 'istanbul'],
    ['DİYARBAKIR', 'Diyarbakır'],
    ['Straße', 'STRASSE'],
    ['STRAẞE', 'strasse'],
    ['ΟΔΟΣ', 'οδος'],
    ['Cafe\u0301', 'CAFÉ'],
    ['oﬃce', 'Office'],
    ['I\u0307zmir', 'izmir'],
  ])('%s and %s are alike in any case', async (...pair) => {
    await addAll([...pair, 'cafe']);
    for (const text of pair) {
      for (const operator of ['$eqi', '$containsi', '$startsWithi', '$endsWithi'])
        expect(await list({ filters: { indexed: { [operator]: text } } })).toEqual(pair);
      for (const operator of ['$nei', '$notContainsi'])
        expect(await list({ filters: { plain: { [operator]: text } } })).toEqual(['cafe']);
      expect(await list({ _q: text })).toEqual(pair);
    }
    expect(await list({ filters: { plain: { $containsi: 'cafe' } } })).toEqual(['cafe']);
  });

  test('an index by code point, as release 0.1.0 made it, is replaced at the next start', async () => {
    const old = await openContent(dialect, schemasWith(type('word', attributes)));
    const texts = ['apple', 'Birch', 'Érable', 'Zinc'];
    for (const indexed of texts.toReversed()) await old.add('word', { indexed });
    const name = indexName('words', 'indexed');
    const layout = (await old.content.evolution.layouts()).find(({ table }) => table === 'words');
    layout.indexes[name] = `create index "${name}" on "words" (_draft, locale, "indexed" desc, id)`;
    await old.db.write(layout.indexes[name]);
    await old.db.write('update mortise_layouts set layout = ? where uid = ?', [JSON.stringify(layout), layout.uid]);

    const upgraded = (await loadContent(old.db, schemas)).documents(uid('word'));
    expect(pluck(await upgraded.findMany({ sort: 'indexed' }), 'indexed')).toEqual(texts);
    expect(await upgraded.count({ filters: { indexed: 'Érable' } })).toBe(1);
    const [catalog, key, text] =
      dialect === 'sqlite' ? ['sqlite_schema', 'name', 'sql'] : ['pg_indexes', 'indexname', 'indexdef'];
    const [{ definition }] = await old.db.select(`select ${text} as definition from ${catalog} where ${key} = ?`, [
      name,
    ]);
    expect(definition).toContain('mortise_sort_');
    await old.close();
  });

  test('the order outlasts changes of the schema', async () => {
    const texts = ['apple', 'Birch', 'Érable', 'Zinc'];
    await addAll(texts.toReversed());
    const { indexed, ...others } = attributes;
    const renamed = type('word', { ...others, term: { ...indexed, renamedFrom: 'indexed' } });
    const indexes = [{ columns: ['term'] }, { columns: ['size', 'plain'] }];
    for (const word of [renamed, { ...renamed, indexes }, { ...renamed, indexes, collectionName: 'terms' }, renamed]) {
      const changed = (await loadContent(site.db, schemasWith(word))).documents(uid('word'));
      const { documentId } = await changed.create({ data: { term: 'Öl' } });
      expect(pluck(await changed.findMany({ sort: 'term' }), 'term')).toEqual(texts.toSpliced(3, 0, 'Öl'));
      await changed.delete({ documentId });
    }
  });
});

import { afterEach, beforeEach, describe, expect, jest, test } from '@jest/globals';
import { dialects, openScratch } from '../support/databases.ts';
import { loadContent, relation, type, uid } from './support.ts';

const text = { type: 'string' };

describe.each(dialects)('schemas on %s', (dialect) => {
  let scratch;
  beforeEach(async () => (scratch = await openScratch(dialect)));
  afterEach(() => scratch.close());

  async function start(attributes, { part = { a: text }, ...options } = {}) {
    const schemas = {
      components: [
        { uid: 'test.part', attributes: part },
        { uid: 'test.other', attributes: { a: text } },
      ],
      contentTypes: [type('note', attributes, options)],
      fileOf: (name) => `${name}.json`,
    };
    return (await loadContent(scratch.db, schemas)).documents(uid('note'));
  }
  const part = { type: 'component', component: 'test.part' };

  test('a mistake names the file, the attribute and the way out', async () => {
    const mistakes = [
      [{ a: { type: 'strng' } }, /note.json: the attribute "a" has the unknown type "strng". Did you mean "string"/],
      [{ a: relation('oneToOne', 'notes') }, /Did you mean "api::note.note"/],
      [{ a: relation('morphMany', 'note') }, /"morphBy" must name a morphToOne or morphToMany/],
      [{ a: relation('oneToMany', 'note', { mappedBy: 'b' }) }, /needs a relation of that name/],
      [{ 'a"b': text }, /needs another name/],
      [{ aB: text, a_b: text }, /would share the column/],
      [{ a: { type: 'integer', default: 'x' } }, /default that is not a whole number/],
      [{ a: { ...text, maxLength: 'n/a' } }, /"maxLength" that is not a number/],
      [{ a: { type: 'enumeration' } }, /needs its values/],
    ];
    for (const [attributes, message] of mistakes) await expect(start(attributes)).rejects.toThrow(message);
    await expect(start({}, { part: { inner: part } })).rejects.toThrow(
      /test.part.json: a component cannot contain itself/,
    );
  });

  test('min and max bound only numbers', async () => {
    const notes = await start({ a: { type: 'json', min: 1, max: 2 }, b: { type: 'boolean', min: 1 } });
    for (const a of [[], [3], 3]) expect(await notes.create({ data: { a, b: false } })).toMatchObject({ a, b: false });
  });

  test('a bound may be written as text, and null is no bound', async () => {
    const notes = await start({ a: { ...text, maxLength: '3' }, b: { ...text, maxLength: null } });
    expect((await notes.create({ data: { a: 'abc', b: 'long' } })).b).toBe('long');
    await expect(notes.create({ data: { a: 'abcd' } })).rejects.toThrow('at most 3');
  });

  test('a declared index is checked, and serves its query without a sort', async () => {
    const attributes = { stageName: text, views: { type: 'integer' } };
    const load = (indexes) =>
      loadContent(scratch.db, { components: [], contentTypes: [{ ...type('note', attributes), indexes }] });
    await expect(load([{ columns: ['nosuch'] }])).rejects.toThrow(/an index names "nosuch"/);
    const notes = (await load([{ columns: ['stageName', 'views'] }])).documents(uid('note'));
    await scratch.db.transaction(async () => {
      for (let views = 0; views < 300; views++)
        await notes.create({ data: { stageName: `stage ${views % 100}`, views } });
    });
    await scratch.db.write('analyze');
    const select = jest.spyOn(scratch.db, 'select');
    const first = await notes.findFirst({ filters: { stageName: 'stage 7' }, sort: 'views:desc' });
    const [query, params] = select.mock.calls[0];
    const plan = await scratch.db.select(
      `explain ${dialect === 'sqlite' ? 'query plan' : ''} ${String(query)}`,
      params,
    );
    expect(first.views).toBe(207);
    expect(JSON.stringify(plan)).toContain('notes_stage_name+views');
  });
});

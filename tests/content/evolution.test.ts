import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { Content } from '../../packages/content/index.ts';
import { dialects, openScratch } from '../support/databases.ts';
import { loadContent, own, pluck, relation, type, uid } from './support.ts';

const text = { type: 'string' };
const part = { type: 'component', component: 'test.part' };
const zone = (...components) => ({ type: 'dynamiczone', components });

const schemasOf = (attributes, { inPart = { a: text }, tag = {}, tagOptions, ...options } = {}) => ({
  components: [
    { uid: 'test.part', attributes: inPart },
    { uid: 'test.other', attributes: { a: text } },
  ],
  contentTypes: [type('note', attributes, options), type('tag', { name: own(text), ...tag }, tagOptions)],
});

describe.each(dialects)('changing schemas on %s', (dialect) => {
  let scratch, content, notes, tags;
  beforeEach(async () => (scratch = await openScratch(dialect)));
  afterEach(() => scratch.close());

  async function start(attributes, options) {
    content = await loadContent(await scratch.openAgain(), schemasOf(attributes, options));
    [notes, tags] = ['note', 'tag'].map((name) => content.documents(uid(name)));
  }
  const add = async (data, more) => (await notes.create({ data, ...more })).documentId;
  const addTag = async (name) => (await tags.create({ data: { name } })).documentId;
  const read = (documentId, more) => notes.findOne({ documentId, populate: '*', ...more });
  const latestRevision = async (documentId) => (await content.revisions.list({ documentId }))[0].revisionId;

  test('what leaves a schema keeps its data through updates, publishing, and delete and restore', async () => {
    const whole = [
      { a: text, b: text, part, zone: zone('test.part', 'test.other'), tags: relation('oneToMany', 'tag') },
      { inPart: { a: text, b: text }, drafts: true },
    ];
    await start(...whole);
    const data = { a: '1', b: '2', part: { a: '3', b: '4' }, zone: [{ __component: 'test.other', a: '5' }] };
    const documentId = await add({ ...data, tags: [await addTag('t')] });

    await start({ a: text, part, zone: zone('test.part') }, { drafts: true });
    expect(Object.keys(await notes.update({ documentId, data: { part: { a: 'x' }, zone: [] } }))).not.toContain('b');
    await notes.delete({ documentId });
    await notes.restore({ documentId, revisionId: await latestRevision(documentId) });
    await notes.publish({ documentId });

    await start(...whole);
    expect(await read(documentId, { status: 'published', filters: { tags: { name: 't' } } })).toMatchObject({
      ...data,
      part: { a: 'x', b: '4' },
    });
  });

  describe('a node with the older schemas', () => {
    const inPart = { a: text, b: text, tag: relation('oneToOne', 'tag') };
    const options = { drafts: true, localized: true };
    const older = { a: own(text), part, zone: zone('test.part') };
    let old, tag, data, documentId;
    beforeEach(async () => {
      const before = schemasOf(older, options);
      old = (await loadContent(scratch.db, { ...before, components: before.components.slice(0, 1) })).documents(
        uid('note'),
      );
      const added = {
        b: text,
        zone: zone('test.part', 'test.other'),
        extra: { type: 'component', component: 'test.other' },
        tags: relation('manyToMany', 'tag', { inversedBy: 'notes' }),
        only: relation('oneToOne', 'tag', { inversedBy: 'owner' }),
      };
      const inverse = {
        notes: relation('manyToMany', 'note', { mappedBy: 'tags' }),
        owner: relation('oneToOne', 'note', { mappedBy: 'only' }),
      };
      const after = schemasOf({ ...older, ...added }, { ...options, inPart, tag: inverse });
      after.components[1].attributes = inPart;
      content = await loadContent(await scratch.openAgain(), after);
      [notes, tags] = ['note', 'tag'].map((name) => content.documents(uid(name)));
      tag = await addTag('t');
      const items = ['test.other', 'test.part'].map((name) => ({ __component: name, b: 'in zone' }));
      data = { b: 'new', part: { b: 'in part' }, extra: { b: 'extra' }, zone: items };
      const linked = (item) => ({ ...item, tag });
      documentId = await add({
        ...data,
        part: linked(data.part),
        extra: linked(data.extra),
        zone: items.map(linked),
        tags: [tag],
      });
    });
    const byTag = { tag: { name: 't' } };
    const filters = { part: byTag, extra: byTag, tags: { name: 't' } };
    const expectWhole = async (id, more) => expect(await read(id, { filters, ...more })).toMatchObject(data);

    test('keeps new fields, components and links through each of its writes', async () => {
      const [item] = (await old.findOne({ documentId, populate: '*' })).zone;
      const reply = await old.update({ documentId, data: { a: '1', part: { a: '2' }, zone: [item] }, populate: '*' });
      expect(JSON.stringify(reply)).not.toMatch(/new|in part|in zone|extra/);
      await old.publish({ documentId });
      await expectWhole(documentId, { status: 'published' });
      await expectWhole((await old.clone({ documentId })).documentId);

      const revisionId = await latestRevision(documentId);
      for (const undo of ['discardDraft', 'restore']) {
        await notes.update({ documentId, data: { b: 'changed', tags: [], part: null } });
        await old[undo]({ documentId, revisionId });
        await expectWhole(documentId);
      }
      await old.update({ documentId, locale: 'fr', data: { a: 'fr' } });
      expect(await read(documentId, { locale: 'fr', filters: { extra: byTag } })).toMatchObject(data);
      await old.delete({ documentId, locale: '*' });
      await old.restore({ documentId, revisionId });
      await expectWhole(documentId);
    });

    test('restores a document whole as its first write', async () => {
      await notes.delete({ documentId });
      await old.restore({ documentId, revisionId: await latestRevision(documentId) });
      expect(await read(documentId, { filters })).toMatchObject(data);
    });

    test('publishes a new shared field in every locale, and keeps a new one-to-one link single', async () => {
      await notes.update({ documentId, locale: 'fr', data: {}, status: 'published' });
      const rival = await add({ only: tag }, { status: 'published' });
      await notes.update({ documentId, data: { b: 'later', only: tag } });
      await old.publish({ documentId });
      expect((await read(documentId, { locale: 'fr', status: 'published' })).b).toBe('later');
      expect((await read(rival, { status: 'published' })).only).toBeNull();
    });
  });

  test('an older node indexes the images of a new rich text field when it publishes', async () => {
    const boot = async (attributes) => {
      await start(attributes, { drafts: true });
      await content.images.prepare(() => 'https://example.com');
      return notes;
    };
    const old = await boot({ a: text });
    await boot({ a: text, story: { type: 'richtext' } });
    await old.publish({ documentId: await add({ story: '![Oak](/uploads/oak_0123456789.png)' }) });
    expect(await scratch.db.select('select field from mortise_images')).toEqual([
      { field: 'story' },
      { field: 'story' },
    ]);
  });

  test('pruning deletes what has left the schemas, from revisions too, and nothing else', async () => {
    const whole = [{ a: text, b: text, part, zone: zone('test.part', 'test.other') }, { inPart: { a: text, b: text } }];
    await start(...whole);
    const items = [
      { __component: 'test.other', a: 'gone' },
      { __component: 'test.part', a: 'kept' },
    ];
    const documentId = await add({ a: 'kept', b: 'gone', part: { a: 'kept', b: 'gone' }, zone: items });
    await addTag('gone');
    const reduced = schemasOf({ a: text, part, zone: zone('test.part') });
    const { evolution } = await loadContent(scratch.db, { ...reduced, contentTypes: reduced.contentTypes.slice(0, 1) });
    expect((await evolution.plan(true)).changes).toEqual([
      'test.part loses "b" and its data',
      'api::note.note loses the test.other items of "zone"',
      'api::note.note loses "b" and its data',
      'api::tag.tag is deleted with all its data',
    ]);
    await evolution.apply(true);
    await start(...whole);
    expect(await read(documentId)).toMatchObject({
      a: 'kept',
      b: null,
      part: { a: 'kept', b: null },
      zone: [items[1]],
    });
    expect([await tags.count(), JSON.stringify(await scratch.db.select('select * from mortise_revisions'))]).toEqual([
      0,
      expect.not.stringContaining('gone'),
    ]);
  });

  test('a declared rename moves the data, its links and its history, even when declared late', async () => {
    await start({ a: text, part, tags: relation('oneToMany', 'tag') });
    const documentId = await add({ a: 'old', part: { a: 'inner' }, tags: [await addTag('t')] });
    const revisionId = await latestRevision(documentId);
    await notes.update({ documentId, data: { a: 'new' } });
    await start({ b: text, part, tags: relation('oneToMany', 'tag') });
    const renamed = [
      { b: { ...text, renamedFrom: 'a' }, part, labels: relation('oneToMany', 'tag', { renamedFrom: 'tags' }) },
      { inPart: { z: { ...text, renamedFrom: 'a' } } },
    ];
    for (const _ of ['first start', 'restart']) await start(...renamed);
    expect(await read(documentId, { filters: { labels: { name: 't' } } })).toMatchObject({
      b: 'new',
      part: { z: 'inner' },
    });
    expect((await notes.restore({ documentId, revisionId })).b).toBe('old');
  });

  test('a renamed type and component keep their documents, links and revisions', async () => {
    await start({ zone: zone('test.part'), tag: relation('manyToOne', 'tag') });
    const tag = await addTag('t');
    const documentId = await add({ zone: [{ __component: 'test.part', a: '1' }], tag });
    content = await loadContent(scratch.db, {
      components: [{ uid: 'test.piece', renamedFrom: 'test.part', attributes: { a: text } }],
      contentTypes: [
        { ...type('memo', { zone: zone('test.piece'), tag: relation('manyToOne', 'label') }), collectionName: 'notes' },
        { ...type('label', { name: text }), renamedFrom: uid('tag') },
      ],
    });
    const found = await content.documents(uid('memo')).findMany({ filters: { tag: { name: 't' } }, populate: '*' });
    expect(found).toMatchObject([{ documentId, zone: [{ __component: 'test.piece', a: '1' }] }]);
    expect(pluck(await content.revisions.list({ documentId: tag }), 'type')).toEqual([uid('label')]);
  });

  test.each([
    ['string', '42', 'integer', 42, '042'],
    ['decimal', 3, 'integer', 3, 3.5],
    ['datetime', '2024-02-29T00:00:00Z', 'date', '2024-02-29', '2024-02-29T10:00:00Z'],
    ['biginteger', '7', 'float', 7, '9007199254740993'],
    ['integer', 1, 'boolean', true, 2],
    ['json', 'text', 'text', 'text', { a: 1 }],
  ])('%s %j becomes %s %j, and %j is in the way', async (from, exact, to, converted, inexact) => {
    const as = (name) => [{ a: { type: name }, part }, { inPart: { a: { type: name } } }];
    await start(...as(from));
    const [fine, outer, inner] = [
      await add({ a: exact, part: { a: exact } }),
      await add({ a: inexact }),
      await add({ part: { a: inexact } }),
    ];
    const oldRevision = await latestRevision(outer);
    await expect(start(...as(to))).rejects.toThrow(
      new RegExp(`"a" cannot become ${to} without loss: ${outer}\\n.*: ${inner}\\n|: ${outer}, ${inner}\\n`),
    );
    await start(...as(from));
    await notes.update({ documentId: outer, data: { a: exact } });
    await notes.delete({ documentId: inner });
    await start(...as(to));
    expect(await read(fine, { filters: { a: converted } })).toMatchObject({ a: converted, part: { a: converted } });
    expect((await notes.restore({ documentId: outer, revisionId: oldRevision })).a).toEqual(converted);
  });

  test('a hash never becomes readable', async () => {
    await start({ a: { type: 'password' } });
    await add({ a: 'hunter2' });
    await expect(start({ a: text })).rejects.toThrow(/cannot become string/);
  });

  test('one becomes many, and many become one only where there is one', async () => {
    const shaped = (kind, more) => [
      { tag: relation(kind, 'tag', { inversedBy: 'notes' }), part: { ...part, ...more } },
    ];
    await start(...shaped('manyToOne'));
    const [a, b] = [await addTag('a'), await addTag('b')];
    const [first, second] = [await add({ tag: a, part: { a: '1' } }), await add({ tag: a })];
    await expect(start(...shaped('oneToOne'))).rejects.toThrow(`"tag" shares its target: ${first}, ${second}`);
    await start(...shaped('manyToMany', { repeatable: true }));
    expect(await notes.update({ documentId: first, data: { tag: { connect: [b] } }, populate: '*' })).toMatchObject({
      tag: [{ name: 'a' }, { name: 'b' }],
      part: [{ a: '1' }],
    });
    await expect(start(...shaped('manyToOne'))).rejects.toThrow(`without loss: ${first}\n`);
    await start(...shaped('manyToMany', zone('test.part')));
    expect((await read(first)).part).toMatchObject([{ __component: 'test.part', a: '1' }]);
  });

  test('drafts come on as copies, and go off only when nothing is unpublished', async () => {
    const shaped = (drafts) => [
      { a: text, tag: relation('manyToOne', 'tag', { inversedBy: 'notes' }) },
      { drafts, tag: { notes: relation('oneToMany', 'note', { mappedBy: 'tag' }) } },
    ];
    await start(...shaped(false));
    const tag = await addTag('t');
    const documentId = await add({ a: '1' });
    await add({ a: '2', tag });
    await notes.update({ documentId, data: { tag } });
    await start(...shaped(true));
    for (const status of ['draft', 'published'])
      expect(pluck((await tags.findFirst({ status, populate: '*' })).notes, 'a')).toEqual(['2', '1']);
    await notes.update({ documentId, data: { a: 'edited' } });
    await expect(start(...shaped(false))).rejects.toThrow(`the draft is not what is published: ${documentId}\n`);
    await notes.publish({ documentId });
    await start(...shaped(false));
    expect(pluck(await notes.findMany(), 'a')).toEqual(['edited', '2']);
  });

  test('localizing puts documents in the default locale with their links, and undoing it names the translated', async () => {
    const shaped = (localized, tag) => [{ tag: relation('manyToOne', 'tag') }, { tag, tagOptions: { localized } }];
    await start(...shaped(false));
    const tag = await addTag('oak');
    const documentId = await add({ tag });
    await start(...shaped(true));
    await tags.update({ documentId: tag, locale: 'fr', data: { name: 'chêne' } });
    expect((await read(documentId, { filters: { tag: { name: 'oak' } } })).tag).toMatchObject({
      name: 'oak',
      locale: 'en',
    });
    await expect(start(...shaped(false))).rejects.toThrow(`a locale other than "en": ${tag}`);
    await expect(start(...shaped(true, { name: text }))).rejects.toThrow(`"name" differs between locales: ${tag}`);
    await tags.delete({ documentId: tag, locale: 'fr' });
    await start(...shaped(false));
    expect((await read(documentId, { filters: { tag: { name: 'oak' } } })).tag).toMatchObject({
      name: 'oak',
      locale: null,
    });
  });

  test('a plan says what would change and what is in the way, and writes nothing', async () => {
    await start({ a: text, b: text });
    const ids = [await add({ a: 'x' }), await add({ a: 'x' })];
    const planned = new Content({ db: scratch.db });
    planned.define(schemasOf({ a: { ...text, unique: true }, c: text }));
    expect(await planned.evolution.plan(false)).toEqual({
      changes: [
        'api::note.note makes "a" unique',
        'api::note.note gains "c"',
        'api::note.note loses "b"; its data is kept',
      ],
      obstacles: [`api::note.note has documents where "a" is not unique: ${ids.join(', ')}`],
    });
    expect(await content.evolution.plan(false)).toEqual({ changes: [], obstacles: [] });
  });
});

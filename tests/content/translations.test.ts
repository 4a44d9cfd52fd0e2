import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { dialects, openScratch } from '../support/databases.ts';
import { guardOf, loadContent, own, type, uid } from './support.ts';

const GUIDE = uid('guide');
const paragraph = (...children) => [{ type: 'paragraph', children: children.map((one) => ({ type: 'text', ...one })) }];

describe.each(dialects)('translations on %s', (dialect) => {
  let scratch, content, guides, sets;
  beforeAll(async () => {
    scratch = await openScratch(dialect);
    const attributes = {
      title: own({ type: 'string' }),
      body: own({ type: 'blocks' }),
      rank: own({ type: 'integer' }),
      steps: own({ type: 'dynamiczone', components: ['parts.step'] }),
      code: { type: 'string' },
    };
    content = await loadContent(scratch.db, {
      components: [{ uid: 'parts.step', attributes: { text: { type: 'text' }, minutes: { type: 'integer' } } }],
      contentTypes: [{ ...type('guide', attributes, { localized: true }), options: { draftAndPublish: true } }],
    });
    content.locales = async () => ({ default: 'en', codes: ['de', 'en', 'fr'] });
    [guides, sets] = [content.documents(GUIDE), content.changeSets];
  });
  afterAll(() => scratch.close());

  async function translated(data = {}) {
    const { documentId } = await guides.create({ data: { title: 'One', ...data } });
    const edit = (locale, data) => guides.update({ documentId, locale, data });
    await edit('fr', { title: 'Un' });
    const state = async (guard) => (await content.translations.of(GUIDE, [documentId], guard)).get(documentId);
    const stale = async (guard) =>
      (await state(guard)).outdated.flatMap(({ locale, changes }) =>
        changes.map(({ path, before, after }) => `${locale} ${path}: ${before} > ${after}`),
      );
    const confirm = () => content.translations.confirm(GUIDE, { documentId, locale: 'fr' });
    return { documentId, edit, state, stale, confirm };
  }
  async function staged(work) {
    const { id } = await sets.create({ title: 'Set' });
    await sets.run(id, work);
    return id;
  }

  test('only a change of the localized text outdates, and only a translation of that field ends it', async () => {
    const steps = (text, minutes) => [{ __component: 'parts.step', text, minutes }];
    const { edit, state, stale } = await translated({ body: paragraph({ text: 'A b' }), steps: steps('Saw', 1) });
    const marked = paragraph({ text: 'A', bold: true }, { text: ' b' });
    await edit('en', { code: 'x', rank: 1, body: marked, steps: steps('Saw', 2) });
    expect(await state()).toMatchObject({ sourceLocale: 'en', missing: ['de'], outdated: [] });
    await edit('en', { title: 'Two' });
    await edit('en', { title: 'Three', steps: steps('Plane', 2) });
    await edit('fr', { code: 'y', rank: 2 });
    await content.revisions.prune(new Date(Date.now() + 1000));
    expect(await stale()).toEqual(['fr title: One > Three', 'fr steps.0.text: Saw > Plane']);
    await edit('fr', { title: 'Trois' });
    expect(await stale()).toEqual(['fr steps.0.text: Saw > Plane']);
    await edit('en', { steps: steps('Saw', 2) });
    expect(await stale()).toEqual([]);
  });

  test('what an earlier release stored is judged by its revisions', async () => {
    const { edit, stale } = await translated({ body: paragraph({ text: 'Old' }) });
    await edit('en', { title: 'Two', body: paragraph({ text: 'New' }) });
    await edit('fr', { body: paragraph({ text: 'Neuf' }) });
    await edit('de', { title: 'Zwei' });
    await edit('en', { code: 'shared' });
    const [current, confirmed, replaced] = [await translated(), await translated(), await translated()];
    await confirmed.edit('en', { title: 'Two' });
    await scratch.db.write('delete from mortise_translations');
    await scratch.db.write('update mortise_revisions set call_id = null');
    const upgradedAt = new Date().toISOString();
    await sleep(2);
    await edit('fr', { rank: 2 });
    await confirmed.confirm();
    await replaced.edit('en', { title: 'Two' });
    await scratch.db.transaction(() =>
      content.translations.keepingOutdated(GUIDE, replaced.documentId, () => replaced.edit('fr', { title: 'Une' })),
    );
    await content.translations.recoverFromHistory(upgradedAt);
    expect([await confirmed.stale(), await replaced.stale()]).toEqual([[], ['fr title: One > Two']]);
    expect([await stale(), await current.stale()]).toEqual([['fr title: One > Two'], []]);
  });

  test('confirming leaves a published translation unmodified, and undoing a translation outdates it again', async () => {
    const { documentId, edit, stale, confirm } = await translated();
    await guides.publish({ documentId, locale: 'fr' });
    await edit('en', { title: 'Two' });
    await confirm();
    expect(await stale()).toEqual([]);
    expect((await guides.findOne({ documentId, locale: 'fr', withState: true }))._state.status).toBe('published');
    await edit('fr', { title: 'Deux' });
    await guides.discardDraft({ documentId, locale: 'fr' });
    expect(await stale()).toEqual(['fr title: One > Two']);
  });

  test.each([
    [['en', 'fr', 'de'], []],
    [
      ['de', 'fr', 'en'],
      ['de title: One > en', 'fr title: One > en'],
    ],
    [['en', 'de'], ['fr title: One > en']],
  ])('a merge and its revert keep the state, for edits to %j', async (order, expected) => {
    const { edit, stale } = await translated();
    const id = await staged(async () => {
      for (const locale of order) await edit(locale, { title: locale });
      expect((await stale()).sort()).toEqual(expected);
    });
    expect(await stale()).toEqual([]);
    await sets.merge(id);
    expect((await stale()).sort()).toEqual(expected);
    await sets.revert(id);
    expect(await stale()).toEqual([]);
  });

  test('a set vouches only for the source that it saw', async () => {
    const { edit, stale, confirm } = await translated();
    await edit('en', { title: 'Two' });
    const id = await staged(confirm);
    await edit('en', { title: 'Three' });
    await sets.merge(id);
    expect(await stale()).toEqual(['fr title: Two > Three']);
    await sets.revert(id);
    expect(await stale()).toEqual(['fr title: One > Three']);
  });

  /** Carries a set into a new one, as an export and an import do. */
  async function carry(documents) {
    const { id } = await sets.create({ title: 'Carried' });
    for (const { model, ...rest } of documents) await sets.stage(id, { model, ...JSON.parse(JSON.stringify(rest)) });
    return id;
  }
  async function exported(id) {
    const documents = [];
    for await (const document of sets.documents(id)) documents.push(document);
    return documents;
  }

  test.each([
    ['a confirmation', ({ confirm }) => confirm()],
    ['a new translation', ({ edit }) => edit('fr', { title: 'Deux' })],
  ])('%s that goes to another site vouches there only for the source that it saw', async (_name, work) => {
    const guide = await translated();
    await guide.edit('en', { title: 'Two' });
    const documents = await exported(await staged(() => work(guide)));
    await guide.edit('en', { title: 'Three' });
    const id = await carry(documents);
    await sets.merge(id);
    expect(await guide.stale()).toEqual(['fr title: Two > Three']);
    expect((await exported(id))[0].translations).toEqual(documents[0].translations);
    await sets.revert(id);
    expect(await guide.stale()).toEqual(['fr title: One > Three']);
  });

  test('hidden fields and locales do not show', async () => {
    const { edit, state, stale } = await translated();
    await edit('en', { title: 'Two' });
    expect(await stale(guardOf({ guide: { read: [{ fields: ['body'] }] } }))).toEqual([]);
    const french = guardOf({ guide: { read: [{ locales: ['fr'] }] } });
    expect(await state(french)).toMatchObject({ sourceLocale: 'fr', missing: [], outdated: [] });
    const mixed = guardOf({ guide: { read: [{ locales: ['fr'] }, { locales: ['en'], fields: ['body'] }] } });
    expect(await stale(mixed)).toEqual([]);
  });
});

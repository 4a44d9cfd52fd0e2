// Reads a set's documents for another site, and stages those that come from one.
import type { Engine } from '../../engine.ts';
import type { Model } from '../../schema/model.ts';
import { lockDocument, readDocument } from '../../storage/rows.ts';
import { storeRow, withCallId } from '../../storage/save.ts';
import { findBaseline, readBaselines } from '../../translations/baselines.ts';
import { fieldsWithOtherText, localizedText } from '../../translations/localized-text.ts';
import { editBaseline } from '../../translations/track.ts';
import { editableRow } from '../../write/call.ts';
import { currentActor, outsideChangeSet, withChangeSet } from '../../../utils/index.ts';
import { lockSet, requireUnmerged, UNMERGED_STATES, type ChangeSet } from '../sets.ts';
import { checkStageable, markDrafts, stageDocument } from '../stage.ts';
import { stagedKeys } from '../staged.ts';
import { loadDocuments } from './load.ts';
import { planDocument } from './plan.ts';
import type { CarriedDocument } from './types.ts';
import { differs, rowChanges } from './versions.ts';

/** A merge hands its set's baselines over to the live site. One that only follows from a source's change is left out. */
async function translationsOf(
  { db }: Engine,
  set: ChangeSet,
  model: Model,
  documentId: string,
): Promise<CarriedDocument['translations']> {
  if (!model.localized) return undefined;
  const isUnmerged = UNMERGED_STATES.includes(set.state);
  return (await readBaselines(db, model, [documentId], [isUnmerged ? set.id : 0]))
    .filter(({ former, mergedFrom }) => (isUnmerged ? former : mergedFrom === set.id))
    .map(({ locale, sourceLocale, text }) => ({ locale, sourceLocale, text }));
}

export async function* carriedDocuments(engine: Engine, set: ChangeSet): AsyncGenerator<CarriedDocument> {
  const purpose = UNMERGED_STATES.includes(set.state) ? 'merge' : 'record';
  for await (const batch of loadDocuments(engine, set, purpose, await stagedKeys(engine.db, set.id)))
    for (const { model, documentId, base, mine } of batch)
      if (rowChanges(model, base, mine).length > 0)
        yield {
          model,
          documentId,
          base,
          rows: mine,
          translations: await translationsOf(engine, set, model, documentId),
        };
}

/** Replaces all that a set holds of a document. A unique value that is taken is left for the review to show. */
export function restage(
  engine: Engine,
  setId: number,
  { model, documentId, base, rows, translations = [] }: CarriedDocument,
): Promise<void> {
  const { db } = engine;
  const write = async (): Promise<void> => {
    checkStageable(engine, model);
    const current = await lockDocument(db, model, documentId);
    await stageDocument(engine, setId, model, documentId);
    for (const { action, locale, before, after } of rowChanges(model, current, rows)) {
      const row = await storeRow(
        db,
        model,
        action,
        before,
        after && { ...after, id: before?.id ?? after.id },
        currentActor(),
      );
      const change = { model, action, documentId, locale: locale || null, before, after: after && row };
      for (const listener of engine.stagedListeners) await listener({ ...change, isIndirect: false, changeSet: setId });
    }
    for (const { locale, sourceLocale, text } of translations) {
      const source = editableRow(model, rows, sourceLocale);
      if (source && editableRow(model, rows, locale))
        await editBaseline(engine, model, { source, locale }, () => localizedText(model, text));
    }
    db.queue('update mortise_change_set_documents set base = ? where change_set = ? and type = ? and document_id = ?', [
      JSON.stringify(base),
      setId,
      model.uid,
      documentId,
    ]);
    await markDrafts(engine, setId, model, documentId);
  };
  return withChangeSet({ id: setId, readOnly: false, publish: false }, () => withCallId(write));
}

/** Says whether the set confirms a translation that is outdated here, which it may do without changing a value. */
async function confirmsTranslation(
  { db }: Engine,
  { model, documentId, translations = [] }: CarriedDocument,
): Promise<boolean> {
  const live = translations.length > 0 ? await readBaselines(db, model, [documentId], [0]) : [];
  return translations.some(({ locale, sourceLocale, text }) => {
    const known = findBaseline(live, locale, sourceLocale);
    return known !== undefined && fieldsWithOtherText(known.text, text).length > 0;
  });
}

/** Stages another site's change on top of this site's document, with its conflicts left open. */
export async function stageCarried(engine: Engine, setId: number, carried: CarriedDocument): Promise<boolean> {
  const { model, documentId } = carried;
  requireUnmerged(setId, await lockSet(engine.db, setId));
  const theirs = await outsideChangeSet(() => readDocument(engine.db, model, documentId));
  const { nextBase, rows, conflicts } = planDocument(model, { base: carried.base, mine: carried.rows, theirs });
  const changesValues = rowChanges(model, theirs, rows).some(({ before, after }) =>
    differs(model.stored, before, after),
  );
  const isNew = changesValues || conflicts.length > 0 || (await confirmsTranslation(engine, carried));
  if (isNew) await restage(engine, setId, { ...carried, base: nextBase, rows });
  return isNew;
}

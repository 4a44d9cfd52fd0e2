// Reads a set's documents for another site, and stages those that come from one.
import type { Engine } from '../../engine.ts';
import { lockDocument, readDocument } from '../../storage/rows.ts';
import { storeRow, withCallId } from '../../storage/save.ts';
import { currentActor, outsideChangeSet, withChangeSet } from '../../../utils/index.ts';
import { lockSet, requireUnmerged, UNMERGED_STATES, type ChangeSet } from '../sets.ts';
import { checkStageable, markDrafts, stageDocument } from '../stage.ts';
import { stagedKeys } from '../staged.ts';
import { loadDocuments } from './load.ts';
import { planDocument } from './plan.ts';
import type { CarriedDocument } from './types.ts';
import { differs, rowChanges } from './versions.ts';

export async function* carriedDocuments(engine: Engine, set: ChangeSet): AsyncGenerator<CarriedDocument> {
  const purpose = UNMERGED_STATES.includes(set.state) ? 'merge' : 'record';
  for await (const batch of loadDocuments(engine, set, purpose, await stagedKeys(engine.db, set.id)))
    for (const { model, documentId, base, mine } of batch)
      if (rowChanges(model, base, mine).length > 0) yield { model, documentId, base, rows: mine };
}

/** Replaces all that a set holds of a document. A unique value that is taken is left for the review to show. */
export function restage(
  engine: Engine,
  setId: number,
  { model, documentId, base, rows }: CarriedDocument,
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

/** Stages another site's change on top of this site's document, with its conflicts left open. */
export async function stageCarried(engine: Engine, setId: number, carried: CarriedDocument): Promise<boolean> {
  const { model, documentId } = carried;
  requireUnmerged(setId, await lockSet(engine.db, setId));
  const theirs = await outsideChangeSet(() => readDocument(engine.db, model, documentId));
  const { nextBase, rows, conflicts } = planDocument(model, { base: carried.base, mine: carried.rows, theirs });
  const changesValues = rowChanges(model, theirs, rows).some(({ before, after }) =>
    differs(model.stored, before, after),
  );
  if (changesValues || conflicts.length > 0) await restage(engine, setId, { model, documentId, base: nextBase, rows });
  return changesValues || conflicts.length > 0;
}

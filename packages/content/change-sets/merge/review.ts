// Shows a caller what a set changes, and what would stop its merge.
import { hash } from 'node:crypto';
import { pacer } from '../../../utils/index.ts';
import type { Engine } from '../../engine.ts';
import { accessOf, surelyAllows } from '../../guard/access.ts';
import type { Guard } from '../../guard/guard.ts';
import { UNMERGED_STATES, type ChangeSet } from '../sets.ts';
import { stagedKeys } from '../staged.ts';
import { masksOf, type Masks } from './inspect.ts';
import { authorOf, loadDocuments, type Purpose, type SetDocument } from './load.ts';
import { planDocument } from './plan.ts';
import { Reader } from './reader.ts';
import { noteSeenChanges } from './seen.ts';
import { conflictsOf, editedAfterPublish, keyOf, outcomeOf, placeOf, summaryOf } from './summary.ts';
import type { Review, ReviewOptions, SetChange, TypeAction } from './types.ts';
import { differs, rowChanges, versionsIn, withoutRepeatedDeletes } from './versions.ts';

const DEFAULT_LIMIT = 25;

async function changesOf(reader: Reader, document: SetDocument, masks: Masks, purpose: Purpose): Promise<SetChange[]> {
  const { model, documentId, theirs } = document;
  const { changes } = outcomeOf(document, purpose);
  const shown: SetChange[] = [];
  for (const rowChange of withoutRepeatedDeletes(changes)) {
    const { action, locale, before, after } = rowChange;
    const place = placeOf(document, masks, locale);
    if (!place) continue;
    const author = authorOf(document, (after ?? before)!);
    const address = { type: model.uid, documentId, locale: locale || null };
    const change: SetChange = { ...address, action, author, ...(await reader.compare(place, before, after)) };
    const { draft, published } = versionsIn(model, theirs, locale);
    const isLeftToMerge = purpose === 'merge' && model.draftAndPublish && action === 'update';
    if (isLeftToMerge && differs(model.declared, published, draft))
      change.alsoPublishes = await reader.compare(place, published, draft);
    const edited = editedAfterPublish(document, masks, rowChange);
    if (edited.length > 0) change.editedAfterPublish = edited;
    shown.push(change);
  }
  return shown;
}

export async function reviewSet(engine: Engine, set: ChangeSet, options: ReviewOptions): Promise<Review> {
  const { guard, start = 0, limit = DEFAULT_LIMIT } = options;
  const purpose = UNMERGED_STATES.includes(set.state) ? 'merge' : 'record';
  const reader = new Reader(engine, guard, purpose === 'merge' ? set.id : undefined);
  const { totals, listed, problemsByDocument, outsideChanges } = await summaryOf(reader, set, purpose);
  const pause = pacer();
  const matching = listed.filter(
    (one) =>
      one.type === (options.type ?? one.type) &&
      one.documentId === (options.documentId ?? one.documentId) &&
      (!options.blocked || one.isBlocked),
  );
  const documents: Review['documents'] = [];
  for await (const batch of loadDocuments(engine, set, purpose, matching.slice(start, start + limit)))
    for (const document of batch) {
      const key = { type: document.model.uid, documentId: document.documentId };
      const masks = await masksOf(reader, document);
      const conflicts = conflictsOf(reader, document, masks, outcomeOf(document, purpose));
      documents.push({
        ...key,
        changes: await changesOf(reader, document, masks, purpose),
        conflicts: await Promise.all(conflicts.map((show) => show())),
        problems: structuredClone(problemsByDocument.get(keyOf(key)) ?? []),
      });
      await pause();
    }

  const all = [...outsideChanges.values()].flat();
  const shown = documents.flatMap((document) => outsideChanges.get(keyOf(document)) ?? []);
  await noteSeenChanges(engine.db, set.id, shown, all);
  return {
    version: set.version,
    outsideVersion: hash('sha256', all.join(' '), 'base64url'),
    documents,
    total: matching.length,
    ...structuredClone(totals),
  };
}

export async function readsEveryChange(engine: Engine, set: ChangeSet, guard: Guard | undefined): Promise<boolean> {
  const types = await engine.db.select<{ type: string }>(
    'select distinct type from mortise_change_set_documents where change_set = ?',
    [set.id],
  );
  const models = types.flatMap(({ type }) => engine.models.get(type) ?? []);
  if (models.every((model) => surelyAllows(accessOf(guard, 'read', model), 'all', undefined))) return true;
  return (await reviewSet(engine, set, { guard, limit: 0 })).readsAll;
}

export async function actionsOf(
  engine: Engine,
  set: ChangeSet,
  { publish, revert }: { publish?: boolean; revert?: boolean },
): Promise<TypeAction[]> {
  const found = new Map<string, TypeAction>();
  const pause = pacer();
  for await (const batch of loadDocuments(
    engine,
    set,
    revert ? 'revert' : 'merge',
    await stagedKeys(engine.db, set.id),
  ))
    for (const document of batch) {
      const { model, theirs } = document;
      const { rows } = planDocument(model, document, { publish, isRevert: revert });
      for (const { action } of rowChanges(model, theirs, rows))
        found.set(`${model.uid} ${action}`, { uid: model.uid, action });
      await pause();
    }
  return [...found.values()];
}

// Work on the whole site, such as an import or an erasure, uses these functions to reach what change sets hold.

import { setImmediate } from 'node:timers/promises';
import { quoteName, type Database } from '../../database/index.ts';
import type { Erasure } from '../erase/erasure.ts';
import { loadSnapshot } from '../revisions/snapshots.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import { takeId } from '../storage/ids.ts';
import { keyInSet, overlayOf } from './overlay.ts';
import { IS_UNMERGED, lockSet, touchSet, UNMERGED_STATES } from './sets.ts';
import { stagedDocuments, stagedKeys, stagedRows, unstageDocument } from './staged.ts';

const BATCH = 200;

/** Lists the sets that have staged documents of a type. */
export async function setsStaging(db: Database, uid: string): Promise<number[]> {
  const sets = await db.select<{ id: number }>(
    `select id from mortise_change_sets s where ${IS_UNMERGED}
     and exists (select 1 from mortise_change_set_documents where change_set = s.id and type = ?) order by id`,
    [uid],
  );
  return sets.map(({ id }) => id);
}

/** Yields each row of a type that a set has staged. */
export async function* scanStaged(db: Database, setId: number, model: Model): AsyncGenerator<StoredRow> {
  for (let after: number | undefined = 0; after !== undefined;) {
    const keys: { id: number; documentId: string }[] = await stagedKeys(db, setId, {
      type: model.uid,
      after,
      limit: BATCH,
    });
    const found = await stagedRows(
      db,
      setId,
      model,
      keys.map(({ documentId }) => documentId),
    );
    for (const rows of found.values()) yield* rows;
    after = keys[BATCH - 1]?.id;
  }
}

/** An import brings its own ids, so a staged row whose id it has given to another row gets a new one. */
export async function renumberStagedRows(db: Database, model: Model): Promise<void> {
  if ((await setsStaging(db, model.uid)).length === 0) return;
  const displaced = await db.select<{ setId: number; id: number }>(
    `select o._set as "setId", o._row as id from ${overlayOf(model)} o cross join ${quoteName(model.table)} t
     where t.id = o._row and (t.document_id, t.locale, t._draft) <> (o.document_id, o.locale, o._draft)`,
  );
  for (const { setId, id } of displaced) {
    const ids = [await takeId(db, model.table), id];
    db.queue(`update ${overlayOf(model)} set _row = ? where _row = ? and _set = ?`, [...ids, setId]);
    db.queue(
      'update mortise_change_set_links set row_id = ? where row_id = ? and change_set = ? and relation >= ? and relation < ?',
      [...ids, setId, `${model.uid}/`, `${model.uid}0`],
    );
    db.queue('update mortise_images set row_id = ? where row_id = ? and type = ?', [
      ...ids,
      keyInSet(model.uid, setId),
    ]);
  }
}

/** Lists the sets, merged ones included, that hold a state of the document. */
async function setsHolding(db: Database, { model, documentId }: Erasure): Promise<number[]> {
  const sets = await db.select<{ id: number }>(
    'select change_set as id from mortise_change_set_documents where document_id = ? and type = ? order by 1',
    [documentId, model.uid],
  );
  return sets.map(({ id }) => id);
}

/** Adds to an erasure every state of its document that a set holds. */
export async function addStagedStates(db: Database, erasure: Erasure): Promise<void> {
  const { model, documentId } = erasure;
  for (const setId of await setsHolding(db, erasure)) {
    const lists = [...(await stagedRows(db, setId, model, [documentId])).values()];
    for (const kept of await stagedDocuments(db, setId, { type: model.uid, documentIds: [documentId] }))
      lists.push(kept.base, kept.beforeMerge ?? [], kept.afterMerge ?? []);
    for (const row of lists.flat()) erasure.addRow(row);
    const revisions = await db.select<{ snapshot: string }>(
      'select snapshot from mortise_change_set_revisions where change_set = ? and document_id = ? and type = ?',
      [setId, documentId, model.uid],
    );
    for (const { snapshot } of revisions) {
      const json = await loadSnapshot(db, keyInSet(documentId, setId), snapshot);
      if (json) erasure.addRow(JSON.parse(json) as StoredRow);
    }
  }
}

/** Takes a document out of every set. A set that loses it is no longer what was reviewed, and so becomes open again. */
export async function eraseFromSets(db: Database, erasure: Erasure): Promise<void> {
  for (const setId of await setsHolding(db, erasure)) {
    if (UNMERGED_STATES.includes((await lockSet(db, setId)).state)) await touchSet(db, setId);
    unstageDocument(db, setId, erasure.model, erasure.documentId);
  }
}

/** Gives a key together with its forms in the sets that are not merged. */
export async function withKeysInSets(db: Database, key: string): Promise<string[]> {
  const sets = await db.select<{ id: number }>(`select id from mortise_change_sets where ${IS_UNMERGED}`);
  return [key, ...sets.map(({ id }) => keyInSet(key, id))];
}

/** Removes what sets keep of a merge or a revert before `cutoff`. A set is marked first, so no revert finds only a part. */
export async function pruneSets(db: Database, cutoff: Date): Promise<void> {
  const isDue = `state in ('merged', 'reverted') and is_expired = 0 and updated_at < ?`;
  if ((await db.select(`select 1 from mortise_change_sets where ${isDue} limit 1`, [cutoff.getTime()])).length > 0)
    await db.write(`update mortise_change_sets set is_expired = 1 where ${isDue}`, [cutoff.getTime()]);
  for (;;) {
    const kept = await db.select<{ id: number }>(
      `select d.id from mortise_change_sets s cross join mortise_change_set_documents d
       where s.is_expired = 1 and d.change_set = s.id limit ${BATCH}`,
    );
    if (kept.length === 0) return;
    await db.write(`delete from mortise_change_set_documents where ${db.dialect.inList('id')}`, [
      db.dialect.list(kept.map(({ id }) => id)),
    ]);
    await setImmediate();
  }
}

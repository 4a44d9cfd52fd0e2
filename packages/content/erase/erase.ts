import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Database } from '../../database/index.ts';
import { currentActor, currentChangeSet, errors, isRecord } from '../../utils/index.ts';
import { addStagedStates, eraseFromSets, withKeysInSets } from '../change-sets/upkeep.ts';
import type { Engine } from '../engine.ts';
import type { Grant, Guard } from '../guard/guard.ts';
import { deleteRevisions, loadSnapshot } from '../revisions/snapshots.ts';
import { FILE_UID, type Model, type StoredRow } from '../schema/model.ts';
import { isDocumentId } from '../storage/links.ts';
import { lockDocument } from '../storage/rows.ts';
import { saveRow, withCallId } from '../storage/save.ts';
import { Erasure, type EraseListener, type EraseSteps } from './erasure.ts';

const REVISIONS_PER_READ = 20;

async function assertMayErase(engine: Engine, model: Model, guard: Guard | undefined): Promise<void> {
  const { via, tokenId } = currentActor();
  if (tokenId !== undefined || !(via === 'cli' || (via === 'admin' && guard)))
    throw new errors.ForbiddenError('Only an admin can erase, in the admin panel or with "mortise erase".');
  if (engine.db.inTransaction()) throw new Error('An erasure cannot run inside a transaction.');
  if (currentChangeSet())
    throw new errors.ValidationError('An erasure cannot be staged. Erase outside the change set.');
  const options = model.schema.pluginOptions?.['content-manager'];
  if (model.external || (model.uid !== FILE_UID && isRecord(options) && options.visible === false))
    throw new errors.ValidationError(`${model.uid} cannot be erased. Only documents, members and files can.`);
  // An erasure covers every locale and every former state, which no condition can be tested on.
  const codes = model.localized ? (await engine.locales()).codes : [];
  const coversAll = ({ filters, locales = codes }: Grant): boolean =>
    !filters && codes.every((code) => locales.includes(code));
  if (guard && !guard.grants('delete', model).some(coversAll))
    throw new errors.ForbiddenError(`Erasing needs permission to delete any ${model.uid}, in every locale.`);
}

/** Adds the revisions after an id to the erasure, and gives the id of the last one. */
async function addRevisions(db: Database, erasure: Erasure, after: number): Promise<number> {
  const { model, documentId } = erasure;
  for (;;) {
    const revisions = await db.select<{ id: number; snapshot: string }>(
      `select id, snapshot from mortise_revisions where document_id = ? and type = ? and id > ?
       order by id limit ${REVISIONS_PER_READ}`,
      [documentId, model.uid, after],
    );
    if (revisions.length === 0) return after;
    for (const { id, snapshot } of revisions) {
      const json = await loadSnapshot(db, documentId, snapshot);
      if (json) erasure.addRow(JSON.parse(json) as StoredRow);
      after = id;
      await nextTurn();
    }
  }
}

/** Clears the engine's own tables. Links from other documents stay, since they hold nothing but the documentId. */
async function engineSteps(db: Database, erasure: Erasure): Promise<EraseSteps> {
  const { model, documentId } = erasure;
  const { dialect } = db;
  const only = (target: string): boolean => target === documentId;
  const formerLinks = await erasure.deleteMentions('mortise_former_links', 'target', { only });
  async function erase(): Promise<void> {
    await deleteRevisions(db, 'document_id = ? and type = ?', [documentId, model.uid]);
    await formerLinks.erase();
    db.queue('delete from mortise_former_links where document_id = ?', [documentId]);
    db.queue('delete from mortise_translations where document_id = ? and type = ?', [documentId, model.uid]);
    for (const { name, attribute } of model.stored) {
      if (attribute.type !== 'uid') continue;
      const slugs = erasure.valuesOf(name).flatMap((slug) => [slug, slug.replace(/-\d+$/, '')]);
      db.queue(
        `delete from mortise_slugs where ${dialect.inList('field')} and ${dialect.inList('locale')} and ${dialect.inList('slug')}`,
        [
          dialect.list(await withKeysInSets(db, `${model.uid}/${name}`)),
          dialect.list([...erasure.locales]),
          dialect.list(slugs),
        ],
      );
    }
    if (model.uid !== FILE_UID) return;
    db.queue(
      `delete from mortise_images where address in (
         select address from mortise_file_addresses own where document_id = ? and not exists (
           select 1 from mortise_file_addresses other
           where other.address = own.address and other.document_id <> own.document_id))`,
      [documentId],
    );
    db.queue('delete from mortise_file_addresses where document_id = ?', [documentId]);
  }
  return { erase };
}

/** Removes a document, live or deleted, and all that is kept of it. The slow searches run before its one transaction. */
export async function eraseDocument(
  engine: Engine,
  listeners: readonly EraseListener[],
  { model, documentId, guard }: { model: Model; documentId: string; guard: Guard | undefined },
): Promise<void> {
  const { db } = engine;
  await assertMayErase(engine, model, guard);
  const notFound = new errors.NotFoundError(`Nothing is kept of a ${model.uid} with this documentId.`);
  if (!isDocumentId(documentId)) throw notFound;

  const erasure = new Erasure(db, model, documentId);
  for (const row of await db.transaction(() => lockDocument(db, model, documentId), { short: true }))
    erasure.addRow(row);
  const lastRevision = await addRevisions(db, erasure, 0);
  await addStagedStates(db, erasure);
  if (erasure.rowIds.size === 0) throw notFound;

  const steps = [await engineSteps(db, erasure)];
  for (const listener of listeners) {
    const added = await listener(erasure);
    if (added) steps.push(added);
  }

  await withCallId(() =>
    db.transaction(async () => {
      await addStagedStates(db, erasure);
      // Sets are locked before documents. The second pass finds a set that copied the document in between.
      await eraseFromSets(db, erasure);
      const rows = await lockDocument(db, model, documentId);
      await eraseFromSets(db, erasure);
      await addRevisions(db, erasure, lastRevision);
      // Change listeners see an ordinary delete, which keeps caches and indexes right. The steps remove what they store.
      for (const row of rows) await saveRow(engine, model, 'delete', row, undefined);
      for (const step of steps) await step.erase();
    }),
  );

  const finished = await Promise.allSettled(steps.map(async (step) => step.finish?.()));
  await db.truncateLog();
  for (const result of finished) if (result.status === 'rejected') throw result.reason;
}

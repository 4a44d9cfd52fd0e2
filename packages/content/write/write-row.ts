// The write pipeline, which every create, update and clone goes through.
import { errors, isRecord, toArray } from '../../utils/index.ts';
import { lockCurrentSet } from '../change-sets/overlay.ts';
import { checkStageable } from '../change-sets/stage.ts';
import { changedFields } from '../compare/difference.ts';
import { union } from '../guard/mask.ts';
import type { CreateParams, OperationCall, WrittenRow } from '../operations/params.ts';
import { publishRow } from '../operations/publish.ts';
import { parseStatus } from '../query/parse-query.ts';
import type { StoredRow } from '../schema/model.ts';
import { overlongFields, violatedField, violatedSet } from '../storage/indexes.ts';
import { lockRelations } from '../storage/link-locks.ts';
import { lockDocument, reserveId } from '../storage/rows.ts';
import { saveRow, withCallId } from '../storage/save.ts';
import { claimSlugs } from '../storage/slugs.ts';
import { beforeEdit, rowAfterHooks } from '../strapi-compat/write-hooks.ts';
import { applyData } from './apply-data.ts';
import { editableRow, nextVersion, runningWrite, type Call, type WriteState } from './call.ts';
import { applyInverseEdits, checkInverseEditLimit, LinkPublisher, lockWithPendingLinks } from './inverse-links.ts';
import { checkWritable, fieldsToWrite, requirePermission } from './permissions.ts';
import { refuse, refuseTaken } from './problems.ts';
import { copySharedFields, takeExclusiveTargets } from './related-rows.ts';
import { validate } from './validate.ts';

interface WriteTarget {
  /** The pipeline locks this document. It is left out if the document is new or already locked. */
  documentId?: string;
  /** Chooses the row to change, given the document's rows. A new row has the id 0, and undefined cancels the write. */
  chooseRow(versions: readonly StoredRow[]): StoredRow | undefined | Promise<StoredRow | undefined>;
  skipValidation?: boolean;
  skipHooks?: boolean;
}

/** Runs a write in a transaction. Uniqueness is left to the database, which alone can decide it in a race. */
export async function inWriteTransaction<Result>(
  { engine, model, isSilent }: Call,
  write: (state: WriteState) => Promise<Result>,
): Promise<Result> {
  checkStageable(engine, model);
  const [outer, state] = [runningWrite.get(), { changes: 0, isSilent }];
  if (outer) outer.changes++;
  let attempts = 0;
  function attempt(): Promise<Result> {
    lockCurrentSet(engine.db);
    // Writes that run again after a deadlock take turns, so that they cannot deadlock with each other once more.
    if (attempts++ > 0) engine.db.lock('mortise:retry');
    return runningWrite.run(state, () => write(state));
  }
  try {
    return await withCallId(() => engine.db.transaction(attempt, { short: true }));
  } catch (error) {
    const overlong = overlongFields(error, model).join(' or ');
    if (overlong)
      refuse([overlong], 'is too long for the index that its schema declares. Shorten it, or drop the index');
    const fields = violatedSet(error, engine.models.values()) ?? violatedField(error, engine.models.values());
    if (!fields) throw error;
    return refuseTaken(toArray(fields));
  }
}

/** Creates or updates one row from `params.data`. It must run in a transaction. */
export async function writeRow(
  call: OperationCall,
  params: CreateParams,
  target: WriteTarget,
): Promise<WrittenRow | undefined> {
  const { engine, model, guard } = call;
  const { data: given = {}, merge = false } = params;

  // 1. Lock the document.
  lockRelations(engine.db, model, given);
  let versions = target.documentId === undefined ? [] : await lockDocument(engine.db, model, target.documentId);
  let before = await target.chooseRow(versions);
  if (!before) return undefined;
  const isNew = before.id === 0;
  const isPublishing = parseStatus(params.status) === 'published';
  if (!isRecord(given)) throw new errors.ValidationError('"data" must be an object of fields and their values.');

  // 2. Check access.
  const masks = await fieldsToWrite(call, before);

  // 3. Run the before hooks. They may change the data, or write the document themselves.
  const hooks = target.skipHooks ? undefined : await beforeEdit(call, before, params, masks);
  const data = hooks?.data ?? given;
  if (hooks && !isNew) {
    const current = await lockDocument(engine.db, model, before.documentId);
    before = rowAfterHooks(call, current, before);
    if (versions.length > 0) versions = current;
  }

  // 4. Apply the data. These three start together so that they share one round trip to the database.
  const callerData = call.original ? (call.original.data ?? {}) : given;
  const [{ row, byCaller, inverseEdits }, id, slugs] = await Promise.all([
    applyData(call, isNew ? before : nextVersion(call, before), { callerData, data, merge }, masks),
    isNew ? reserveId(engine.db, model) : before.id,
    params.generateSlugs ? claimSlugs(engine.db, model, before, data) : undefined,
  ]);
  Object.assign(row, { id }, slugs, hooks?.values);
  const changed = changedFields(model.declared, before, row);

  // 5. Validate.
  const rules = { complete: !row._draft, requireLinks: !!guard, visible: union(masks.readable, masks.writable) };
  if (!target.skipValidation) validate(isNew ? model.declared : changed, row, rules);
  checkInverseEditLimit(call, inverseEdits);

  // 6. Save the row with its revision, which also notifies the change listeners, such as the audit trail.
  const saved = await saveRow(
    engine,
    model,
    isNew ? 'create' : 'update',
    isNew ? undefined : before,
    row,
    false,
    versions,
  );
  await takeExclusiveTargets(call, isNew ? undefined : before, saved);

  // 7. Save the rows that change with it: the other locales, and the owners of links that were edited from this side.
  await copySharedFields(call, saved, changed, versions);
  // A type without drafts is live as soon as it is saved, and so are its links unless the caller asks for a draft.
  const publishesLinks = isPublishing || (!model.draftAndPublish && params.status !== 'draft');
  const links = publishesLinks ? new LinkPublisher(call, params.relinksLive) : undefined;
  if (inverseEdits.length > 0) await applyInverseEdits(call, saved, inverseEdits);
  // The condition of a create permission can only be checked once the row and the links to it exist.
  if (isNew && guard) checkWritable(model, before, byCaller, await requirePermission(call, 'create', saved));
  if (inverseEdits.length > 0) await links?.publishEdits(saved, inverseEdits);

  // 8. Run the after hooks.
  const hookResult = hooks && (await hooks.after(saved));
  if (!links || !model.draftAndPublish)
    return { row: saved, hookResult, unpublishedLinks: links?.unpublished.get(saved.locale) };

  // 9. Publish, if the caller asked for it. The rows are read again unless nothing else can have written them.
  await requirePermission(call, 'publish', saved);
  const isOnlyRow = isNew && versions.length === 0 && !hooks && inverseEdits.length === 0;
  const [rows, pending] = isOnlyRow ? [[], []] : await lockWithPendingLinks(call, saved.documentId, links.fields);
  return publishRow(call, editableRow(model, rows, saved.locale) ?? saved, rows, { links, pending });
}

import type { Database } from '../../database/index.ts';
import { currentActor, merged, newCallId, runAs, type Actor } from '../../utils/index.ts';
import { currentSetId } from '../change-sets/overlay.ts';
import { checkStageable, markDrafts, stageDocument } from '../change-sets/stage.ts';
import { checkUniqueInSet } from '../change-sets/unique.ts';
import type { Engine } from '../engine.ts';
import { insertRevision } from '../revisions/insert.ts';
import { type Model, type StoredRow } from '../schema/model.ts';
import { runningWrite } from '../write/call.ts';
import { checkUniqueItems, uniqueItemPaths } from '../write/unique-items.ts';
import { indexLinks } from './links.ts';
import { deleteRow, insertRow, updateRow } from './rows.ts';

export type ChangeAction = 'create' | 'update' | 'delete' | 'publish' | 'unpublish' | 'discard' | 'restore' | 'import';

/** Describes what happened to one row. `before` is absent for a new row, and `after` for a removed one. */
export interface Change {
  model: Model;
  action: ChangeAction;
  documentId: string;
  locale: string | null;
  before: StoredRow | undefined;
  after: StoredRow | undefined;
  /** The caller wrote another document, and this draft changed because it holds the link between them. */
  isIndirect: boolean;
  /** These are the document's rows before the change, if the writer had them at hand. */
  versions?: readonly StoredRow[];
  /** The change was staged in this set. Only listeners that ask for staged changes get such a one. */
  changeSet?: number;
  /** A merge or a revert made the change. Listeners hear of it once all of that set's rows are written. */
  merge?: Actor['merge'];
}

/** Runs inside the transaction of the change: what it writes commits with it, and if it throws, nothing does. */
export type ChangeListener = (change: Change) => void | Promise<void>;

/** Gives a write a call id unless its caller has one, so that its revisions and audit entries can be found together. */
export function withCallId<Result>(write: () => Result): Result {
  const actor = currentActor();
  return actor.callId ? write() : runAs(merged(actor, { callId: newCallId() }), write);
}

/** Writes a row with its links and its revision. It returns the row as it now is or, when it was removed, as it last was. */
export async function storeRow(
  db: Database,
  model: Model,
  action: ChangeAction,
  before: StoredRow | undefined,
  after: StoredRow | undefined,
  actor: Actor,
): Promise<StoredRow> {
  // The functions that return nothing queue their statements in the transaction, which fails if one of them does.
  if (before && after) updateRow(db, model, before, after);
  else if (after) after = { ...after, id: await insertRow(db, model, after) };
  else if (before) deleteRow(db, model, before);
  const row = (after ?? before)!;
  indexLinks(db, model, row.id, before, after);
  // An import would double in size with a revision for each row, so a row gets that one when it first changes.
  if (before?._version === 0 && after) await insertRevision(db, model, 'import', before, { via: 'cli' });
  if (action !== 'import' || row._version > 0 || !after)
    await insertRevision(db, model, after ? action : removalAction(action), row, actor);
  return row;
}

/**
 * Every change to content but a merge's passes through here. It writes the row, its links and its revision, and notifies the
 * listeners, in the current transaction. It returns the row as it now is or, when it was removed, as it last was.
 */
export async function saveRow(
  engine: Engine,
  model: Model,
  action: ChangeAction,
  before: StoredRow | undefined,
  after: StoredRow | undefined,
  isIndirect: boolean = false,
  versions?: readonly StoredRow[],
): Promise<StoredRow> {
  const actor = currentActor();
  if (!actor.callId) return withCallId(() => saveRow(engine, model, action, before, after, isIndirect, versions));
  const { db } = engine;
  checkStageable(engine, model);
  const setId = currentSetId();
  let copied: StoredRow[] | undefined;
  if (setId !== undefined) {
    copied = await stageDocument(engine, setId, model, (after ?? before)!.documentId, versions);
    if (after) await checkUniqueInSet(db, model, before, after);
  }
  if (after?._draft === false && action !== 'import' && uniqueItemPaths(model).length > 0)
    await checkUniqueItems(db, model, before, after);
  const row = await storeRow(db, model, action, before, after, actor);
  const write = runningWrite.get();
  if (write) write.changes++;
  after &&= row;
  const { documentId, locale } = row;
  const change: Change = { model, action, documentId, locale: locale || null, before, after, isIndirect, versions };
  if (setId !== undefined) {
    change.changeSet = setId;
    const sides = copied && ([copied, copied.filter(({ id }) => id !== row.id).concat(after ?? [])] as const);
    await markDrafts(engine, setId, model, documentId, sides);
  }
  for (const listener of setId === undefined ? engine.changeListeners : engine.stagedListeners) {
    const pending = listener(change);
    if (pending) await pending;
  }
  return row;
}

/** A removed row's last revision has the action "unpublish" or "delete", which is how the cleanup job recognises it. */
const removalAction = (action: ChangeAction): ChangeAction => (action === 'unpublish' ? action : 'delete');

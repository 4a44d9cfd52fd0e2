// Runs the lifecycle hooks of a write, with events in the shapes that Strapi gives them.
import { errors } from '../../utils/index.ts';
import { sameValue } from '../compare/difference.ts';
import { copyOf } from '../copy.ts';
import { accessOf } from '../guard/access.ts';
import { seesAll } from '../guard/sees-all.ts';
import type { CreateParams, OperationCall } from '../operations/params.ts';
import type { Document, Populate } from '../query/params.ts';
import { parseQuery } from '../query/parse-query.ts';
import type { Selection } from '../query/tree.ts';
import { presentWhole } from '../read/present.ts';
import { maskForRow } from '../read/row-checks.ts';
import type { StoredRow, Values } from '../schema/model.ts';
import type { Masks } from '../write/apply-data.ts';
import type { Call } from '../write/call.ts';
import { editData, hookedEdit, hookedPublish, previewOf, publishData, type HookedEdit } from './hook-data.ts';
import { withHookedRow } from './hooked-items.ts';
import type { AfterHooks, LifecycleEvent, Operation } from './lifecycles.ts';

/** Records what the after hooks of a write changed in its result. */
export interface HookResult {
  /** The hooks were shown these fields. */
  seen: Selection;
  /** A field that the hooks removed is undefined here. */
  changes: Values;
  afterRead: AfterHooks;
}

interface Hooks {
  after(saved: StoredRow): Promise<HookResult>;
}

type EventParams = LifecycleEvent['params'];

/** No event is built for a type without hooks. */
const hasHooks = ({ engine: { lifecycles }, model }: Call, operation: Operation): boolean =>
  lifecycles.hasHooks(model, operation) || lifecycles.hasHooks(model, 'FindOne');

async function runBefore(call: Call, operation: Operation, params: EventParams, isMerged?: boolean): Promise<Hooks> {
  const afterWrite = await call.engine.lifecycles.before(call.model, operation, params, isMerged);
  return {
    after: (row) =>
      withHookedRow({ call, row, isPending: false }, () => runAfter(call, row, params.populate, afterWrite)),
  };
}

/** Hooks are the app's own code, so they see the whole row. */
async function runAfter(
  { engine, model }: Call,
  row: StoredRow,
  populate: Populate | undefined,
  afterWrite: AfterHooks,
): Promise<HookResult> {
  // Strapi reads the row back after a write, so the hooks of a read also shape the reply to a write.
  const afterRead = await engine.lifecycles.before(model, 'FindOne', {
    where: { id: row.id },
    populate: copyOf(populate),
  });
  const query = parseQuery(accessOf(undefined, 'read', model), { populate });
  const visibility = model.draftAndPublish && !row._draft ? 'published' : 'draft';
  const result = (await presentWhole(engine, { query, visibility }, [row]))[0]!;
  const stored = copyOf(result);
  await afterRead(result);
  await afterWrite(result);
  const changed = Object.keys({ ...stored, ...result }).filter((name) => !sameValue(stored[name], result[name]));
  return { seen: query.selection, afterRead, changes: Object.fromEntries(changed.map((name) => [name, result[name]])) };
}

async function runEditHooks(
  call: OperationCall,
  row: StoredRow,
  params: CreateParams,
  masks: Masks,
): Promise<Hooks & HookedEdit> {
  const isPending = !call.isRowWrite;
  const hooked = { call, row: isPending ? await previewOf(call, row, params, masks) : row, isPending };
  const shown = await editData(call, hooked.row, params.data ?? {});
  const where = row.id !== 0 && { where: { id: row.id } };
  const event = { data: copyOf(shown), ...where, populate: copyOf(params.populate) };
  const hooks = await withHookedRow(hooked, () => runBefore(call, where ? 'Update' : 'Create', event));
  return { ...hooks, ...(await hookedEdit(call, { row, preview: hooked.row, params }, shown, event.data ?? shown)) };
}

export const beforeEdit = (
  call: OperationCall,
  row: StoredRow,
  params: CreateParams,
  masks: Masks,
): Promise<Hooks & HookedEdit> | undefined =>
  hasHooks(call, row.id === 0 ? 'Create' : 'Update') ? runEditHooks(call, row, params, masks) : undefined;

async function runPublishHooks(call: Call, row: StoredRow): Promise<Hooks & { live: StoredRow }> {
  const hooked = { call, row, isPending: true };
  const shown = await publishData(call, row);
  const event = { data: copyOf(shown) };
  const hooks = await withHookedRow(hooked, () => runBefore(call, 'Create', event));
  return { ...hooks, live: await hookedPublish(call, hooked.row, shown, event.data ?? shown) };
}

/** Apps know a publish by the create hooks, since Strapi makes a new row for it. */
export const beforePublish = (call: Call, row: StoredRow): Promise<Hooks & { live: StoredRow }> | undefined =>
  hasHooks(call, 'Create') ? runPublishHooks(call, row) : undefined;

export function beforeRevert(call: Call, row: StoredRow | undefined): Promise<Hooks> | undefined {
  const operation = row ? 'Update' : 'Create';
  if (!hasHooks(call, operation)) return undefined;
  return runBefore(call, operation, { data: {}, ...(row && { where: { id: row.id } }) });
}

export const beforeRemove = (call: Call, row: StoredRow, isMerged?: boolean): Promise<Hooks> | undefined =>
  hasHooks(call, 'Delete') ? runBefore(call, 'Delete', { where: { id: row.id } }, isMerged) : undefined;

export const hasWriteHooks = (call: Call): boolean =>
  (['Create', 'Update', 'Delete'] as const).some((operation) => hasHooks(call, operation));

/** Shows the before hooks a row that a change set is about to write, and ignores their changes. A publish has no `data`. */
export async function beforeMergedWrite(
  call: Call,
  before: StoredRow | undefined,
  row: StoredRow,
  data: Values | undefined,
): Promise<Hooks | undefined> {
  const where = data && before && { where: { id: before.id } };
  const operation = where ? 'Update' : 'Create';
  if (!hasHooks(call, operation)) return undefined;
  const shown = data ? await editData(call, before ? row : { ...row, id: 0 }, data) : await publishData(call, row);
  const event = { data: copyOf(shown), ...where };
  return withHookedRow({ call, row, isPending: true }, () => runBefore(call, operation, event, true));
}

/** Finds a row again among rows that were read after the before hooks, which may have written or removed it. */
export function rowAfterHooks({ model }: Call, versions: readonly StoredRow[], row: StoredRow): StoredRow {
  const current = versions.find(({ id }) => id === row.id);
  if (!current) throw new errors.ConflictError(`A lifecycle hook removed the ${model.uid} that was being changed.`);
  return current;
}

/** Of the type's own fields, a guarded caller gets only the scalars that they asked for. */
function applyChanges({ model, guard }: Call, document: Document, changes: Values): Document {
  for (const [name, value] of Object.entries(changes)) {
    const field = model.fields.get(name);
    if (guard && field && (field.system || !(name in document))) continue;
    if (value === undefined) delete document[name];
    else if (!guard || !field || field.kind === 'scalar') document[name] = value;
  }
  return document;
}

/**
 * A hook may have copied anything that it saw into its changes, so a caller who may see less gets a plain read's
 * result.
 */
export async function applyHookResult(
  call: Call,
  row: StoredRow,
  document: Document,
  result: HookResult,
): Promise<Document> {
  const { db } = call.engine;
  const access = accessOf(call.guard, 'read', call.model);
  const mask = await maskForRow(db, access, row);
  if (!mask) return document;
  if (!call.guard || seesAll(result.seen, access, mask)) return applyChanges(call, document, result.changes);
  const { id, documentId, locale, _state } = document;
  try {
    await result.afterRead(document);
    return document;
  } catch (error) {
    // The write stands, so it must not look failed. The hook may have had something to conceal.
    db.log.error(`An afterFindOne hook failed on the reply to a write of ${call.model.uid}`, error);
    return { id, documentId, ...(locale && { locale }), ...(_state && { _state }) } as Document;
  }
}

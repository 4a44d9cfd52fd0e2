// Runs the lifecycle hooks of a write, with events in the shapes that Strapi gives them.
import { errors } from '../../utils/index.ts';
import { sameValue } from '../compare/difference.ts';
import { copyOf } from '../copy.ts';
import { accessOf } from '../guard/access.ts';
import { seesAll } from '../guard/sees-all.ts';
import type { Document, Populate } from '../query/params.ts';
import { parseQuery } from '../query/parse-query.ts';
import type { Selection } from '../query/tree.ts';
import { presentWhole } from '../read/present.ts';
import { maskForRow } from '../read/row-checks.ts';
import type { StoredRow, Values } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';
import { valuesOf, type Call } from '../write/call.ts';
import { refuse } from '../write/problems.ts';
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
  /** The before hooks may have changed this. */
  data: Values | undefined;
  after(saved: StoredRow): Promise<HookResult>;
}

type EventParams = LifecycleEvent['params'];

/** Gives undefined if the app has no hooks for the write, in which case no event is built. */
function runBefore(call: Call, operation: Operation, params: () => EventParams): Promise<Hooks> | undefined {
  const { lifecycles } = call.engine;
  if (!lifecycles.hasHooks(call.model, operation) && !lifecycles.hasHooks(call.model, 'FindOne')) return undefined;
  const event = params();
  return lifecycles.before(call.model, operation, event).then((afterWrite) => ({
    data: event.data as Values | undefined,
    after: (saved) => runAfter(call, saved, event.populate as Populate | undefined, afterWrite),
  }));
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

const eventData = (data: Values, { documentId, publishedAt, locale }: StoredRow): Values => ({
  ...copyOf(data),
  documentId,
  publishedAt,
  ...(locale && { locale }),
});

export const beforeEdit = (call: Call, row: StoredRow, data: Values, populate?: Populate): Promise<Hooks> | undefined =>
  runBefore(call, row.id === 0 ? 'Create' : 'Update', () => ({
    data: eventData(data, row),
    ...(row.id !== 0 && { where: { id: row.id } }),
    populate: copyOf(populate),
  }));

/** Apps know a publish by the create hooks, since Strapi makes a new row for it. */
export const beforePublish = (call: Call, row: StoredRow): Promise<Hooks> | undefined =>
  runBefore(call, 'Create', () => {
    const scalars = call.model.declared.filter(({ kind }) => kind === 'scalar');
    return { data: eventData(valuesOf(scalars, row), row) };
  });

export const beforeRevert = (call: Call, row: StoredRow | undefined): Promise<Hooks> | undefined =>
  runBefore(call, row ? 'Update' : 'Create', () => ({ data: {}, ...(row && { where: { id: row.id } }) }));

export const beforeRemove = (call: Call, row: StoredRow): Promise<Hooks> | undefined =>
  runBefore(call, 'Delete', () => ({ where: { id: row.id } }));

/** Finds a row again among rows that were read after the before hooks, which may have written or removed it. */
export function rowAfterHooks({ model }: Call, versions: readonly StoredRow[], row: StoredRow): StoredRow {
  const current = versions.find(({ id }) => id === row.id);
  if (!current) throw new errors.ConflictError(`A lifecycle hook removed the ${model.uid} that was being changed.`);
  return current;
}

/** A hook may change the scalars that go live. */
export function withHookedValues({ model }: Call, row: StoredRow, data: Values = row): StoredRow {
  const result = { ...row };
  for (const field of model.declared) {
    const value = data[field.name];
    if (field.kind !== 'scalar' || value === undefined || sameValue(value, row[field.name])) continue;
    const { read, expected } = SCALARS[field.type];
    result[field.name] = value === null ? null : (read(value) ?? refuse([field.name], `must be ${expected}`));
  }
  return result;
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

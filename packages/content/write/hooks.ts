import { errors, isRecord } from '../../utils/index.ts';
import { accessOf } from '../guard/access.ts';
import type { LifecycleEvent, Operation } from '../lifecycles.ts';
import type { Document, SelectParams } from '../query/params.ts';
import { parseQuery } from '../query/parse-query.ts';
import { presentWhole } from '../read/present.ts';
import type { StoredRow, Values } from '../schema/model.ts';
import { lockDocument, sameValue } from '../storage/rows.ts';
import type { Call } from './call.ts';
import { saveWorking } from './knock-on.ts';

/** A copy that app code can change freely. Unlike structuredClone it passes on what it cannot copy. */
export function copyOf<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  return isRecord(value)
    ? (Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, copyOf(inner)])) as Value)
    : value;
}

/** The fields that after hooks set in the result of a row's write. Undefined stands for one that they removed. */
const amendments = new WeakMap<StoredRow, Values>();

/** Hooks saw the whole row, so a guarded caller gets of its fields only the scalars that they were shown anyway. */
function amend({ model, guard }: Call, document: Document, amendment: Values): Document {
  for (const [name, value] of Object.entries(amendment)) {
    const field = model.fields.get(name);
    if (guard && field && (field.system || !(name in document))) continue;
    if (value === undefined) delete document[name];
    else if (!guard || !field || field.kind === 'scalar') document[name] = value;
  }
  return document;
}

/** Checks what a caller asks to see of a write, and gives the function that shows its rows so. */
export function prepareToShow(call: Call, params: SelectParams): (rows: readonly StoredRow[]) => Promise<Document[]> {
  const { engine, model, guard } = call;
  const query = parseQuery(accessOf(guard, 'read', model), { fields: params.fields, populate: params.populate });
  const show = (row: StoredRow): Promise<Document[]> => {
    const live = model.draftAndPublish ? !row._draft : 'status' in params && params.status === 'published';
    const visibility = live ? 'published' : 'draft';
    const shown = presentWhole(engine, { query, visibility, withState: params.withState }, [row]);
    const amendment = amendments.get(row);
    return amendment ? shown.then(([document]) => [amend(call, document!, amendment)]) : shown;
  };
  return async (rows) => (await Promise.all(rows.map(show))).flat();
}

export const showRows = (call: Call, rows: readonly StoredRow[], params: SelectParams): Promise<Document[]> =>
  prepareToShow(call, params)(rows);

/** A before hook may have written the document itself, and a write that started from older rows would miss that. */
export async function rowsAfterHooks<Before extends StoredRow | undefined>(
  { engine, model }: Call,
  documentId: string,
  before: Before,
): Promise<{ before: Before; versions: StoredRow[] }> {
  const versions = await lockDocument(engine.db, model, documentId);
  const now = before && versions.find(({ id }) => id === before.id);
  if (before && !now)
    throw new errors.ConflictError(`A lifecycle hook removed the ${model.uid} that was being changed.`);
  return { before: now as Before, versions };
}

/** Saves a draft that was worked out ahead of its hooks, over whatever they did to it. */
export function saveWithHooks(
  call: Call,
  action: 'restore' | 'discard',
  before: StoredRow | undefined,
  after: StoredRow,
): Promise<StoredRow> {
  const eventParams = (): object => ({ data: {}, ...(before && { where: { id: before.id } }) });
  return withHooks(call, before ? 'Update' : 'Create', eventParams, async (hooked) => {
    if (!hooked || !before) return saveWorking(call, action, before, after);
    const { before: now } = await rowsAfterHooks(call, after.documentId, before);
    return saveWorking(call, action, now, { ...after, _version: now._version + 1 });
  });
}

/** Runs a write between its lifecycle hooks. They are the app's own code, so they see the whole row. */
export async function withHooks(
  call: Call,
  operation: Operation | undefined,
  eventParams: () => LifecycleEvent['params'],
  write: (params: LifecycleEvent['params'] | undefined) => Promise<StoredRow>,
): Promise<StoredRow> {
  const { lifecycles } = call.engine;
  if (!operation || !(lifecycles.hears(call.model, operation) || lifecycles.hears(call.model, 'FindOne')))
    return write(undefined);
  const params = eventParams();
  const afterHooks = await lifecycles.before(call.model, operation, params);
  // A copy, since events and webhooks show the saved row as it is stored.
  const row = { ...(await write(params)) };
  // Strapi reads the row back, so whatever shapes a read shapes the reply to a write.
  const afterRead = await lifecycles.before(call.model, 'FindOne', {
    where: { id: row.id },
    populate: copyOf(params.populate),
  });
  const [result] = await showRows({ ...call, guard: undefined }, [row], {
    populate: params.populate as SelectParams['populate'],
  });
  const stored = copyOf(result!);
  await afterRead(result);
  await afterHooks(result);
  const changed = Object.keys({ ...stored, ...result }).filter((name) => !sameValue(stored[name], result![name]));
  amendments.set(row, Object.fromEntries(changed.map((name) => [name, result![name]])));
  return row;
}

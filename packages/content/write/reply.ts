import { copyOf } from '../copy.ts';
import { accessOf } from '../guard/access.ts';
import { seesAll } from '../guard/sees-all.ts';
import type { AfterHooks } from '../strapi-compat/lifecycles.ts';
import type { Document, SelectParams } from '../query/params.ts';
import { parseQuery } from '../query/parse-query.ts';
import type { Selection } from '../query/tree.ts';
import { presentWhole } from '../read/present.ts';
import { maskForRow } from '../read/row-checks.ts';
import type { StoredRow, Values } from '../schema/model.ts';
import { sameValue } from '../compare/difference.ts';
import type { Call } from './call.ts';

/** What the after hooks of a row's write made of its result. */
interface Amendment {
  seen: Selection;
  /** Undefined stands for a field that they removed. */
  changes: Values;
  afterRead: AfterHooks;
}

const amendments = new WeakMap<StoredRow, Amendment>();

/** A guarded caller gets of the type's fields only the scalars that they asked for. */
function applyChanges({ model, guard }: Call, document: Document, changes: Values): Document {
  for (const [name, value] of Object.entries(changes)) {
    const field = model.fields.get(name);
    if (guard && field && (field.system || !(name in document))) continue;
    if (value === undefined) delete document[name];
    else if (!guard || !field || field.kind === 'scalar') document[name] = value;
  }
  return document;
}

/** Any change may be made of anything that the hooks saw. A caller who sees less gets what a read would give. */
async function amend(call: Call, row: StoredRow, document: Document, amendment: Amendment): Promise<Document> {
  const { db } = call.engine;
  const access = accessOf(call.guard, 'read', call.model);
  const mask = await maskForRow(db, access, row);
  if (!mask) return document;
  if (!call.guard || seesAll(amendment.seen, access, mask)) return applyChanges(call, document, amendment.changes);
  const { id, documentId, locale, _state } = document;
  try {
    await amendment.afterRead(document);
    return document;
  } catch (error) {
    // The write stands, so it must not look failed. The hook may have had something to conceal.
    db.log.error(`An afterFindOne hook failed on the reply to a write of ${call.model.uid}`, error);
    return { id, documentId, ...(locale && { locale }), ...(_state && { _state }) } as Document;
  }
}

/** Checks what a caller asks to see of a write, and gives the function that shows its rows so. */
export function prepareToShow(
  call: Call,
  params: SelectParams,
): (rows: readonly StoredRow[], isSole?: boolean) => Promise<Document[]> {
  const { engine, model, guard } = call;
  const query = parseQuery(accessOf(guard, 'read', model), { fields: params.fields, populate: params.populate });
  const show = (row: StoredRow, isSole?: boolean): Promise<Document[]> => {
    const live = model.draftAndPublish ? !row._draft : 'status' in params && params.status === 'published';
    const visibility = live ? 'published' : 'draft';
    const shown = presentWhole(engine, { query, visibility, withState: params.withState, isSole }, [row]);
    const amendment = amendments.get(row);
    return amendment ? shown.then(async ([document]) => [await amend(call, row, document!, amendment)]) : shown;
  };
  return (rows, isSole) =>
    rows.length === 1 ? show(rows[0]!, isSole) : Promise.all(rows.map((row) => show(row))).then((all) => all.flat());
}

export const showRows = (call: Call, rows: readonly StoredRow[], params: SelectParams): Promise<Document[]> =>
  prepareToShow(call, params)(rows);

/** Gives the whole row to the after hooks of its write, and keeps what they change for the reply. */
export async function showToHooks(
  call: Call,
  row: StoredRow,
  populate: SelectParams['populate'],
  afterRead: AfterHooks,
  afterWrite: AfterHooks,
): Promise<void> {
  const seen = parseQuery(accessOf(undefined, 'read', call.model), { populate }).selection;
  const result = (await showRows({ ...call, guard: undefined }, [row], { populate }))[0]!;
  const stored = copyOf(result);
  await afterRead(result);
  await afterWrite(result);
  const changed = Object.keys({ ...stored, ...result }).filter((name) => !sameValue(stored[name], result[name]));
  amendments.set(row, { seen, afterRead, changes: Object.fromEntries(changed.map((name) => [name, result[name]])) });
}

import { errors } from '../../utils/index.ts';
import { copyOf } from '../copy.ts';
import type { LifecycleEvent, Operation } from '../strapi-compat/lifecycles.ts';
import type { SelectParams } from '../query/params.ts';
import type { StoredRow } from '../schema/model.ts';
import { lockDocument } from '../storage/rows.ts';
import type { Call } from './call.ts';
import { saveAsOwner } from './knock-on.ts';
import { showToHooks } from './reply.ts';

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
    if (!hooked || !before) return saveAsOwner(call, action, before, after);
    const { before: now } = await rowsAfterHooks(call, after.documentId, before);
    return saveAsOwner(call, action, now, { ...after, _version: now._version + 1 });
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
  await showToHooks(call, row, params.populate as SelectParams['populate'], afterRead, afterHooks);
  return row;
}

import type { StoredRow } from '../schema/model.ts';
import { saveRow } from '../storage/save.ts';
import { beforeRemove } from '../strapi-compat/write-hooks.ts';
import type { Call } from '../write/call.ts';
import type { DocumentParams, Written, WrittenRow } from './params.ts';
import { lockTargets, requireDrafts } from './targets.ts';

export async function removeRow(
  call: Call,
  action: 'delete' | 'unpublish',
  row: StoredRow,
  skipHooks: boolean = false,
): Promise<WrittenRow> {
  const hooks = skipHooks ? undefined : await beforeRemove(call, row);
  await saveRow(call.engine, call.model, action, row, undefined);
  return { row, hookResult: await hooks?.after(row) };
}

/** Removes the draft and the published version. Links to the document stay, and show again if it is restored. */
export async function remove(call: Call, params: DocumentParams): Promise<Written> {
  const { documentId, rows } = await lockTargets(call, 'delete', params, () => true);
  const removed: WrittenRow[] = [];
  // The draft goes last, so that it is the newest revision and the one that a restore brings back.
  for (const row of rows.toSorted((a, b) => Number(a._draft) - Number(b._draft)))
    removed[rows.indexOf(row)] = await removeRow(call, 'delete', row);
  return { documentId, rows: removed };
}

export async function unpublish(call: Call, params: DocumentParams): Promise<Written> {
  requireDrafts(call);
  const { documentId, rows } = await lockTargets(call, 'publish', params, ({ _draft }) => !_draft);
  const removed: WrittenRow[] = [];
  for (const row of rows) removed.push(await removeRow(call, 'unpublish', row));
  return { documentId, rows: removed };
}

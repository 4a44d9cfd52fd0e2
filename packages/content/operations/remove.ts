import type { StoredRow } from '../schema/model.ts';
import { saveRow } from '../storage/save.ts';
import type { Call } from '../write/call.ts';
import { withHooks } from '../write/hooks.ts';
import type { DocumentParams, Written } from './params.ts';
import { lockTargets, requireDrafts } from './targets.ts';

export function removeRow(
  call: Call,
  action: 'delete' | 'unpublish',
  row: StoredRow,
  hookless: boolean = false,
): Promise<StoredRow> {
  return withHooks(
    call,
    hookless ? undefined : 'Delete',
    () => ({ where: { id: row.id } }),
    () => saveRow(call.engine, call.model, action, row, undefined),
  );
}

/** Removes the draft and the published version. Links to the document stay, and show again if it is restored. */
export async function remove(call: Call, params: DocumentParams): Promise<Written> {
  const { documentId, rows } = await lockTargets(call, 'delete', params, () => true);
  // The draft goes last, so that it is the newest revision and the one that a restore brings back.
  for (const row of rows.toSorted((a, b) => Number(a._draft) - Number(b._draft)))
    rows[rows.indexOf(row)] = await removeRow(call, 'delete', row);
  return { documentId, rows };
}

export async function unpublish(call: Call, params: DocumentParams): Promise<Written> {
  requireDrafts(call);
  const { documentId, rows } = await lockTargets(call, 'publish', params, ({ _draft }) => !_draft);
  for (const [index, row] of rows.entries()) rows[index] = await removeRow(call, 'unpublish', row);
  return { documentId, rows };
}

import { accessOf } from '../guard/access.ts';
import { intersect, maskOf } from '../guard/mask.ts';
import { isDeclared, type Model, type StoredField } from '../schema/model.ts';
import { lockRelations } from '../storage/link-locks.ts';
import { blankRow, isEditable, newDocumentId, refuseSecondDocument, valuesOf } from '../write/call.ts';
import { defaultsOf } from '../write/items.ts';
import { requirePermission } from '../write/permissions.ts';
import { writeRow } from '../write/write-row.ts';
import type { CloneParams, OperationCall, Written, WrittenRow } from './params.ts';
import { lockTargets } from './targets.ts';

function isCopied(model: Model, field: StoredField): boolean {
  if (field.kind === 'relation') return !field.exclusive && !field.owningField;
  // The caller has no way to give the copy another value for a unique field that this node does not declare.
  return isDeclared(field) || model.draftAndPublish || !field.attribute.unique;
}

/** Copies the drafts to a new document. Links that only one document can hold stay with the original. */
export async function clone(call: OperationCall, params: CloneParams): Promise<Written> {
  const { model, guard } = call;
  await refuseSecondDocument(call);
  lockRelations(call.engine.db, model, params.data);
  const { rows } = await lockTargets(call, 'read', params, (row) => isEditable(model, row));
  const documentId = newDocumentId();
  const copies: WrittenRow[] = [];
  for (const source of rows) {
    const mask = intersect(await requirePermission(call, 'read', source), accessOf(guard, 'create', model).mask);
    const copied = model.stored.filter((field) => maskOf(mask, field) === true && isCopied(model, field));
    const row = { ...defaultsOf(model), ...valuesOf(copied, source), ...blankRow(call, documentId, source.locale) };
    copies.push((await writeRow(call, { ...params, locale: undefined, status: undefined }, { chooseRow: () => row }))!);
  }
  return { documentId, rows: copies };
}

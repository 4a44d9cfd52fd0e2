import { accessOf } from '../guard/access.ts';
import { intersect, maskOf } from '../guard/mask.ts';
import { isDeclared, type Model, type StoredField, type StoredRow } from '../schema/model.ts';
import { blankRow, demand, isWorking, newDocumentId } from '../write/call.ts';
import { editRow } from '../write/edit-row.ts';
import { LinkPublisher } from '../write/inverse-links.ts';
import { defaultsOf } from '../write/items.ts';
import { valuesOf } from '../write/knock-on.ts';
import { lockRelations } from '../write/lock-order.ts';
import type { CloneParams, Written, OperationCall } from './params.ts';
import { lockTargets } from './targets.ts';

function isCopied(model: Model, field: StoredField): boolean {
  if (field.kind === 'relation') return !field.exclusive && !field.owningField;
  // The caller has no way to give the copy another value for a unique field that this node does not declare.
  return isDeclared(field) || model.draftAndPublish || !field.attribute.unique;
}

/** Copies the drafts to a new document. Links that only one document can hold stay with the original. */
export async function clone(call: OperationCall, params: CloneParams): Promise<Written> {
  const { model, guard } = call;
  lockRelations(call, params.data);
  const { rows } = await lockTargets(call, 'read', params, (row) => isWorking(model, row));
  const documentId = newDocumentId();
  const { data, merge, generateSlugs, populate } = params;
  const callerData = call.original && (call.original.data ?? {});
  const links = model.draftAndPublish ? undefined : new LinkPublisher(call, params.relinksLive);
  const options = {
    data,
    merge,
    generateSlugs,
    populate,
    callerData,
    afterInverseEdits: links?.publishEdits.bind(links),
  };
  const copies: StoredRow[] = [];
  for (const source of rows) {
    const mask = intersect(await demand(call, 'read', source), accessOf(guard, 'create', model).mask);
    const copied = model.stored.filter((field) => maskOf(mask, field) === true && isCopied(model, field));
    const row = { ...defaultsOf(model), ...valuesOf(copied, source), ...blankRow(call, documentId, source.locale) };
    copies.push(await editRow(call, { ...options, row, versions: [] }));
  }
  return { documentId, rows: copies, unpublishedLinks: links?.unpublished };
}

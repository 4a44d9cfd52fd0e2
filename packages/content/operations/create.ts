import { errors } from '../../utils/index.ts';
import { accessOf } from '../guard/access.ts';
import { intersect, maskOf } from '../guard/mask.ts';
import { isDeclared, type Model, type StoredField, type StoredRow } from '../schema/model.ts';
import { lockRelations } from '../storage/link-locks.ts';
import { isDocumentId } from '../storage/links.ts';
import {
  blankRow,
  isEditable,
  newDocumentId,
  refuseSecondDocument,
  startingRow,
  valuesOf,
  type Call,
} from '../write/call.ts';
import { defaultsOf } from '../write/items.ts';
import { requirePermission } from '../write/permissions.ts';
import { writeRow } from '../write/write-row.ts';
import type { CloneParams, CreateParams, OperationCall, Written, WrittenRow } from './params.ts';
import { localeToWrite, lockTargets } from './targets.ts';

/** The app's own code may choose a document's id. */
export function chosenDocumentId({ guard }: Call, given: unknown): string | undefined {
  if (guard || given == null) return undefined;
  if (isDocumentId(given)) return given;
  throw new errors.ValidationError('documentId may hold only letters, digits and - _ . ~');
}

export async function create(call: OperationCall, params: CreateParams): Promise<Written> {
  const locale = await localeToWrite(call, params.locale ?? (call.guard ? undefined : params.data?.locale));
  const chosenId = chosenDocumentId(call, params.data?.documentId);
  const documentId = chosenId ?? newDocumentId();
  if (call.model.kind === 'singleType') await refuseSecondDocument(call);
  function chooseRow(versions: readonly StoredRow[]): StoredRow {
    if (versions.some((row) => row.locale === locale))
      throw new errors.ConflictError(
        `A document with the documentId "${documentId}" exists. Update it, or leave the id out.`,
      );
    return startingRow(call, documentId, locale, versions);
  }
  const written = (await writeRow(call, params, { documentId: chosenId, chooseRow }))!;
  return { documentId, rows: [written], versions: chosenId ? undefined : [] };
}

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

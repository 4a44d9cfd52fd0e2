import { errors } from '../../utils/index.ts';
import { changedFields } from '../compare/difference.ts';
import { intersect, maskOf, NO_FIELDS } from '../guard/mask.ts';
import { lastSnapshot, latestVersion, readRevision } from '../revisions/read.ts';
import type { StoredRow } from '../schema/model.ts';
import { restoreLinkOrder } from '../storage/link-order.ts';
import { isIdTaken, lockDocument } from '../storage/rows.ts';
import {
  checkVersion,
  editableRow,
  nextVersion,
  refuseSecondDocument,
  sharedFields,
  valuesOf,
  type Call,
} from '../write/call.ts';
import { permittedFields, requirePermission } from '../write/permissions.ts';
import { copySharedFields } from '../write/related-rows.ts';
import { revertedTo, saveReverted } from '../write/revert.ts';
import { validate } from '../write/validate.ts';
import { documentIdOf } from './find.ts';
import type { RestoreParams, Written } from './params.ts';

/** A deleted row comes back whole, as a draft where the type has drafts. Other locales keep the shared fields they have. */
async function recreatedRow(call: Call, snapshot: StoredRow, versions: readonly StoredRow[]): Promise<StoredRow> {
  const { engine, model } = call;
  const sibling = versions.find(({ _draft }) => _draft === model.draftAndPublish);
  const { _former, ...earlier } = snapshot;
  const row: StoredRow = {
    ...nextVersion(call, { ...earlier, _version: await latestVersion(engine.db, model, snapshot) }),
    ...(sibling && valuesOf(sharedFields(model), sibling)),
    // The old id is free, unless it was the published row's or an import has given it to another.
    id:
      snapshot._draft === model.draftAndPublish && !(await isIdTaken(engine.db, model, snapshot.id)) ? snapshot.id : 0,
    publishedAt: model.draftAndPublish ? null : snapshot.publishedAt,
    _draft: model.draftAndPublish,
  };
  const mask = intersect(
    await requirePermission(call, 'create', row),
    (await permittedFields(call, 'read', row)) ?? NO_FIELDS,
  );
  const beyond = model.stored.filter((field) => maskOf(mask, field) !== true && !(sibling && field.shared));
  if (beyond.length === 0) return row;
  // Otherwise deleting and restoring would be a way to set back a field that the caller may not write.
  return { ...row, ...valuesOf(beyond, await lastSnapshot(engine.db, model, snapshot)) };
}

/** Makes a revision the current draft, which is itself a change with a revision. */
export async function restore(call: Call, params: RestoreParams): Promise<Written> {
  const { engine, model } = call;
  const documentId = documentIdOf(params);
  const versions = await lockDocument(engine.db, model, documentId);
  const found = await readRevision(engine, call.guard, params.revisionId);
  if (found?.model !== model || found.snapshot.documentId !== documentId)
    throw new errors.NotFoundError(
      `This document has no revision ${params.revisionId}. List its revisions to find one.`,
    );
  if (versions.length === 0) await refuseSecondDocument(call);
  const before = editableRow(model, versions, found.snapshot.locale);
  checkVersion(before, params.expectedVersion);
  const after = before
    ? await revertedTo(call, before, found.snapshot)
    : await recreatedRow(call, found.snapshot, versions);
  validate(before ? changedFields(model.declared, before, after) : [], after, {
    complete: !after._draft,
    requireLinks: false,
    visible: (await permittedFields(call, 'read', after)) ?? NO_FIELDS,
  });
  const written = await saveReverted(call, 'restore', before, after);
  restoreLinkOrder(engine.db, model, before, written.row, found.snapshot._version);
  await copySharedFields(call, written.row, before ? changedFields(model.stored, before, after) : [], versions);
  return { documentId, rows: [written] };
}

import { errors } from '../../utils/index.ts';
import { changedFields } from '../compare/difference.ts';
import { intersect, maskOf, NO_FIELDS } from '../guard/mask.ts';
import { lastSnapshot, latestVersion, readRevision } from '../revisions/read.ts';
import { isDeclared, isSecret, type StoredRow } from '../schema/model.ts';
import { restoreLinkOrder } from '../storage/link-order.ts';
import { referencesIn } from '../storage/links.ts';
import { draftedInverseFields } from '../storage/pending-links.ts';
import { isIdTaken, lockDocument } from '../storage/rows.ts';
import { beforeRevert, rowAfterHooks } from '../strapi-compat/write-hooks.ts';
import {
  checkVersion,
  editableRow,
  linkContext,
  nextVersion,
  refuseSecondDocument,
  sharedFields,
  valuesOf,
  type Call,
} from '../write/call.ts';
import { keepHiddenLinks } from '../write/edit-links.ts';
import { discardLinks } from '../write/inverse-links.ts';
import { permittedFields, requirePermission } from '../write/permissions.ts';
import { copySharedFields, saveAsOwner } from '../write/related-rows.ts';
import { validate } from '../write/validate.ts';
import { documentIdOf } from './find.ts';
import type { DocumentParams, RestoreParams, Written, WrittenRow } from './params.ts';
import { lockTargets, requireDrafts } from './targets.ts';

/** Gives the row the values of an earlier one. Whatever the caller cannot both read and write stays as it is. */
async function revertedTo(call: Call, row: StoredRow, earlier: StoredRow): Promise<StoredRow> {
  const masks = [
    await requirePermission(call, 'update', row),
    await permittedFields(call, 'read', row),
    await permittedFields(call, 'read', earlier),
  ];
  const mask = masks.map((one) => one ?? NO_FIELDS).reduce(intersect);
  const reverted = nextVersion(call, row);
  for (const field of changedFields(call.model.stored, row, earlier)) {
    if (isSecret(field) || maskOf(mask, field) !== true || earlier._former?.[field.name] !== undefined) continue;
    // A revision from before a field was added must not erase a value that this node's callers cannot see.
    if (!isDeclared(field) && earlier[field.name] === undefined) continue;
    reverted[field.name] = earlier[field.name] ?? null;
    if (!isDeclared(field) || !(field.kind === 'morph' || (field.kind === 'relation' && !field.owningField))) continue;
    const [current, wanted] = [referencesIn(row, field), referencesIn(earlier, field)];
    const references = await keepHiddenLinks(linkContext(call, row.locale), field, current, wanted);
    reverted[field.name] = references.length > 0 ? references : null;
  }
  return reverted;
}

/** Saves a reverted row between its hooks. The reverted values replace whatever the before hooks wrote. */
async function saveReverted(
  call: Call,
  action: 'restore' | 'discard',
  before: StoredRow | undefined,
  after: StoredRow,
): Promise<WrittenRow> {
  const hooks = await beforeRevert(call, before);
  if (hooks && before) {
    before = rowAfterHooks(call, await lockDocument(call.engine.db, call.model, before.documentId), before);
    after = { ...after, _version: before._version + 1 };
  }
  const row = await saveAsOwner(call, action, before, after);
  return { row, hookResult: await hooks?.after(row) };
}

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

/** Sets the draft back to what is published, with the links that were changed from its side. */
export async function discardDraft(call: Call, params: DocumentParams): Promise<Written> {
  requireDrafts(call);
  const { engine, model } = call;
  const targets = await lockTargets(call, 'update', params, ({ _draft }) => !_draft, draftedInverseFields(model));
  const drafts: WrittenRow[] = [];
  for (const published of targets.rows) {
    // One locale's discard may have changed the shared fields of the next.
    const versions = drafts.length > 0 ? await lockDocument(engine.db, model, targets.documentId) : targets.versions;
    const draft = editableRow(model, versions, published.locale);
    const after = draft
      ? await revertedTo(call, draft, published)
      : { ...published, id: 0, publishedAt: null, _draft: true };
    if (changedFields(model.stored, after, published).length === 0) after.updatedAt = published.updatedAt;
    const written = await saveReverted(call, 'discard', draft, after);
    const saved = written.row;
    restoreLinkOrder(engine.db, model, draft, saved, published._version);
    await copySharedFields(call, saved, changedFields(model.stored, draft ?? saved, saved), versions);
    await discardLinks(call, saved, targets.pending);
    drafts.push(written);
  }
  return { documentId: targets.documentId, rows: drafts };
}

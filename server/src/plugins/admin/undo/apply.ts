import { changedFields, errors, referencesIn, targetOf, type Content, type Core } from 'mortise-cms/internal';
import type { UndoEffect } from '../shapes/activity.ts';
import { assertInPlace, assertRemovable } from './media.ts';
import type { Target } from './plan.ts';

export interface UndoJob {
  model: Content.Model;
  documentId: string;
  targets: Target[];
  /** This is the time of the first change that is being undone. */
  since: Date;
}

export const effectsOf = ({ targets }: UndoJob, rows: readonly Content.StoredRow[]): UndoEffect[] =>
  targets.flatMap(({ locale, isEditable, revision }): UndoEffect[] => {
    const as = (effect: UndoEffect['effect']): UndoEffect[] => [{ effect, locale: locale || null }];
    if (isEditable && !revision) return as('remove');
    if (isEditable) return as(rows.some((row) => row.locale === locale) ? 'revert' : 'bring-back');
    if (revision) return as('republish');
    return targets.some((other) => other.locale === locale && other.isEditable && !other.revision)
      ? []
      : as('unpublish');
  });

/** A restore keeps links to deleted documents. Nobody sees them, so they do not count as a difference. */
async function differsOnlyByDeadLinks(
  { documents }: Core.Strapi,
  field: Content.StoredField,
  row: Content.StoredRow,
  wanted: Content.StoredRow,
): Promise<boolean> {
  if (field.kind !== 'relation') return false;
  const [links, wantedLinks] = [referencesIn(row, field), new Set(referencesIn(wanted, field))];
  if (links.filter((link) => wantedLinks.has(link)).join() !== [...wantedLinks].join()) return false;
  const more = links.filter((link) => !wantedLinks.has(link)).map((link) => targetOf(link, field, row.locale));
  for (const { documentId, locale } of more)
    if (await documents(field.target.uid).findOne({ documentId, locale: locale || undefined, fields: 'id' }))
      return false;
  return true;
}

/** Removing a document hides the links to it, which would undo the work of whoever added them since. */
async function assertUnlinked(
  strapi: Core.Strapi,
  job: UndoJob,
  locale: string,
  removedRows: ReadonlySet<string>,
): Promise<void> {
  const rows = await strapi.content.storage.rowsLinkingSince({ documentId: job.documentId, locale }, job.since);
  if (rows.some(({ type, rowId }) => !removedRows.has(`${type} ${rowId}`)))
    throw new errors.ConflictError('Another document has linked to it since. Remove that link first.');
}

/**
 * Makes the changes as the guard's admin, in the current transaction. It throws rather than undo a part. `removedRows` has
 * the type and id of each row that the whole undo means to remove.
 */
export async function applyUndo(
  strapi: Core.Strapi,
  guard: Content.Guard,
  job: UndoJob,
  removedRows: ReadonlySet<string>,
): Promise<void> {
  const { model, documentId, targets } = job;
  const documents = strapi.documents.as(guard)(model.uid);
  const at = (locale: string): Content.DocumentParams => ({ documentId, locale: locale || undefined, fields: 'id' });
  const rowOf = async (locale: string, isDraft: boolean): Promise<Content.StoredRow | undefined> =>
    (await strapi.content.storage.lock(model, documentId)).find(
      (row) => row.locale === locale && row._draft === isDraft,
    );
  const editable = targets.filter(({ isEditable }) => isEditable);
  const live = targets.filter(({ isEditable }) => !isEditable);

  const isRemoved = editable.every(({ revision }) => !revision);
  if (isRemoved) await assertRemovable(strapi, model, documentId);
  for (const { locale } of editable.filter(({ revision }) => !revision)) {
    await assertUnlinked(strapi, job, locale, removedRows);
    await documents.delete(at(locale));
  }
  for (const { revision } of editable)
    if (revision) await documents.restore({ documentId, revisionId: revision.revisionId, fields: 'id' });
  for (const { locale, revision } of live)
    if (revision) await documents.publish({ ...at(locale), revisionId: revision.revisionId });
    else if (await rowOf(locale, false)) await documents.unpublish(at(locale));

  for (const { locale, isEditable, revision } of targets) {
    const row = await rowOf(locale, isEditable && model.draftAndPublish);
    if (!row !== !revision) throw new errors.ForbiddenError('You may not change this document.');
    if (!row || !revision || !isEditable) continue;
    // A restore leaves alone what the admin may not write, and what a schema change could not convert.
    for (const field of changedFields(model.declared, row, revision.snapshot))
      if (!(await differsOnlyByDeadLinks(strapi, field, row, revision.snapshot)))
        throw new errors.ForbiddenError(
          `"${field.name}" cannot be set back: you may not change it, or its type has changed.`,
        );
  }
  // A draft that equals what is live would otherwise still count as modified.
  for (const { locale } of model.draftAndPublish ? editable : []) {
    const [draft, published] = [await rowOf(locale, true), await rowOf(locale, false)];
    const looksModified = draft && published && draft.updatedAt > published.updatedAt;
    if (!looksModified || changedFields(model.declared, draft, published).length > 0) continue;
    // A discard would also take back the links that were changed from this side.
    if (!(await strapi.content.storage.hasLinksToPublish(model, draft))) await documents.discardDraft(at(locale));
  }
  if (!isRemoved) await assertInPlace(strapi, model, documentId);
}

// These are the writes that one write causes in other rows. Each has its own permission check and revision.
import { errors } from '../../utils/index.ts';
import { changedFields } from '../compare/difference.ts';
import { maskOf } from '../guard/mask.ts';
import type { Model, RelationField, StoredField, StoredRow } from '../schema/model.ts';
import { otherOwnersOf, referencesIn, storedLinks, targetOf, type Target } from '../storage/links.ts';
import { lockDocument } from '../storage/rows.ts';
import { saveRow, type ChangeAction } from '../storage/save.ts';
import { editableRow, isEditable, nextVersion, publishedRow, valuesOf, type Call } from './call.ts';
import { permittedFields } from './permissions.ts';

type Relinking = (references: string[]) => string[];

export async function mayRelink(call: Call, field: RelationField, row: StoredRow): Promise<boolean> {
  const mask = await permittedFields(call, 'update', row);
  return mask !== undefined && maskOf(mask, field) !== undefined;
}

/** Changes one relation in another document's draft. It gives that document's rows as they were before. */
export async function relinkDraft(
  outer: Call,
  field: RelationField,
  owner: Target,
  change: Relinking,
): Promise<StoredRow[]> {
  const call = { ...outer, model: field.parent };
  const versions = await lockDocument(call.engine.db, call.model, owner.documentId);
  const before = editableRow(call.model, versions, owner.locale);
  if (!before) return versions;
  if (!(await mayRelink(call, field, before)))
    throw new errors.ForbiddenError(
      `This changes the link in another document, a ${call.model.uid} that you may not update.`,
    );
  const references = change(referencesIn(before, field));
  const after = { ...nextVersion(call, before), [field.name]: storedLinks(before, field, references) };
  const saved = await saveRow(call.engine, call.model, 'update', before, after, !!call.guard);
  await takeExclusiveTargets(call, before, saved);
  return versions;
}

/** Removes each new one-to-one link from the row of the same status that had it. */
export async function takeExclusiveTargets(call: Call, before: StoredRow | undefined, saved: StoredRow): Promise<void> {
  for (const field of call.model.stored) {
    if (field.kind !== 'relation' || !field.exclusive) continue;
    const had = new Set(referencesIn(before, field));
    const relink = isEditable(call.model, saved) ? relinkDraft : relinkPublished;
    for (const link of referencesIn(saved, field)
      .filter((one) => !had.has(one))
      .sort())
      for (const owner of await otherOwnersOf(call.engine.db, field, saved, targetOf(link, field, saved.locale)))
        await relink(call, field, owner, (links) => links.filter((other) => other !== link));
  }
}

/** Saves a row, and removes its one-to-one links from the documents that had them. */
export async function saveAsOwner(
  call: Call,
  action: ChangeAction,
  before: StoredRow | undefined,
  after: StoredRow,
  versions?: readonly StoredRow[],
): Promise<StoredRow> {
  const saved = await saveRow(call.engine, call.model, action, before, after, false, versions);
  await takeExclusiveTargets(call, before, saved);
  return saved;
}

/** Changes one relation in another document's published row, and nothing else of it. */
export async function relinkPublished(
  outer: Call,
  field: RelationField,
  owner: Target,
  change: Relinking,
  locked?: readonly StoredRow[],
): Promise<void> {
  const call = { ...outer, model: field.parent };
  const { engine, model } = call;
  const versions = locked ?? (await lockDocument(engine.db, model, owner.documentId));
  const before = publishedRow(versions, owner.locale);
  if (!before) return;
  if (!(await permittedFields(call, 'publish', before)))
    throw new errors.ForbiddenError(
      `This takes the link in "${field.name}" from another published ${model.uid}, which you may not publish.`,
    );
  const references = change(referencesIn(before, field));
  const after = { ...before, [field.name]: storedLinks(before, field, references) };
  await saveAsOwner(call, 'publish', before, withDraftTimeIfEqual(model, after, versions));
}

/** A published row that equals its draft takes the draft's time, so that the draft does not count as modified. */
export function withDraftTimeIfEqual(model: Model, live: StoredRow, versions: readonly StoredRow[]): StoredRow {
  const draft = editableRow(model, versions, live.locale);
  const isLevel = draft && changedFields(model.stored, draft, live).length === 0;
  return isLevel ? { ...live, updatedAt: draft.updatedAt } : live;
}

/** Copies changed fields that all locales share to the document's other drafts. */
export async function copySharedFields(
  call: Call,
  row: StoredRow,
  changed: readonly StoredField[],
  versions: readonly StoredRow[],
): Promise<void> {
  const shared = changed.filter((field) => field.shared);
  for (const sibling of shared.length > 0 ? versions : []) {
    const differing = changedFields(shared, sibling, row);
    if (sibling.locale === row.locale || sibling._draft !== row._draft || differing.length === 0) continue;
    const mask = await permittedFields(call, 'update', sibling);
    const denied = differing.find((field) => !mask || !maskOf(mask, field));
    if (denied)
      throw new errors.ForbiddenError(
        `All locales share ${denied.name}, and you may not change it in all of them. Leave it as it is.`,
      );
    await saveRow(call.engine, call.model, 'update', sibling, {
      ...nextVersion(call, sibling),
      ...valuesOf(differing, row),
    });
  }
}

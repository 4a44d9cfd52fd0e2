import { changedFields } from '../compare/difference.ts';
import { intersect, maskOf, NO_FIELDS } from '../guard/mask.ts';
import type { WrittenRow } from '../operations/params.ts';
import { isDeclared, type StoredRow } from '../schema/model.ts';
import { referencesIn } from '../storage/links.ts';
import { lockDocument } from '../storage/rows.ts';
import { beforeRevert, rowAfterHooks } from '../strapi-compat/write-hooks.ts';
import { linkContext, nextVersion, type Call } from './call.ts';
import { keepHiddenLinks } from './edit-links.ts';
import { permittedFields, requirePermission } from './permissions.ts';
import { saveAsOwner } from './related-rows.ts';

/** Gives the row the values of an earlier one. Whatever the caller cannot both read and write stays as it is. */
export async function revertedTo(call: Call, row: StoredRow, earlier: StoredRow): Promise<StoredRow> {
  const masks = [
    await requirePermission(call, 'update', row),
    await permittedFields(call, 'read', row),
    await permittedFields(call, 'read', earlier),
  ];
  const mask = masks.map((one) => one ?? NO_FIELDS).reduce(intersect);
  const reverted = nextVersion(call, row);
  for (const field of changedFields(call.model.stored, row, earlier)) {
    if (maskOf(mask, field) !== true || earlier._former?.[field.name] !== undefined) continue;
    // A revision from before a field was added must not erase a value that this node's callers cannot see.
    if (!isDeclared(field) && earlier[field.name] === undefined) continue;
    reverted[field.name] = earlier[field.name] ?? null;
    if (field.kind !== 'relation' || field.owningField || !isDeclared(field)) continue;
    const references = await keepHiddenLinks(
      linkContext(call, row.locale),
      field,
      referencesIn(row, field),
      referencesIn(earlier, field),
    );
    reverted[field.name] = references.length > 0 ? references : null;
  }
  return reverted;
}

/** Saves a reverted row between its hooks. The reverted values replace whatever the before hooks wrote. */
export async function saveReverted(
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

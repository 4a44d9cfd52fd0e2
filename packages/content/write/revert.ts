import { intersect, maskOf, NO_FIELDS } from '../guard/mask.ts';
import { isDeclared, type StoredRow } from '../schema/model.ts';
import { referencesIn } from '../storage/links.ts';
import { demand, linkContext, nextVersion, permitted, type Call } from './call.ts';
import { keepHiddenLinks } from './edit-links.ts';
import { changedFields } from './knock-on.ts';

/** A row with the values of an earlier one. Whatever the caller cannot both read and write stays as it is. */
export async function revertedTo(call: Call, row: StoredRow, earlier: StoredRow): Promise<StoredRow> {
  const masks = [
    await demand(call, 'update', row),
    await permitted(call, 'read', row),
    await permitted(call, 'read', earlier),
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

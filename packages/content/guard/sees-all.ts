import { ALWAYS, type Child, type Selection } from '../query/tree.ts';
import type { Field } from '../schema/model.ts';
import type { Access } from './access.ts';
import { maskOf, type Mask } from './mask.ts';

/** A filter or an order may rest on what is hidden, so a child that has one does not count as seen. */
function seesInside(child: Child, access: Access, mask: Mask): boolean {
  if ('items' in child)
    return !child.narrowed && [...child.items.values()].every(({ selection }) => seesAll(selection, access, mask));
  if (!('query' in child)) return child.field.kind !== 'morph';
  const { field, query } = child;
  const across = field.kind === 'relation' ? access.through(field) : access;
  if (across.where !== ALWAYS || across.varies || query.where !== ALWAYS || query.sort.length > 0) return false;
  return seesAll(query.selection, across, across.mask);
}

/**
 * Whether a caller may read all that an unguarded selection gives of a row with this mask. It looks at no values,
 * since the answer shows in a reply and would leak them.
 */
export function seesAll({ scalars, children }: Selection, access: Access, mask: Mask): boolean {
  const sees = (field: Field): boolean => maskOf(mask, field) !== undefined && !(field.private && access.hidesPrivate);
  return (
    scalars.every(sees) &&
    children.every((child) => sees(child.field) && seesInside(child, access, maskOf(mask, child.field)!))
  );
}

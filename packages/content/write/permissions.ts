import { errors } from '../../utils/index.ts';
import { sameValue } from '../compare/difference.ts';
import { accessOf } from '../guard/access.ts';
import type { Action } from '../guard/guard.ts';
import { maskOf, NO_FIELDS, union, type Mask } from '../guard/mask.ts';
import { maskForRow } from '../read/row-checks.ts';
import { itemsOf, modelOfItem, type Model, type StoredRow, type Values } from '../schema/model.ts';
import type { Masks } from './apply-data.ts';
import type { Call } from './call.ts';
import { defaultsOf, itemKey } from './items.ts';
import { showPath, type Path } from './problems.ts';

/** Gives the fields of a row that the caller may use for an action, or undefined if the action is not allowed. */
export const permittedFields = (
  { engine, model, guard }: Call,
  action: Action,
  row: StoredRow,
): Promise<Mask | undefined> => maskForRow(engine.db, accessOf(guard, action, model), row);

/** A document that the caller may neither read nor act on does not exist for them. */
export async function existsForCaller(call: Call, action: Action, row: StoredRow): Promise<boolean> {
  return (
    (await permittedFields(call, action, row)) !== undefined || (await permittedFields(call, 'read', row)) !== undefined
  );
}

function forbidden({ model }: Call, action: Action, locale: string): Error {
  return new errors.ForbiddenError(
    `You may not ${action} this ${model.uid}${locale ? ` in the locale "${locale}"` : ''}.`,
  );
}

export async function requirePermission(call: Call, action: Action, row: StoredRow): Promise<Mask> {
  const mask = await permittedFields(call, action, row);
  if (!mask) throw forbidden(call, action, row.locale);
  return mask;
}

export const ALL_FIELDS: Masks = { readable: true, writable: true };

/** Gives the fields that the caller may read and write in a row, or throws if they may not write it at all. */
export async function fieldsToWrite(call: Call, row: StoredRow): Promise<Masks> {
  if (!call.guard) return ALL_FIELDS;
  if (row.id !== 0)
    return {
      writable: await requirePermission(call, 'update', row),
      readable: (await permittedFields(call, 'read', row)) ?? NO_FIELDS,
    };
  // A grant's condition is about the finished row, and is checked once that exists.
  const inLocale = (action: 'create' | 'read'): Mask[] =>
    accessOf(call.guard, action, call.model).grants.flatMap(({ mask, locales }) =>
      !locales || locales.includes(row.locale) ? [mask] : [],
    );
  if (inLocale('create').length === 0) throw forbidden(call, 'create', row.locale);
  return { writable: inLocale('create').reduce(union), readable: inLocale('read').reduce(union, NO_FIELDS) };
}

export const forbiddenField = (path: Path): Error =>
  new errors.ForbiddenError(`You may not change ${showPath(path)}. Leave it out, or send it as it is.`);

/** Checks what changed rather than what was sent, so that a document can be written back as it was read. */
export function checkWritable(model: Model, before: Values, after: Values, writable: Mask, path: Path = []): void {
  if (writable === true) return;
  for (const field of model.declared) {
    const { name } = field;
    const inner = maskOf(writable, field);
    if (inner === true || sameValue(before[name], after[name])) continue;
    if (!inner || field.kind !== 'component') throw forbiddenField([...path, name]);
    const earlier = new Map(itemsOf(before[name]).map((item) => [itemKey(item.__component, item.id), item]));
    itemsOf(after[name]).forEach((item, index) => {
      const component = modelOfItem(field, item);
      if (!component) return;
      const was = earlier.get(itemKey(item.__component, item.id)) ?? defaultsOf(component);
      checkWritable(component, was, item, inner, field.many ? [...path, name, index] : [...path, name]);
    });
  }
}

import { errors } from '../../utils/index.ts';
import { maskOf, type Mask } from '../guard/mask.ts';
import { itemsOf, modelOfItem, type Model, type Values } from '../schema/model.ts';
import { sameValue } from '../compare/difference.ts';
import { defaultsOf, itemKey } from './items.ts';
import { showPath, type Path } from './problems.ts';

export const forbiddenField = (path: Path): Error =>
  new errors.ForbiddenError(`You may not change ${showPath(path)}. Leave it out, or send it as it is.`);

/** Looks at what changed, not at what was sent, so that a document can be written back as it was read. */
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

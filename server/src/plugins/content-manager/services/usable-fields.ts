import { maskOf, type Content } from 'mortise-cms/internal';
import type { GuardedType } from './guarded-type.ts';

export interface UsableField {
  field: Content.StoredField;
  readable: boolean;
  writable: boolean;
  components: { model: Content.Model; fields: UsableField[] }[];
}

/** Lists the fields that the caller may read, or write through one of these actions. */
export function usableFields(type: GuardedType, actions: readonly Content.Action[]): UsableField[] {
  const reading = type.access('read');

  function walk(model: Content.Model, reads: Content.Mask[], writes: Content.Mask[]): UsableField[] {
    return model.declared.flatMap((field) => {
      const inside = (masks: Content.Mask[]): Content.Mask[] => masks.flatMap((mask) => maskOf(mask, field) ?? []);
      const readable = inside(reads).length > 0 && !(field.kind === 'scalar' && field.type === 'password');
      const writable = inside(writes).length > 0;
      // Nothing can be linked that cannot be read.
      if (!(readable || writable) || (field.kind === 'relation' && !reading.through(field).allowed)) return [];
      const models = field.kind === 'component' ? field.components : [];
      const components = models.map((inner) => ({ model: inner, fields: walk(inner, inside(reads), inside(writes)) }));
      return [{ field, readable, writable, components }];
    });
  }

  const writes = actions.map((action) => type.access(action).mask);
  return walk(type.model, [reading.mask], writes);
}

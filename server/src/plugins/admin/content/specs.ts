import { defaultsOf, maskOf, type Content } from 'mortise-cms/internal';
import { displayName, MOST_INVERSE_LINKS } from '../../../shared/content-types.ts';
import type { FieldSpec } from '../shapes/content.ts';

/** Each list holds the field masks of the grants that apply to the document. */
interface Masks {
  shown: Content.Mask[];
  editable: Content.Mask[];
}

function linkOf({ target, exclusive, owningField }: Content.RelationField): FieldSpec['link'] {
  const inverse = owningField && { name: owningField.name, limit: MOST_INVERSE_LINKS };
  return { uid: target.uid, localized: target.localized, exclusive, inverse };
}

/** Gives the defaults of these fields only, since the admin may not see those of a hidden field. */
export function defaultsFor(model: Content.Model, fields: readonly FieldSpec[]): Content.Values {
  const defaults = defaultsOf(model);
  return Object.fromEntries(fields.map(({ name }) => [name, defaults[name]]));
}

/** Describes the fields of the form. A password is never read, so only admins who may set it get its field. */
export function specsOf(reading: Content.Access, model: Content.Model, masks: Masks): FieldSpec[] {
  return model.declared.flatMap((field): FieldSpec[] => {
    const inside = (outer: Content.Mask[]): Content.Mask[] => outer.flatMap((mask) => maskOf(mask, field) ?? []);
    const inner = { shown: inside(masks.shown), editable: inside(masks.editable) };
    const { type, required, description, min, max, maxLength, targetField, allowedTypes } = field.attribute;
    if (inner[type === 'password' ? 'editable' : 'shown'].length === 0) return [];
    // The form has no control for a polymorphic relation, and a save keeps the fields that it leaves out.
    if (field.kind === 'morph') return [];
    if (field.kind === 'relation' && !reading.through(field).allowed) return [];
    const spec: FieldSpec = {
      name: field.name,
      type: field.kind === 'scalar' ? field.type : type,
      editable: inner.editable.length > 0,
      many: field.kind !== 'scalar' && field.many,
      shared: model.localized && field.shared,
      enum: field.attribute.enum,
      required,
      description,
      min,
      max,
      maxLength,
      targetField,
      allowedTypes,
      visibleIf: field.attribute.conditions?.visible,
      customField: field.attribute.customField,
    };
    if (field.kind === 'scalar') return [spec];
    if (field.kind === 'relation') return [{ ...spec, link: linkOf(field) }];
    const components = field.components.map((component) => {
      const fields = specsOf(reading, component, inner);
      return { uid: component.uid, name: displayName(component), fields, defaults: defaultsFor(component, fields) };
    });
    return [{ ...spec, components, keepsItems: !inner.shown.includes(true) || !inner.editable.includes(true) }];
  });
}

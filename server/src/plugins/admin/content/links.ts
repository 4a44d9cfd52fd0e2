import { itemsOf, modelOfItem, type Content } from 'mortise-cms/internal';
import { titleField, titleOf } from '../names.ts';
import type { DocumentLink } from '../shapes/content.ts';

/** Lists the fields that `linkTo` needs. */
export const linkFields = (view: Content.View): string[] => [
  titleField(view),
  ...(view.model.localized ? ['locale'] : []),
];

export function linkTo(view: Content.View, document: Content.Values): DocumentLink {
  const { documentId, locale = null } = document as Content.Document;
  return { documentId, locale, title: titleOf(view, document) ?? documentId };
}

/** Copies the declared fields of a document or component, and reduces each linked document to its id and title. */
export function withLinks(view: Content.View, values: Content.Values): Content.Values {
  function valueOf(field: Content.StoredField): unknown {
    if (field.kind === 'scalar' || (field.kind === 'relation' && field.media)) return values[field.name];
    const across = field.kind === 'relation' && view.across(field);
    const items = itemsOf(values[field.name]).map((item) => {
      if (across) return linkTo(across, item);
      const component = field as Content.ComponentField;
      return { ...item, ...withLinks(view.inside(component, modelOfItem(component, item)!), item) };
    });
    return field.many ? items : (items[0] ?? null);
  }
  const present = view.model.declared.filter(({ name }) => name in values);
  return Object.fromEntries(present.map((field) => [field.name, valueOf(field)]));
}

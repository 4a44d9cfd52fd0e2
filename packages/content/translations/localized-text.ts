// Reduces a row to the text that a translator works on.
import { isRecord } from '../../utils/index.ts';
import { sameValue } from '../compare/difference.ts';
import { maskOf, type Mask } from '../guard/mask.ts';
import { isSecret, itemsOf, modelOfItem, type Model, type StoredField, type Values } from '../schema/model.ts';

const TEXT_TYPES = new Set(['string', 'text', 'richtext', 'blocks']);

function holdsText(field: StoredField): boolean {
  if (field.kind === 'component') return field.components.some(({ declared }) => declared.some(holdsText));
  return field.kind === 'scalar' && TEXT_TYPES.has(field.type) && !isSecret(field);
}

export const localizedTextFields = (model: Model): StoredField[] =>
  model.declared.filter((field) => !field.shared && holdsText(field));

function plainText(nodes: unknown): string {
  const parts = itemsOf(nodes)
    .filter(isRecord)
    .map(({ type, text, children, image }) => {
      if (typeof text === 'string') return text;
      if (type === 'link') return plainText(children);
      const own = isRecord(image) ? [image.alternativeText, image.caption].filter(Boolean).join('\n') : '';
      return `${own}${plainText(children)}\n`;
    });
  return parts.join('');
}

function textIn(fields: readonly StoredField[], values: Values, mask: Mask): Values {
  const text: Values = {};
  for (const field of fields) {
    const [value, inner] = [values[field.name], maskOf(mask, field)];
    if (!inner || !value) continue;
    if (field.kind !== 'component') {
      text[field.name] = typeof value === 'string' ? value : plainText(value).trim();
      continue;
    }
    const items = itemsOf(value).flatMap((item) => {
      const component = modelOfItem(field, item);
      if (!component) return [];
      const own = textIn(component.declared.filter(holdsText), item, inner);
      return field.zone ? { __component: component.uid, ...own } : own;
    });
    text[field.name] = field.many ? items : items[0];
  }
  return text;
}

/** Gives the localized text that a mask allows, with blocks as plain text. It also takes its own result. */
export const localizedText = (model: Model, values: Values, mask: Mask = true): Values =>
  textIn(localizedTextFields(model), values, mask);

function textsOf(value: unknown): string[] {
  if (typeof value === 'string') return value === '' ? [] : [value];
  return Object.entries(value ?? {}).flatMap(([key, inner]) => (key === '__component' ? [] : textsOf(inner)));
}

/** Names the fields whose text differs. An item that has no text makes no difference. */
export const fieldsWithOtherText = (a: Values, b: Values): string[] =>
  Object.keys({ ...a, ...b }).filter((name) => !sameValue(textsOf(a[name]), textsOf(b[name])));

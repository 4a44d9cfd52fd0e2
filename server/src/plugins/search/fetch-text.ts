import { itemsOf, modelOfItem, toArray, type Content } from 'mortise-cms/internal';
import { LINKS_SHOWN } from './readable-types.ts';
import { idOf, titleOf } from './reference.ts';

function linksText(field: Content.RelationField, value: unknown): string {
  const linked = toArray(value as Content.Document | Content.Document[]);
  const names = linked
    .slice(0, LINKS_SHOWN)
    .map((one) =>
      field.media ? `${one.name} (${one.url})` : `${titleOf(field.target, one)} (${idOf(field.target, one)})`,
    );
  return [...names, ...(linked.length > LINKS_SHOWN ? ['and more'] : [])].join(', ');
}

const scalarText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

function fieldText(field: Content.StoredField, value: unknown, label: string): string {
  if (value == null) return '';
  if (field.kind === 'component') {
    const items = itemsOf(value).flatMap((item, at) => {
      const inner = modelOfItem(field, item);
      return inner ? Object.values(textByField(inner, item, field.many ? `${label}[${at}].` : `${label}.`)) : [];
    });
    return items.join('\n\n');
  }
  const text = field.kind === 'relation' ? linksText(field, value) : scalarText(value);
  if (text === '') return '';
  return field.attribute.type === 'blocks' || text.includes('\n') ? `${label}:\n${text}` : `${label}: ${text}`;
}

/** Gives each filled field as text for a model to read. Blocks must have been converted to Markdown. */
export function textByField(model: Content.Model, values: Content.Values, prefix: string = ''): Record<string, string> {
  const texts = model.declared.map((field) => [field.name, fieldText(field, values[field.name], prefix + field.name)]);
  return Object.fromEntries(texts.filter(([, text]) => text !== '')) as Record<string, string>;
}

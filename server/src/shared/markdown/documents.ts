import { itemsOf, modelOfItem, type Content } from 'mortise-cms/internal';
import { MarkdownConverter } from './converter.ts';

type Place = [holder: Content.Values, name: string];

function findBlocks(model: Content.Model, values: Content.Values, places: Place[]): void {
  for (const field of model.declared) {
    const value = values[field.name];
    if (typeof value !== 'object' || value === null) continue;
    if (field.kind !== 'scalar')
      for (const item of itemsOf(value)) {
        const inner =
          field.kind === 'component'
            ? modelOfItem(field, item)
            : (field.kind === 'morph' ? field.branches.get(String(item.__type)) : field)?.target;
        if (inner) findBlocks(inner, item, places);
      }
    else if (field.type === 'blocks' && Array.isArray(value)) places.push([values, field.name]);
  }
}

/** Says whether the field is a blocks field, or has one somewhere in its components. */
export function holdsBlocks(field: Content.Field, seen: Set<Content.Field> = new Set()): boolean {
  if (field.kind === 'scalar') return field.type === 'blocks';
  if (field.kind !== 'component' || seen.has(field)) return false;
  seen.add(field);
  return field.components.some(({ declared }) => declared.some((inner) => holdsBlocks(inner, seen)));
}

/** Replaces each blocks value in these documents, and in all that they hold, with Markdown. One reply has one converter. */
export async function convertBlocks(
  model: Content.Model,
  documents: readonly Content.Values[],
  converter: MarkdownConverter = new MarkdownConverter(),
): Promise<void> {
  const places: Place[] = [];
  for (const document of documents) findBlocks(model, document, places);
  if (places.length === 0) return;
  const written = await converter.toMarkdown(places.map(([holder, name]) => holder[name]));
  for (const [index, [holder, name]] of places.entries()) holder[name] = written[index];
}

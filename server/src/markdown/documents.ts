import { itemsOf, modelOfItem, type Content } from 'mortise-cms';
import { TimeLimit } from './time-limit.ts';
import { allToMarkdown } from './write-blocks.ts';

type Place = [holder: Content.Values, name: string];

function findBlocks(model: Content.Model, values: Content.Values, places: Place[]): void {
  for (const field of model.declared) {
    const value = values[field.name];
    if (typeof value !== 'object' || value === null) continue;
    if (field.kind !== 'scalar')
      for (const item of itemsOf(value)) {
        const inner = field.kind === 'relation' ? field.target : modelOfItem(field, item);
        if (inner) findBlocks(inner, item, places);
      }
    else if (field.type === 'blocks' && Array.isArray(value)) places.push([values, field.name]);
  }
}

/** Replaces each blocks value in these documents, and in all that they hold, with Markdown. One reply has one `limit`. */
export function convertBlocks(
  model: Content.Model,
  documents: readonly Content.Values[],
  limit: TimeLimit = new TimeLimit(),
): void {
  const places: Place[] = [];
  for (const document of documents) findBlocks(model, document, places);
  if (places.length === 0) return;
  const values = places.map(([holder, name]) => holder[name] as unknown[]);
  const written = allToMarkdown(values, limit);
  for (const [index, [holder, name]] of places.entries()) holder[name] = written[index];
}

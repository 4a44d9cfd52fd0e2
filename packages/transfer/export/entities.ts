import { itemsOf, modelOfItem, type Model, type StoredRow, type Values } from '../../content/index.ts';
import type { LinkCollector } from './links.ts';

const hasLinks = (model: Model): boolean => model.declared.some(({ kind }) => kind === 'relation');

/** A row or component without its links, which go to the collector. */
function dataOf(model: Model, id: number, values: Values, row: StoredRow, root: Model, links: LinkCollector): Values {
  const data: Values = {};
  for (const field of model.declared) {
    const value = values[field.name] ?? null;
    if (field.kind === 'scalar') data[field.name] = value;
    else if (field.kind === 'relation') links.add(field, id, (value as string[] | null) ?? [], root, row);
    else {
      const items = itemsOf(value).flatMap((item) => {
        const component = modelOfItem(field, item);
        if (!component) return [];
        const itemId = hasLinks(component) ? links.uniqueItemId(component, item.id) : item.id;
        const zoneKey = field.zone && { __component: component.uid };
        return { id: itemId, ...zoneKey, ...dataOf(component, itemId, item, row, root, links) };
      });
      data[field.name] = field.many ? items : (items[0] ?? null);
    }
  }
  return data;
}

/** A row as Strapi's entities have it. */
export function entityData(model: Model, row: StoredRow, links: LinkCollector): Values {
  const { documentId, createdAt, updatedAt, publishedAt, locale } = row;
  const fields = dataOf(model, row.id, row, row, model, links);
  return { documentId, ...fields, createdAt, updatedAt, publishedAt, locale: locale || null };
}

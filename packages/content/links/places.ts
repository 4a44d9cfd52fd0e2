// Finds the links in one row: those of relations, and the URLs in text.
import type { Access } from '../guard/access.ts';
import { maskOf, type Mask } from '../guard/mask.ts';
import type { WrittenImage } from '../images/addresses.ts';
import { imagesIn, isRichText, mayHoldUrls, urlsIn, urlsInPlainText } from '../images/rich-text.ts';
import type { Status } from '../query/params.ts';
import type { ReadableRow } from '../read/scan.ts';
import {
  itemsOf,
  modelOfItem,
  type Model,
  type RelationField,
  type StoredField,
  type StoredRow,
  type Values,
} from '../schema/model.ts';
import { referencesIn, targetOf, type Target } from '../storage/links.ts';

/** A place in one version of a document. */
export interface LinkPlace {
  documentId: string;
  locale: string | null;
  status: Status;
  /** The path has dots, and the index of each item in a list of components. */
  path: string;
  /** The link is this URL in a text. */
  url?: string;
}

export type FoundLink = { row: StoredRow; path: string } & (
  { field: RelationField; target: Target } | { written: WrittenImage; field?: undefined }
);

export const placeOf = (link: FoundLink): LinkPlace => ({
  documentId: link.row.documentId,
  locale: link.row.locale || null,
  status: link.row._draft ? 'draft' : 'published',
  path: link.path,
  url: link.field ? undefined : link.written.url,
});

/** Gives the relations whose links a field stores. A polymorphic field has one for each type. */
export function relationsOf(field: StoredField): RelationField[] {
  if (field.kind === 'morph') return [...field.branches.values()];
  return field.kind === 'relation' && !field.owningField ? [field] : [];
}

/** Lists the top-level fields that pass a test themselves or in a component. */
export const fieldsHolding = (model: Model, test: (field: StoredField) => boolean): StoredField[] =>
  model.declared.filter((field) =>
    field.kind === 'component' ? field.components.some((inner) => fieldsHolding(inner, test).length > 0) : test(field),
  );

function writtenIn(field: StoredField, value: unknown): WrittenImage[] {
  if (!isRichText(field)) return [...new Set(urlsInPlainText(value))].map((url) => ({ url }));
  const all = [...urlsIn(value).map((url) => ({ url })), ...imagesIn(value)];
  return [...new Map(all.map((one) => [one.url, one])).values()];
}

/** Lists the links in the fields that the caller may read. It does not check their targets. */
export function linksInRow(access: Access, { row, mask }: ReadableRow): FoundLink[] {
  const links: FoundLink[] = [];
  function visit(model: Model, values: Values, allowed: Mask, prefix: string): void {
    for (const field of model.declared) {
      const [value, inner, path] = [values[field.name], maskOf(allowed, field), prefix + field.name];
      if (!value || !inner) continue;
      if (field.kind === 'component')
        for (const [index, item] of itemsOf(value)
          .filter((one) => modelOfItem(field, one))
          .entries())
          visit(modelOfItem(field, item)!, item, inner, field.many ? `${path}.${index}.` : `${path}.`);
      else if (mayHoldUrls(field)) for (const written of writtenIn(field, value)) links.push({ row, path, written });
      for (const relation of relationsOf(field))
        for (const reference of referencesIn(values, relation))
          links.push({ row, path, field: relation, target: targetOf(reference, relation, row.locale) });
    }
  }
  visit(access.model, row, mask, '');
  return links;
}

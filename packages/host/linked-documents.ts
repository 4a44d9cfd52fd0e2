import { referencesIn, targetOf, type RelationField, type StoredRow } from '../content/index.ts';

/** Lists the documents that a relation of a stored row links to, so that a plugin need not know how links are stored. */
export const linkedDocuments = (row: StoredRow, field: RelationField): { documentId: string; locale: string }[] =>
  referencesIn(row, field).map((reference) => targetOf(reference, field, row.locale));

// The order of a relation's inverse side. `field` is the owning side, on a content type.
import type { Database } from '../../database/index.ts';
import type { RelationField, StoredRow } from '../schema/model.ts';
import { relationName, WITHIN_ROW, type Target } from './links.ts';

export interface LinkTime extends Target {
  rowId: number;
  at: number;
}

export function linkTimes(db: Database, field: RelationField, rows: readonly StoredRow[]): Promise<LinkTime[]> {
  return db.select<LinkTime>(
    `select row_id as "rowId", target as "documentId", target_locale as locale, linked_at as at
     from mortise_links where relation = ? and ${db.dialect.inList('row_id')}`,
    [relationName(field.parent, field), db.dialect.list(rows.map(({ id }) => id))],
  );
}

export function placeLink(db: Database, field: RelationField, rowId: number, target: Target, position: number): void {
  const { documentId, locale } = target;
  const [isLink, ...key] =
    db.dialect.name === 'postgres'
      ? [`${WITHIN_ROW} = ?`, `0 ${documentId} ${locale}`]
      : ['item = 0 and target = ? and target_locale = ?', documentId, locale];
  db.queue(`update mortise_links set linked_at = ? where relation = ? and row_id = ? and ${isLink}`, [
    position,
    relationName(field.parent, field),
    rowId,
    ...key,
  ]);
}

// A write that changes links locks several documents. These rules keep two such writes from deadlocking on PostgreSQL.
import { quoteName, type Database } from '../../database/index.ts';
import { isRecord } from '../../utils/index.ts';
import type { Model, RelationField } from '../schema/model.ts';
import type { InverseLink } from './pending-links.ts';

/**
 * A write locks its own document first. That breaks any fixed order when the others are of its own type, or when it
 * takes a target from another owner. So the writes to such relations take turns, under a lock for the owning type.
 */
function lockName(field: RelationField): string[] {
  const owning = field.owningField ?? field;
  const isCyclic = owning.exclusive || (field.owningField && field.target === field.parent);
  return isCyclic ? [`links:${owning.parent.uid}`] : [];
}

const lockNames = (fields: readonly RelationField[]): string[] => [...new Set(fields.flatMap(lockName))].sort();

/** Call it before the document that `data` is for is locked. */
export function lockRelations(db: Database, model: Model, data: unknown): void {
  if (db.dialect.name !== 'postgres' || !isRecord(data)) return;
  const fields = model.declared.filter(
    (field): field is RelationField => field.kind === 'relation' && data[field.name] !== undefined,
  );
  for (const name of lockNames(fields)) db.lock(name);
}

/** Does the same ahead of a publish or a discard, but only if the document has pending links. */
export function lockPendingRelations(db: Database, fields: RelationField[], documentId: string): void {
  if (db.dialect.name !== 'postgres') return;
  for (const name of lockNames(fields))
    db.queue(
      `select pg_advisory_xact_lock(hashtextextended(?, 0))
       where exists (select 1 from mortise_links where target = ? and pending = 1)`,
      [name, documentId],
    );
}

/** Locks the owners in the order of their types and documentIds, whatever order the caller named them in. */
export function lockOwners(db: Database, links: readonly InverseLink[]): void {
  if (db.dialect.name !== 'postgres' || links.length < 2) return;
  const models: Model[] = [...new Set(links.map(({ field }) => field.target))];
  for (const model of models.sort((a, b) => (a.uid < b.uid ? -1 : 1)))
    db.queue(
      `select 1 from ${quoteName(model.table)} where ${db.dialect.inList('document_id')} order by document_id, id for update`,
      [db.dialect.list(links.flatMap(({ field, owner }) => (field.target === model ? owner.documentId : [])))],
    );
}

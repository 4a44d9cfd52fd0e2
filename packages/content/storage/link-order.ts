// This file keeps the order of a relation's inverse side. `field` is always the owning side.
import { setImmediate } from 'node:timers/promises';
import type { Database, SqlValue } from '../../database/index.ts';
import { keyInSet } from '../change-sets/overlay.ts';
import { writableLinks } from '../change-sets/sources.ts';
import type { Model, RelationField, StoredRow } from '../schema/model.ts';
import { keepsOrder, LINK_KEY, nextLinkedAt, referencesIn, relationName, targetOf, type Target } from './links.ts';

const PRUNE_BATCH = 1000;

export interface LinkTime extends Target {
  rowId: number;
  at: number;
}

/** Gives the condition that finds one link of a row in `mortise_links`, followed by its parameters. */
export function isOneLink(db: Database, field: RelationField, rowId: number, target: Target): [string, ...SqlValue[]] {
  const { documentId, locale } = target;
  const [isLink, ...key] =
    db.dialect.name === 'postgres'
      ? [`${LINK_KEY} = ?`, `0 ${documentId} ${locale}`]
      : ['item = 0 and target = ? and target_locale = ?', documentId, locale];
  return [
    `${writableLinks().only}relation = ? and row_id = ? and ${isLink}`,
    relationName(field.parent, field),
    rowId,
    ...key,
  ];
}

export function placeLink(db: Database, field: RelationField, rowId: number, target: Target, position: number): void {
  const [where, ...params] = isOneLink(db, field, rowId, target);
  db.queue(`update ${writableLinks().table} set linked_at = ? where ${where}`, [position, ...params]);
}

export const moveLinkToEnd = (db: Database, field: RelationField, rowId: number, target: Target): void =>
  placeLink(db, field, rowId, target, nextLinkedAt());

const formerOf = (
  table: string,
): string => `from mortise_former_links f where f.document_id = ? and f.locale = ? and f.is_draft = ?
  and f.relation = ${table}.relation and f.target = ${table}.target and f.target_locale = ${table}.target_locale`;

/** Gives each link that `saved` has got back the place that it had at `version`, or else the last place that it had. */
export function restoreLinkOrder(
  db: Database,
  model: Model,
  before: StoredRow | undefined,
  saved: StoredRow,
  version: number,
): void {
  const { table, only } = writableLinks();
  const owner = [keyInSet(saved.documentId), saved.locale, Number(saved._draft)];
  for (const field of model.declared.filter(keepsOrder)) {
    const had = new Set(referencesIn(before, field));
    const keys = referencesIn(saved, field)
      .filter((reference) => !had.has(reference))
      .map((reference) => targetOf(reference, field, saved.locale))
      .map(({ documentId, locale }) => `0 ${documentId} ${locale}`);
    if (keys.length === 0) continue;
    db.queue(
      `update ${table} set linked_at = (select f.linked_at ${formerOf(table)} order by f.version < ?, abs(f.version - ?), f.id limit 1)
       where ${only}relation = ? and row_id = ? and ${db.dialect.inList(LINK_KEY)} and exists (select 1 ${formerOf(table)})`,
      [...owner, version, version, relationName(model, field), saved.id, db.dialect.list(keys), ...owner],
    );
  }
}

/** The place of a removed link is of use only as long as a revision can bring the link back. */
export async function pruneFormerLinks(db: Database, cutoff: Date): Promise<void> {
  const sql = `delete from mortise_former_links where id in (
    select id from mortise_former_links where id < (select min(id) + ${PRUNE_BATCH} from mortise_former_links) and removed_at < ?)
    returning id`;
  while ((await db.write(sql, [cutoff.getTime()])).length > 0) await setImmediate();
}

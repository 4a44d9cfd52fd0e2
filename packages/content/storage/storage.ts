import { quoteName } from '../../database/index.ts';
import { currentSetId } from '../change-sets/overlay.ts';
import { countable, linkSource, rowSource } from '../change-sets/sources.ts';
import { renumberStagedRows } from '../change-sets/upkeep.ts';
import type { Engine } from '../engine.ts';
import type { Status } from '../query/params.ts';
import type { RawRevision } from '../revisions/read.ts';
import { changedDocuments, revisionsSince, type RevisionScope, type ChangedDocument } from '../revisions/trail.ts';
import type { Model, RelationField, StoredRow } from '../schema/model.ts';
import { saveAsOwner } from '../write/related-rows.ts';
import { placeLink, type LinkTime } from './link-order.ts';
import { relationName, type Target } from './links.ts';
import { hasLinksToPublish } from './pending-links.ts';
import { lockDocument, lockTables, readDocument, scanRows } from './rows.ts';
import { saveRow, type ChangeAction } from './save.ts';

/** `strapi.content.storage`: rows exactly as they are stored, for import, export and repairs. Nothing is checked. */
export class Storage {
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  scan(model: Model): AsyncGenerator<StoredRow[]> {
    return scanRows(this.#engine.db, model);
  }

  read(model: Model, documentId: string): Promise<StoredRow[]> {
    return readDocument(this.#engine.db, model, documentId);
  }

  /** Reads every row of a document, and locks them until the transaction ends. */
  lock(model: Model, documentId: string): Promise<StoredRow[]> {
    return lockDocument(this.#engine.db, model, documentId);
  }

  /** Makes other writers of these types wait until the transaction ends. Readers go on. */
  lockTables(models: readonly Model[]): void {
    lockTables(this.#engine.db, models);
  }

  /** Gives the highest version among the revisions of each row's document, by documentId. */
  async latestVersions(model: Model, rows: readonly StoredRow[]): Promise<Map<string, number>> {
    const { db } = this.#engine;
    const found = await db.select<{ document_id: string; version: number }>(
      `select document_id, max(version) as version from mortise_revisions
       where ${db.dialect.inList('document_id')} and type = ? group by document_id`,
      [db.dialect.list(rows.map(({ documentId }) => documentId)), model.uid],
    );
    return new Map(found.map(({ document_id, version }) => [document_id, version]));
  }

  changedDocuments(scope: RevisionScope, before: number, limit: number): Promise<ChangedDocument[]> {
    return changedDocuments(this.#engine.db, scope, before, limit);
  }

  revisionsSince(model: Model, documentId: string, from: number): Promise<RawRevision[]> {
    return revisionsSince(this.#engine.db, model, documentId, from);
  }

  /** Counts the rows that link to a target through one of their type's own fields, even if the target is gone. */
  async countLinksTo(field: RelationField, target: Target, status: Status): Promise<number> {
    const { db } = this.#engine;
    const links = `select 1 from ${linkSource(db.dialect, field.parent)} l join ${rowSource(db.dialect, field.parent)} t on t.id = l.row_id
       where l.target = ? and l.relation = ? and l.target_locale = ? and t._draft = ?`;
    const [found] = await db.select<{ total: number }>(
      `select count(*) as total from ${currentSetId() === undefined ? `(${links})` : countable(db.dialect, links)} links`,
      [target.documentId, relationName(field.parent, field), target.locale, status === 'draft'],
    );
    return found!.total;
  }

  /** Finds the rows that have linked to a target since a time, through any field, also inside components. */
  async rowsLinkingSince(target: Target, since: Date): Promise<{ type: string; rowId: number }[]> {
    const rows = await this.#engine.db.select<{ relation: string; rowId: number }>(
      'select relation, row_id as "rowId" from mortise_links where target = ? and target_locale = ? and linked_at >= ?',
      [target.documentId, target.locale, since.getTime() * 1000],
    );
    return rows.map(({ relation, rowId }) => ({ type: relation.split('/')[0]!, rowId }));
  }

  hasLinksToPublish(model: Model, target: Target): Promise<boolean> {
    return hasLinksToPublish(this.#engine.db, model, target);
  }

  /** Gives the time at which each link of these rows was made, which is the order in which its target lists them. */
  linkTimes(field: RelationField, rows: readonly StoredRow[]): Promise<LinkTime[]> {
    const { db } = this.#engine;
    return db.select<LinkTime>(
      `select row_id as "rowId", target as "documentId", target_locale as locale, linked_at as at
     from ${linkSource(db.dialect, field.parent)} l where relation = ? and ${db.dialect.inList('row_id')}`,
      [relationName(field.parent, field), db.dialect.list(rows.map(({ id }) => id))],
    );
  }

  /** Gives what stands for a type's table in SQL, as the current change set would leave it. It needs an alias. */
  rowSource(model: Model): string {
    return rowSource(this.#engine.db.dialect, model);
  }

  /** Gives a link a place in its target's list, ahead of every link that has none. */
  placeLink(field: RelationField, rowId: number, target: Target, position: number): void {
    placeLink(this.#engine.db, field, rowId, target, position);
  }

  /** Inserts, changes or removes a row, with its links and revision, in the current transaction. */
  save(
    model: Model,
    action: ChangeAction,
    before: StoredRow | undefined,
    after: StoredRow | undefined,
  ): Promise<StoredRow> {
    return saveRow(this.#engine, model, action, before, after);
  }

  /** Saves a row, and removes its one-to-one links from the documents that had them. */
  saveAsOwner(model: Model, action: ChangeAction, before: StoredRow | undefined, after: StoredRow): Promise<StoredRow> {
    return saveAsOwner({ engine: this.#engine, model, guard: undefined }, action, before, after);
  }

  /** Call it after saving rows under ids of their own, so that new rows and staged ones get other ids. */
  async advanceIds(model: Model): Promise<void> {
    const { db } = this.#engine;
    const table = quoteName(model.table);
    // SQLite advances its counter by itself.
    if (db.dialect.name === 'postgres')
      await db.write(
        `select setval(name, greatest((select max(id) from ${table}), nextval(name))) from pg_get_serial_sequence(?, 'id') name`,
        [table],
      );
    await renumberStagedRows(db, model);
  }
}

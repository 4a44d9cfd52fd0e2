// Reads and removes what a set holds. Each function takes the set's id, and works the same inside a set and outside.

import { setImmediate } from 'node:timers/promises';
import type { Database, SqlValue } from '../../database/index.ts';
import { remember, type Actor } from '../../utils/index.ts';
import type { Engine } from '../engine.ts';
import { readLayouts } from '../evolution/layout.ts';
import type { Model, StoredRow } from '../schema/model.ts';
import { decodeRows, selectList, storedColumnsOf } from '../storage/columns.ts';
import { isKeyOfSet, keyInSet, overlayOf } from './overlay.ts';

/** A document that a set has written. If it has no staged rows, the set has deleted it. */
export interface StagedDocument {
  /** This rises in the order in which the set first wrote its documents. */
  id: number;
  type: string;
  documentId: string;
  /** This actor last wrote the document in the set. */
  author: Actor;
  /** These are the document's live rows when the set first wrote it. A new document has none. */
  base: StoredRow[];
  /** These are the live rows just before and just after the merge, which a revert needs. */
  beforeMerge: StoredRow[] | null;
  afterMerge: StoredRow[] | null;
}

export interface StagedFilter {
  type?: string;
  documentIds?: readonly string[];
  /** Only documents with a higher `id` are listed, which allows paging. */
  after?: number;
  limit?: number;
}

function conditionOf(db: Database, setId: number, filter: StagedFilter): [sql: string, params: SqlValue[]] {
  const { type, documentIds, after = 0, limit = Number.MAX_SAFE_INTEGER } = filter;
  const [tests, params]: [string[], SqlValue[]] = [['change_set = ?'], [setId]];
  const add = (test: string, value: SqlValue): void => void (tests.push(test), params.push(value));
  if (type !== undefined) add('type = ?', type);
  if (documentIds) add(db.dialect.inList('document_id'), db.dialect.list(documentIds));
  // The sum keeps the database from reading the whole set in order to find a few documents.
  const id = documentIds ? 'id + 0' : 'id';
  return [`${tests.join(' and ')} and ${id} > ? order by ${id} limit ?`, [...params, after, limit]];
}

/** Lists a set's documents without their rows. */
export function stagedKeys(
  db: Database,
  setId: number,
  filter: StagedFilter = {},
): Promise<Pick<StagedDocument, 'id' | 'type' | 'documentId'>[]> {
  const [rest, params] = conditionOf(db, setId, filter);
  return db.select(
    `select id, type, document_id as "documentId" from mortise_change_set_documents where ${rest}`,
    params,
  );
}

export async function stagedDocuments(db: Database, setId: number, filter: StagedFilter): Promise<StagedDocument[]> {
  const [rest, params] = conditionOf(db, setId, filter);
  const rows = await db.select(
    `select id, type, document_id as "documentId", author, base, before_merge as "beforeMerge", after_merge as "afterMerge"
     from mortise_change_set_documents where ${rest}`,
    params,
  );
  for (const row of rows)
    for (const name of ['author', 'base', 'beforeMerge', 'afterMerge']) row[name] = JSON.parse(row[name] as string);
  return rows as unknown as StagedDocument[];
}

/** Gives the rows that a set has for these documents, in every locale and status, by documentId. */
export async function stagedRows(
  db: Database,
  setId: number,
  model: Model,
  documentIds: readonly string[],
): Promise<Map<string, StoredRow[]>> {
  const columns = storedColumnsOf(model).map((column) => (column.name === 'id' ? { ...column, sql: '_row' } : column));
  const rows = await db.select(
    `select ${selectList(columns, 't')} from ${overlayOf(model)} t where ${db.dialect.unselective('t._set = ?')} and ${db.dialect.inList('t.document_id')}`,
    [setId, db.dialect.list(documentIds)],
  );
  const found = new Map<string, StoredRow[]>();
  for (const row of decodeRows(columns, rows).sort((a, b) => a.id - b.id))
    remember(found, row.documentId, () => []).push(row);
  return found;
}

/** Gives the uids of the types that a set has written, with one lookup in an index for each type. */
export async function stagedTypes(db: Database, setId: number): Promise<Set<string>> {
  const types = await db.select<{ uid: string }>(
    `select uid from mortise_layouts l
     where uid = (select min(type) from mortise_change_set_documents where change_set = ? and type >= l.uid)`,
    [setId],
  );
  return new Set(types.map(({ uid }) => uid));
}

/** Takes a document out of a set, which then shows the live one again. Call it in a transaction that has locked the set. */
export function unstageDocument(db: Database, setId: number, model: Model, documentId: string): void {
  const ofDocument = `from ${overlayOf(model)} where _set = ? and document_id = ?`;
  db.queue(
    `delete from mortise_change_set_links where change_set = ? and relation >= ? and relation < ?
     and row_id in (select _row ${ofDocument})`,
    [setId, `${model.uid}/`, `${model.uid}0`, setId, documentId],
  );
  db.queue(`delete from mortise_images where type = ? and row_id in (select _row ${ofDocument})`, [
    keyInSet(model.uid, setId),
    setId,
    documentId,
  ]);
  db.queue(`delete ${ofDocument}`, [setId, documentId]);
  for (const table of ['mortise_change_set_revisions', 'mortise_change_set_documents', 'mortise_translations'])
    db.queue(`delete from ${table} where change_set = ? and type = ? and document_id = ?`, [
      setId,
      model.uid,
      documentId,
    ]);
  for (const table of ['mortise_revision_chunks', 'mortise_former_links'])
    db.queue(`delete from ${table} where document_id = ?`, [keyInSet(documentId, setId)]);
}

const KEYED_COLUMNS = {
  mortise_images: 'type',
  mortise_slugs: 'field',
  mortise_revision_chunks: 'document_id',
  mortise_former_links: 'document_id',
};

const ROWS_PER_DELETE = 500;

/** `rows` is a table and its WHERE. On SQLite, one statement for all of a large set would hold up other requests. */
export async function deleteAll(db: Database, rows: string, params: SqlValue[] = []): Promise<void> {
  if (db.dialect.name !== 'sqlite') return db.queue(`delete from ${rows}`, params);
  const statement = { sql: `delete from ${rows} limit ${ROWS_PER_DELETE}`, params, reusable: true };
  while ((await db.run(statement, 'write')).changes === ROWS_PER_DELETE) await setImmediate();
}

/**
 * Removes a set's staged rows with their links and history, and keeps its list of documents. Call it in the
 * transaction that merges or discards the set.
 */
export async function clearOverlay({ db }: Engine, setId: number): Promise<void> {
  const types = await stagedTypes(db, setId);
  // The layouts also know the types that this node's schemas do not have.
  const layouts = await readLayouts(db);
  for (const layout of [...types].map((uid) => layouts.get(uid)!))
    await deleteAll(db, `${overlayOf(layout)} where _set = ?`, [setId]);
  for (const table of [
    'mortise_change_set_links',
    'mortise_change_set_revisions',
    'mortise_change_set_reviews',
    'mortise_translations',
  ])
    await deleteAll(db, `${table} where change_set = ?`, [setId]);
  for (const [table, column] of Object.entries(KEYED_COLUMNS))
    await deleteAll(db, `${table} where ${isKeyOfSet(column, setId)}`);
}

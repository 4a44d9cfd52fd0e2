import { hash } from 'node:crypto';
import { quoteName, type Database, type SqlValue } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import { currentSetId, lockCurrentSet, overlayOf } from '../change-sets/overlay.ts';
import { rowSource } from '../change-sets/sources.ts';
import { changedFields } from '../compare/difference.ts';
import { LAYOUT_VERSION } from '../evolution/layout.ts';
import { refreshStoredFields } from '../evolution/stored-fields.ts';
import { refuseExternal } from '../schema/external.ts';
import { type Model, type StoredRow } from '../schema/model.ts';
import { decodeRows, encode, selectList, storedColumnsOf, type Column } from './columns.ts';
import { takeId } from './ids.ts';

const SCAN_BATCH = 500;
const ROWS_PER_STATEMENT = 10;
/** PostgreSQL has room for only some thousands of named locks, so absent documents share this many. */
const ABSENCE_LOCKS = 1024;

interface RowShape {
  columns: Column[];
  list: string;
  insert: string;
}

const shapes = new WeakMap<Model['stored'], RowShape>();

const shapeOf = (model: Model): RowShape =>
  remember(shapes, model.stored, () => {
    const columns = storedColumnsOf(model);
    const table = quoteName(model.table);
    const [names, marks] = [columns.map((column) => column.sql), columns.map(() => '?')];
    return {
      columns,
      list: selectList(columns, 't'),
      insert: `insert into ${table} (${names.join(', ')}) values (${marks.join(', ')})`,
    };
  });

/** Reads every row of a document, and locks them until the transaction ends. */
export async function lockDocument(db: Database, model: Model, documentId: string): Promise<StoredRow[]> {
  const rows = await lockRows(db, model, documentId);
  if (rows.length > 0 || !db.dialect.forUpdate) return rows;
  // An absent document has no row to lock, so two calls that create or restore it would both go ahead.
  db.lock(`document:${hash('sha1', `${model.table} ${documentId}`, 'buffer').readUInt16BE() % ABSENCE_LOCKS}`);
  return lockRows(db, model, documentId);
}

async function lockRows(db: Database, model: Model, documentId: string): Promise<StoredRow[]> {
  refuseExternal(model);
  lockCurrentSet(db);
  const rest = `order by t.id${db.dialect.forUpdate}`;
  // A statement that waited for a lock misses the rows that the holder added, so the wait has a statement of its own.
  if (db.dialect.forUpdate)
    db.queue(`select 1 from ${quoteName(model.table)} t where t.document_id = ? ${rest}`, [documentId]);
  // A union cannot be locked. The locks on the set and on the live rows cover it.
  return readDocument(db, model, documentId, currentSetId() === undefined ? rest : undefined);
}

/** Reads every row of a document, without locking them. */
export async function readDocument(
  db: Database,
  model: Model,
  documentId: string,
  rest: string = 'order by t.id',
): Promise<StoredRow[]> {
  for (;;) {
    const [{ columns, list }, version] = [shapeOf(model), model.layoutVersion];
    const select = `select ${list} from ${rowSource(db.dialect, model, columns)} t`;
    // This finds nothing once another node has changed the schemas, which costs the usual case no further statement.
    const where = `where t.document_id = ? and (${LAYOUT_VERSION}) = ?`;
    const rows = await db.select(`${select} ${where} ${rest}`, [documentId, version]);
    if (rows.length === 0) await refreshStoredFields(db, model);
    if (rows.length > 0 || model.layoutVersion === version) return decodeRows(columns, rows);
  }
}

/** Gives the id of a single type's document, and keeps others from adding one until the transaction ends. */
export async function lockSingleType(db: Database, model: Model): Promise<string | undefined> {
  lockCurrentSet(db);
  db.lock(`single:${model.uid}`);
  const [row] = await db.select<{ document_id: string }>(
    `select document_id from ${rowSource(db.dialect, model)} t order by id limit 1`,
  );
  return row?.document_id;
}

export const scanRows = (db: Database, model: Model): AsyncGenerator<StoredRow[]> =>
  scanTable(db, model.table, shapeOf(model).columns);

/** Yields every row in the order of their ids, a batch at a time. */
export async function* scanTable(db: Database, table: string, columns: readonly Column[]): AsyncGenerator<StoredRow[]> {
  const sql = `select ${selectList(columns, 't')} from ${quoteName(table)} t where t.id > ? order by t.id limit ${SCAN_BATCH}`;
  for (let last: number | undefined = 0; last !== undefined;) {
    const rows: StoredRow[] = decodeRows(columns, await db.select(sql, [last]));
    if (rows.length > 0) yield rows;
    last = rows[SCAN_BATCH - 1]?.id;
  }
}

export const isIdTaken = async (db: Database, model: Model, id: number): Promise<boolean> =>
  (await db.select(`select 1 from ${rowSource(db.dialect, model)} t where id = ?`, [id])).length > 0;

/** SQLite's one writer holds every table already. */
export function lockTables(db: Database, models: readonly { table: string }[]): void {
  if (db.dialect.name === 'postgres' && models.length > 0)
    db.queue(`lock table ${models.map(({ table }) => quoteName(table)).join(', ')} in exclusive mode`);
}

/**
 * Gets a new row's id early, so that its insert need not be awaited. It gives 0 on SQLite, where waiting is free,
 * except in a change set, whose rows must keep their ids when it is merged.
 */
export async function reserveId(db: Database, model: Model): Promise<number> {
  refuseExternal(model);
  return db.dialect.name === 'sqlite' && currentSetId() === undefined ? 0 : takeId(db, model.table);
}

/** Inserts under the row's own id, or under a new one if that is 0. Returns the id. */
export async function insertRow(db: Database, model: Model, row: StoredRow): Promise<number> {
  refuseExternal(model);
  const { columns, insert: sql } = shapeOf(model);
  const id = row.id || (await reserveId(db, model));
  const params = columns.map(({ name, storage }) => (name === 'id' ? id || null : encode(storage, row[name])));
  if (id === 0) return Number((await db.run({ sql, params, reusable: true }, 'write')).lastId);
  const setId = currentSetId();
  if (setId === undefined) db.queue(sql, params);
  else {
    const names = columns.map((column) => (column.name === 'id' ? '_row' : column.sql));
    const marks = names.map(() => '?').join(', ');
    db.queue(`insert into ${overlayOf(model)} (${names.join(', ')}, _set, _changed) values (${marks}, ?, false)`, [
      ...params,
      setId,
    ]);
  }
  return id;
}

/** Inserts rows into a side table in small batches, since each size of batch is a prepared statement. */
export function insertAll(db: Database, into: string, rows: readonly SqlValue[][]): void {
  for (let start = 0; start < rows.length; start += ROWS_PER_STATEMENT) {
    const batch = rows.slice(start, start + ROWS_PER_STATEMENT);
    const marks = batch.map((row) => `(${row.map(() => '?').join(', ')})`);
    db.queue(`insert into ${into} values ${marks.join(', ')} on conflict do nothing`, batch.flat());
  }
}

export function updateRow(db: Database, model: Model, before: StoredRow, after: StoredRow): void {
  const changed = changedFields(shapeOf(model).columns, before, after);
  if (changed.length === 0) return;
  const assignments = changed.map(({ sql }) => `${sql} = ?`).join(', ');
  const params = [...changed.map(({ name, storage }) => encode(storage, after[name])), before.id];
  const setId = currentSetId();
  if (setId === undefined) return db.queue(`update ${quoteName(model.table)} set ${assignments} where id = ?`, params);
  db.queue(`update ${overlayOf(model)} set ${assignments} where _row = ? and _set = ?`, [...params, setId]);
}

export function deleteRow(db: Database, model: Model, row: StoredRow): void {
  const setId = currentSetId();
  if (setId === undefined) return db.queue(`delete from ${quoteName(model.table)} where id = ?`, [row.id]);
  db.queue(`delete from ${overlayOf(model)} where _row = ? and _set = ?`, [row.id, setId]);
}

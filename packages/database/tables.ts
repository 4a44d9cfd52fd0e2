// Reads and fills any table without knowing what it holds, in a form that either database takes.
import type { Database } from './database.ts';
import { quoteName } from './dialect.ts';
import type { QueryResult, Row, SqlValue } from './driver.ts';

export interface TableShape {
  name: string;
  columns: string[];
  /** The highest generated id so far, which may belong to a row that is gone. */
  lastId: number | null;
}

interface ColumnInfo {
  name: string;
  type: string;
  /** Its place in the primary key, or 0. */
  key: number;
}

/** Starts the name of a column that SQLite's triggers fill for an index. It is no part of a table's data. */
export const PREFIX_COLUMN = 'mortise_sort_';

const READ_BATCH = 500;
const INSERT_PARAMETERS = 2000;

/** Lists tables in the order they were made, so each comes after those that it refers to. */
export async function listTables(db: Database): Promise<string[]> {
  const rows = await db.select<{ name: string }>(
    db.dialect.name === 'sqlite'
      ? `select s.name from sqlite_schema s join pragma_table_list l on l.name = s.name
         where l.schema = 'main' and l.type in ('table', 'virtual') and s.name not glob 'sqlite_*' order by s.rowid`
      : `select relname::text as name from pg_class c where relkind = 'r' and relnamespace = to_regnamespace(quote_ident(current_schema()))
         and not exists (select 1 from pg_depend where objid = c.oid and deptype = 'e') order by oid`,
  );
  return rows.map(({ name }) => name);
}

function columnsOf(db: Database, table: string): Promise<ColumnInfo[]> {
  return db.dialect.name === 'sqlite'
    ? db.select('select name, type, pk as key from pragma_table_info(?) where instr(name, ?) <> 1 order by cid', [
        table,
        PREFIX_COLUMN,
      ])
    : db.select(
        `select attname::text as name, format_type(atttypid, null) as type, coalesce(array_position(conkey, attnum), 0) as key
         from pg_attribute left join pg_constraint on conrelid = attrelid and contype = 'p'
         where attrelid = to_regclass(?) and attnum > 0 and not attisdropped and attgenerated = '' order by attnum`,
        [quoteName(table)],
      );
}

const SEQUENCE = `select pg_get_serial_sequence(attrelid::regclass::text, attname) as name from pg_attribute
  where attrelid = to_regclass(?) and attname = 'id'`;

export async function shapeOf(db: Database, name: string): Promise<TableShape> {
  const [last] =
    db.dialect.name === 'sqlite'
      ? await db.select('select seq as id from sqlite_sequence where name = ?', [name])
      : await db.select(`select pg_sequence_last_value(name::regclass) as id from (${SEQUENCE}) s`, [quoteName(name)]);
  const columns = (await columnsOf(db, name)).map((column) => column.name);
  return { name, columns, lastId: (last?.id as number | undefined) ?? null };
}

const losslessInSqlite = (column: string): string =>
  `case when typeof(${column}) = 'integer' and ${column} not between -9e15 and 9e15 then cast(${column} as text) else ${column} end`;

/** Keeps large integers exact, and times in the one spelling that SQLite compares them in. */
function losslessColumn(db: Database, { name, type }: ColumnInfo): string {
  const column = `t.${quoteName(name)}`;
  if (db.dialect.name === 'sqlite') return losslessInSqlite(column);
  if (type === 'time without time zone') return `to_char(${column}, 'HH24:MI:SS.MS')`;
  return /^(boolean|bytea|smallint|integer|bigint|timestamp with time zone|double precision)$/.test(type)
    ? column
    : `${column}::text`;
}

const valuesOf = (rows: readonly Row[]): SqlValue[][] => rows.map((row) => Object.values(row) as SqlValue[]);

async function* readByCursor(db: Database, select: string): AsyncGenerator<SqlValue[][]> {
  const run = (sql: string): Promise<QueryResult> => db.run({ sql, params: [], reusable: false }, 'read');
  await run(`declare whole_table no scroll cursor for ${select}`);
  for (let rows; (rows = (await run(`fetch ${READ_BATCH} from whole_table`)).rows).length > 0;) yield valuesOf(rows);
  await run('close whole_table');
}

async function* readByKey(db: Database, values: string, table: string, key: string[]): AsyncGenerator<SqlValue[][]> {
  const select = `select ${key.map((sql, index) => `${losslessInSqlite(sql)} as k${index}`).join()}, ${values} from ${table}`;
  for (let after: SqlValue[] | undefined = []; after;) {
    const where: string = after.length > 0 ? `where (${key.join()}) > (${key.map(() => '?').join()})` : '';
    const rows = valuesOf(await db.select(`${select} ${where} order by ${key.join()} limit ${READ_BATCH}`, after));
    yield rows.map((row) => row.slice(key.length));
    after = rows[READ_BATCH - 1]?.slice(0, key.length);
  }
}

/** Yields batches of rows, with values in the order of the shape's columns. Call it inside a snapshot. */
export async function* readTable(db: Database, name: string): AsyncGenerator<SqlValue[][]> {
  const columns = await columnsOf(db, name);
  const primary = columns.filter(({ key }) => key > 0).sort((a, b) => a.key - b.key);
  const key = primary.map((column) => `t.${quoteName(column.name)}`);
  const values = columns.map((column, index) => `${losslessColumn(db, column)} as c${index}`).join(', ');
  const table = `${quoteName(name)} t`;
  if (db.dialect.name === 'sqlite') yield* readByKey(db, values, table, key.length > 0 ? key : ['t.rowid']);
  else yield* readByCursor(db, `select ${values} from ${table} ${key.length > 0 ? `order by ${key.join()}` : ''}`);
}

export async function insertRows(
  db: Database,
  { name, columns }: TableShape,
  rows: readonly SqlValue[][],
): Promise<void> {
  const size = Math.max(1, Math.floor(INSERT_PARAMETERS / columns.length));
  const tuple = `(${columns.map(() => '?').join(', ')})`;
  for (let start = 0; start < rows.length; start += size) {
    const batch = rows.slice(start, start + size);
    await db.write(
      `insert into ${quoteName(name)} (${columns.map(quoteName).join(', ')}) values ${batch.map(() => tuple).join(', ')}`,
      batch.flat(),
    );
  }
}

/** Makes the next generated id follow the shape's last. */
export async function continueIds(db: Database, { name, lastId }: TableShape): Promise<void> {
  if (lastId === null) return;
  if (db.dialect.name === 'postgres') {
    await db.write(`select setval(name, ?) from (${SEQUENCE}) s`, [lastId, quoteName(name)]);
    return;
  }
  await db.write('delete from sqlite_sequence where name = ?', [name]);
  await db.write('insert into sqlite_sequence (name, seq) values (?, ?)', [name, lastId]);
}

/** Call it after a bulk load. Until autovacuum comes round, PostgreSQL would plan as for the tables that were there. */
export async function refreshStatistics(db: Database, only: RegExp = /./): Promise<void> {
  if (db.dialect.name !== 'postgres') return;
  const tables = (await listTables(db)).filter((name) => only.test(name));
  await db.write(`analyze (skip_locked) ${tables.map(quoteName).join(', ')}`);
}

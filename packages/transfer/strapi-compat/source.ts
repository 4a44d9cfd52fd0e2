import { copyFileSync, existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { open, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import BetterSqlite from 'better-sqlite3';
import { quoteName } from '../../database/index.ts';
import { errors, remember } from '../../utils/index.ts';

export type SourceRow = Record<string, unknown>;

/** Strapi's database, as it was when it was opened. Nothing can be written through it. */
export interface StrapiSource {
  /** This lists the columns of each table. */
  tables: Map<string, Set<string>>;
  /** Its times have no zone, and are read in this process's. */
  hasLocalTimes: boolean;
  select(sql: string): AsyncIterable<SourceRow>;
  close(): Promise<void>;
}

const BATCH_ROWS = 100;
const SCHEMA_TABLE = 'strapi_database_schema';
const WAL_FLAG_OFFSET = 18;

function tablesOf(columns: Iterable<SourceRow>): Map<string, Set<string>> {
  const tables = new Map<string, Set<string>>();
  for (const { owner, name } of columns) remember(tables, owner as string, () => new Set()).add(name as string);
  return tables;
}

async function usesWal(path: string): Promise<boolean> {
  const file = await open(path);
  try {
    return (await file.read(Buffer.alloc(1), 0, 1, WAL_FLAG_OFFSET)).buffer[0] === 2;
  } finally {
    await file.close();
  }
}

/** Even a reader leaves two files beside a database in WAL mode, so one that nobody has open is read from a copy. */
function copyInto(folder: string, path: string): string {
  const [copy, changedAt] = [join(folder, 'strapi.db'), statSync(path).mtimeMs];
  for (const ending of ['', '-wal']) if (existsSync(path + ending)) copyFileSync(path + ending, copy + ending);
  if (existsSync(`${path}-shm`) || statSync(path).mtimeMs !== changedAt)
    throw new Error('It changed while it was being read. Stop Strapi, and try again');
  return copy;
}

async function openSqlite(given: string): Promise<StrapiSource> {
  if (!existsSync(given)) throw new Error(`There is no file "${given}". Check its name`);
  const path = await realpath(given);
  const needsCopy = (await usesWal(path)) && !existsSync(`${path}-shm`);
  const folder = needsCopy ? mkdtempSync(join(tmpdir(), 'mortise-import-')) : undefined;
  let handle: BetterSqlite.Database | undefined;
  async function close(): Promise<void> {
    handle?.close();
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
  try {
    handle = new BetterSqlite(folder ? copyInto(folder, path) : path, { readonly: true });
    handle.exec('begin');
    const columns = handle.prepare<[], SourceRow>(
      "select t.name as owner, c.name from sqlite_master t, pragma_table_info(t.name) c where t.type = 'table'",
    );
    return {
      tables: tablesOf(columns.all()),
      hasLocalTimes: false,
      async *select(sql) {
        let count = 0;
        for (const row of handle!.prepare<[], SourceRow>(sql).safeIntegers().iterate()) {
          for (const [name, value] of Object.entries(row))
            if (typeof value === 'bigint') row[name] = Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;
          yield row;
          // This lets a signal through.
          if (++count % BATCH_ROWS === 0) await nextTurn();
        }
      },
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

async function openPostgres(url: string): Promise<StrapiSource> {
  const { default: pg } = await import('pg');
  const { DATE, JSON, JSONB } = pg.types.builtins;
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 30_000 });
  for (const type of [DATE, JSON, JSONB]) client.setTypeParser(type, (text) => text);
  // A lost connection also fails the next query, which reports it.
  client.on('error', () => {});
  try {
    await client.connect();
    // Row security would hide rows without a word. With it off, such a read fails.
    await client.query(`begin isolation level repeatable read read only; set local datestyle = 'ISO';
      set local extra_float_digits = 3; set local row_security = off; set local idle_in_transaction_session_timeout = 0`);
    const schema = new URLSearchParams(url.split('?')[1]).get('schema');
    if (schema) await client.query(`set local search_path = ${quoteName(schema)}`);
    const { rows: columns } = await client.query<SourceRow>(
      `select t.relname as owner, c.attname as name from pg_class t join pg_attribute c on c.attrelid = t.oid
       where t.relkind in ('r', 'p') and not t.relispartition and c.attnum > 0 and not c.attisdropped
         and t.relnamespace = (select relnamespace from pg_class where oid = to_regclass('${SCHEMA_TABLE}'))`,
    );
    let cursors = 0;
    return {
      tables: tablesOf(columns),
      hasLocalTimes: true,
      async *select(sql) {
        const cursor = `rows_${++cursors}`;
        await client.query(`declare ${cursor} no scroll cursor for ${sql}`);
        for (let count = BATCH_ROWS; count === BATCH_ROWS;) {
          const { rows } = await client.query<SourceRow>(`fetch ${BATCH_ROWS} from ${cursor}`);
          count = rows.length;
          yield* rows;
        }
        await client.query(`close ${cursor}`);
      },
      close: () => client.end(),
    };
  } catch (error) {
    await client.end();
    throw error;
  }
}

/** Opens a SQLite file or a PostgreSQL URL. No message repeats a URL, which may hold a password. */
export async function openStrapiSource(location: string): Promise<StrapiSource> {
  const isPostgres = /^postgres(ql)?:\/\//i.test(location);
  if (!isPostgres && location.includes('://'))
    throw new errors.ValidationError(
      '--from-strapi takes a SQLite file or a postgres:// URL. For another database, use "strapi export" and -f.',
    );
  const source = await (isPostgres ? openPostgres(location) : openSqlite(location)).catch((error: Error) => {
    throw new errors.ValidationError(`Cannot read Strapi's database: ${error.message || String(error)}.`);
  });
  if (source.tables.get('admin_users')?.has('document_id') && source.tables.has(SCHEMA_TABLE)) return source;
  await source.close();
  throw new errors.ValidationError(
    source.tables.has(SCHEMA_TABLE)
      ? 'This database is from Strapi 4 or older. Upgrade the app to Strapi 5 and start it once.'
      : `This database was not made by Strapi, since it has no table ${SCHEMA_TABLE}.` +
          (isPostgres ? ' If the tables are in a schema of their own, add ?schema=NAME to the URL.' : ''),
  );
}

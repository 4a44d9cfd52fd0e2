import { createRequire } from 'node:module';
import type { Knex } from 'knex';
import type { Database } from './database.ts';
import type { QueryResult, SqlValue } from './driver.ts';

interface KnexQuery {
  sql: string;
  method?: string;
  bindings?: unknown[];
  response?: unknown;
  context?: unknown;
}

/** Adapts an app's own SQL to the tables that are really there. */
export interface RawSqlAdapter {
  rewrite(sql: string): string;
  /** Says what to write instead of a statement that failed with this message, if that is known. */
  advise(sql: string, message: string): string | undefined;
}

const NAMES_LINK_TABLE = /_(lnk|mph)\b/;

const require = createRequire(import.meta.url);
const ONLY_READS = /^\s*(\/\*.*?\*\/)?[\s(]*(select\b|with\b(?!.*\b(insert|update|delete|merge|into)\b))/is;
const RETURNS_ROWS = /^\s*(select|pragma)\b|\breturning\b/i;

function bindable(value: unknown): SqlValue {
  return value instanceof Date ? value.toISOString() : (value as SqlValue);
}

async function runRaw(db: Database, given: string, params: SqlValue[]): Promise<QueryResult> {
  const sql = db.rawSqlAdapter && NAMES_LINK_TABLE.test(given) ? (await db.rawSqlAdapter()).rewrite(given) : given;
  try {
    return await db.run({ sql, params, reusable: false, mayBeSlow: true }, ONLY_READS.test(given) ? 'read' : 'write');
  } catch (error) {
    const advice = (await db.rawSqlAdapter?.())?.advise(given, String((error as Error).message));
    if (advice) (error as Error).message += `. ${advice}`;
    throw error;
  }
}

/**
 * Makes a knex with no pool of its own. A second SQLite writer in one process would wait for the first for ever, and on
 * either database a plugin's raw SQL must roll back with the content that it was written beside.
 * It overrides private methods of knex's clients, so package.json pins the version of knex.
 */
export function createKnex(db: Database): Knex {
  const isSqlite = db.dialect.name === 'sqlite';
  const BaseClient = require(`knex/lib/dialects/${isSqlite ? 'better-sqlite3' : 'postgres'}`) as typeof Knex.Client;

  class SharedClient extends BaseClient {
    transacting = true;
    override acquireConnection = async (): Promise<object> => ({});
    override releaseConnection = async (): Promise<void> => {};

    /** knex starts a transaction of its own to rebuild a SQLite table. */
    override transaction(work: unknown): Knex.Transaction {
      return db.transaction(() => (work as (trx: Knex) => unknown)(knex)) as unknown as Knex.Transaction;
    }

    async _query(_connection: unknown, query: KnexQuery): Promise<KnexQuery> {
      const params = (query.bindings ?? []).map(bindable);
      const { rows, changes, command, lastId } = await runRaw(db, query.sql, params);
      if (!isSqlite) return Object.assign(query, { response: { rows, rowCount: changes, command } });
      const response =
        lastId === undefined || RETURNS_ROWS.test(query.sql) ? rows : { changes, lastInsertRowid: lastId };
      return Object.assign(query, { response, context: { lastID: lastId, changes } });
    }
  }

  const create = require('knex') as (config: Knex.Config) => Knex;
  const knex = create({ client: SharedClient, useNullAsDefault: isSqlite });
  // Migrations read this name to choose their SQL.
  (knex.client as Knex.Client).config.client = isSqlite ? 'better-sqlite3' : 'pg';
  return Object.defineProperty(knex, 'transaction', {
    value: (work?: (trx: Knex) => unknown) => db.transaction((work && (() => work(knex))) as () => unknown),
  });
}

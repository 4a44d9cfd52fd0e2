// Strapi and Mortise read the same config/database, and each would damage the other's tables.
import { existsSync } from 'node:fs';
import { checkSettings, resolveConnection, sqliteFileOf, type DatabaseConfig } from '../config.ts';
import type { Migration } from '../migrations.ts';
import type { OpenOptions } from '../open.ts';

/**
 * Before Strapi changes any table, it reads this one in the order of a column "time". Without that column it fails
 * there, so a script that starts the installed Strapi leaves our data alone.
 */
export const keepStrapiOut: Migration[] = [
  (_knex, db) => db.write('create table strapi_migrations_internal (belongs_to_mortise integer primary key)'),
];

export const STRAPI_TABLE = 'strapi_database_schema';

async function sqliteHasStrapi(file: string): Promise<boolean> {
  if (!existsSync(file)) return false;
  const { default: Sqlite } = await import('better-sqlite3');
  const db = new Sqlite(file, { readonly: true });
  try {
    return db.prepare('select 1 from sqlite_master where name = ?').get(STRAPI_TABLE) !== undefined;
  } finally {
    db.close();
  }
}

async function postgresHasStrapi(config: DatabaseConfig): Promise<boolean> {
  const { default: pg } = await import('pg');
  const { schema, ...settings } = await resolveConnection(config);
  const client = new pg.Client({ connectionTimeoutMillis: 5000, ...settings });
  try {
    await client.connect();
    const sql = 'select 1 from pg_tables where tablename = $1 and schemaname = coalesce($2, current_schema())';
    return (await client.query(sql, [STRAPI_TABLE, schema ?? null])).rows.length > 0;
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    throw new Error(
      `config/database: PostgreSQL cannot be read (${message || code}). Start it, or correct the settings.`,
    );
  } finally {
    await client.end();
  }
}

/** Tells whether Strapi made the database, and only reads it. It throws if Mortise could not use these settings. */
export async function isStrapiDatabase(config: DatabaseConfig, { appDir, log }: OpenOptions): Promise<boolean> {
  checkSettings(config, log);
  const file = await sqliteFileOf(config, appDir);
  return file ? sqliteHasStrapi(file) : postgresHasStrapi(config);
}

import { resolve } from 'node:path';
import type { Logger } from '../utils/index.ts';
import { checkSettings, limitsOf, resolveConnection, type DatabaseConfig } from './config.ts';
import { Database } from './database.ts';
import { postgresDialect, sqliteDialect } from './dialect.ts';
import { OutageReporter } from './errors.ts';
import { cacheMigrations } from './shared-cache.ts';

export interface OpenOptions {
  /** The app's folder, against which a relative SQLite filename is resolved. */
  appDir: string;
  log: Logger;
}

interface Connected {
  db: Database;
  configure?(): Promise<void>;
}

// Each driver is loaded on demand, so an app pays for only the one it uses.
async function connect(config: DatabaseConfig, { appDir, log }: OpenOptions): Promise<Connected> {
  checkSettings(config, log);
  const limits = limitsOf(config);
  const outages = new OutageReporter(log);
  const context = { limits, outages, log };
  if (['postgres', 'postgresql', 'pg'].includes(config.client)) {
    const { PostgresDriver } = await import('./postgres/driver.ts');
    return { db: new Database(await PostgresDriver.open(config, context), postgresDialect, context) };
  }
  if (!['sqlite', 'sqlite3', 'better-sqlite3'].includes(config.client))
    throw new Error(`config/database: the client "${config.client}" is not supported. Use "sqlite" or "postgres".`);
  const { filename, options } = await resolveConnection(config);
  if (options && Object.values(options).some(Boolean))
    throw new Error('config/database: connection.options is not supported on SQLite. Remove it.');
  if (!filename || filename === ':memory:')
    throw new Error(
      'config/database: SQLite needs a file. Set connection.connection.filename, such as ".tmp/data.db".',
    );
  const { SqliteDriver } = await import('./sqlite/driver.ts');
  const driver = new SqliteDriver(resolve(appDir, filename), config, context);
  return { db: new Database(driver, sqliteDialect, context), configure: () => driver.configure() };
}

export async function openDatabase(config: DatabaseConfig, options: OpenOptions): Promise<Database> {
  const connected = await connect(config, options);
  const { db } = connected;
  try {
    if (await db.hasTable('strapi_database_schema'))
      throw new Error(
        'This database was made by Strapi, and Mortise has not changed it. Mortise needs one of its own: point ' +
          'config/database at an empty database (with the usual config, set DATABASE_FILENAME, DATABASE_NAME or ' +
          'DATABASE_URL in .env), then run "mortise import --from-strapi" with the file or URL of this one.',
      );
    await connected.configure?.();
    await db.migrate('database', cacheMigrations);
    return db;
  } catch (error) {
    await db.close();
    throw error;
  }
}

import type { Logger } from '../utils/index.ts';
import { checkSettings, limitsOf, sqliteFileOf, type DatabaseConfig } from './config.ts';
import { Database } from './database.ts';
import { postgresDialect, sqliteDialect } from './dialect.ts';
import { OutageReporter } from './errors.ts';
import { cacheMigrations } from './shared-cache.ts';
import { STRAPI_TABLE } from './strapi-compat/ownership.ts';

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
  const file = await sqliteFileOf(config, appDir);
  if (!file) {
    const { PostgresDriver } = await import('./postgres/driver.ts');
    return { db: new Database(await PostgresDriver.open(config, context), postgresDialect, context) };
  }
  const { SqliteDriver } = await import('./sqlite/driver.ts');
  const driver = new SqliteDriver(file, config, context);
  return { db: new Database(driver, sqliteDialect, context), configure: () => driver.configure() };
}

export async function openDatabase(config: DatabaseConfig, options: OpenOptions): Promise<Database> {
  const connected = await connect(config, options);
  const { db } = connected;
  try {
    if (await db.hasTable(STRAPI_TABLE))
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

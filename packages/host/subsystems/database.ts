import { keepStrapiOut, openDatabase, type Database, type DatabaseConfig } from '../../database/index.ts';
import type { Subsystem } from '../../kernel/index.ts';
import { openStore, type Store } from '../strapi-compat/store.ts';
import type { Strapi } from '../strapi.ts';
import type { ContentQueries } from './content.ts';

export interface DatabaseMembers {
  db: Database & ContentQueries;
  store: Store;
}

const EMBEDDED: DatabaseConfig = { client: 'sqlite', connection: { filename: '.tmp/data.db' } };

export async function databaseSubsystem(strapi: Strapi): Promise<Subsystem<DatabaseMembers>> {
  const config = strapi.config.has('database') ? strapi.config.get<DatabaseConfig>('database.connection') : EMBEDDED;
  if (!config) throw new Error('config/database must give { connection: { client, connection } }.');
  const db = await openDatabase(config, { appDir: strapi.dirs.app.root, log: strapi.log });
  try {
    if (strapi.config.has(['info', 'dependencies', '@strapi/strapi'])) await db.migrate('strapi:guard', keepStrapiOut);
    return { members: { db: db as DatabaseMembers['db'], store: await openStore(db) }, stop: () => db.close() };
  } catch (error) {
    await db.close();
    throw error;
  }
}

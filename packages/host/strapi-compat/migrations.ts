// Runs the app's `database/migrations`, as Strapi does: after the register phase and before the schemas change the tables.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Migration } from '../../database/index.ts';
import { messageOf } from '../../utils/index.ts';
import type { Strapi } from '../strapi.ts';

const FOLDER = 'database/migrations';

const tables: Migration[] = [
  (_knex, db) => db.write(`create table strapi_migrations (id ${db.dialect.serialKey}, name text not null, time text)`),
];

/** Strapi records a TypeScript migration under the name of its compiled file. */
const recordedName = (file: string): string => file.replace(/\.ts$/, '.js');

/** Gives the files in the order in which they run, by recorded name. */
function findFiles(strapi: Strapi): Map<string, string> {
  const dir = join(strapi.dirs.app.root, FOLDER);
  const takesTypeScript = strapi.config.get('database.settings.useTypescriptMigrations') === true;
  const files = new Map<string, string>();
  for (const file of existsSync(dir) ? readdirSync(dir).sort() : []) {
    if (!/^[^.].*(?<!\.d)\.(js|ts|sql)$/.test(file)) continue;
    if (!statSync(join(dir, file), { throwIfNoEntry: false })?.isFile()) continue;
    if (takesTypeScript || !file.endsWith('.ts')) files.set(recordedName(file), file);
    else
      strapi.log.warn(
        `${FOLDER}/${file} is not run, as in Strapi. To run it, set settings.useTypescriptMigrations in config/database.`,
      );
  }
  return files;
}

async function loadMigration(strapi: Strapi, file: string): Promise<Migration> {
  const path = join(strapi.dirs.app.root, FOLDER, file);
  if (file.endsWith('.sql')) return (knex) => knex.raw(readFileSync(path, 'utf8'));
  const migration = (await strapi.importFile(path)) as { up?: Migration } | undefined;
  if (typeof migration?.up !== 'function') throw new Error('It must export a function "up(knex, db)".');
  return migration.up;
}

/** Gives the SQL that the migration ran. */
async function runMigration(strapi: Strapi, file: string): Promise<string[]> {
  const up = await loadMigration(strapi, file);
  const knex = strapi.db.connection;
  const statements = new Set<string>();
  const note = ({ sql }: { sql: string }): void => void statements.add(sql);
  knex.on('query', note);
  try {
    await up(knex, strapi.db);
  } finally {
    knex.off('query', note);
  }
  return [...statements];
}

export async function runAppMigrations(strapi: Strapi): Promise<void> {
  const { db, content } = strapi;
  await db.migrate('strapi:migrations', tables);
  if (strapi.config.get('database.settings.runMigrations') === false) return;
  const files = findFiles(strapi);
  if (files.size === 0) return;
  const { markRenamedAttributes, renameHelpers } = await import('./rename-helpers.ts');
  Object.assign(db, { schema: renameHelpers(strapi) });
  for (const [name, file] of files) {
    const hasRun = async (): Promise<boolean> =>
      (await db.select('select 1 from strapi_migrations where name = ?', [name])).length > 0;
    if (await hasRun()) continue;
    await content.evolution.migrateSystemTables();
    try {
      await db.transaction(async () => {
        db.lock('mortise:migrations');
        // Another node may have run it before this one got the lock.
        if (await hasRun()) return;
        strapi.log.info(`Running ${FOLDER}/${file}`);
        await content.evolution.follow(() => runMigration(strapi, file));
        await db.write('insert into strapi_migrations (name, time) values (?, ?)', [name, new Date().toISOString()]);
      });
    } catch (error) {
      const reason = messageOf(error);
      throw new Error(`${FOLDER}/${file} failed, and its changes were rolled back. ${reason}`, { cause: error });
    }
  }
  await markRenamedAttributes(strapi);
}

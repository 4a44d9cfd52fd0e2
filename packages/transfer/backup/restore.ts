import { json } from 'node:stream/consumers';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import {
  continueIds,
  insertRows,
  listTables,
  quoteName,
  refreshStatistics,
  type SqlValue,
} from '../../database/index.ts';
import { errors } from '../../utils/index.ts';
import { isEncrypted } from '../archive/encryption.ts';
import { readLines, readArchive } from '../archive/read.ts';
import { damaged } from '../archive/limits.ts';
import type { Report } from '../report.ts';
import { Scratch } from '../scratch.ts';
import {
  BACKUP_VERSION,
  fromPortable,
  MANIFEST,
  UPLOADS,
  STAGING_PREFIX,
  type Installation,
  type Manifest,
  type Portable,
} from './manifest.ts';

/** Unpacks a backup's uploads into a hidden folder on their disk, until the tables have loaded. */
class StagedUploads {
  readonly #uploadsDir: string;
  readonly #staging: string;
  readonly #names = new Scratch('create table names (id integer primary key, name text);');
  #count = 0;

  constructor(uploadsDir: string) {
    mkdirSync(uploadsDir, { recursive: true });
    this.#uploadsDir = uploadsDir;
    this.#staging = mkdtempSync(join(uploadsDir, STAGING_PREFIX));
  }

  add(name: string, content: AsyncIterable<Buffer>): Promise<void> {
    this.#names.run('insert into names values (?, ?)', ++this.#count, name);
    return writeFile(join(this.#staging, String(this.#count)), content, { flush: true });
  }

  async moveIn(): Promise<void> {
    for (const { id, name } of this.#names.each<{ id: number; name: string }>('select id, name from names')) {
      const path = join(this.#uploadsDir, name);
      await mkdir(dirname(path), { recursive: true });
      await rename(join(this.#staging, String(id)), path);
    }
  }

  close(): Promise<void> {
    this.#names.close();
    return rm(this.#staging, { recursive: true, force: true });
  }
}

/** Ends the reading once the manifest is there. */
class ManifestRead extends errors.ApplicationError {}

export async function readManifest(path: string, report: Report): Promise<Manifest> {
  const notBackup = new errors.ValidationError(
    `"${path}" is not a Mortise backup. For an export, use "mortise import".`,
  );
  if (await isEncrypted(path)) throw notBackup;
  let manifest: Manifest | undefined;
  await readArchive({ path, isBackup: true }, report, async (name, content) => {
    if (name === MANIFEST) manifest = (await json(content)) as Manifest;
    throw new ManifestRead();
  }).catch((error: unknown) => {
    if (!(error instanceof ManifestRead)) throw error;
  });
  if (!manifest) throw notBackup;
  if (manifest.version > BACKUP_VERSION)
    throw new errors.ValidationError('A newer Mortise wrote this backup. Upgrade, then restore it.');
  return manifest;
}

/** Lists the backup's plugins and tables that this app cannot set up. */
export async function missingParts(
  { db, content }: Installation,
  { formats, layouts, tables }: Manifest,
): Promise<string[]> {
  const makeable = new Set([
    ...(await listTables(db)),
    ...formats.flatMap((format) => format.tables),
    ...content.evolution.tablesOf(layouts),
  ]);
  return [
    ...formats.filter(({ owner }) => !db.formats.knows(owner)).map(({ owner }) => `the tables of "${owner}"`),
    ...tables.filter(({ name }) => !makeable.has(name)).map(({ name }) => `the table "${name}"`),
  ];
}

async function load(
  { db }: Installation,
  path: string,
  { tables }: Manifest,
  uploads: StagedUploads,
  report: Report,
): Promise<void> {
  for (const { name } of tables.toReversed()) await db.write(`delete from ${quoteName(name)}`);
  await readArchive({ path, isBackup: true }, report, async (name, content) => {
    if (name === MANIFEST) {
      await json(content);
      return;
    }
    if (name.startsWith(`${UPLOADS}/`)) {
      report.count('uploaded files');
      return uploads.add(name.slice(UPLOADS.length), content);
    }
    const table = tables[Number(/^table(\d+)\//.exec(name)?.[1])];
    if (!table) throw damaged('it holds a file that no backup has');
    const rows: SqlValue[][] = [];
    await readLines(name, content, ({ value }) => rows.push((value as Portable[]).map(fromPortable)), Infinity);
    await insertRows(db, table, rows).catch((error: Error) => {
      throw new errors.ApplicationError(`The table "${table.name}" cannot be restored: ${error.message}`);
    });
    report.count(table.name, rows.length);
  });
  for (const table of tables) await continueIds(db, table);
}

/** Replaces everything in the database with the backup, whole or not at all. Uploads are added to those on disk. */
export async function restoreBackup(
  site: Installation,
  path: string,
  manifest: Manifest,
  report: Report,
): Promise<void> {
  const { db, content, uploadsDir } = site;
  const missing = await missingParts(site, manifest);
  if (missing.length > 0)
    throw new errors.ValidationError(
      `The backup holds ${missing.join(' and ')}, which this app does not make. Turn on the plugins that it had.`,
    );
  const uploads = new StagedUploads(uploadsDir);
  try {
    await db.transaction(async () => {
      db.lock('mortise:migrations');
      await content.evolution.dropTables();
      const fill = (): Promise<void> => load(site, path, manifest, uploads, report);
      await db.formats.replay(manifest.formats, () => content.evolution.refill(manifest.layouts, fill));
      await refreshStatistics(db);
      // Uploads move before the commit, so that no restored row lacks its bytes.
      await uploads.moveIn();
    });
  } finally {
    await uploads.close();
  }
}

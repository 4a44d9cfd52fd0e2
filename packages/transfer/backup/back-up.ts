import { existsSync } from 'node:fs';
import { open, stat, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import {
  FORMATS_TABLE,
  listTables,
  readTable,
  shapeOf,
  quoteName,
  type Database,
  type TableShape,
} from '../../database/index.ts';
import { addJson, addLines, writeArchive, type AddFile } from '../archive/write.ts';
import type { Report } from '../report.ts';
import { FILE_UID, type Values } from '../../content/index.ts';
import { walk } from '../archive/walk.ts';
import { fileNameOf, objectsOf, readRetained } from '../file-objects.ts';
import { Scratch } from '../scratch.ts';
import {
  BACKUP_VERSION,
  MANIFEST,
  toPortable,
  STAGING_PREFIX,
  UPLOADS,
  type Installation,
  type Manifest,
} from './manifest.ts';

const BATCH = 500;

interface Address {
  name: string;
  file: string;
  format: string | null;
}

/** This follows a link, as the server does. */
async function openFile(path: string): Promise<FileHandle | undefined> {
  try {
    return (await stat(path)).isFile() ? await open(path) : undefined;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

const parseJson = (text: unknown): unknown => JSON.parse((text as string | null) ?? 'null');

/** Saves the uploads folder with each file as the saved tables know it, also one that has been deleted or replaced since. */
class UploadSaver {
  readonly #site: Installation;
  readonly #report: Report;
  readonly #scratch = new Scratch('create table addresses (name text primary key, file text, format text);');

  constructor(site: Installation, report: Report) {
    this.#site = site;
    this.#report = report;
  }

  /** Call it inside the snapshot. It reads the table directly, since a backup runs without the schemas. */
  async collectFiles(): Promise<void> {
    const { db, content, retention } = this.#site;
    const layouts = await content.evolution.layouts();
    const [table] = content.evolution.tablesOf(layouts.filter((layout) => (layout as Values).uid === FILE_UID));
    if (!table) return;
    // These come first: after a restore, the server retains what is at their address, and only then serves its successor.
    for (const file of await retention.uncopied()) this.#collect(file);
    const sql = `select id, hash, ext, provider, provider_metadata, formats from ${quoteName(table)}
      where id > ? order by id limit ${BATCH}`;
    for (let last: number | undefined = 0; last !== undefined;) {
      const rows: (Values & { id: number })[] = await db.select(sql, [last]);
      for (const row of rows)
        this.#collect({ ...row, provider_metadata: parseJson(row.provider_metadata), formats: parseJson(row.formats) });
      last = rows[BATCH - 1]?.id;
    }
  }

  async addTo(add: AddFile): Promise<void> {
    const { uploadsDir } = this.#site;
    if (!existsSync(uploadsDir)) return;
    const advance = this.#report.step('Saving uploads');
    const after = (name: string): Address | undefined =>
      this.#scratch.get('select * from addresses where name > ? order by name limit 1', name);
    for (let address = after(''); address; address = after(address.name)) {
      if (!(await this.#addFile(add, address.name, address)))
        this.#report.note('Files and formats whose bytes are missing from the disk were saved without them');
      advance(1);
    }
    for await (const [name] of walk(uploadsDir, (folder) => !folder.startsWith(STAGING_PREFIX))) {
      if (name.endsWith('.partial') || this.#scratch.get('select 1 from addresses where name = ?', name)) continue;
      if (!(await this.#addFile(add, name)))
        this.#report.note('Skipped uploads that are no files, or were deleted while the backup ran');
      advance(1);
    }
  }

  close(): void {
    this.#scratch.close();
  }

  #collect(file: Values): void {
    if (file.provider !== 'local') return;
    const identity = JSON.stringify({ ...file, formats: undefined });
    for (const { format = null, object } of objectsOf(file)) {
      const name = fileNameOf(object);
      // A row must not be able to name anything outside the folder.
      if (/^[^./\\][^/\\]*$/.test(name))
        this.#scratch.run('insert or ignore into addresses values (?, ?, ?)', name, identity, format);
    }
  }

  /** Returns false when there are no bytes to save. */
  async #addFile(add: AddFile, name: string, address?: Address): Promise<boolean> {
    const handle = await openFile(join(this.#site.uploadsDir, name));
    try {
      const entry = `${UPLOADS}/${name}`;
      const retained =
        address && (await readRetained(this.#site, JSON.parse(address.file) as Values, address.format ?? undefined));
      if (retained) await add(entry, await this.#scratch.keepBytes('copy', retained), this.#scratch.bytes('copy'));
      else if (handle) await add(entry, (await handle.stat()).size, handle.createReadStream());
      else return false;
      this.#report.count('uploaded files');
      return true;
    } finally {
      await handle?.close();
    }
  }
}

async function* linesOf(db: Database, table: string, report: Report): AsyncGenerator {
  const advance = report.step(`Saving ${table}`);
  for await (const rows of readTable(db, table)) {
    for (const row of rows) yield row.map(toPortable);
    advance(rows.length);
    report.count(table, rows.length);
  }
}

async function addTables(add: AddFile, { db, content }: Installation, report: Report): Promise<void> {
  const stored = await db.formats.stored();
  const leftOut = new Set([FORMATS_TABLE, ...stored.flatMap(({ derived, tables }) => (derived ? tables : []))]);
  const tables: TableShape[] = [];
  for (const name of await listTables(db)) if (!leftOut.has(name)) tables.push(await shapeOf(db, name));
  const manifest: Manifest = {
    version: BACKUP_VERSION,
    createdAt: new Date().toISOString(),
    formats: stored.filter(({ derived }) => !derived),
    layouts: await content.evolution.layouts(),
    tables,
  };
  await addJson(add, MANIFEST, manifest);
  for (const [index, { name }] of tables.entries()) await addLines(add, `table${index}`, linesOf(db, name, report));
}

/** Saves every table as of one moment, and the local uploads that match. The server may keep running. */
export async function backUp(site: Installation, path: string, report: Report): Promise<void> {
  const uploads = new UploadSaver(site, report);
  try {
    await writeArchive({ path, format: 'tar', compress: true, key: undefined }, async (add) => {
      await site.db.snapshot(async () => {
        await addTables(add, site, report);
        await uploads.collectFiles();
      });
      await uploads.addTo(add);
    });
  } finally {
    uploads.close();
  }
}

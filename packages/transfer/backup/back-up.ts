import { existsSync } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { FORMATS_TABLE, listTables, readTable, shapeOf, type Database, type TableShape } from '../../database/index.ts';
import { walk } from '../archive/walk.ts';
import { addJson, addLines, writeArchive, type AddFile } from '../archive/write.ts';
import type { Report } from '../report.ts';
import {
  BACKUP_VERSION,
  MANIFEST,
  STAGING_PREFIX,
  toPortable,
  UPLOADS,
  type Installation,
  type Manifest,
} from './manifest.ts';

async function* linesOf(db: Database, table: string, report: Report): AsyncGenerator {
  const advance = report.step(`Saving ${table}`);
  for await (const rows of readTable(db, table)) {
    for (const row of rows) yield row.map(toPortable);
    advance(rows.length);
    report.count(table, rows.length);
  }
}

async function openFile(path: string): Promise<{ size: number; content: AsyncIterable<Buffer> } | undefined> {
  try {
    if (!(await stat(path)).isFile()) return undefined;
    const handle = await open(path);
    return { size: (await handle.stat()).size, content: handle.createReadStream() };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

async function addUploads(add: AddFile, root: string, report: Report): Promise<void> {
  if (!existsSync(root)) return;
  const advance = report.step('Saving uploads');
  for await (const [name] of walk(root, (folder) => !folder.startsWith(STAGING_PREFIX))) {
    if (name.endsWith('.partial')) continue;
    // This follows a link, as the server does.
    const found = await openFile(join(root, name));
    if (!found) {
      report.note('Skipped uploads that are no files, or were deleted while the backup ran');
      continue;
    }
    await add(`${UPLOADS}/${name}`, found.size, found.content);
    advance(1);
    report.count('uploaded files');
  }
}

/** Every table as of one moment, and the uploads on local disk. The server may keep running. */
export function backUp({ db, content, uploadsDir }: Installation, path: string, report: Report): Promise<void> {
  return writeArchive({ path, format: 'tar', compress: true, key: undefined }, async (add) => {
    await db.snapshot(async () => {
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
    });
    await addUploads(add, uploadsDir, report);
  });
}

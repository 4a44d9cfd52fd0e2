import { FORMATS_TABLE, listTables, readTable, shapeOf, type Database, type TableShape } from '../../database/index.ts';
import { addJson, addLines, writeArchive, type AddFile } from '../archive/write.ts';
import type { Report } from '../report.ts';
import { BACKUP_VERSION, MANIFEST, toPortable, type Installation, type Manifest } from './manifest.ts';
import { UploadSaver } from './upload-saver.ts';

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

/** Every table as of one moment, and the uploads on local disk as those tables know them. The server may keep running. */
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

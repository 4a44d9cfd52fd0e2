import type { Values } from '../../content/index.ts';
import { errors } from '../../utils/index.ts';
import { quoted } from '../archive/limits.ts';
import { addJson, type AddFile } from '../archive/write.ts';
import { fileNameOf, objectsOf, readIfPresent, readRetained } from '../file-objects.ts';
import type { Report } from '../report.ts';
import type { Scratch } from '../scratch.ts';
import type { Site } from '../site.ts';

export const ASSET_TABLES = 'create table files (id integer primary key, row text);';

export const collectFile = (scratch: Scratch, row: Values & { id: number }): void =>
  void scratch.run('insert into files values (?, ?)', row.id, JSON.stringify(row));

function* collectedFiles(scratch: Scratch): Generator<Values> {
  const next = (after: number): { id: number; row: string } | undefined =>
    scratch.get('select id, row from files where id > ? order by id limit 1', after);
  for (let file = next(0); file; file = next(file.id)) yield JSON.parse(file.row) as Values;
}

/** Adds the bytes of each collected file and format, after the description that Strapi wants beside them. */
export async function addAssets(add: AddFile, scratch: Scratch, site: Site, report: Report): Promise<void> {
  const advance = report.step('Exporting files', { inBytes: true });
  for (const row of collectedFiles(scratch))
    for (const { format, object } of objectsOf(row)) {
      const name = fileNameOf(object);
      if (/[/\\]/.test(name))
        throw new errors.ValidationError(
          `File ${String(row.id)} is stored as ${quoted(name)}, which an archive cannot hold.`,
        );
      const served = await readIfPresent(site.files, { ...object, provider: row.provider as string });
      // An error that comes before the bytes are read still reaches their reader.
      served?.on('error', () => {});
      const retained = await readRetained(site, row, format);
      if (retained) served?.destroy();
      const content = retained ?? served;
      if (!content) {
        report.note('Files and formats whose bytes are missing from storage were exported without them');
        continue;
      }
      // Only reading them tells the size for certain.
      const size = await scratch.keepBytes('current', content);
      const description = format ? { ...object, type: format, id: row.id, mainHash: row.hash } : object;
      await addJson(add, `assets/metadata/${name}.json`, description);
      await add(`assets/uploads/${name}`, size, scratch.bytes('current'));
      report.count('files and formats');
      advance(size);
    }
}

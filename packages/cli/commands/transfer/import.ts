import {
  importStaged,
  isEncrypted,
  openStrapiSource,
  scopeOf,
  withStagedArchive,
  withStagedDatabase,
  type Filters,
  type ImportMode,
} from '../../../transfer/index.ts';
import { errors } from '../../../utils/index.ts';
import { withApp } from '../../with-app.ts';
import { ask, confirm } from '../../prompt.ts';
import { withReport } from './report.ts';
import { siteOf } from './site.ts';

export interface ImportOptions extends Filters, ImportMode {
  file?: string;
  fromStrapi?: string;
  key?: string;
  force?: boolean;
  verbose?: boolean;
}

async function importArchive(path: string, options: ImportOptions): Promise<void> {
  const { force, verbose, merge, dryRun } = options;
  const scope = scopeOf(options);
  const key = (await isEncrypted(path))
    ? options.key || (await ask('--key', 'Decryption key: ', { hidden: true }))
    : undefined;
  const effect = merge
    ? 'overwrites the documents that this site shares with the archive'
    : "replaces this site's content";
  if (!force && !dryRun) await confirm(`The import ${effect}. Continue?`);
  await withReport({ verbose, heading: 'Imported', dryRun }, (report) =>
    withStagedArchive({ path, key }, scope, report, (staged) =>
      withApp((strapi) => importStaged(siteOf(strapi), staged, scope, report, { merge, dryRun })),
    ),
  );
}

async function importDatabase(location: string, options: ImportOptions): Promise<void> {
  const { force, verbose, dryRun } = options;
  // The database names the files, whose bytes stay where they are.
  const scope = { ...scopeOf(options), files: false };
  if (!force && !dryRun)
    await confirm("The import replaces this site's content, and overwrites the admins and roles it shares. Continue?");
  await withReport({ verbose, heading: 'Imported', dryRun }, async (report) => {
    const source = await openStrapiSource(location);
    await withApp(
      (strapi) =>
        withStagedDatabase(source, strapi.content, scope, report, (staged) =>
          importStaged(siteOf(strapi), staged, scope, report, { dryRun }),
        ),
      // Strapi has run some of the app's migrations. The others wait for the next start, when the content is there.
      { configure: (config) => config.has('database') && config.set('database.settings.runMigrations', false) },
    ).finally(() => source.close());
  });
}

export async function runImport(options: ImportOptions): Promise<void> {
  const { file, fromStrapi, dryRun } = options;
  if (fromStrapi) await importDatabase(fromStrapi, options);
  else if (file) await importArchive(file, options);
  else throw new errors.ValidationError('Say what to import: --file <archive>, or --from-strapi <file or URL>.');
  console.log(dryRun ? 'This was a dry run. Nothing was changed.' : 'The import is complete.');
}

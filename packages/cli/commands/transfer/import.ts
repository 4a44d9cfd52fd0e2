import {
  importStaged,
  isEncrypted,
  scopeOf,
  withStagedArchive,
  type Filters,
  type ImportMode,
} from '../../../transfer/index.ts';
import { withApp } from '../../with-app.ts';
import { ask, confirm } from '../../prompt.ts';
import { withReport } from './report.ts';
import { siteOf } from './site.ts';

export interface ImportOptions extends Filters, ImportMode {
  file: string;
  key?: string;
  force?: boolean;
  verbose?: boolean;
}

export async function runImport(options: ImportOptions): Promise<void> {
  const { file: path, force, verbose, merge, dryRun } = options;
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
  console.log(dryRun ? 'This was a dry run. Nothing was changed.' : 'The import is complete.');
}

import { importStaged, isEncrypted, scopeOf, withStagedArchive, type Filters } from '../../../transfer/index.ts';
import { withApp } from '../../with-app.ts';
import { ask, confirm } from '../../prompt.ts';
import { withReport } from './report.ts';
import { siteOf } from './site.ts';

export interface ImportOptions extends Filters {
  file: string;
  key?: string;
  force?: boolean;
  verbose?: boolean;
}

export async function runImport(options: ImportOptions): Promise<void> {
  const { file: path, force, verbose } = options;
  const scope = scopeOf(options);
  const key = (await isEncrypted(path))
    ? options.key || (await ask('--key', 'Decryption key: ', { hidden: true }))
    : undefined;
  if (!force) await confirm("The import replaces this site's content. Continue?");
  await withReport({ verbose, heading: 'Imported' }, (report) =>
    withStagedArchive({ path, key }, scope, report, (staged) =>
      withApp((strapi) => importStaged(siteOf(strapi), staged, scope, report)),
    ),
  );
  console.log('The import is complete.');
}

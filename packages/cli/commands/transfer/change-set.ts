import { resolve } from 'node:path';
import { exportChangeSet, importChangeSet, withReadSet } from '../../../transfer/index.ts';
import { isId } from '../../../utils/index.ts';
import { withApp } from '../../with-app.ts';
import { withReport } from './report.ts';
import { siteOf } from './site.ts';

export async function runSetExport(id: string, { file }: { file?: string }): Promise<void> {
  if (!isId(id)) throw new Error(`Give the number of a change set, such as 12. "${id}" is not one.`);
  const path = resolve(file || `change-set-${id}.tar.gz`);
  await withReport({ heading: 'Exported' }, (report) =>
    withApp((strapi) => exportChangeSet(siteOf(strapi), Number(id), path, report)),
  );
  console.log(`The change set is in ${path}. It is not encrypted.`);
}

export async function runSetImport(path: string): Promise<void> {
  let outcome = '';
  await withReport({ heading: 'Imported' }, (report) =>
    withReadSet(path, report, (set) =>
      withApp(async (strapi) => {
        const id = await importChangeSet(siteOf(strapi), set, report);
        const { conflicts, problems } = (await strapi.content.changeSets.review(id, { limit: 0 })).counts;
        const blocked = conflicts + problems > 0 ? ` Conflicts: ${conflicts}. Other problems: ${problems}.` : '';
        outcome = `It is now the change set ${id}, and goes live when someone merges it.${blocked}`;
      }),
    ),
  );
  console.log(outcome);
}

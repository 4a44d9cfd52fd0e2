import { join } from 'node:path';
import type { Core } from '../../../host/index.ts';
import { backUp, missingParts, readManifest, restoreBackup, type Installation } from '../../../transfer/index.ts';
import { withApp } from '../../with-app.ts';
import { confirm } from '../../prompt.ts';
import { withReport } from './report.ts';
import { siteOf } from './site.ts';

const installationOf = (strapi: Core.Strapi): Installation => ({
  ...siteOf(strapi),
  uploadsDir: join(strapi.dirs.static.public, 'uploads'),
});

export async function runBackup(path: string): Promise<void> {
  // The tables are saved as they are, so that a backup can be taken just before a schema change.
  await withReport({ heading: 'Saved' }, (report) =>
    withApp((strapi) => backUp(installationOf(strapi), path, report), { prepare: false }),
  );
  console.log(`The backup is in ${path}. It is not encrypted, and holds password hashes and signing keys.`);
}

export async function runRestore(path: string, { force }: { force?: boolean }): Promise<void> {
  await withReport({ heading: 'Restored' }, async (report) => {
    const manifest = await readManifest(path, report);
    const restore = async (strapi: Core.Strapi): Promise<void> => {
      const site = installationOf(strapi);
      const isUsed = (await strapi.content.evolution.layouts()).length > 0;
      if (isUsed && !force) await confirm('This database is in use. Replace all that it holds with the backup?');
      await strapi.prepare();
      // Bootstrap seeds content and may do much else, so it runs only where it is what makes a table.
      if ((await missingParts(site, manifest)).length > 0) await strapi.load();
      await restoreBackup(site, path, manifest, report);
    };
    await withApp(restore, { prepare: false });
    console.log(`The site is as it was at ${manifest.createdAt}.`);
  });
}

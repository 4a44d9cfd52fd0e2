import { resolve } from 'node:path';
import { exportSite, scopeOf, type Destination, type Filters } from '../../../transfer/index.ts';
import { withApp } from '../../with-app.ts';
import { ask } from '../../prompt.ts';
import { withReport } from './report.ts';
import { siteOf } from './site.ts';

export interface ExportOptions extends Filters {
  file?: string;
  key?: string;
  encrypt: boolean;
  compress: boolean;
  format: Destination['format'];
  verbose?: boolean;
}

/** Asks for the key twice, because a typing mistake would make the archive useless. */
async function askNewKey(): Promise<string> {
  const askKey = (question: string): Promise<string> => ask('--key or --no-encrypt', question, { hidden: true });
  const key = await askKey('Encryption key: ');
  if (key === '') throw new Error('The key is empty. Give one, or use --no-encrypt.');
  if (key !== (await askKey('Encryption key again: '))) throw new Error('The two keys differ. Nothing was written.');
  return key;
}

async function destinationOf({ file, key, encrypt, compress, format }: ExportOptions): Promise<Destination> {
  if (!encrypt && key) throw new Error('--key has no use with --no-encrypt. Leave one of them out.');
  if (encrypt && format === 'dir') throw new Error('A folder cannot be encrypted. Add --no-encrypt.');
  const name = file || `export_${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}`;
  const extensions = format === 'dir' ? '' : `.tar${compress ? '.gz' : ''}${encrypt ? '.enc' : ''}`;
  return { path: resolve(name + extensions), format, compress, key: encrypt ? key || (await askNewKey()) : undefined };
}

export async function runExport(options: ExportOptions): Promise<void> {
  const scope = scopeOf(options);
  const destination = await destinationOf(options);
  await withReport({ verbose: options.verbose, heading: 'Exported' }, (report) =>
    withApp((strapi) => exportSite(siteOf(strapi), destination, scope, report)),
  );
  console.log(`The export is in ${destination.path}`);
}

import { once } from 'node:events';
import { resolve } from 'node:path';
import { findCode } from '../../../kernel/index.ts';
import { loadHost } from '../../with-app.ts';

/** Runs a script as Node would, but gives it Mortise where it imports Strapi. The script loads the app itself. */
export async function runScript(name: string, args: readonly string[]): Promise<void> {
  const file = findCode(resolve(name));
  if (!file) throw new Error(`There is no script "${name}". Name a file, such as scripts/seed.js.`);
  process.argv = [process.execPath, file, ...args];
  await loadHost().createMortise().importFile(file, { isMain: true });
  await once(process, 'beforeExit');
}

import type { Dirent } from 'node:fs';
import { opendir } from 'node:fs/promises';
import { join } from 'node:path';

/**
 * Yields everything under `root` but its folders, with "/" in each name. On Node 20, `opendir` with `recursive` stops after 32
 * entries of a subfolder, and `readdir` would hold every name.
 */
export async function* walk(
  root: string,
  enters: (folder: string) => boolean,
  prefix: string = '',
): AsyncGenerator<[name: string, entry: Dirent]> {
  for await (const entry of await opendir(join(root, prefix))) {
    if (!entry.isDirectory()) yield [prefix + entry.name, entry];
    else if (enters(entry.name)) yield* walk(root, enters, `${prefix}${entry.name}/`);
  }
}

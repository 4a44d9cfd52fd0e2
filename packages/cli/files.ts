import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** Lists the files at or under a path, if it exists, without entering a file or folder whose name matches `skipped`. */
export function filesUnder(path: string, skipped?: RegExp): string[] {
  if (!existsSync(path)) return [];
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path, { withFileTypes: true }).flatMap((entry) => {
    const inner = join(path, entry.name);
    if (skipped?.test(entry.name)) return [];
    // A link to a folder is not followed, since it may lead in a circle.
    if (entry.isDirectory()) return filesUnder(inner, skipped);
    return statSync(inner, { throwIfNoEntry: false })?.isFile() ? [inner] : [];
  });
}

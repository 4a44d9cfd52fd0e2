import { createWriteStream, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import tar from 'tar-stream';
import { manifest, packageRoot } from '../../own-package.ts';

function filesUnder(path: string): string[] {
  const full = join(packageRoot, path);
  if (!existsSync(full)) return [];
  return statSync(full).isFile() ? [path] : readdirSync(full).flatMap((name) => filesUnder(join(path, name)));
}

/**
 * Writes the running copy as a package tarball. `npm pack` and a `file:` link to the folder may both run "prepare",
 * which an installed copy, having no sources, does not survive.
 */
export async function packSelf(destination: string): Promise<void> {
  const archive = tar.pack();
  archive.entry({ name: 'package/package.json' }, JSON.stringify({ ...manifest, scripts: undefined }, null, 2));
  for (const path of [...manifest.files, 'README.md', 'LICENSE'].flatMap(filesUnder))
    archive.entry({ name: `package/${path.replaceAll(sep, '/')}` }, readFileSync(join(packageRoot, path)));
  archive.finalize();
  await pipeline(archive, createGzip(), createWriteStream(destination));
}

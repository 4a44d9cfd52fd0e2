import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { gzipSync } from 'node:zlib';
import { packTar, type TarEntry } from 'modern-tar';
import { manifest, packageRoot } from '../../own-package.ts';

function filesUnder(path: string): string[] {
  const full = join(packageRoot, path);
  if (!existsSync(full)) return [];
  return statSync(full).isFile() ? [path] : readdirSync(full).flatMap((name) => filesUnder(join(path, name)));
}

const entry = (path: string, body: Buffer): TarEntry => ({
  header: { name: `package/${path.replaceAll(sep, '/')}`, size: body.length },
  body,
});

/**
 * Writes the running copy as a package tarball. `npm pack` and a `file:` link to the folder may both run "prepare",
 * which an installed copy, having no sources, does not survive.
 */
export async function packSelf(destination: string): Promise<void> {
  const archive = await packTar([
    entry('package.json', Buffer.from(JSON.stringify({ ...manifest, scripts: undefined }, null, 2))),
    ...[...manifest.files, 'README.md', 'LICENSE']
      .flatMap(filesUnder)
      .map((path) => entry(path, readFileSync(join(packageRoot, path)))),
  ]);
  writeFileSync(destination, gzipSync(archive));
}

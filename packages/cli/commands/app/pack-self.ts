import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { gzipSync } from 'node:zlib';
import { packTar, type TarEntry } from 'modern-tar';
import { filesUnder } from '../../files.ts';
import { manifest, packageRoot } from '../../own-package.ts';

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
      .flatMap((path) => filesUnder(join(packageRoot, path)))
      .map((file) => entry(relative(packageRoot, file), readFileSync(file))),
  ]);
  writeFileSync(destination, gzipSync(archive));
}

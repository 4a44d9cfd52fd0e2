// Builds the panel into admin/dist, unless what is there was built from the same sources and dependencies.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const root = path.dirname(fileURLToPath(import.meta.url));
const inRoot = (name) => path.join(root, name);
const STAMP = inRoot('dist/sources.sha256');

const sources = ['src', '../packages/content/compare'].flatMap((folder) =>
  fs.readdirSync(inRoot(folder), { recursive: true }).map((name) => path.join(folder, String(name))),
);
const hash = createHash('sha256');
for (const name of ['build.js', 'index.html', '../package-lock.json', ...sources.sort()])
  if (fs.statSync(inRoot(name), { throwIfNoEntry: false })?.isFile())
    hash.update(name).update(fs.readFileSync(inRoot(name)));
const stamp = hash.digest('hex');

if (!fs.existsSync(STAMP) || fs.readFileSync(STAMP, 'utf8') !== stamp) {
  process.env.NODE_ENV = 'production';
  const { build } = await import('vite');
  await build({
    root,
    configFile: false,
    logLevel: 'warn',
    // The server adds a base element, since the panel's path is a setting.
    base: './',
    build: {
      assetsDir: '_assets',
      // The content security policy takes no font from a data: address.
      assetsInlineLimit: 0,
      chunkSizeWarningLimit: 800,
      reportCompressedSize: false,
      // "use client" means something only to server components.
      rolldownOptions: { checks: { moduleLevelDirective: false } },
      license: { fileName: 'LICENSES.md' },
    },
  });
  fs.writeFileSync(STAMP, stamp);
}

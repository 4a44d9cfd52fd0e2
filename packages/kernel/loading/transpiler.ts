import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, join, relative, sep } from 'node:path';
import type { Jiti, TransformOptions } from 'jiti';

const IMPORT_OBSERVER = 'mortise:importing';

/**
 * Runs first in each transpiled module, to tell of each of its imports. Also, jiti hands out each module behind a proxy
 * that remembers values, so an importer would never see an `export let` change. This gives it the exports themselves.
 */
const PREAMBLE = `{
  const [load, loadLater, live] = [require, jitiImport, (module) => module?.__liveExports ?? module];
  const announce = (id) => (load('${IMPORT_OBSERVER}').onImport(id, load.resolve), id);
  require = Object.assign((id) => live(load(announce(id))), load);
  jitiImport = (id, ...rest) => loadLater(announce(id), ...rest).then(live);
  Object.defineProperty(exports, '__liveExports', { get: () => (exports.__esModule ? exports : undefined) });
}`.replaceAll('\n', '');

/** Tells whether an import is of the app's own TypeScript or JSON, which jiti never leaves to Node. */
function staysWithJiti(id: string, resolve: (id: string) => string): boolean {
  try {
    return id.startsWith('.') && /\.([cm]?ts|json)$/.test(resolve(id));
  } catch {
    return false;
  }
}

/** Strapi runs a TypeScript project from `dist/`, so its config reaches the app's folder with `__dirname/../..`. */
function builtDirname(appDir: string, file: string): string {
  const folder = relative(appDir, dirname(file));
  return folder.split(sep)[0] === 'config' ? `__dirname = ${JSON.stringify(join(appDir, 'dist', folder))};` : '';
}

/** Calls `beforeNative` ahead of any import that Node's own loader may get. Babel loads only for a file not cached. */
export function createTranspiler(appDir: string, provided: Record<string, object>, beforeNative: () => void): Jiti {
  const { createJiti } = createRequire(import.meta.url)('jiti') as typeof import('jiti');
  const parent = join(appDir, 'package.json');
  const tsconfig = join(appDir, 'tsconfig.json');
  const hasOutDir = existsSync(tsconfig) && /^[^/\n]*"outDir"/m.test(readFileSync(tsconfig, 'utf8'));
  const plain = createJiti(parent, { fsCache: false });

  // No line is added, so that stack traces keep their numbers.
  const transform = (options: TransformOptions): { code: string } => {
    const preamble = PREAMBLE + (hasOutDir ? builtDirname(appDir, options.filename ?? '') : '');
    return { code: plain.transform(options).replace(/^("use strict";)?/, (directive) => directive + preamble) };
  };
  provided[IMPORT_OBSERVER] = {
    onImport(id: string, resolve: (id: string) => string): void {
      if (!Object.hasOwn(provided, id) && !isBuiltin(id) && !staysWithJiti(id, resolve)) beforeNative();
    },
  };
  return createJiti(parent, {
    transform,
    virtualModules: provided,
    // The default is a folder that every user of the machine can write to. jiti's own key leaves the preamble out.
    fsCache: join(appDir, '.tmp', 'cache', hash('sha1', PREAMBLE + hasOutDir).slice(0, 8)),
  });
}

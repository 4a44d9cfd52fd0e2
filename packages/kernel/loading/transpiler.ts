import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { dirname, join, relative, sep } from 'node:path';
import type { Jiti, TransformOptions } from 'jiti';
import { buildOptionsOf } from '../strapi-compat/typescript-app.ts';

const IMPORT_OBSERVER = 'mortise:importing';
/** The compiler takes `a.ts` over a stale `a.js` beside it, where jiti would take `a.js`. */
const TYPESCRIPT_FIRST = ['.ts', '.tsx', '.mts', '.cts', '.js', '.mjs', '.cjs', '.json'];

/**
 * Runs first in each transpiled module, to tell of each of its imports. Also, jiti hands out each module behind a proxy
 * that remembers values, so an importer would never see an `export let` change. This gives it the exports themselves.
 * An import that ends in `?raw` gives the file's text, as in the Vite build of a plugin.
 */
const PREAMBLE = `{
  const [load, loadLater, live] = [require, jitiImport, (module) => module?.__liveExports ?? module];
  const announce = (id) => (load('${IMPORT_OBSERVER}').onImport(id, load.resolve), id);
  const raw = (id) => id.endsWith('?raw') && load('${IMPORT_OBSERVER}').textModule(load.resolve(id.slice(0, -4)));
  require = Object.assign((id) => raw(id) || live(load(announce(id))), load);
  jitiImport = async (id, ...rest) => raw(id) || loadLater(announce(id), ...rest).then(live);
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
  const hasOutDir = buildOptionsOf(appDir) !== undefined;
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
    textModule: (file: string): object => ({ __esModule: true, default: readFileSync(file, 'utf8') }),
  };
  return createJiti(parent, {
    transform,
    virtualModules: provided,
    ...(hasOutDir && { extensions: TYPESCRIPT_FIRST }),
    // The default is a folder that every user of the machine can write to. jiti's own key leaves the preamble out.
    fsCache: join(appDir, '.tmp', 'cache', hash('sha1', PREAMBLE + hasOutDir).slice(0, 8)),
  });
}

import { readFileSync } from 'node:fs';
import Module, { createRequire, register } from 'node:module';
import { extname, relative, sep } from 'node:path';
import type { Jiti } from 'jiti';
import { isRecord, messageOf } from '../../utils/index.ts';
import { withLocation, locationInStack, StartError } from '../start-error.ts';
import { adviceForImport, withoutNodeModules } from '../strapi-compat/official-plugins.ts';
import { ENTRY_NAMES, INTERNAL_NAME } from './aliases.ts';
import { readJson } from './files.ts';
import { createTranspiler } from './transpiler.ts';

/** App code gets these exports of the running copy. `url` is a module that has the same ones as `exports`. */
export interface Entry {
  exports: object;
  internalExports: object;
  url: string;
}

interface CommonJsLoader {
  _load(request: string, ...rest: unknown[]): unknown;
}

const require = createRequire(import.meta.url);
const TYPESCRIPT = ['.ts', '.mts', '.cts'];
const ES_SYNTAX = /^\s*(import\s*["'{*]|import\s+[\w$]|export\s*[{*]|export\s+[a-z])/m;

const needsTranspiling = (file: string, source: string): boolean =>
  [...TYPESCRIPT, '.mjs'].includes(extname(file)) || (extname(file) === '.js' && ES_SYNTAX.test(source));

/** Loads app code. Plain CommonJS goes straight to Node, so such an app never pays for a transpiler. */
export class Importer {
  // Node's hooks are for the whole process and cannot be removed, so they serve the newest importer.
  static #newest: Importer | undefined;
  static #hooksImport = false;
  readonly #appDir: string;
  readonly #entry: Entry;
  /** App code gets these modules from the running copy, whatever is installed beside it. */
  readonly #provided: Record<string, object>;
  #jiti: Jiti | undefined;

  constructor(appDir: string, entry: Entry) {
    this.#appDir = appDir;
    this.#entry = entry;
    this.#provided = Object.fromEntries(ENTRY_NAMES.map((name) => [name, entry.exports]));
    this.provide(INTERNAL_NAME, entry.internalExports);
    if (!Importer.#newest) Importer.#hookRequire(() => Importer.#newest ?? this);
    Importer.#newest = this;
  }

  provide(name: string, exports: object): void {
    this.#provided[name] = exports;
  }

  /** Gives the default export, or else all exports. A failure names the file. `isMain` sets `require.main`. */
  async load(file: string, isMain: boolean = false): Promise<unknown> {
    const name = relative(this.#appDir, file);
    if (extname(file).toLowerCase() === '.json') return withLocation(name, () => readJson(file));
    try {
      const source = readFileSync(file, 'utf8');
      if (needsTranspiling(file, source)) {
        // jiti leaves an ES module that has no types to Node.
        if (!TYPESCRIPT.includes(extname(file))) this.#hookImport();
        return await this.#transpiler().import(file, { default: true });
      }
      this.#prepareFor(source);
      const exports: unknown = isMain ? (Module as unknown as CommonJsLoader)._load(file, null, true) : require(file);
      return isRecord(exports) && 'default' in exports ? exports.default : exports;
    } catch (error) {
      const place = locationInStack(error, this.#appDir, this.#appDir) ?? name;
      const reason = messageOf(error).split('\nRequire stack:')[0]!;
      const message = reason + adviceForImport(reason);
      throw new StartError(`${place.startsWith(name) ? place : `${name}, at ${place}`}: ${message}`, { cause: error });
    }
  }

  #transpiler(): Jiti {
    return (this.#jiti ??= createTranspiler(this.#appDir, this.#provided, () => this.#hookImport()));
  }

  #prepareFor(commonJs: string): void {
    if (/\bimport\s*\(\s*["'`]/.test(commonJs.replace(/\/\*\*[^]*?\*\//g, ''))) this.#hookImport();
  }

  /** This hook costs a thread and about 17 MB, so it waits until Node itself is to import something. */
  #hookImport(): void {
    if (Importer.#hooksImport) return;
    Importer.#hooksImport = true;
    register('./aliases.js', import.meta.url, { data: this.#entry.url });
  }

  static #hookRequire(importer: () => Importer): void {
    const loader = Module as unknown as CommonJsLoader;
    const load = loader._load.bind(loader);
    loader._load = (request, ...rest) => {
      const name = request.startsWith('.') ? withoutNodeModules(request) : request;
      return Object.hasOwn(importer().#provided, name) ? importer().#provided[name] : load(request, ...rest);
    };

    // Node knows no TypeScript, and applies no hook to an ES module that is loaded by `require`.
    const loadJavaScript = require.extensions['.js'];
    const loadAny = (module: NodeJS.Module, file: string): unknown => {
      const isLibrary = file.includes(`${sep}node_modules${sep}`) && !TYPESCRIPT.includes(extname(file));
      if (isLibrary) return loadJavaScript(module, file);
      const source = readFileSync(file, 'utf8');
      if (!needsTranspiling(file, source)) {
        importer().#prepareFor(source);
        return loadJavaScript(module, file);
      }
      const options = { filename: file, forceTranspile: true };
      return (module.exports = importer().#transpiler().evalModule(source, options));
    };
    for (const extension of ['.js', ...TYPESCRIPT]) require.extensions[extension] = loadAny;
  }
}

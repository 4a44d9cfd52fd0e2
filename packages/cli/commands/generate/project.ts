import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import type { Core } from '../../../host/index.ts';
import { findCode } from '../../../kernel/index.ts';
import { suggest } from '../../../utils/index.ts';
import slugify from '@sindresorhus/slugify';

export interface Name {
  kebab: string;
  snake: string;
  camel: string;
  title: string;
}

/** Takes "get_stock", "get-stock" or "getStock". A name goes into paths and code, so nothing else is let through. */
export function parseName(given: string): Name {
  if (!/^[a-z][a-z0-9]*([-_][a-z0-9]+)*$/i.test(given) || given.length > 40)
    throw new Error(
      `"${given}" is not a usable name. Use up to 40 letters, digits, "-" and "_", starting with a letter.`,
    );
  return spellings(slugify(given));
}

export function spellings(kebab: string): Name {
  return {
    kebab,
    snake: kebab.replaceAll('-', '_'),
    camel: kebab.replace(/-(.)/g, (_, first: string) => first.toUpperCase()),
    title: kebab.replace(/^./, (first) => first.toUpperCase()).replaceAll('-', ' '),
  };
}

/** Quotes a name if it cannot be a bare object key. */
export const asKey = (name: string): string => (name.includes('-') ? `'${name}'` : name);

export const shown = (file: string): string => relative('.', file).replaceAll(sep, '/');

/** Gives the extension for relative imports. Only some projects allow ".ts" there. */
export const importExtension = (): string =>
  existsSync('tsconfig.json') &&
  /^[^/\n]*"(allowImportingTs|rewriteRelativeImport)Extensions"\s*:\s*true/m.test(readFileSync('tsconfig.json', 'utf8'))
    ? '.ts'
    : '';

/** Collects what a generator writes, so that it writes all of it or nothing. */
export class Changes {
  readonly #files = new Map<string, string>();
  readonly #notes: string[] = [];

  add(file: string, text: string): void {
    if (existsSync(file))
      throw new Error(`${shown(file)} exists already, so nothing was written. Choose another name.`);
    this.#files.set(file, text);
  }

  /** `change` gives undefined for code that it does not understand, which is then left to the user. */
  edit(file: string, change: (source: string) => string | undefined): boolean {
    const text = change(readFileSync(file, 'utf8'));
    if (text !== undefined) this.#files.set(file, text);
    return text !== undefined;
  }

  note(text: string): void {
    this.#notes.push(text);
  }

  write(): void {
    for (const [file, text] of this.#files) {
      console.log(`${existsSync(file) ? 'changed' : 'added  '} ${shown(file)}`);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    }
    for (const note of this.#notes) console.log(`\n${note}`);
  }
}

/** Locates the server code of the app, or of one of its local plugins. */
export interface SourceLocation {
  root: string;
  /** An app without `src/index` has no entry. */
  entry: string | undefined;
}

export function locateSource({ plugins, dirs }: Core.Strapi, plugin: string | undefined): SourceLocation {
  if (plugin === undefined) return { root: dirs.app.src, entry: findCode(join(dirs.app.src, 'index')) };
  const local = Object.keys(plugins).filter((name) => plugins[name]!.owner.dir?.includes('node_modules') === false);
  if (!local.includes(plugin)) throw new Error(`There is no local plugin "${plugin}". ${suggest(plugin, local)}`);
  const { dir, file } = plugins[plugin]!.owner;
  const entry = findCode(join(dir!, 'server', 'src')) ?? file!;
  return { root: dirname(entry), entry };
}

import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { extname, join, relative } from 'node:path';
import { toArray } from '../../utils/index.ts';
import { filesIn, findCode, readText } from '../loading/files.ts';
import type { Kernel } from '../types.ts';

interface CompilerOptions {
  outDir?: string;
  allowJs?: boolean;
  checkJs?: boolean;
}

const STRING_OR_COMMENT = /("(?:\\.|[^"\\])*")|\/\/.*|\/\*[^]*?\*\//g;
const STRING_OR_TRAILING_COMMA = /("(?:\\.|[^"\\])*")|,(?=\s*[\]}])/g;

/** A file that is missing or broken gives no options, since Mortise can run the code without them. */
function compilerOptionsOf(locate: () => string, seen: readonly string[] = []): CompilerOptions {
  try {
    const file = locate();
    if (seen.includes(file) || !existsSync(file)) return {};
    const text = readText(file).replace(STRING_OR_COMMENT, '$1').replace(STRING_OR_TRAILING_COMMA, '$1');
    const config = JSON.parse(text) as { extends?: string | string[]; compilerOptions?: CompilerOptions };
    const inherited = toArray<string>(config.extends ?? []).map((base) =>
      compilerOptionsOf(() => createRequire(file).resolve(base), [...seen, file]),
    );
    return Object.assign({}, ...inherited, config.compilerOptions) as CompilerOptions;
  } catch {
    return {};
  }
}

/** Gives the options with which Strapi would compile the app, or undefined if it would run the source itself. */
export function buildOptionsOf(appDir: string): CompilerOptions | undefined {
  const options = compilerOptionsOf(() => join(appDir, 'tsconfig.json'));
  return options.outDir ? options : undefined;
}

/** Strapi runs a TypeScript app from its build, so a JavaScript file that the compiler leaves out never runs. */
function isLeftOut({ dirs, log }: Kernel, file: string): boolean {
  const options = extname(file) === '.js' && buildOptionsOf(dirs.app.root);
  if (!options) return false;
  if (existsSync(file.replace(/js$/, 'ts'))) return true;
  if (options.allowJs ?? options.checkJs) return false;
  log.warn(
    `${relative(dirs.app.root, file)}: It is not loaded, as in Strapi, because tsconfig.json does not set "allowJs". ` +
      'Rename it to .ts, or remove it.',
  );
  return true;
}

/** Works like `filesIn`, for a folder of the app's own code. */
export const appFilesIn = (strapi: Kernel, dir: string): Map<string, string> =>
  filesIn(dir, (file) => isLeftOut(strapi, file));

/** Works like `findCode`, for a file of the app's own code. */
export function findAppCode(strapi: Kernel, path: string): string | undefined {
  const file = findCode(path);
  return file && !isLeftOut(strapi, file) ? file : undefined;
}

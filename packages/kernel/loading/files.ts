import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, parse } from 'node:path';

const CODE = ['.ts', '.mts', '.cts', '.js', '.mjs', '.cjs'];

export const isDirectory = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** Reads UTF-8 text, and drops a byte order mark. */
export function readText(file: string): string {
  const bytes = readFileSync(file);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('The file is not UTF-8 text. Save it as UTF-8.');
  }
}

export function readJson<Value>(file: string): Value {
  const text = readText(file);
  try {
    return JSON.parse(text) as Value;
  } catch (error) {
    const { message } = error as SyntaxError;
    const position = /position (\d+)/.exec(message)?.[1];
    const line = position ? ` on line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new Error(`The JSON is not valid${line}: ${message}`);
  }
}

/** Finds the file at `path`, or at `path` with an extension, or the index of that folder. */
export const findCode = (path: string): string | undefined =>
  [
    path,
    ...CODE.map((extension) => path + extension),
    ...CODE.map((extension) => join(path, `index${extension}`)),
  ].find(isFile);

const visibleNames = (dir: string): string[] =>
  isDirectory(dir)
    ? readdirSync(dir)
        .filter((name) => !name.startsWith('.'))
        .sort()
    : [];

export const foldersIn = (dir: string): string[] => visibleNames(dir).filter((name) => isDirectory(join(dir, name)));

/** Maps the code and JSON files of a folder by name without extension, leaving out declarations and tests. */
export function filesIn(dir: string, isLeftOut?: (file: string) => boolean): Map<string, string> {
  const files = new Map<string, string>();
  for (const base of visibleNames(dir)) {
    const { name, ext } = parse(base);
    const file = join(dir, base);
    if (![...CODE, '.json'].includes(ext.toLowerCase()) || /\.(d|test|spec)$/.test(name) || !isFile(file)) continue;
    if (isLeftOut?.(file)) continue;
    const twin = files.get(name);
    if (twin) throw new Error(`${twin} and ${file} have the same name. Remove one of them.`);
    files.set(name, file);
  }
  return files;
}

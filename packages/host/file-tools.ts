import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, parse, relative } from 'node:path';
import { withLocation, type Owner } from '../kernel/index.ts';
import { NO_OUTPUT_SCHEMA, type McpRuntime } from '../mcp/index.ts';
import { isRecord } from '../utils/index.ts';
import type { Strapi } from './strapi.ts';

interface FoundFile {
  path: string;
  owner: string;
  ownerDir: string;
  /** In `mcp/tools` a file may also be a helper, or a definition that its plugin registers. */
  mustBeTool: boolean;
}

const CODE = /(?<!\.(d|test|spec))\.[cm]?[jt]s$/i;
const NOT_SOURCE = new Set(['node_modules', 'dist', 'build']);

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

const entriesIn = (dir: string): { name: string; path: string; isReal: boolean }[] =>
  readdirSync(dir, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .map((entry) => ({ name: entry.name, path: join(dir, entry.name), isReal: entry.isDirectory() }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));

const codeUnder = (dir: string): string[] =>
  entriesIn(dir).flatMap(({ name, path, isReal }) => (isReal ? codeUnder(path) : CODE.test(name) ? [path] : []));

/** A folder that the server may not read, such as a database's volume, holds none of its code. */
function readable(dir: string): ReturnType<typeof entriesIn> {
  try {
    return entriesIn(dir);
  } catch {
    return [];
  }
}

/** A folder with a package.json is another project, or a plugin, which is searched only if it is enabled. */
function markedFolders(dir: string, skipped: ReadonlySet<string>): string[] {
  return readable(dir).flatMap(({ name, path, isReal }) => {
    if (name.toLowerCase() === '@mcp' && isFolder(path)) return [path];
    const isOwn = isReal && !NOT_SOURCE.has(name) && !skipped.has(path) && !existsSync(join(path, 'package.json'));
    return isOwn ? markedFolders(path, skipped) : [];
  });
}

function toolFolders({ kind, file }: Owner, dir: string): string[] {
  const bases = [
    dirname(file ?? join(dir, 'index')),
    ...['server/src', 'server', 'src', '.'].map((sub) => join(dir, sub)),
  ];
  const found = [...new Set(bases.map((base) => join(base, 'mcp', 'tools')))].filter(isFolder);
  // A plugin may ship both its source and its build.
  return kind === 'app' ? found : found.slice(0, 1);
}

/** Nothing under `publicDir` is ever code, since uploads go there. */
function findToolFiles(owners: readonly Owner[], publicDir: string): FoundFile[] {
  const skipped = new Set([publicDir, ...owners.flatMap(({ dir }) => dir ?? [])]);
  const found = new Map<string, FoundFile>();
  for (const owner of owners) {
    const { name, dir } = owner;
    if (!dir) continue;
    const add = (folders: string[], mustBeTool: boolean): void => {
      for (const path of folders.flatMap(codeUnder)) found.set(path, { path, owner: name, ownerDir: dir, mustBeTool });
    };
    add(toolFolders(owner, dir), false);
    add(markedFolders(dir, skipped), true);
  }
  return [...found.values()];
}

async function load(strapi: Strapi, { path, mustBeTool }: FoundFile): Promise<unknown> {
  try {
    return await strapi.importFile(path);
  } catch (error) {
    // Strapi never reads a file here that nothing imports, so a broken one that is no file tool must not stop the app.
    if (mustBeTool || /\bexecute\b/.test(readFileSync(path, 'utf8'))) throw error;
    return undefined;
  }
}

async function register(strapi: Strapi, mcp: McpRuntime, found: FoundFile): Promise<void> {
  const { path, owner, ownerDir, mustBeTool } = found;
  const exported = await load(strapi, found);
  if (!mustBeTool && !(isRecord(exported) && 'execute' in exported)) return;
  const [file, { dir, name }] = [relative(strapi.dirs.app.root, path), parse(path)];
  const viewFile = [join(dir, `${name}.html`)].find((html) => existsSync(html));
  const actionId = await withLocation(file, () => mcp.addFile({ file, name, owner, ownerDir, viewFile, exported }));
  if (actionId)
    await strapi.access.actions.register({
      actionId,
      section: 'settings',
      category: 'Tools',
      displayName: `Use ${name}`,
    });
  if (isRecord(exported) && !exported.outputSchema) strapi.log.warn(`${file}: ${NO_OUTPUT_SCHEMA}`);
}

/** File tools are added after every register hook, so that a clash of names is reported against the file. */
export async function registerFileTools(strapi: Strapi, mcp: McpRuntime): Promise<void> {
  const app: Owner = { kind: 'app', name: 'app', dir: strapi.dirs.app.root };
  const owners = [...Object.values(strapi.plugins).map(({ owner }) => owner), app];
  const problems: string[] = [];
  for (const found of findToolFiles(owners, strapi.dirs.static.public))
    await register(strapi, mcp, found).catch((error: Error) => problems.push(error.message));
  if (problems.length > 0 && !strapi.config.get('autoReload')) throw new Error(problems.join('\n'));
  for (const problem of problems) strapi.log.error(`A tool file is skipped. ${problem}`);
}

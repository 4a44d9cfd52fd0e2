import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { exports as resolveExport, type Package } from 'resolve.exports';
import { isRecord } from '../../utils/index.ts';
import { withLocation, StartError } from '../start-error.ts';
import { KEBAB_CASE } from '../schemas.ts';
import { corePluginOf, isCorePlugin } from '../strapi-compat/official-plugins.ts';
import type { Kernel, Owner } from '../types.ts';
import { findCode, foldersIn, isDirectory, readJson } from './files.ts';

interface Manifest extends Package {
  strapi?: { kind?: string; name?: string };
}

export interface Declaration {
  enabled?: unknown;
  resolve?: string;
  config?: Record<string, unknown>;
}

function manifestIn(dir: string): Manifest | undefined {
  const file = join(dir, 'package.json');
  return existsSync(file) ? withLocation(file, () => readJson<Manifest>(file)) : undefined;
}

/** Looks for the folder itself, because a package need not export its package.json. */
function findPackage(appDir: string, name: string): string | undefined {
  const folders = createRequire(join(appDir, 'package.json')).resolve.paths(name) ?? [];
  const dir = folders.map((folder) => join(folder, name)).find(isDirectory);
  return dir && realpathSync(dir);
}

function exportedFiles(manifest: Manifest, conditions: string[]): string[] {
  try {
    return resolveExport(manifest, './strapi-server', { conditions, unsafe: true }) ?? [];
  } catch {
    return [];
  }
}

function entryFor(dir: string, conditions: readonly string[], otherwise: readonly string[]): string | undefined {
  const manifest = manifestIn(dir);
  const exported = manifest ? conditions.flatMap((condition) => exportedFiles(manifest, [condition, 'node'])) : [];
  return [...exported, ...otherwise].map((path) => findCode(join(dir, path))).find(Boolean);
}

/** Finds the file that Strapi would load, which is the build of a plugin that has one. */
export const findBuild = (dir: string): string | undefined => entryFor(dir, ['require', 'import'], ['strapi-server']);

/** A local plugin runs from its source, which is never stale; an installed one from its build. */
const findEntry = (dir: string): string | undefined =>
  entryFor(
    dir,
    [...(dir.includes('node_modules') ? [] : ['source']), 'require', 'import'],
    ['strapi-server', 'server/src', 'server'],
  );

const hasPanelPart = (dir: string): boolean =>
  Boolean(findCode(join(dir, 'strapi-admin'))) ||
  JSON.stringify(manifestIn(dir)?.exports ?? '').includes('strapi-admin');

export function declarationOf({ config }: Kernel, name: string): Declaration {
  const declared: unknown = config.get(['plugins', name], {});
  return isRecord(declared) ? declared : { enabled: declared };
}

export const isDisabled = (declaration: Declaration): boolean => 'enabled' in declaration && !declaration.enabled;

const dependenciesOf = ({ config }: Kernel): string[] => Object.keys(config.get('info.dependencies', {}));

/** Tells whether the app depends on one of Strapi's own plugins or names it in `config/plugins`, and leaves it on. */
export const asksFor = (strapi: Kernel, name: string): boolean =>
  (strapi.config.has(['plugins', name]) || dependenciesOf(strapi).some((each) => corePluginOf(each) === name)) &&
  !isDisabled(declarationOf(strapi, name));

function resolveDeclared(appDir: string, name: string, path: string): { dir: string; file?: string } {
  const local = resolve(appDir, path);
  const dir = isDirectory(local) ? realpathSync(local) : findPackage(appDir, path);
  if (dir) return { dir };
  const file = findCode(local);
  if (file) return { dir: dirname(file), file };
  throw new StartError(`config/plugins: The plugin "${name}" is not at "${path}". Correct "resolve", or install it.`);
}

function installedPlugins(strapi: Kernel): Map<string, { dir: string; file?: string }> {
  const installed = new Map<string, { dir: string }>();
  for (const dependency of dependenciesOf(strapi)) {
    if (corePluginOf(dependency)) continue;
    const dir = findPackage(strapi.dirs.app.root, dependency);
    if (!dir && dependency.startsWith('@strapi/plugin-'))
      strapi.log.warn(`package.json: ${dependency} is not installed, so it is skipped. Install it, or remove it.`);
    const { kind, name = dependency } = (dir && manifestIn(dir)?.strapi) || {};
    if (dir && kind === 'plugin') installed.set(name, { dir });
  }
  return installed;
}

/** A local plugin does nothing until it is named, which is easy to forget and otherwise silent. */
function warnOfUnnamed(strapi: Kernel, owners: readonly Owner[]): void {
  const { root, src } = strapi.dirs.app;
  const declared = Object.keys(strapi.config.get('plugins', {}));
  const paths = [
    ...owners.map(({ dir }) => dir),
    ...declared.map((name) => declarationOf(strapi, name).resolve),
  ].flatMap((path) => (path ? resolve(root, path) + sep : []));
  for (const name of foldersIn(join(src, 'plugins'))) {
    const dir = join(src, 'plugins', name);
    const isNamed = [dir, realpathSync(dir)].some((place) => paths.some((path) => path.startsWith(place + sep)));
    if (isNamed || declared.includes(name)) continue;
    const shown = relative(root, dir).replaceAll(sep, '/');
    strapi.log.warn(
      `${shown} is not loaded. Add this to config/plugins: '${name}': { enabled: true, resolve: './${shown}' }`,
    );
  }
}

/** As in Strapi, only a plugin that is turned on in so many words has to exist. */
function reportMissing({ log }: Kernel, name: string, { enabled }: Declaration): void {
  const problem = `config/plugins: The plugin "${name}" is neither part of Mortise nor installed.`;
  if (enabled) throw new StartError(`${problem} Remove it, set "enabled: false", or point "resolve" at its folder.`);
  log.warn(`${problem} Its settings have no effect. Install it, or remove them.`);
}

function reportNoServer({ log, dirs }: Kernel, name: string, dir: string): void {
  const place = relative(dirs.app.root, dir);
  if (hasPanelPart(dir) || dir.includes('node_modules'))
    return log.warn(`${place}: The plugin "${name}" has no server part, and Strapi's panel is not run. It is skipped.`);
  throw new StartError(`The plugin "${name}" has no strapi-server file or export in ${place}.`);
}

/** Lists the app's plugins in the order that they run: those of `config/plugins`, then other dependencies. */
export function findPlugins(strapi: Kernel, builtIn: readonly string[]): Owner[] {
  const { root } = strapi.dirs.app;
  const installed = installedPlugins(strapi);
  const core = dependenciesOf(strapi).flatMap((dependency) => corePluginOf(dependency) ?? []);
  const seen = new Set<string>();
  const owners: Owner[] = [];
  function add(name: string): void {
    const declaration = declarationOf(strapi, name);
    if (isDisabled(declaration)) return;
    if (!KEBAB_CASE.test(name))
      throw new StartError(`config/plugins: The plugin name "${name}" must be in kebab-case, such as "my-plugin".`);
    const place = declaration.resolve ? resolveDeclared(root, name, declaration.resolve) : installed.get(name);
    if (!place && builtIn.includes(name)) return;
    if (!place && isCorePlugin(name)) {
      strapi.log.warn(
        `${core.includes(name) ? 'package.json' : 'config/plugins'}: The plugin "${name}" is not supported, so the ` +
          'app runs without it. Its routes are absent, and its settings and extensions have no effect.',
      );
      return;
    }
    if (!place) {
      reportMissing(strapi, name, declaration);
      return;
    }
    const file = place.file ?? findEntry(place.dir);
    if (!file) {
      reportNoServer(strapi, name, place.dir);
      return;
    }
    // `config/plugins` may already have loaded this dependency under another name.
    if (seen.has(file) && !declaration.resolve) return;
    seen.add(file);
    owners.push({ kind: 'plugin', name, dir: place.dir, file });
  }
  for (const name of new Set([...Object.keys(strapi.config.get('plugins', {})), ...installed.keys(), ...core]))
    strapi.attempt(() => add(name));
  warnOfUnnamed(strapi, owners);
  return owners;
}

import { join, relative } from 'node:path';
import { isRecord, messageOf } from '../../utils/index.ts';
import type { Definitions } from '../definitions.ts';
import { mergeConfig } from '../config.ts';
import { env } from '../env.ts';
import { withLocation } from '../start-error.ts';
import { withOptionalBootstrap } from '../strapi-compat/official-plugins.ts';
import { findAppCode } from '../strapi-compat/typescript-app.ts';
import type { Kernel, Owner, PluginDefinition } from '../types.ts';
import { loadContentTypes } from './app-source.ts';
import { findCode, foldersIn } from './files.ts';
import { declarationOf, findBuild, isDisabled } from './find-plugins.ts';

async function importPlugin(strapi: Kernel, file: string): Promise<PluginDefinition> {
  const exported = await strapi.importFile(file);
  const definition: unknown = typeof exported === 'function' ? await exported({ env, strapi }) : exported;
  if (!isRecord(definition)) throw new Error('Export an object, or a function that returns one.');
  return definition;
}

/** A plugin's source may rely on its bundler, for path aliases or for packages that only its build holds. */
async function importSourceOrBuild(strapi: Kernel, { name, dir }: Owner, file: string): Promise<PluginDefinition> {
  try {
    return await importPlugin(strapi, file);
  } catch (error) {
    const build = dir && findBuild(dir);
    if (!build || build === file) throw error;
    const definition = await importPlugin(strapi, build);
    strapi.log.warn(
      `${relative(strapi.dirs.app.root, build)}: The plugin "${name}" runs from this build, so build it again after ` +
        `each change. Its source cannot be loaded: ${messageOf(error)}`,
    );
    return definition;
  }
}

async function configure(strapi: Kernel, name: string, { config = {} }: PluginDefinition): Promise<void> {
  const defaults = typeof config.default === 'function' ? config.default({ env }) : config.default;
  const values = mergeConfig({ ...defaults }, declarationOf(strapi, name).config);
  await withLocation(`config/plugins, "${name}.config"`, () => config.validator?.(values));
  strapi.config.set(`plugin::${name}`, values);
}

/** Applies `src/extensions/<name>` to a copy, since a module's exports outlive one host. */
async function extend(strapi: Kernel, name: string, original: PluginDefinition): Promise<PluginDefinition> {
  const dir = join(strapi.dirs.app.extensions, name);
  const contentTypes = { ...original.contentTypes };
  for (const [key, { schema, lifecycles, file }] of Object.entries(await loadContentTypes(strapi, dir))) {
    const base = contentTypes[key];
    contentTypes[key] = { file, schema: { ...base?.schema, ...schema }, lifecycles: lifecycles ?? base?.lifecycles };
  }
  const plugin = {
    // An extension may wrap any of these hooks.
    register() {},
    bootstrap() {},
    destroy() {},
    ...original,
    contentTypes,
    routes: original.routes ?? [],
    services: { ...original.services },
    controllers: { ...original.controllers },
    policies: { ...original.policies },
    middlewares: { ...original.middlewares },
  };
  const file = findAppCode(strapi, join(dir, 'strapi-server'));
  if (!file) return plugin;
  const change = (await strapi.importFile(file)) as (plugin: PluginDefinition) => Promise<PluginDefinition | undefined>;
  return (await withLocation(relative(strapi.dirs.app.root, file), () => change(plugin))) ?? plugin;
}

export async function loadPlugin(
  strapi: Kernel,
  definitions: Definitions,
  owner: Owner,
  builtIn: PluginDefinition = {},
): Promise<PluginDefinition> {
  const original = owner.file ? await importSourceOrBuild(strapi, owner, owner.file) : builtIn;
  await configure(strapi, owner.name, original);
  const definition = await extend(strapi, owner.name, original);
  definitions.addModule('plugin', owner.name, definition, owner);
  return owner.name === 'documentation' ? withOptionalBootstrap(definition) : definition;
}

export function warnOfStrayExtensions(strapi: Kernel): void {
  const { extensions } = strapi.dirs.app;
  for (const name of foldersIn(extensions)) {
    const dir = join(extensions, name);
    const isUsed = findCode(join(dir, 'strapi-server')) ?? foldersIn(join(dir, 'content-types')).length > 0;
    if (isUsed && !strapi.plugin(name) && !isDisabled(declarationOf(strapi, name)))
      strapi.log.warn(
        `src/extensions/${name}: It extends the plugin "${name}", which is neither part of Mortise nor installed. ` +
          'It has no effect. Install the plugin, or remove the folder.',
      );
  }
}

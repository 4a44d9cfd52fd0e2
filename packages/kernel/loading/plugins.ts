import { join, relative } from 'node:path';
import { isRecord } from '../../utils/index.ts';
import type { Definitions } from '../definitions.ts';
import { mergeConfig } from '../config.ts';
import { env } from '../env.ts';
import { withLocation, StartError } from '../start-error.ts';
import type { Kernel, Owner, PluginDefinition } from '../types.ts';
import { loadContentTypes } from './app-source.ts';
import { findCode, foldersIn } from './files.ts';
import { declarationOf, isDisabled } from './find-plugins.ts';

async function importPlugin(strapi: Kernel, file: string): Promise<PluginDefinition> {
  const exported = await strapi.importFile(file);
  const definition: unknown = typeof exported === 'function' ? await exported({ env, strapi }) : exported;
  if (!isRecord(definition)) throw new Error('Export an object, or a function that returns one.');
  return definition;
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
    ...original,
    contentTypes,
    routes: original.routes ?? [],
    services: { ...original.services },
    controllers: { ...original.controllers },
    policies: { ...original.policies },
    middlewares: { ...original.middlewares },
  };
  const file = findCode(join(dir, 'strapi-server'));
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
  const original = owner.file ? await importPlugin(strapi, owner.file) : builtIn;
  await configure(strapi, owner.name, original);
  const definition = await extend(strapi, owner.name, original);
  definitions.addModule('plugin', owner.name, definition, owner);
  return definition;
}

export function refuseStrayExtensions(strapi: Kernel): void {
  const { extensions } = strapi.dirs.app;
  for (const name of foldersIn(extensions)) {
    const dir = join(extensions, name);
    const isUsed = findCode(join(dir, 'strapi-server')) ?? foldersIn(join(dir, 'content-types')).length > 0;
    if (isUsed && !strapi.plugin(name) && !isDisabled(declarationOf(strapi, name)))
      throw new StartError(
        `src/extensions/${name}: It extends the plugin "${name}", which is neither part of Mortise nor installed. ` +
          'Remove the folder.',
      );
  }
}

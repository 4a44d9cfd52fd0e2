import { join, relative } from 'node:path';
import { isRecord } from '../../utils/index.ts';
import type { Definitions } from '../definitions.ts';
import { withLocation, StartError } from '../start-error.ts';
import { createComponent, type SchemaDefinition } from '../schemas.ts';
import { appFilesIn } from '../strapi-compat/typescript-app.ts';
import type { ContentTypeDefinition, Kernel, Lifecycles, Owner, PluginDefinition } from '../types.ts';
import { foldersIn } from './files.ts';

const kebabCase = (name: string): string =>
  name
    .replace(/([a-z0-9])([A-Z])/g, '$1-$2')
    .replace(/[\s_.]+/g, '-')
    .toLowerCase();

async function loadFolder<Item>(strapi: Kernel, dir: string, keyOf = kebabCase): Promise<Record<string, Item>> {
  const items: Record<string, Item> = {};
  for (const [name, file] of appFilesIn(strapi, dir))
    await strapi.attempt(async () => (items[keyOf(name)] = (await strapi.importFile(file)) as Item));
  return items;
}

/** Reads `<dir>/content-types/<name>/`. In an extension, the schema may be partial or absent. */
export async function loadContentTypes(strapi: Kernel, dir: string): Promise<Record<string, ContentTypeDefinition>> {
  const types: Record<string, ContentTypeDefinition> = {};
  for (const name of foldersIn(join(dir, 'content-types'))) {
    const folder = join(dir, 'content-types', name);
    const files = appFilesIn(strapi, folder);
    if (files.size === 0) continue;
    const [schema, lifecycles] = [files.get('schema'), files.get('lifecycles')];
    await strapi.attempt(async () => {
      types[kebabCase(name)] = {
        file: relative(strapi.dirs.app.root, schema ?? join(folder, 'schema.json')),
        schema: schema && (await strapi.importFile(schema)),
        lifecycles: lifecycles && (await strapi.attempt(() => strapi.importFile(lifecycles))),
      } as ContentTypeDefinition;
    });
  }
  return types;
}

async function loadApi(strapi: Kernel, dir: string): Promise<PluginDefinition> {
  return {
    contentTypes: await loadContentTypes(strapi, dir),
    services: await loadFolder(strapi, join(dir, 'services')),
    controllers: await loadFolder(strapi, join(dir, 'controllers')),
    policies: await loadFolder(strapi, join(dir, 'policies')),
    middlewares: await loadFolder(strapi, join(dir, 'middlewares')),
    routes: await loadFolder(strapi, join(dir, 'routes'), String),
  };
}

async function loadComponents(strapi: Kernel): Promise<void> {
  const { root, components } = strapi.dirs.app;
  for (const category of foldersIn(components))
    for (const [name, file] of appFilesIn(strapi, join(components, category)))
      await strapi.attempt(async () => {
        const place = relative(root, file);
        const schema = (await strapi.importFile(file)) as SchemaDefinition;
        strapi.components[`${category}.${name}`] = withLocation(place, () =>
          createComponent(category, name, schema, place),
        );
      });
}

/** Routes and tools are named after a type's singular and plural names, so two types cannot share one. */
function refuseSharedNames(strapi: Kernel): void {
  const files = new Map<string, string>();
  for (const { apiName, info, file } of Object.values(strapi.contentTypes))
    for (const name of apiName ? [info.singularName, info.pluralName] : []) {
      if (files.has(name))
        throw new StartError(`${file}: The name "${name}" is already used in ${files.get(name)}. Choose another.`);
      files.set(name, file);
    }
}

async function loadIndex(strapi: Kernel, file: string): Promise<Lifecycles> {
  const hooks = await strapi.importFile(file);
  if (isRecord(hooks)) return hooks;
  const place = relative(strapi.dirs.app.root, file);
  throw new StartError(`${place}: Export an object with any of register, bootstrap and destroy.`);
}

/** Loads what `src/` defines, and gives the hooks of `src/index`. */
export async function loadAppSource(strapi: Kernel, definitions: Definitions, owner: Owner): Promise<Lifecycles> {
  const { api, policies, middlewares } = strapi.dirs.app;
  await loadComponents(strapi);
  definitions.policies.add('global::', await loadFolder(strapi, policies, String));
  definitions.middlewares.add('global::', await loadFolder(strapi, middlewares, String));
  for (const folder of foldersIn(api)) {
    const [name, dir] = [kebabCase(folder), join(api, folder)];
    strapi.config.set(`api::${name}`, await loadFolder(strapi, join(dir, 'config')));
    definitions.addModule('api', name, await loadApi(strapi, dir), { ...owner, dir });
  }
  strapi.attempt(() => refuseSharedNames(strapi));
  return owner.file ? loadIndex(strapi, owner.file) : {};
}

import { messageOf } from '../../utils/index.ts';
import type { PluginDefinition } from '../types.ts';

/** These packages need Strapi's own core, so they are never loaded. Mortise has most of them built in. */
const CORE_PLUGINS = [
  'content-manager',
  'content-releases',
  'content-type-builder',
  'email',
  'graphql',
  'i18n',
  'review-workflows',
  'upload',
  'users-permissions',
];

export const isCorePlugin = (name: string): boolean => CORE_PLUGINS.includes(name);

/** Gives the plugin's name if the package is one of Strapi's own that Mortise never loads. */
export function corePluginOf(packageName: string): string | undefined {
  const name = /^@strapi\/(?:plugin-)?(.+)$/.exec(packageName)?.[1];
  return name && isCorePlugin(name) ? name : undefined;
}

/** The Documentation plugin's bootstrap only writes a description of the API, which is no reason to stop a start. */
export const withOptionalBootstrap = (plugin: PluginDefinition): PluginDefinition => ({
  ...plugin,
  async bootstrap(context) {
    try {
      await plugin.bootstrap?.(context);
    } catch (error) {
      context.strapi.log.warn(`The plugin "documentation": It could not update its pages. ${messageOf(error)}`);
    }
  },
});

/** Gives an import's name from `@strapi/` on, since apps get round a package's exports with a path into node_modules. */
export const withoutNodeModules = (request: string): string => request.replace(/^.*node_modules\/(?=@strapi\/)/, '');

/** Explains an import that failed because it names a file of a plugin that Mortise has built in. */
export function adviceForImport(message: string): string {
  const name = corePluginOf(/@strapi\/[\w-]+/.exec(message)?.[0] ?? '');
  if (!name || !/Cannot find|not defined by "exports"/.test(message)) return '';
  return (
    `. Mortise does not run Strapi's code for the plugin "${name}", so this file cannot be imported. Call ` +
    `strapi.plugin('${name}'), wrap the original in src/extensions/${name}/strapi-server, or copy the file into the app.`
  );
}

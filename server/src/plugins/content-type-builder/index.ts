import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Core } from 'mortise-cms/internal';
import type { Builder } from './builder.ts';
import { controllers, routes } from './strapi-compat/schema-routes.ts';
import { writeTypes } from './typings.ts';

export type BuilderService = Pick<Builder, 'define' | 'draft'> & { writeTypes(): string };

function builderService({ strapi }: { strapi: Core.Strapi }): BuilderService {
  let loading: Promise<Builder> | undefined;
  const builder = (): Promise<Builder> =>
    (loading ??= import('./builder.ts').then(({ Builder }) => new Builder(strapi)));
  return {
    define: async (input) => (await builder()).define(input),
    draft: async (plugin, input) => (await builder()).draft(plugin, input),
    writeTypes: () => writeTypes(strapi),
  };
}

/** A production server changes no schema, so it loads neither the builder nor its tool. */
export const contentTypeBuilder: Core.PluginDefinition = {
  routes,
  controllers,
  services: { builder: builderService },
  async register({ strapi }) {
    if (!strapi.config.get('autoReload')) return;
    strapi.ai.mcp.registerTool((await import('./tool.ts')).defineContentTypeTool);
    if (existsSync(join(strapi.dirs.app.root, 'tsconfig.json')))
      strapi.eventHub.on('server.listening', () => void writeTypes(strapi));
  },
};

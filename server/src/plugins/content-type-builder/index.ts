import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Core } from 'mortise-cms';
import type { Builder } from './builder.ts';
import { writeTypes } from './typings.ts';

export type BuilderService = Pick<Builder, 'define'> & { writeTypes(): string };

function builderService({ strapi }: { strapi: Core.Strapi }): BuilderService {
  let builder: Promise<Builder> | undefined;
  return {
    async define(input) {
      builder ??= import('./builder.ts').then(({ Builder }) => new Builder(strapi));
      return (await builder).define(input);
    },
    writeTypes: () => writeTypes(strapi),
  };
}

/** A production server changes no schema, so it loads neither the builder nor its tool. */
export const contentTypeBuilder: Core.PluginDefinition = {
  services: { builder: builderService },
  async register({ strapi }) {
    if (!strapi.config.get('autoReload')) return;
    strapi.ai.mcp.registerTool((await import('./tool.ts')).defineContentTypeTool);
    if (existsSync(join(strapi.dirs.app.root, 'tsconfig.json')))
      strapi.eventHub.on('server.listening', () => void writeTypes(strapi));
  },
};

import type { Core } from 'mortise-cms';
import { PAGE } from './content-types.ts';
import { registerAllMcpTools } from './mcp/index.ts';
import { previewMigrations } from './services/previews.ts';
import { listenForChanges } from './services/change-listener.ts';
import { settingsOf } from './settings.ts';

export async function register({ strapi }: { strapi: Core.Strapi }): Promise<void> {
  const zone = strapi.contentType(PAGE)!.attributes.blocks!;
  zone.components = [...new Set([...zone.components, ...settingsOf(strapi).blocks])];
  await strapi.db.migrate('pages', previewMigrations);
  listenForChanges(strapi);
  registerAllMcpTools(strapi);
  if (strapi.contentType('api::page.page'))
    strapi.log.warn(
      'The pages plugin replaces the tools create_, delete_, publish_ and unpublish_page of api::page.page.',
    );
}

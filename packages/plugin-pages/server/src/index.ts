import type { Core } from 'mortise-cms';
import { components } from './components.ts';
import { contentTypes, PAGE, PAGE_PERMISSIONS } from './content-types.ts';
import { controllers, routes } from './http/routes.ts';
import { registerAllMcpTools } from './mcp/index.ts';
import { listenForChanges } from './services/change-listener.ts';
import { previewMigrations } from './services/previews.ts';
import { config, settingsOf } from './settings.ts';

async function register({ strapi }: { strapi: Core.Strapi }): Promise<void> {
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

/** Only the SEO action needs a default grant, because roles already hold content actions on every type. */
async function bootstrap({ strapi }: { strapi: Core.Strapi }): Promise<void> {
  await strapi.service('admin::permission').actionProvider.register({
    section: 'plugins',
    pluginName: 'pages',
    uid: 'seo',
    displayName: 'Edit the SEO of pages',
  });
  await strapi.access.grantByDefault({ editor: [PAGE_PERMISSIONS.seo] });
}

const pages: Core.PluginDefinition = { config, contentTypes, components, controllers, routes, register, bootstrap };

export default pages;

import type { Core } from 'mortise-cms';
import { PAGE_PERMISSIONS } from './content-types.ts';

/** Only the SEO action needs a default grant, because roles already hold content actions on every type. */
export async function bootstrap({ strapi }: { strapi: Core.Strapi }): Promise<void> {
  await strapi.service('admin::permission').actionProvider.register({
    section: 'plugins',
    pluginName: 'pages',
    uid: 'seo',
    displayName: 'Edit the SEO of pages',
  });
  await strapi.access.grantByDefault({ editor: [PAGE_PERMISSIONS.seo] });
}

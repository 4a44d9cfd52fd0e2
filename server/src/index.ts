import type { Core } from 'mortise-cms/internal';
import { admin } from './plugins/admin/index.ts';
import { anonymousWrites } from './plugins/anonymous-writes/index.ts';
import { changeSets } from './plugins/change-sets/index.ts';
import { contentManager } from './plugins/content-manager/index.ts';
import { contentTypeBuilder } from './plugins/content-type-builder/index.ts';
import { email } from './plugins/email/index.ts';
import { i18n } from './plugins/i18n/index.ts';
import { leases } from './plugins/leases/index.ts';
import { oauth } from './plugins/oauth/index.ts';
import { openapi } from './plugins/openapi/index.ts';
import { search } from './plugins/search/index.ts';
import { tables } from './plugins/tables/index.ts';
import { upload } from './plugins/upload/index.ts';
import { webhooks } from './plugins/webhooks/index.ts';

export type { Lease, Leases, LeaseTarget } from './plugins/leases/index.ts';

/**
 * The plugins that every app has. They run in this order, ahead of the app's own. A new one gets a folder in `plugins/`
 * and a line here, and code that several of them use goes in `shared/`.
 */
export const builtInPlugins: Record<string, Core.PluginDefinition> = {
  i18n,
  leases,
  'anonymous-writes': anonymousWrites,
  email,
  upload,
  'content-manager': contentManager,
  'content-type-builder': contentTypeBuilder,
  search,
  webhooks,
  'change-sets': changeSets,
  tables,
  oauth,
  openapi,
  admin,
};

/** These are imported only for an app that asks for them, and run after the others. */
export const optionalPlugins: Record<string, (strapi: Core.Strapi) => Promise<Core.OptionalPlugin>> = {
  'users-permissions': async (strapi) =>
    (await import('./plugins/users-permissions/index.ts')).usersPermissions(strapi),
  graphql: async (strapi) => (await import('./plugins/graphql/index.ts')).graphql(strapi),
};

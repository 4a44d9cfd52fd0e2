import type { Core } from 'mortise-cms';
import { bootstrap } from './bootstrap.ts';
import { updateMcpTools } from './mcp/index.ts';
import { admin } from './plugins/admin/index.ts';
import { contentTypeBuilder } from './plugins/content-type-builder/index.ts';
import { i18n } from './plugins/i18n/index.ts';
import { leases } from './plugins/leases/index.ts';
import { oauth } from './plugins/oauth/index.ts';
import { search } from './plugins/search/index.ts';
import { upload } from './plugins/upload/index.ts';
import { webhooks } from './plugins/webhooks/index.ts';
import { register } from './register.ts';
import { services } from './services/index.ts';

export type { Lease, Leases, LeaseTarget } from './plugins/leases/index.ts';

/** The plugins that every app has. They run in this order, ahead of the app's own. */
export const builtInPlugins: Record<string, Core.PluginDefinition> = {
  i18n,
  leases,
  upload,
  'content-manager': { register, afterRegister: updateMcpTools, bootstrap, services },
  'content-type-builder': contentTypeBuilder,
  search,
  webhooks,
  // Its consent routes lie under the panel's API, so it mounts them first.
  oauth,
  admin,
};

import type { Core } from 'mortise-cms/internal';
import { ACTIONS } from './actions.ts';
import { mountApi } from './mount.ts';
import { pageRoutes } from './pages.ts';
import { placeOf } from './place.ts';
import { announce } from './session/first-run.ts';
import { migrations } from './tables.ts';

export const admin: Core.PluginDefinition = {
  async register({ strapi }) {
    await strapi.db.migrate('admin', migrations);
    await strapi.access.actions.registerMany(ACTIONS);
  },

  // Mounted this late so that a route of the app's own under the same path comes first.
  bootstrap({ strapi }) {
    if (!strapi.config.get('admin.serveAdminPanel', true)) return;
    mountApi(strapi, '', async () => (await import('./routes/index.ts')).routes);
    strapi.server.routes({ prefix: placeOf(strapi).mountPath, routes: pageRoutes(strapi) });
    strapi.eventHub.once('server.listening', () => announce(strapi));
  },
};

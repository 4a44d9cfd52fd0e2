import type { Core } from 'mortise-cms/internal';
import { ACTIONS } from './actions.ts';
import { BULK_JOB, runBulk, type BulkInput, type BulkOutcome } from './content/bulk-job.ts';
import { addPanelRoutes } from './mount.ts';
import { pageRoutes } from './pages.ts';
import { panelAddress } from './address.ts';
import { acceptDraftKeys } from './preview/draft-keys.ts';
import { previewSettings } from './preview/settings.ts';
import { printPanelUrl } from './session/first-run.ts';
import { migrations } from './tables.ts';

export const admin: Core.PluginDefinition = {
  async register({ strapi }) {
    await strapi.db.migrate('admin', migrations);
    await strapi.access.actions.registerMany(ACTIONS);
    strapi.jobs.define<BulkInput, BulkOutcome>(BULK_JOB, {
      title: 'Change many documents',
      run: (job) => runBulk(strapi, job),
      retryAfter: [],
      concurrency: 3,
    });
    if (previewSettings(strapi).handler) acceptDraftKeys(strapi);
  },

  // The routes are added this late so that an app's own route at the same path comes first.
  bootstrap({ strapi }) {
    if (!strapi.config.get('admin.serveAdminPanel', true)) return;
    addPanelRoutes(strapi, async () => (await import('./routes/index.ts')).routes);
    strapi.server.routes({ prefix: panelAddress(strapi).mountPath, routes: pageRoutes(strapi) });
    strapi.eventHub.once('server.listening', () => printPanelUrl(strapi));
  },
};

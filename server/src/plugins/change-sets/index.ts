import type { Core } from 'mortise-cms/internal';
import { eraseComments } from './comments.ts';
import { EVENTS } from './events.ts';
import { forGate, refuseLiveChange } from './gate.ts';
import { OTHERS_ACTIONS, permissionActions } from './permissions.ts';
import { previewChangeSet } from './preview.ts';
import { defineMergeJob } from './schedule.ts';
import { SetService } from './service.ts';
import { migrations } from './tables.ts';
import { registerTools } from './tools.ts';

export type { Comment } from './comments.ts';
export { callerOf, guardOf, type SetCaller } from './permissions.ts';
export { isUnmerged, UNMERGED } from './preview.ts';
export { changeSetsOf, scheduleTitle, type SetService, type SetSummary } from './service.ts';

/** This plugin has all of change sets that concerns people: permissions, review, scheduling, previews and the tools. */
export const changeSets: Core.PluginDefinition = {
  services: { sets: ({ strapi }) => new SetService(strapi) },

  async register({ strapi }) {
    await strapi.db.migrate('change-sets', migrations);
    await strapi.access.actions.registerMany(permissionActions);
    strapi.ai.mcp.useChangeSets(forGate(strapi));
    strapi.content.onChange(() => refuseLiveChange(strapi));
    strapi.auth.around('content-api', (ctx, next) => previewChangeSet(strapi, ctx, next));
    const webhooks = strapi.service('plugin::webhooks.store');
    for (const verb of EVENTS)
      webhooks.addAllowedEvent(`CHANGE_SET_${verb.toUpperCase().replace('-', '_')}`, `change-set.${verb}`);
    eraseComments(strapi);
    defineMergeJob(strapi);
    registerTools(strapi);
  },

  bootstrap: ({ strapi }) => strapi.access.grantByDefault({ editor: OTHERS_ACTIONS }),
};

import type { Core, Repeating } from 'mortise-cms/internal';
import { indexInBackground } from './background.ts';
import { migrations } from './engines.ts';
import { SearchIndex } from './search-index.ts';
import { registerTools } from './tools.ts';

const indexOf = (strapi: Core.Strapi): SearchIndex => strapi.service<SearchIndex>('plugin::search.index');
const jobs = new WeakMap<Core.Strapi, Repeating>();

export const search: Core.PluginDefinition = {
  services: { index: ({ strapi }) => new SearchIndex(strapi) },

  async register({ strapi }) {
    await strapi.db.migrate('search', migrations, { derived: true });
    const index = indexOf(strapi);
    strapi.content.onChange((change) => index.markStale(change));
    strapi.content.onErase((erasure) => index.eraseSteps(erasure));
    strapi.eventHub.once('server.listening', () => void jobs.set(strapi, indexInBackground(strapi, index)));
    registerTools(strapi, index);
  },

  bootstrap: ({ strapi }) => indexOf(strapi).followSchemas(),

  destroy: ({ strapi }) => jobs.get(strapi)?.stop(),
};

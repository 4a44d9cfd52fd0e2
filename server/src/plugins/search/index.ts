import type { Core } from 'mortise-cms/internal';
import { migrations } from './engines.ts';
import { SearchIndex } from './search-index.ts';
import { registerTools } from './tools.ts';

export const indexOf = (strapi: Core.Strapi): SearchIndex => strapi.service<SearchIndex>('plugin::search.index');

export const search: Core.PluginDefinition = {
  services: { index: ({ strapi }) => new SearchIndex(strapi) },

  async register({ strapi }) {
    await strapi.db.migrate('search', migrations, { derived: true });
    const index = indexOf(strapi);
    strapi.content.onChange((change) => index.markStale(change));
    strapi.content.onErase((erasure) => index.eraseSteps(erasure));
    registerTools(strapi, index);
  },

  bootstrap: ({ strapi }) => indexOf(strapi).followSchemas(),
};

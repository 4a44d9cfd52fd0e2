import type { Core } from 'mortise-cms/internal';
import { defineTableJob } from './job.ts';
import { loadTables } from './load.ts';
import { registerTools } from './tools.ts';

/** This plugin imports and exports a content type's documents as CSV and XLSX. */
export const tables: Core.PluginDefinition = {
  services: { tables: ({ strapi }) => ({ load: () => loadTables(strapi) }) },

  register({ strapi }) {
    registerTools(strapi);
    defineTableJob(strapi);
  },
};

import type { Core } from 'mortise-cms';
import { READ_ANALYTICS } from '../../permissions.ts';
import { analyticsOf } from '../../services/analytics.ts';
import { daysSchema, storeKpisSchema } from '../schemas.ts';

/** This tool is registered inline, where `strapi` is in scope. */
export function registerGetStoreKpisTool(strapi: Core.Strapi): void {
  strapi.ai.mcp.registerTool({
    name: 'get_store_kpis',
    title: 'Store key figures',
    description:
      'Gives sales, refunds, the average order and order counts for a range of days, by default the last 30. ' +
      'Use it instead of listing orders and adding them up. Pending and cancelled orders are not sales.',
    kind: 'read',
    auth: { policies: [{ action: READ_ANALYTICS }] },
    view: {
      file: new URL('get-store-kpis.html', import.meta.url),
      tools: ['get_top_products'],
      page: { label: 'Store' },
    },
    resolveInputSchema: () => daysSchema,
    resolveOutputSchema: () => storeKpisSchema,
    createHandler:
      (_strapi, { documents }) =>
      async ({ args }) => ({ structuredContent: await analyticsOf(strapi).getStoreKpis(documents, args) }),
  });
}

import { ai, z } from 'mortise-cms';
import { READ_ANALYTICS } from '../../permissions.ts';
import { analyticsOf } from '../../services/analytics.ts';
import { daysSchema, limitSchema, topProductsSchema } from '../schemas.ts';

const inputSchema = daysSchema.extend({
  by: z.enum(['revenue', 'units']).default('revenue').describe('What to rank by'),
  limit: limitSchema,
});

/** This tool is defined with the builder, which needs no `strapi`, and is registered later. */
export const getTopProductsTool = ai.mcp.defineTool({
  name: 'get_top_products',
  title: 'Top products',
  description:
    'Gives the best sellers of a range of days, by default the last 30, with the units and revenue of each. ' +
    'Only paid and shipped orders count.',
  kind: 'read',
  auth: { policies: [{ action: READ_ANALYTICS }] },
  resolveInputSchema: () => inputSchema,
  resolveOutputSchema: () => topProductsSchema,
  createHandler:
    (strapi, { documents }) =>
    async ({ args }) => ({ structuredContent: await analyticsOf(strapi).getTopProducts(documents, args) }),
});

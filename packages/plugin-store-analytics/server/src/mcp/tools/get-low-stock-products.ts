import { ai, z } from 'mortise-cms';
import { READ_ANALYTICS } from '../../permissions.ts';
import { analyticsOf } from '../../services/analytics.ts';
import { limitSchema, lowStockSchema } from '../schemas.ts';

/** This tool uses the short form of a definition. */
export const getLowStockProductsTool = ai.mcp.defineTool({
  name: 'get_low_stock_products',
  title: 'Low stock',
  description: 'Gives the products that are running out, the scarcest first. Use it to decide what to reorder.',
  kind: 'read',
  permissions: [READ_ANALYTICS],
  inputSchema: {
    threshold: z.int().min(0).optional().describe("A stock of this or less is low. Default: the store's setting"),
    limit: limitSchema,
  },
  outputSchema: lowStockSchema,
  handler: (args, { strapi, documents }) => analyticsOf(strapi).getLowStockProducts(documents, args),
});

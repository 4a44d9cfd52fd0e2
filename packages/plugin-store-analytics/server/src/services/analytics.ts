import type { Core, McpDocuments } from 'mortise-cms';
import { settingsOf } from '../config.ts';
import { ORDER, ORDER_STATES, PRODUCT } from '../content-types.ts';
import type { LowStock, StoreKpis, TopProducts } from '../mcp/schemas.ts';
import { currencyOf } from './money.ts';
import { instantsOf, periodOf, type Days } from './period.ts';
import { stockOf } from './stock.ts';

type State = (typeof ORDER_STATES)[number];

/** Orders in these states count as sales. */
const SOLD: readonly State[] = ['paid', 'shipped'];

/** Each method reads through the `documents` that it is given, so it counts only what their holder may read. */
export interface Analytics {
  getStoreKpis(documents: McpDocuments, days: Days): Promise<StoreKpis>;
  getTopProducts(
    documents: McpDocuments,
    query: Days & { by: 'revenue' | 'units'; limit: number },
  ): Promise<TopProducts>;
  getLowStockProducts(documents: McpDocuments, query: { threshold?: number; limit: number }): Promise<LowStock>;
}

export const analyticsOf = (strapi: Core.Strapi): Analytics => strapi.plugin('store-analytics').service('analytics');

export function analytics({ strapi }: { strapi: Core.Strapi }): Analytics {
  const { currency, timeZone, lowStock } = settingsOf(strapi);
  const { money } = currencyOf(currency);

  return {
    async getStoreKpis(documents, days) {
      const period = periodOf(days, timeZone);
      const groups = await documents(ORDER).aggregate({
        // Naming every state lets the database read one range of the index for each.
        filters: { state: { $in: ORDER_STATES }, placedAt: instantsOf(period) },
        groupBy: 'state',
        metrics: { orders: { count: true }, total: { sum: 'total' }, refunded: { sum: 'refunded' } },
      });
      const sum = (metric: 'orders' | 'total' | 'refunded', ...states: State[]): number =>
        groups.reduce((all, group) => (states.includes(group.state) ? all + group[metric] : all), 0);
      const sold = sum('orders', ...SOLD);
      const gross = sum('total', ...SOLD, 'refunded');
      const refunds = sum('refunded', ...SOLD) + sum('total', 'refunded');
      return {
        period,
        currency,
        orders: {
          sold,
          pending: sum('orders', 'pending'),
          cancelled: sum('orders', 'cancelled'),
          refunded: sum('orders', 'refunded'),
        },
        grossSales: money(gross),
        refunds: money(refunds),
        netSales: money(gross - refunds),
        averageOrder: sold > 0 ? money(Math.round((gross - refunds) / sold)) : null,
      };
    },

    async getTopProducts(documents, { by, limit, ...days }) {
      const period = periodOf(days, timeZone);
      const groups = await documents(ORDER).aggregate({
        filters: { state: { $in: SOLD }, placedAt: instantsOf(period) },
        over: 'lines',
        groupBy: 'lines.sku',
        metrics: { units: { sum: 'lines.quantity' }, revenue: { sum: 'lines.amount' } },
        sort: `${by}:desc`,
        limit,
      });
      const skus = groups.map((group): string => group['lines.sku']);
      const known = await documents(PRODUCT).findMany({ filters: { sku: { $in: skus } }, fields: ['sku', 'name'] });
      const products = groups.map(({ 'lines.sku': sku, units, revenue }) => ({
        sku,
        name: known.find((product) => product.sku === sku)?.name ?? null,
        units,
        revenue: money(revenue),
      }));
      return { period, currency, products };
    },

    async getLowStockProducts(documents, { threshold = lowStock, limit }) {
      const { results, pagination } = await documents(PRODUCT).findPage({
        filters: { stock: { $lte: threshold } },
        fields: ['sku', 'name', 'stock'],
        sort: ['stock', 'sku'],
        pageSize: limit,
      });
      return { threshold, total: pagination.total, products: results.map(stockOf) };
    },
  };
}

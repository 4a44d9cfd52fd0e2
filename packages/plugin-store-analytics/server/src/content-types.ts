export const PRODUCT = 'plugin::store-analytics.product';
export const ORDER = 'plugin::store-analytics.order';

export const ORDER_STATES = ['pending', 'paid', 'shipped', 'cancelled', 'refunded'] as const;

const money = { type: 'integer', required: true, min: 0, description: 'In minor units, such as cents.' } as const;

const product = {
  info: { singularName: 'product', pluralName: 'products', displayName: 'Product' },
  attributes: {
    name: { type: 'string', required: true },
    sku: { type: 'string', required: true, unique: true },
    price: money,
    stock: { type: 'integer', required: true, min: 0, default: 0 },
  },
} as const;

/** An order names its product by SKU and holds what was charged, so it outlasts changes to the product. */
const line = {
  info: { displayName: 'Order line' },
  attributes: {
    sku: { type: 'string', required: true },
    quantity: { type: 'integer', required: true, min: 1 },
    amount: { ...money, description: 'For the whole quantity, in minor units.' },
  },
} as const;

const order = {
  info: { singularName: 'order', pluralName: 'orders', displayName: 'Order' },
  attributes: {
    number: { type: 'string', required: true, unique: true },
    placedAt: { type: 'datetime', required: true },
    state: { type: 'enumeration', enum: ORDER_STATES, required: true, default: 'pending' },
    lines: { type: 'component', component: 'store-analytics.line', repeatable: true },
    total: { ...money, description: 'What was charged, shipping included, in minor units.' },
    refunded: { ...money, default: 0, description: 'A partial refund. For a full one, set the state to "refunded".' },
  },
  // This index covers every column that the key figures read, in the order that they group by.
  indexes: [{ columns: ['state', 'placedAt', 'total', 'refunded'] }],
} as const;

export const contentTypes = { product: { schema: product }, order: { schema: order } };
export const components = { 'store-analytics.line': line };

// This types documents(PRODUCT) and documents(ORDER) wherever the plugin is imported.
declare module 'mortise-cms' {
  interface PluginContentTypes {
    [PRODUCT]: typeof product;
    [ORDER]: typeof order;
  }
  interface PluginComponents {
    'store-analytics.line': typeof line;
  }
}

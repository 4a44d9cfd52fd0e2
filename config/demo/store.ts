import type { Core, DocumentInput } from 'mortise-cms';
import { ORDER, PRODUCT } from 'mortise-cms/plugin-store-analytics';

const PRODUCTS = [
  { sku: 'CHISEL-6', name: 'Mortise chisel, 6 mm', price: 4250, stock: 31 },
  { sku: 'SAW-DT', name: 'Dovetail saw', price: 8900, stock: 4 },
  { sku: 'GAUGE-M', name: 'Marking gauge', price: 3490, stock: 18 },
  { sku: 'OIL-500', name: 'Linseed oil, 500 ml', price: 1190, stock: 64 },
  { sku: 'STONE-1K', name: 'Water stone, 1000 grit', price: 3850, stock: 2 },
  { sku: 'MALLET-B', name: 'Beech mallet', price: 2400, stock: 12 },
  { sku: 'PLANE-4', name: 'Smoothing plane No. 4', price: 18900, stock: 0 },
];

const ORDERS = 120;
const DAY_MS = 86_400_000;
const DAYS = 60;
const SHIPPING = 590;
const FREE_SHIPPING_FROM = 10_000;

/** `age` counts back from the newest order. Squares favour some products, as customers do. */
function orderOf(age: number): DocumentInput<typeof ORDER> {
  const picks = new Set(
    [(age * age) % 11, age % 3 === 0 ? age % 7 : 3].map((pick) => PRODUCTS[pick % PRODUCTS.length]!),
  );
  const lines = [...picks].map(({ sku, price }) => {
    const quantity = price < 2000 ? 1 + (age % 3) : 1;
    return { sku, quantity, amount: quantity * price };
  });
  const goods = lines.reduce((sum, { amount }) => sum + amount, 0);
  const progress = age < 2 ? 'pending' : age < 7 ? 'paid' : 'shipped';
  return {
    number: `W-${1000 + ORDERS - age}`,
    placedAt: Date.now() - Math.round(((age + (age % 5) / 5) * DAYS * DAY_MS) / ORDERS),
    state: age % 19 === 9 ? 'cancelled' : age % 29 === 14 ? 'refunded' : progress,
    lines,
    total: goods + (goods < FREE_SHIPPING_FROM ? SHIPPING : 0),
    refunded: age % 23 === 11 ? lines[0]!.amount : 0,
  };
}

export async function seedStore({ documents }: Core.Strapi): Promise<void> {
  for (const data of PRODUCTS) await documents(PRODUCT).create({ data });
  for (let age = ORDERS - 1; age >= 0; age--) await documents(ORDER).create({ data: orderOf(age) });
}

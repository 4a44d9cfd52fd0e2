import { randomInt } from 'node:crypto';
import type { Item, Model, ScalarField, Values } from '../schema/model.ts';
import { SCALARS } from '../schema/scalars.ts';

function defaultOf({ type, attribute }: ScalarField): unknown {
  const given: unknown =
    typeof attribute.default === 'function' ? (attribute.default as () => unknown)() : attribute.default;
  // Strapi's schema editor saves a JSON default as text.
  const value: unknown =
    type === 'json' && typeof given === 'string' && /^\s*[[{]/.test(given) ? JSON.parse(given) : given;
  return value == null || (value === '' && type === 'enumeration') ? undefined : SCALARS[type].read(value);
}

export function defaultsOf(model: Model): Values {
  const values: Values = {};
  for (const field of model.declared) {
    const value = field.kind === 'scalar' && field.type !== 'password' ? defaultOf(field) : undefined;
    if (value !== undefined) values[field.name] = value;
  }
  return values;
}

/** Ids are random, so that the id of a removed item never comes to mean another, and fit GraphQL's and SQL's `int`. */
export function newItem(component: Model, inZone: boolean, taken: Set<number>): Item {
  let id: number;
  do id = randomInt(1, 2 ** 31);
  while (taken.has(id));
  taken.add(id);
  return { id, ...(inZone && { __component: component.uid }), ...defaultsOf(component) };
}

/** Imported ids are unique within one component only, so in a zone an item is known by both. */
export const itemKey = (component: unknown, id: unknown): string =>
  `${typeof component === 'string' ? component : ''} ${Number(id)}`;

/** An item may hold fields that have left its schema. Whoever replaces the item does not mean to erase those. */
export const valuesOfRemovedFields = (component: Model, item: Item | undefined): Values =>
  Object.fromEntries(Object.entries(item ?? {}).filter(([name]) => !component.fields.has(name)));

import { modelOfItem, type Field, type Model, type Values } from '../../content/index.ts';
import { isRecord } from '../../utils/index.ts';
import { targetModels } from './prune-query.ts';

const each = (value: unknown, change: (entry: Values) => unknown): unknown =>
  Array.isArray(value) ? value.map((one) => each(one, change)) : isRecord(value) ? change(value) : value;

function wrapField(field: Field | undefined, value: unknown): unknown {
  if (!field || field.kind === 'scalar') return value;
  if (field.kind === 'component') return each(value, (item) => wrapFields(modelOfItem(field, item), item));
  return { data: toV4Format(targetModels(field)[0], value) };
}

const wrapFields = (model: Model | undefined, values: Values): Values =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [key, wrapField(model?.fields.get(key), value)]));

/** Converts to Strapi 4's shape, with fields under `attributes` and relations under `data`. */
export const toV4Format = (model: Model | undefined, data: unknown): unknown =>
  each(data, ({ id, documentId, ...values }) => ({ id, documentId, attributes: wrapFields(model, values) }));

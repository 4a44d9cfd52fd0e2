// Turns the arguments of a field into the parameters of the document service.
import { errors, isRecord, toArray, type Content } from 'mortise-cms/internal';
import type { Settings } from '../config.ts';
import type { Loose } from '../services/extension.ts';

export interface Window {
  start: number;
  /** There is no limit if this is -1. */
  limit: number;
}

/** Gives the one type that a field leads to, which a zone and a polymorphic relation do not have. */
export function targetOf(field: Content.Field): Content.Model | undefined {
  if (field.kind === 'relation') return field.target;
  if (field.kind === 'localizations') return field.parent;
  return field.kind === 'component' && !field.zone ? field.components[0] : undefined;
}

function toOperators(test: unknown): unknown {
  if (!isRecord(test)) return test;
  const operators: Content.Values = {};
  for (const [name, value] of Object.entries(test))
    operators[name.startsWith('$') ? name : `$${name}`] = name === 'not' ? toOperators(value) : value;
  return operators;
}

export function toFilters(model: Content.Model, given: unknown): Loose {
  if (Array.isArray(given)) return given.map((one) => toFilters(model, one));
  const filters: Content.Filters = {};
  for (const [name, value] of Object.entries(given ?? {})) {
    const field = model.fields.get(name);
    const target = field && targetOf(field);
    if (field) filters[name] = target ? toFilters(target, value) : toOperators(value);
    else if (/^\$?(and|or|not)$/.test(name) && value != null)
      filters[name.replace(/^\$?/, '$')] = toFilters(model, value);
  }
  return filters;
}

/** As in Strapi, numbers are brought into range, and are not refused. */
export function toWindow(pagination: Loose, { defaultLimit, maxLimit }: Settings): Window {
  const { page, pageSize, start, limit } = pagination ?? {};
  if ((page ?? pageSize) != null && (start ?? limit) != null)
    throw new errors.PaginationError('Cannot use both page & offset pagination in the same query');
  const wanted: number = pageSize == null ? (limit ?? defaultLimit) : Math.max(pageSize, 1);
  const size = wanted === -1 ? maxLimit : Math.min(Math.max(wanted, 1), maxLimit === -1 ? Infinity : maxLimit);
  return { start: Math.max(page == null ? (start ?? 0) : (page - 1) * size, 0), limit: size };
}

/** With `settings`, the result has a `start` and a `limit`. Arguments that are null count as left out. */
export function toParams(model: Content.Model, args: Loose, settings?: Settings): Loose {
  const params: Content.Values = settings ? { ...toWindow(args.pagination, settings) } : {};
  for (const [name, value] of Object.entries(args)) {
    if (value == null || name === 'pagination') continue;
    if (name === 'filters') params.filters = toFilters(model, value);
    else if (name !== 'sort') params[name] = value;
    else if (toArray(value).some(Boolean)) params.sort = toArray(value).filter(Boolean);
  }
  return params;
}

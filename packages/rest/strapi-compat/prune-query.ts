import {
  decodeNames,
  LIMITS,
  type ComponentField,
  type Field,
  type Guard,
  type Model,
  type MorphField,
} from '../../content/index.ts';
import { isRecord } from '../../utils/index.ts';
import { canFollow, canReadField, readableTypes } from '../guard.ts';

export type Query = Record<string, unknown>;

export function targetModels(field: Field): readonly Model[] {
  if (field.kind === 'component') return field.components;
  if (field.kind === 'relation') return [field.target];
  return field.kind === 'localizations' ? [field.parent] : [];
}

const isIndex = (key: string): boolean => /^\d+$/.test(key);

/** Leaves out the entries for which `change` gives undefined. */
const mapEntries = (record: Query, change: (key: string, value: unknown) => unknown): Query =>
  Object.fromEntries(
    Object.entries(record)
      .map(([key, value]) => [key, change(key, value)])
      .filter(([, value]) => value !== undefined),
  );

/**
 * Takes names out of a query and keeps its spelling, since an app's code reads the result as it would on Strapi. Safety
 * does not rest on it, because the engine checks what is left. To sanitize, it removes all that is unknown or hidden. To
 * validate, it removes only the populated relations that the caller has no grant for, which Strapi omits silently.
 */
export class QueryPruner {
  readonly mode: 'sanitize' | 'validate';
  readonly #guard: Guard;

  constructor(guard: Guard, mode: QueryPruner['mode']) {
    this.#guard = guard;
    this.mode = mode;
  }

  query(model: Model, query: Query): Query {
    const pruned = { ...query };
    if (query.populate != null) pruned.populate = this.#populate(model, query.populate);
    if (this.mode === 'validate') return pruned;
    if (query.filters != null) pruned.filters = this.#filters([model], query.filters);
    if (query.sort != null) pruned.sort = this.#names(model, query.sort, (inner, sort) => this.#sort(inner, sort));
    if (query.fields != null) pruned.fields = this.#names(model, query.fields, (_, fields) => fields);
    return pruned;
  }

  #keeps(field: Field | undefined): boolean {
    if (this.mode === 'sanitize') return field !== undefined && canReadField(this.#guard, field);
    return field === undefined || field.private || canFollow(this.#guard, field);
  }

  #allowedPart(models: readonly Model[], path: readonly string[]): string[] {
    const [name, ...rest] = path;
    if (name === undefined) return [];
    if (name === '*' || models.length === 0 || path.length > LIMITS.filterDepth) return [...path];
    const fields = models.flatMap((model) => model.fields.get(name) ?? []);
    const kept = fields.filter((field) => this.#keeps(field));
    if (kept.length === 0 && !(fields.length === 0 && this.mode === 'validate')) return [];
    return [name, ...this.#allowedPart(kept.flatMap(targetModels), rest)];
  }

  #allows(model: Model, path: string): boolean {
    const steps = path.trim().split('.');
    return this.#allowedPart([model], steps).length === steps.length;
  }

  /** Prunes `fields` or `sort`, which is text with commas, or a list of such texts and objects. */
  #names(model: Model, value: unknown, ofObject: (model: Model, value: Query) => unknown): unknown {
    if (Array.isArray(value)) return value.map((one) => this.#names(model, one, ofObject)).filter((one) => one !== '');
    if (typeof value !== 'string') return isRecord(value) ? ofObject(model, value) : value;
    const names = value.split(',');
    return names.filter((name) => this.#allows(model, name.split(':')[0]!.trim())).join(',');
  }

  #sort(model: Model, sort: Query, prefix: string = ''): Query {
    return mapEntries(sort, (key, order) => {
      if (isIndex(key)) return order;
      if (!this.#allows(model, prefix + key)) return undefined;
      return isRecord(order) ? this.#sort(model, order, `${prefix}${key}.`) : order;
    });
  }

  #filters(models: readonly Model[], filters: unknown): unknown {
    if (Array.isArray(filters)) return filters.map((one) => this.#filters(models, one));
    if (!isRecord(filters)) return filters;
    // A key whose value is undefined stays, since the filter would match more without it.
    const entries = Object.entries(filters).flatMap(([key, value]) => {
      if (key === '__component' && models[0]?.kind === 'component') return [[key, value]];
      if (key.startsWith('$') || isIndex(key)) return [[key, this.#filters(models, value)]];
      const fields = models.flatMap((model) => model.fields.get(key) ?? []).filter((field) => this.#keeps(field));
      if (fields.length === 0) return [];
      const inner = fields.flatMap(targetModels);
      return [[key, inner.length > 0 ? this.#filters(inner, value) : value]];
    });
    return Object.fromEntries(entries);
  }

  #populate(model: Model, populate: unknown): unknown {
    if (populate === '*' || populate === true) {
      if (this.mode === 'validate') return populate;
      const all: Query = {};
      for (const field of model.fields.values())
        if (field.kind !== 'scalar' && canReadField(this.#guard, field)) all[field.name] = true;
      return all;
    }
    if (Array.isArray(populate))
      return populate.map((one) => this.#populateEntry(model, one)).filter((one) => one !== '');
    if (!isRecord(populate)) return this.#populateEntry(model, populate);
    return mapEntries(populate, (key, options) => {
      if (isIndex(key)) return this.#populateEntry(model, options);
      const field = model.fields.get(key);
      if (!this.#keeps(field)) return undefined;
      if (field?.kind === 'morph') return this.#morph(field, options);
      if (field?.kind === 'component' && field.zone) return this.#zone(field, options);
      return this.#options(field && targetModels(field)[0], options);
    });
  }

  #populateEntry(model: Model, entry: unknown): unknown {
    if (typeof entry !== 'string') return isRecord(entry) ? this.#populate(model, entry) : entry;
    const paths = decodeNames(entry, 'populate').map((path) => this.#allowedPart([model], path.split('.')).join('.'));
    return paths.filter((path) => path !== '').join(',');
  }

  #options(model: Model | undefined, options: unknown): unknown {
    if (model && options === '*') return this.query(model, { populate: '*' });
    return model && isRecord(options) ? this.query(model, options) : options;
  }

  /** Options for all types become options for each that the caller may read, so that a count leaves the others out. */
  #morph(field: MorphField, options: unknown): unknown {
    if (!isRecord(options)) return options;
    const types = readableTypes(this.#guard, field);
    if (isRecord(options.on)) {
      const on = mapEntries(options.on, (uid, inner) =>
        types.has(uid) ? this.#options(types.get(uid), inner) : undefined,
      );
      return { count: options.count, on };
    }
    if (this.mode === 'validate') return options;
    const shared = {
      fields: options.fields,
      populate: typeof options.populate === 'string' ? options.populate : undefined,
    };
    const on = Object.fromEntries([...types].map(([uid, model]) => [uid, this.query(model, shared)]));
    return { count: options.count, on };
  }

  /** Options for a whole zone become options for each component, since one name can be hidden in only some of them. */
  #zone({ components }: ComponentField, options: unknown): unknown {
    if (isRecord(options) && isRecord(options.on)) {
      const on = mapEntries(options.on, (uid, inner) => {
        const component = components.find((model) => model.uid === uid);
        return component || this.mode === 'validate' ? this.#options(component, inner) : undefined;
      });
      return { ...options, on };
    }
    if (this.mode === 'validate' || (options !== '*' && !isRecord(options))) return options;
    return { on: Object.fromEntries(components.map((model) => [model.uid, this.#options(model, options)])) };
  }
}

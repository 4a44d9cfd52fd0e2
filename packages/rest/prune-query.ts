import { LIMITS, type ComponentField, type Field, type Model } from '../content/index.ts';
import { isRecord } from '../utils/index.ts';
import type { Reach } from './audience.ts';

export type Query = Record<string, unknown>;

export function modelsBehind(field: Field): readonly Model[] {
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
 * Takes names out of a query and keeps its spelling. Nothing relies on it for safety: the engine checks what is left.
 * With `keepsMistakes` it takes out only populated relations that the caller has no grant for, which Strapi leaves out
 * of the answer without an error.
 */
export class Pruner {
  readonly #reach: Reach;
  readonly #keepsMistakes: boolean;

  constructor(reach: Reach, keepsMistakes: boolean) {
    this.#reach = reach;
    this.#keepsMistakes = keepsMistakes;
  }

  query(model: Model, query: Query): Query {
    const pruned = { ...query };
    if (query.populate != null) pruned.populate = this.#populate(model, query.populate);
    if (this.#keepsMistakes) return pruned;
    if (query.filters != null) pruned.filters = this.#filters(model, query.filters);
    if (query.sort != null) pruned.sort = this.#names(model, query.sort, (inner, sort) => this.#sort(inner, sort));
    if (query.fields != null) pruned.fields = this.#names(model, query.fields, (_, fields) => fields);
    return pruned;
  }

  #keeps(field: Field | undefined): boolean {
    if (!this.#keepsMistakes) return field !== undefined && this.#reach.shows(field);
    return field === undefined || field.private || this.#reach.follows(field);
  }

  /** The start of a dotted path, as far as it may be followed. */
  #allowedPart(models: readonly Model[], path: readonly string[]): string[] {
    const [name, ...rest] = path;
    if (name === undefined) return [];
    if (name === '*' || models.length === 0 || path.length > LIMITS.filterDepth) return [...path];
    const fields = models.flatMap((model) => model.fields.get(name) ?? []);
    const kept = fields.filter((field) => this.#keeps(field));
    if (kept.length === 0 && !(fields.length === 0 && this.#keepsMistakes)) return [];
    return [name, ...this.#allowedPart(kept.flatMap(modelsBehind), rest)];
  }

  #allows(model: Model, path: string): boolean {
    const steps = path.trim().split('.');
    return this.#allowedPart([model], steps).length === steps.length;
  }

  /** For `fields` and `sort`: text with commas, or a list of such texts and objects. */
  #names(model: Model, value: unknown, ofObject: (model: Model, value: Query) => unknown): unknown {
    if (Array.isArray(value)) return value.map((one) => this.#names(model, one, ofObject)).filter((one) => one !== '');
    if (typeof value !== 'string') return isRecord(value) ? ofObject(model, value) : value;
    const names = value.split(',');
    return names.filter((name) => this.#allows(model, name.split(':')[0]!.trim())).join(',');
  }

  #sort(model: Model, sort: Query, above: string = ''): Query {
    return mapEntries(sort, (key, order) => {
      if (isIndex(key)) return order;
      if (!this.#allows(model, above + key)) return undefined;
      return isRecord(order) ? this.#sort(model, order, `${above}${key}.`) : order;
    });
  }

  #filters(model: Model, filters: unknown): unknown {
    if (Array.isArray(filters)) return filters.map((one) => this.#filters(model, one));
    if (!isRecord(filters)) return filters;
    // A key whose value is undefined stays, since the filter would match more without it.
    const entries = Object.entries(filters).flatMap(([key, value]) => {
      if (key.startsWith('$') || isIndex(key)) return [[key, this.#filters(model, value)]];
      const field = model.fields.get(key);
      if (!field || !this.#keeps(field)) return [];
      const [inner] = modelsBehind(field);
      return [[key, inner ? this.#filters(inner, value) : value]];
    });
    return Object.fromEntries(entries);
  }

  #populate(model: Model, populate: unknown): unknown {
    if (populate === '*' || populate === true) {
      const all: Query = {};
      for (const field of model.fields.values())
        if (field.kind !== 'scalar' && this.#reach.shows(field)) all[field.name] = true;
      return all;
    }
    if (Array.isArray(populate)) return populate.map((one) => this.#listed(model, one)).filter((one) => one !== '');
    if (!isRecord(populate)) return this.#listed(model, populate);
    return mapEntries(populate, (key, options) => {
      if (isIndex(key)) return this.#listed(model, options);
      const field = model.fields.get(key);
      if (!this.#keeps(field)) return undefined;
      if (field?.kind === 'component' && field.zone) return this.#zone(field, options);
      return this.#options(field && modelsBehind(field)[0], options);
    });
  }

  #listed(model: Model, entry: unknown): unknown {
    if (typeof entry !== 'string') return isRecord(entry) ? this.#populate(model, entry) : entry;
    const paths = entry.split(',').map((path) => this.#allowedPart([model], path.trim().split('.')).join('.'));
    return paths.filter((path) => path !== '').join(',');
  }

  #options(model: Model | undefined, options: unknown): unknown {
    if (model && options === '*') return this.query(model, { populate: '*' });
    return model && isRecord(options) ? this.query(model, options) : options;
  }

  /** Options for a whole zone become options for each component, since one name can be hidden in only some of them. */
  #zone({ components }: ComponentField, options: unknown): unknown {
    if (isRecord(options) && isRecord(options.on)) {
      const on = mapEntries(options.on, (uid, inner) => {
        const component = components.find((model) => model.uid === uid);
        return component || this.#keepsMistakes ? this.#options(component, inner) : undefined;
      });
      return { ...options, on };
    }
    if (this.#keepsMistakes || (options !== '*' && !isRecord(options))) return options;
    return { on: Object.fromEntries(components.map((model) => [model.uid, this.#options(model, options)])) };
  }
}

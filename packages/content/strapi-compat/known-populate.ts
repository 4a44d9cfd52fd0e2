import { isRecord } from '../../utils/index.ts';
import type { Field, Model } from '../schema/model.ts';

/** Gives the one model that a field leads to. A dynamic zone or a polymorphic relation has none. */
function modelBehind(field: Field): Model | undefined {
  if (field.kind === 'relation') return field.target;
  return field.kind === 'component' && !field.zone ? field.components[0] : undefined;
}

function isKnownPath(model: Model, [name, ...rest]: string[]): boolean {
  const field = model.fields.get(name!);
  if (!field) return name === '*';
  const next = modelBehind(field);
  return !next || rest.length === 0 || isKnownPath(next, rest);
}

/** Cuts a path such as `a.b.c` before its first unknown name. */
function knownPart(model: Model, path: string): string[] {
  const names = path.split('.');
  while (names.length > 0 && !isKnownPath(model, names)) names.pop();
  return names.length > 0 ? [names.join('.')] : [];
}

/** Strapi's `db.query` passes over names in `populate` that the model lacks, so apps use one list for several models. */
export function knownPopulate(model: Model, populate: unknown): unknown {
  if (Array.isArray(populate))
    return populate.flatMap((path: unknown) => (typeof path === 'string' ? knownPart(model, path) : [path]));
  if (!isRecord(populate)) return populate;
  const entries = Object.entries(populate).flatMap(([name, options]) => {
    const field = model.fields.get(name);
    if (!field) return [];
    const next = modelBehind(field);
    if (!next || !isRecord(options) || !options.populate) return [[name, options]];
    return [[name, { ...options, populate: knownPopulate(next, options.populate) }]];
  });
  return Object.fromEntries(entries);
}

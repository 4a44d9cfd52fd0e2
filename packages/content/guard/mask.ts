import type { Field, Model } from '../schema/model.ts';

/** A set of fields: all of them, or those named, each with the set of its own fields. */
export type Mask = true | ReadonlyMap<string, Mask>;

export const NO_FIELDS: Mask = new Map();

/** What a mask allows inside a field, or undefined if it does not allow the field. System fields are always allowed. */
export const maskOf = (mask: Mask, field: Field): Mask | undefined =>
  mask === true || field.system ? true : mask.get(field.name);

export function allowsPath(mask: Mask, path: readonly Field[]): boolean {
  let inner: Mask | undefined = mask;
  for (const field of path) inner &&= maskOf(inner, field);
  return inner !== undefined;
}

/** Takes dotted paths. "seo" stands for all of its fields, and a mask that leaves nothing out becomes `true`. */
export function buildMask(
  models: readonly Model[],
  allowed: readonly string[] | undefined,
  denied: readonly string[],
): Mask {
  const below = (paths: readonly string[], name: string): string[] =>
    paths.filter((path) => path.startsWith(`${name}.`)).map((path) => path.slice(name.length + 1));
  const lists = (paths: readonly string[], name: string): boolean =>
    paths.includes(name) || paths.includes('*') || paths.includes('**');
  const mask = new Map<string, Mask>();
  const fields = models.flatMap((model) => model.declared);
  for (const field of fields) {
    const { name } = field;
    if (lists(denied, name)) continue;
    const inside = !allowed || lists(allowed, name) ? undefined : below(allowed, name);
    // Components of a zone may use one name for different things, and one entry has to serve them all.
    const inner = fields.flatMap((other) =>
      other.name === name && other.kind === 'component' ? other.components : [],
    );
    if (inner.length === 0) {
      if (!inside) mask.set(name, true);
    } else if (!inside || inside.length > 0) mask.set(name, buildMask(inner, inside, below(denied, name)));
  }
  return fields.every(({ name }) => mask.get(name) === true) ? true : mask;
}

export function union(a: Mask, b: Mask): Mask {
  if (a === true || b === true) return true;
  const united = new Map(a);
  for (const [name, inner] of b) united.set(name, union(united.get(name) ?? NO_FIELDS, inner));
  return united;
}

export function intersect(a: Mask, b: Mask): Mask {
  if (a === true) return b;
  if (b === true) return a;
  return new Map([...a].flatMap(([name, inner]) => (b.has(name) ? [[name, intersect(inner, b.get(name)!)]] : [])));
}

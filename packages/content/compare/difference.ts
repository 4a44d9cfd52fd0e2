// The admin panel bundles the files of this folder, so they import nothing from outside it.

export type Values = Record<string, unknown>;

export interface Difference {
  path: string;
  before: unknown;
  after: unknown;
}

const isObject = (value: unknown): value is Values => typeof value === 'object' && value !== null;

const ownValue = (values: Values, key: string): unknown => (Object.hasOwn(values, key) ? values[key] : undefined);

function deepEqual(a: unknown, b: unknown): boolean {
  if (a === b || !isObject(a) || !isObject(b)) return a === b;
  if (Array.isArray(a) || Array.isArray(b))
    return Array.isArray(a) && Array.isArray(b) && a.length === b.length && a.every((one, i) => deepEqual(one, b[i]));
  // A date has no keys to compare.
  if (typeof a.toJSON === 'function' || typeof b.toJSON === 'function') return JSON.stringify(a) === JSON.stringify(b);
  return (
    Object.keys(a).every((key) => deepEqual(a[key], ownValue(b, key))) &&
    Object.keys(b).every((key) => b[key] === undefined || Object.hasOwn(a, key))
  );
}

/** Compares two values of a field. A field that is missing is the same as one that is null. */
export const sameValue = (a: unknown, b: unknown): boolean => deepEqual(a ?? null, b ?? null);

export const changedFields = <Field extends { name: string }>(
  fields: readonly Field[],
  before: Values | undefined,
  after: Values | undefined,
): Field[] => fields.filter(({ name }) => !sameValue(before?.[name], after?.[name]));

const isEmpty = (value: unknown): boolean => value === null || (Array.isArray(value) && value.length === 0);

/** A path into two values means the same in both if they are the same item, link or file, or lists of one length. */
function areAligned(before: unknown, after: unknown): boolean {
  if (Array.isArray(before) || Array.isArray(after))
    return Array.isArray(before) && Array.isArray(after) && before.length === after.length;
  return isObject(before) && isObject(after) && before.id === after.id && before.documentId === after.documentId;
}

function compare(path: string, before: unknown, after: unknown): Difference[] {
  if (sameValue(before, after)) return [];
  if (!areAligned(before, after)) return [{ path, before, after }];
  const [was, is] = [before as Values, after as Values];
  return Object.keys({ ...was, ...is }).flatMap((key) =>
    compare(`${path}.${key}`, ownValue(was, key) ?? null, ownValue(is, key) ?? null),
  );
}

/** Lists what differs between two states of a document, path by path. A document that does not exist counts as empty. */
export function differenceOf(
  model: { declared: readonly { name: string }[] },
  before: Values = {},
  after: Values = {},
): Difference[] {
  return model.declared.flatMap(({ name }) => {
    const [was, is] = [ownValue(before, name) ?? null, ownValue(after, name) ?? null];
    return isEmpty(was) && isEmpty(is) ? [] : compare(name, was, is);
  });
}

import { distance } from 'fastest-levenshtein';

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date);

export const toArray = <Item>(value: Item | readonly Item[]): readonly Item[] =>
  Array.isArray(value) ? value : [value as Item];

/** Returns the entry for `key`, making and keeping it on first use. */
export function remember<Key, Value extends {}>(
  store: { get(key: Key): Value | undefined; set(key: Key, value: NoInfer<Value>): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  let value = store.get(key);
  if (value === undefined) store.set(key, (value = make()));
  return value;
}

/** Whether a number or a text could be a row's id. */
export const isId = (reference: number | string): boolean => /^\d{1,15}$/.test(String(reference));

/** Turns an invalid id into 0, which matches no row. */
export const toId = (reference: number | string): number => (isId(reference) ? Number(reference) : 0);

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

const LONGEST_COMPARED = 100;

/** Ends a message about an unknown name with the nearest valid name, or else with the choices. */
export function suggest(given: string, valid: readonly string[]): string {
  const typed = given.slice(0, LONGEST_COMPARED).toLowerCase();
  const [nearest] = valid
    .map((name) => ({ name, edits: distance(typed, name.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  if (!nearest) return 'Nothing is valid here.';
  // Any two short names, such as "de" and "en", are only a few edits apart.
  const isNear = nearest.edits <= Math.max(2, typed.length / 3) && nearest.edits < typed.length;
  if (isNear) return `Did you mean "${nearest.name}"?`;
  return `Use one of: ${valid.slice(0, 40).join(', ')}${valid.length > 40 ? ', …' : ''}.`;
}

const NOTHING = {};

/**
 * `{ ...base, ...changes }`, for paths that every request takes. On Node 20 an object that starts as a spread and then
 * gains a key gets a hidden class of its own, which is slow to make, and slows down all code that reads the object.
 */
export const merged = <Base extends object, Changes extends object>(
  base: Base,
  changes: Changes,
): Omit<Base, keyof Changes> & Changes => ({ ...NOTHING, ...base, ...changes });

/** Makes a Markdown list, leaving out lines that are false. */
export const bullets = (...lines: (string | false)[]): string =>
  lines.flatMap((line) => (line ? `- ${line}` : [])).join('\n');

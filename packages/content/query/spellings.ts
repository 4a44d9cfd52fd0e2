// A query may give a list or a `populate` in several ways. These functions bring each to one form, without checking it.
import { errors, isRecord, remember, toArray } from '../../utils/index.ts';

/** A query string gives a long list as an object with numbers for keys. */
export function listOf(value: unknown): readonly unknown[] {
  const keys = isRecord(value) ? Object.keys(value) : [];
  return keys.length > 0 && keys.every((key) => /^\d+$/.test(key)) ? Object.values(value as object) : toArray(value);
}

/** Takes a name, names with commas between them, or a list of either. `param` is for the error message. */
export function decodeNames(value: unknown, param: string): string[] {
  return listOf(value).flatMap((entry) => {
    if (typeof entry !== 'string')
      throw new errors.ValidationError(
        `Invalid ${param}. Give a name, names with commas between them, or a list of names.`,
      );
    return entry.split(',').flatMap((name) => name.trim() || []);
  });
}

/**
 * Gives each field that a `populate` names, with its options. "*" stands for the names that `wildcard` returns. For
 * example, "tags,author.avatar" gives `[['tags', true], ['author', { populate: ['avatar'] }]]`.
 */
export function decodePopulate(populate: unknown, wildcard: () => readonly string[]): [string, unknown][] {
  if (populate == null || populate === false) return [];
  const entries = populate === true ? ['*'] : listOf(populate);
  const texts = entries.filter((entry) => !isRecord(entry));
  const paths = new Map<string, string[]>();
  for (const path of decodeNames(texts, 'populate')) {
    const [head = '', ...rest] = path.split('.');
    for (const name of head === '*' ? wildcard() : [head]) {
      const inner = remember(paths, name, () => []);
      if (rest.length > 0) inner.push(rest.join('.'));
    }
  }
  const listed = [...paths].map(([name, inner]): [string, unknown] => [name, !inner.length || { populate: inner }]);
  return [...listed, ...entries.filter(isRecord).flatMap((entry) => Object.entries(entry))];
}

import { remember } from '../../utils/index.ts';

const isBlank = (part: unknown): boolean => typeof part === 'string' && part.trim() === '';

/** Gives for each shown part the index of the same part among the given ones, if it is still there. */
function matchParts(shown: readonly unknown[], given: readonly unknown[]): (number | undefined)[] {
  const indexes = new Map<string, number[]>();
  for (let index = given.length - 1; index >= 0; index--)
    remember(indexes, JSON.stringify(given[index]), () => []).push(index);
  return shown.map((part) =>
    part === undefined || isBlank(part) ? undefined : indexes.get(JSON.stringify(part))?.pop(),
  );
}

/**
 * A writer never saw the images of deleted files, and so does not mean to remove them. This puts them back among the
 * `given` blocks or lines, unless the text was replaced as a whole. `shown` is what a read made of each `stored` part.
 */
export function keepHidden(
  stored: readonly unknown[],
  shown: readonly unknown[],
  given: readonly unknown[],
): unknown[] {
  const matches = matchParts(shown, given);
  const matched = new Set(matches.filter((index) => index !== undefined));
  const isSameLength = given.length === shown.filter((part) => part !== undefined).length;
  if (matched.size === 0 && !isSameLength) return [...given];

  const parts = [...given];
  const hiddenBefore = new Map<number, unknown[]>();
  let position = 0;
  for (const [index, part] of stored.entries()) {
    const match = matches[index];
    if (match !== undefined) {
      parts[match] = part;
      position = match + 1;
    } else if (shown[index] === undefined) remember(hiddenBefore, position, () => []).push(part);
    else if (position < given.length && !matched.has(position)) position++;
  }
  return [...parts, undefined].flatMap((part, index) => [...(hiddenBefore.get(index) ?? []), part]);
}

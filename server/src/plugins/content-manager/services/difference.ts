import { isDeepStrictEqual } from 'node:util';
import { isRecord, remember, type Content } from 'mortise-cms/internal';
import { bytesOf, type Row } from '../../../shared/result-size.ts';

export type Difference = { path: string; before: unknown; after: unknown } | { path: string; tooLargeToShow: true };

const memberOf = (value: unknown, key: string): unknown =>
  Object.hasOwn(value as Row, key) ? (value as Row)[key] : null;

const isNothing = (value: unknown): boolean => value === null || (Array.isArray(value) && value.length === 0);

/** The same item, link or file, or else the same kind of container, so that a path into it means the same on both sides. */
function areAligned(before: unknown, after: unknown): boolean {
  if (isRecord(before) && isRecord(after)) return before.id === after.id && before.documentId === after.documentId;
  return Array.isArray(before) && Array.isArray(after) && before.length === after.length;
}

function compare(path: string, before: unknown, after: unknown): Difference[] {
  if (isDeepStrictEqual(before, after)) return [];
  if (!areAligned(before, after)) return [{ path, before, after }];
  const keys = new Set([...Object.keys(before as Row), ...Object.keys(after as Row)]);
  return [...keys].flatMap((key) => compare(`${path}.${key}`, memberOf(before, key), memberOf(after, key)));
}

/** What differs between two readings of a document. One that does not exist counts as empty. */
export function differenceOf(model: Content.Model, before: Row = {}, after: Row = {}): Difference[] {
  return model.declared.flatMap(({ name }) => {
    const [was, is] = [memberOf(before, name), memberOf(after, name)];
    return isNothing(was) && isNothing(is) ? [] : compare(name, was, is);
  });
}

/** Of the fields whose changes do not fit in `room` bytes, says only that they change. */
export function abridged(changes: readonly Difference[], room: number): Difference[] {
  const byField = new Map<string, Difference[]>();
  for (const change of changes) remember(byField, change.path.split('.')[0]!, () => []).push(change);
  return [...byField].flatMap(([path, ofField]): Difference[] => {
    const bytes = bytesOf(ofField);
    if (bytes > room) return [{ path, tooLargeToShow: true }];
    room -= bytes;
    return ofField;
  });
}

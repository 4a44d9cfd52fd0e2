import { remember, type Content } from 'mortise-cms/internal';
import { bytesOf } from '../../../shared/result-size.ts';

export type Difference = Content.Difference | { path: string; tooLargeToShow: true };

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

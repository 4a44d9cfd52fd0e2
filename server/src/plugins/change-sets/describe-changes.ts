// Fits a page of a change set's changes into a tool's result.
import { isDeepStrictEqual } from 'node:util';
import type { Content } from 'mortise-cms/internal';
import { slugOf } from '../../shared/content-types.ts';
import { bytesOf } from '../../shared/result-size.ts';
import { abridged } from '../content-manager/tools/results.ts';

type Change = Content.SetChange & { sameAsDraft?: true };

/** This much is reserved for `howToRead`. */
const ADVICE_BYTES = 300;

/** Keeps the leading items that fit in `room` bytes. */
export const fitting = <Item>(items: readonly Item[], room: number): Item[] =>
  items.filter((item) => (room -= bytesOf(item) + 1) >= 0);

function describeChange(change: Change, room: number = Infinity): object {
  const { type, documentId, locale, action, sameAsDraft, difference, alsoPublishes, editedAfterPublish } = change;
  const share = alsoPublishes ? room / 2 : room;
  return {
    type: slugOf(type),
    documentId,
    locale,
    action,
    sameAsDraft,
    difference: abridged(difference, share),
    alsoPublishes: alsoPublishes && abridged(alsoPublishes.difference, share),
    editedAfterPublish,
  };
}

const inFull = (changes: readonly Change[]): object[] => changes.map((change) => describeChange(change));

/** Publishing mostly repeats the difference of the draft, which comes just before it. */
const withoutRepeats = (changes: readonly Change[]): Change[] =>
  changes.map((change, index) => {
    const draft = changes[index - 1];
    const isRepeat =
      change.action === 'publish' &&
      draft?.locale === change.locale &&
      isDeepStrictEqual(draft.difference, change.difference);
    return isRepeat ? { ...change, difference: [], sameAsDraft: true } : change;
  });

/** Each change gets an equal share of the room, and what a small one does not need goes to the larger ones. */
function sharing(changes: readonly Change[], room: number): object[] {
  const described = changes.map((change) => describeChange(change, 0));
  let spare = room - bytesOf(described);
  const bySize = changes
    .map((change, index) => ({ change, index, bytes: bytesOf(describeChange(change)) }))
    .sort((a, b) => a.bytes - b.bytes);
  bySize.forEach(({ change, index, bytes }, done) => {
    const [least, share] = [bytesOf(described[index]), spare / (bySize.length - done)];
    described[index] = describeChange(change, bytes - least <= share ? Infinity : share);
    spare -= bytesOf(described[index]) - least;
  });
  return described;
}

/** Names the leading changes that fit, without their fields. */
function withoutFields(changes: readonly Change[], room: number): object[] {
  const difference = [{ path: '*', tooLargeToShow: true }];
  const named = changes.map((change) => ({
    ...describeChange({ ...change, difference: [] }),
    ...(change.difference.length > 0 && { difference }),
    alsoPublishes: change.alsoPublishes && difference,
  }));
  return fitting(named, room);
}

/** Leaves out repeats, then values, fields and changes, as far as `room` demands, and says how to read what is left out. */
export function describeChanges(
  documents: Content.Review['documents'],
  room: number,
): { howToRead?: string; missingChanges?: number; changes: object[] } {
  const all = inFull(documents.flatMap(({ changes }) => changes));
  if (bytesOf(all) <= room) return { changes: all };
  const byDocument = documents.map(({ changes }) => withoutRepeats(changes));
  const distinct = inFull(byDocument.flat());
  if (bytesOf(distinct) <= room) return { changes: distinct };

  const pageSize = Math.floor(room / Math.max(...byDocument.map((changes) => bytesOf(inFull(changes)))));
  const advice =
    pageSize > 0
      ? `ask for pages with "pageSize": ${pageSize}`
      : `${documents.length > 1 ? 'ask for one "documentId", or ' : ''}read the document with "changeSet"`;
  const shared = sharing(byDocument.flat(), room - ADVICE_BYTES);
  const changes =
    bytesOf(shared) <= room - ADVICE_BYTES ? shared : withoutFields(byDocument.flat(), room - ADVICE_BYTES);
  const missingChanges = distinct.length - changes.length;
  if (missingChanges === 0)
    return { howToRead: `No change is missing. For the values that are tooLargeToShow, ${advice}.`, changes };
  const remedy =
    documents.length > 1
      ? `Start again at page 1 with "pageSize": ${Math.max(pageSize, 1)}`
      : 'Read the document with "changeSet"';
  return {
    howToRead: `The last ${missingChanges} changes of this page did not fit. ${remedy}.`,
    missingChanges,
    changes,
  };
}

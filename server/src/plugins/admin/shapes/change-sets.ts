import type { Content } from 'mortise-cms/internal';
import type { DocumentChange, VersionChange } from './activity.ts';
import type { FieldChange } from './difference.ts';

export type SetState = Content.ChangeSet['state'];

export interface SetVersion extends VersionChange {
  author: string;
  /** These unpublished edits were made outside the set. A merge that publishes makes them live too. */
  alsoPublishes?: FieldChange[];
  /** The set edited these fields after it published the draft. */
  editedAfterPublish?: string[];
}

/** Each side says how it changed the value that the set started from. */
export interface ConflictSide {
  isRemoved: boolean;
  fields: FieldChange[];
}

export interface ShownConflict {
  locale: string | null;
  status: 'draft' | 'published';
  path: string;
  /** This is the path as a person reads it, with items counted from 1. It is empty for the whole document. */
  name: string;
  inSet: ConflictSide;
  onSite: ConflictSide;
  /** Where the value is text, this is the set's, from which a reviewer can write a third. */
  text?: string;
}

export interface SetDocument extends DocumentChange {
  versions: SetVersion[];
  conflicts: ShownConflict[];
  problems: Pick<Content.SetProblem, 'kind' | 'stops' | 'locale' | 'path' | 'message'>[];
}

export interface SetReview extends Pick<Content.Review, 'version' | 'total' | 'counts' | 'readsAll'> {
  documents: SetDocument[];
  pageCount: number;
  types: { uid: string; name: string; count: number }[];
  /** These say which kinds of merge a conflict or a problem would stop. */
  stops: { merge: boolean; publish: boolean };
}

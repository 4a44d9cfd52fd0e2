import type { Difference } from '../../compare/difference.ts';
import type { Guard } from '../../guard/guard.ts';
import type { Status } from '../../query/params.ts';
import type { Model, StoredRow, Values } from '../../schema/model.ts';

export type SetAction = 'create' | 'update' | 'delete' | 'publish' | 'unpublish';

export interface TypeAction {
  uid: string;
  action: SetAction;
}

export interface Author {
  userId: number | null;
  tokenId: number | null;
}

export interface DocumentKey {
  type: string;
  documentId: string;
}

export interface Address extends DocumentKey {
  locale: string | null;
}

/** A link is shown as `{ documentId, locale?, __type? }`. */
export interface Comparison {
  /** These hold the whole value of each field that differs. They are null where there is no document. */
  before: Values | null;
  after: Values | null;
  difference: Difference[];
}

/** A locale of a document has at most two changes: one to its draft, and one to what is published. */
export interface SetChange extends Address, Comparison {
  action: SetAction;
  author: Author;
  /** The draft has these other unpublished edits, which a merge with `publish` makes live too. */
  alsoPublishes?: Comparison;
  /** The set edited these fields after it published the draft, so a plain merge leaves those edits in the draft. */
  editedAfterPublish?: string[];
}

export interface SetConflict extends Address {
  status: Status;
  /** This is "*" where one side removed the document and the other changed it. */
  path: string;
  /** This is the value when the set first changed the document. */
  base: unknown;
  /** This is the value in the set. */
  mine: unknown;
  /** This is the value outside the set today. */
  theirs: unknown;
}

export interface SetProblem extends Address {
  kind: 'invalid' | 'taken' | 'changed-outside';
  /** "publish" stops only a merge with `publish`. */
  stops: 'merge' | 'publish';
  path: string;
  message: string;
}

export interface ReviewedDocument extends DocumentKey {
  changes: SetChange[];
  conflicts: SetConflict[];
  problems: SetProblem[];
}

export interface ReviewOptions {
  guard?: Guard;
  /** The page starts after this many documents. */
  start?: number;
  limit?: number;
  /** These three narrow the page, and not the counts. `blocked` keeps documents with a conflict or a problem. */
  type?: string;
  documentId?: string;
  blocked?: boolean;
}

/** All of it leaves out what the guard may not read. */
export interface Review {
  /** This is the version of the set that was reviewed. */
  version: number;
  /** This changes with each edit outside the set that a merge might publish. */
  outsideVersion: string;
  documents: ReviewedDocument[];
  /** This many documents match the options. */
  total: number;
  counts: Record<
    SetAction | 'documents' | 'changes' | 'conflicts' | 'problems' | 'blocked' | 'editedAfterPublish',
    number
  >;
  /** This is the number of documents by type. */
  types: Record<string, number>;
  /** These are the first conflicts and problems of the whole set. */
  conflicts: SetConflict[];
  problems: SetProblem[];
  /** The guard may read every change. */
  readsAll: boolean;
}

interface ApplyOptions {
  guard?: Guard;
  expectedVersion?: number;
  /** This runs last in the transaction, so what it writes commits with the merge, and it can refuse by throwing. */
  beforeCommit?: (result: MergeResult) => unknown;
}

export interface RevertOptions extends ApplyOptions {
  /** Where a later edit conflicts with the revert, that edit stays and the rest is taken back. */
  skipConflicts?: boolean;
}

export interface MergeOptions extends ApplyOptions {
  /** Also publishes each draft that the set changed. */
  publish?: boolean;
  /** The merge publishes only these outside changes, which `check` gave, whatever has been reviewed since. */
  outsideChanges?: readonly string[];
}

export interface MergeResult {
  callId: string;
  documents: number;
  /** A merge published this many versions whose drafts the set edited afterwards. It is absent if there are none. */
  editedAfterPublish?: number;
  /** A revert with `skipConflicts` left these as they are. */
  skipped?: Omit<SetConflict, 'base' | 'mine' | 'theirs'>[];
  /** It also left others, which are too many to list or which the guard may not read. */
  skippedMore?: true;
}

/** This has a document's stored rows before a set, and as the set leaves them. */
export interface CarriedDocument {
  model: Model;
  documentId: string;
  base: StoredRow[];
  rows: StoredRow[];
  /** For each translation that the set worked on, this has the source's text that it is up to date with. */
  translations?: { locale: string; sourceLocale: string; text: Record<string, unknown> }[];
}

export interface DropOptions extends DocumentKey {
  guard?: Guard;
  /** Without a locale, every change to the document is dropped. */
  locale?: string | null;
  /** "publish" and "unpublish" keep the change to the draft. */
  action?: SetAction;
}

export interface ResolveOptions extends DocumentKey {
  guard?: Guard;
  locale?: string | null;
  /** This is needed only where the draft and the published version have a conflict at the same path. */
  status?: Status;
  /** Without a path, the set only takes in what was changed outside it. */
  path?: string;
  /** Give either the side that wins, or a value. */
  take?: 'mine' | 'theirs';
  value?: unknown;
}

import type { AuditStatus } from 'mortise-cms/internal';
import type { FieldChange } from './difference.ts';
import type { UsedBy } from './uses.ts';

export type EntryStatus = AuditStatus;

export interface Entry {
  id: number;
  at: string;
  via: string;
  kind: string;
  name: string | null;
  outcome: string;
  status: EntryStatus;
  /** This names the permission check that refused the call. */
  step?: string;
  /** Only the entry of an approval has a decision. */
  decision?: string;
  durationMs: number | null;
  tokenId: number | null;
  tokenName?: string;
  user?: string;
  client?: string;
  /** This counts the changed documents. If there is only one, `title` names it. */
  changed: number;
  title?: string;
  /** The call worked in this change set, or on it. */
  changeSet?: SetName;
}

export interface SetName {
  id: number;
  /** This is missing if the admin may not see the set. */
  title?: string;
}

export interface DocumentName {
  uid: string;
  typeName: string;
  documentId: string;
  title: string;
}

export interface VersionChange {
  locale: string | null;
  status: 'draft' | 'published';
  action: string;
  /** A change that came from a change set names who wrote it there. */
  author?: string;
  /** This is the title in the version's own locale. */
  title?: string;
  fields: FieldChange[];
}

export interface DocumentChange extends DocumentName {
  versions: VersionChange[];
}

export interface HeldDocument {
  uid: string;
  typeName: string;
  /** A document that the call would create has none. */
  documentId?: string;
  locale?: string;
  title?: string;
}

/** A content tool's change has `fields` and what follows it. Any other tool's has a `preview`, or nothing. */
export interface HeldChange {
  args: unknown;
  hasHiddenValues: boolean;
  preview?: unknown;
  /** The call would merge or revert this set. */
  changeSet?: SetName;
  fields?: FieldChange[];
  alsoChanges?: (HeldDocument & { action: string; changedFields: string[] })[];
  andMore?: boolean;
  usedBy?: UsedBy;
}

export interface UndoEffect {
  effect: 'remove' | 'bring-back' | 'revert' | 'unpublish' | 'republish';
  locale: string | null;
}

export interface UndoReport {
  undone: (DocumentName & { effects: UndoEffect[] })[];
  skipped: (DocumentName & { reason: string })[];
  /** This counts the documents that need no undo. */
  unchanged: number;
  /** This counts the documents that the admin may not read. */
  hidden: number;
  /** This is the newest revision examined. Passing it on limits an undo to what its preview showed. */
  upTo: number;
  /** The next batch, if there is one, takes this as its `before`. */
  next?: number;
}

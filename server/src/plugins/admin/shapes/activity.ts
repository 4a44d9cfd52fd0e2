export type Outcome = 'ok' | 'error' | 'forbidden' | 'invalid' | 'not_found' | 'unfinished';

export interface Entry {
  id: number;
  at: string;
  via: string;
  kind: string;
  name: string | null;
  outcome: Outcome;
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
}

export interface DocumentName {
  uid: string;
  typeName: string;
  documentId: string;
  title: string;
}

export interface VersionChange extends DocumentName {
  locale: string | null;
  status: 'draft' | 'published';
  action: string;
  before: Record<string, unknown> | null;
  after: Record<string, unknown> | null;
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

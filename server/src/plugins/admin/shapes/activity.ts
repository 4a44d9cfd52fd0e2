export type Outcome = 'ok' | 'error' | 'forbidden' | 'invalid' | 'not_found' | 'unfinished';

export interface Entry {
  id: number;
  at: string;
  via: string;
  kind: string;
  name: string | null;
  outcome: Outcome;
  /** The step of the gate that stopped it. */
  step?: string;
  /** For an admin's answer to a held call. */
  decision?: string;
  durationMs: number | null;
  tokenId: number | null;
  tokenName?: string;
  user?: string;
  client?: string;
  /** How many documents it changed, and what the first is called. */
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
  /** Documents that are already as they were. */
  unchanged: number;
  /** Documents that the admin may not read. */
  hidden: number;
  /** The newest revision that was looked at. Passing it on keeps an undo to what its preview showed. */
  upTo: number;
  /** The `before` of the next batch, if there is one. */
  next?: number;
}

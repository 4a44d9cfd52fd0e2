import type { Actor } from '../utils/index.ts';

/** `unfinished` is a change that is on disk, made by a call that has not ended, or whose server died first. */
export const OUTCOMES = ['ok', 'error', 'forbidden', 'invalid', 'not_found', 'unfinished'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** These are the reasons why a call that did not fail still changed nothing. */
const NOT_APPLIED = ['held', 'dry_run', 'rolled_back', 'unchanged'] as const;
export type NotApplied = (typeof NOT_APPLIED)[number];

/** Each entry has exactly one status, which sums up its `outcome` and `notApplied`. */
export const STATUSES = ['done', ...NOT_APPLIED, 'refused', 'failed', 'unfinished'] as const;
export type AuditStatus = (typeof STATUSES)[number];

export function statusOf({ outcome, notApplied }: Pick<AuditEntry, 'outcome' | 'notApplied'>): AuditStatus {
  if (notApplied) return notApplied;
  if (outcome === 'unfinished') return outcome;
  return outcome === 'ok' ? 'done' : outcome === 'forbidden' ? 'refused' : 'failed';
}

export interface CallReport {
  /** This must equal the `callId` of the call's actor. */
  callId: string;
  /** The call whose handler made this one. */
  parentCallId?: string;
  /** Documents that the handler named, such as those it read. Changes are found without this. */
  documents?: readonly object[];
  /** Default: `mcp`. */
  via?: Actor['via'];
  kind: string;
  name: string;
  outcome: Exclude<Outcome, 'unfinished'>;
  notApplied?: NotApplied;
  /** Milliseconds since the epoch. */
  startedAt: number;
  durationMs: number;
  userId?: number;
  tokenId?: number;
  tokenName?: string;
  endpoint?: string;
  client?: string;
  /** The arguments are capped and redacted when they are recorded. */
  args?: unknown;
  step?: string;
  /** The caller was told this. */
  message?: string;
  /** The caller may not have seen this error. */
  error?: unknown;
  errorId?: string;
  detail?: unknown;
}

export interface DocumentChange {
  uid: string;
  documentId: string;
  locale: string | null;
  action: string;
}

export type EntryDetails = Pick<
  CallReport,
  'parentCallId' | 'tokenName' | 'endpoint' | 'client' | 'args' | 'step' | 'message' | 'errorId' | 'detail'
> & { error?: string; named?: unknown };

export interface AuditEntry extends EntryDetails {
  id: number;
  at: string;
  via: Actor['via'];
  /** A call's kind, or `change` for a write that belongs to no finished call. */
  kind: string;
  name: string | null;
  outcome: Outcome;
  notApplied?: NotApplied;
  durationMs: number | null;
  userId: number | null;
  tokenId: number | null;
  /** This is set when the call changed content, whose revisions carry it too, or made other calls. */
  callId: string | null;
  documents: DocumentChange[];
}

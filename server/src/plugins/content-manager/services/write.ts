import type { Content } from 'mortise-cms/internal';
import type { Desk } from './desk.ts';
import type { DocumentReply } from './presenting.ts';

/** A change that is ready to be made, rehearsed, or made once for a key. */
export interface Write {
  desk: Desk;
  /** Undefined for a document that does not exist yet. */
  documentId: string | undefined;
  locale: string | undefined;
  /** The version that it changes. */
  changes: Content.Status;
  /** The version that its reply shows, if any. */
  shows: Content.Status | undefined;
  /** It may run again after a deadlock, so it must not change its arguments. `richText` overrides the caller's. */
  run(richText?: 'blocks'): Promise<DocumentReply>;
}

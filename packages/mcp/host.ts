import type { Authenticator, Caller } from '../access/index.ts';
import type { Database } from '../database/index.ts';
import type { Logger } from '../utils/index.ts';
import type { McpApp, McpCallRecord, McpDocumentRef, McpDocuments, McpInstructionsContext } from './types/index.ts';

type Essentials = 'callId' | 'via' | 'name' | 'outcome' | 'startedAt' | 'durationMs';
type AuditReport = Pick<McpCallRecord, Essentials> & Partial<Omit<McpCallRecord, 'kind'>> & { kind: string };

/** A change to a document. `shownTo` gives what a caller may know of it, if anything. */
export interface DocumentChange extends McpDocumentRef {
  /** It follows from the caller's edit of a relation in another document. */
  isKnockOn: boolean;
  shownTo(caller: Caller): object | undefined;
}

/** What this package needs of the program around it. */
export interface McpHost {
  readonly strapi: McpApp;
  readonly version: string;
  readonly db: Database;
  readonly log: Logger;
  readonly access: Authenticator;
  readonly config: McpInstructionsContext['config'];
  /** The plugin, or "app", whose register hook is running. Undefined outside the register phase. */
  registering(): string | undefined;
  /** Whether an owner of capabilities is one of Mortise's own plugins. */
  isBuiltIn(owner: string): boolean;
  isAction(action: string): boolean;
  readonly publicDir: string;
  documentsFor(caller: Caller): McpDocuments;
  /** Gets every call when it ends, refused ones too, and every decision on a held call. */
  audit(report: AuditReport): void;
  /** Listeners run in the current transaction, so that a webhook is queued with the change. It never rejects. */
  emit(event: string, payload: unknown): Promise<void>;
}

/** Runs an app's hook without waiting for it. Its failure is only logged. */
export function notify(log: Logger, hook: string, run: () => unknown): void {
  const report = (error: unknown): void => log.error(`The MCP hook ${hook} failed`, error);
  try {
    const outcome = run();
    if (outcome) Promise.resolve(outcome).catch(report);
  } catch (error) {
    report(error);
  }
}

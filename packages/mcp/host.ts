import type { Authenticator, Caller } from '../access/index.ts';
import type { Database, Jobs } from '../database/index.ts';
import type { Logger } from '../utils/index.ts';
import type { McpApp, McpCallRecord, McpDocumentRef, McpDocuments, McpInstructionsContext } from './types/index.ts';

type Essentials = 'callId' | 'via' | 'name' | 'outcome' | 'startedAt' | 'durationMs';
type AuditReport = Pick<McpCallRecord, Essentials> & Partial<Omit<McpCallRecord, 'kind'>> & { kind: string };

/** `shownTo` returns what a caller may know about the change, if anything. */
export interface DocumentChange extends McpDocumentRef {
  /** This is true when the change follows from an edit of a relation in another document. */
  isIndirect: boolean;
  shownTo(caller: Caller): object | undefined;
}

/** The host provides these services to this package. */
export interface McpHost {
  readonly strapi: McpApp;
  readonly version: string;
  readonly db: Database;
  readonly jobs: Jobs;
  readonly log: Logger;
  readonly access: Authenticator;
  readonly config: McpInstructionsContext['config'];
  /** Names the plugin, or "app", whose register hook is running, if any. */
  registering(): string | undefined;
  isBuiltIn(owner: string): boolean;
  isAction(action: string): boolean;
  readonly publicDir: string;
  documentsFor(caller: Caller): McpDocuments;
  /** Gets every call when it ends, refused ones too, and every decision on a held call. */
  audit(report: AuditReport): void;
  /** Listeners run in the current transaction, so that a webhook is queued with the change. It never rejects. */
  emit(event: string, payload: unknown, options?: { isStored: boolean }): Promise<void>;
  /** Stores an event's webhook messages in the current transaction, in place of the unsent ones with the same key. */
  storeWebhook(event: string, payload: object, options: { key: string; at?: number }): Promise<void>;
  withdrawWebhook(event: string, key: string): Promise<void>;
}

/** Runs an app's hook without waiting for it. Its failure is only logged. */
export function runAppHook(log: Logger, hook: string, run: () => unknown): void {
  const report = (error: unknown): void => log.error(`The MCP hook ${hook} failed`, error);
  try {
    const outcome = run();
    if (outcome) Promise.resolve(outcome).catch(report);
  } catch (error) {
    report(error);
  }
}

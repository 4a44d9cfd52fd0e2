import type { Caller } from '../../access/index.ts';
import type { Database } from '../../database/index.ts';
import { remember } from '../../utils/index.ts';
import type { DocumentChange } from '../host.ts';
import type { McpCallRecord } from '../types/index.ts';

export interface WrittenCall {
  tool: string;
  documents?: object[];
}

interface LoggedCall {
  record: McpCallRecord;
  changes: Set<DocumentChange>;
  hasSucceeded: boolean;
}

/** Records what the calls of one script have written, for its report and the audit trail. */
export class ScriptLog {
  readonly isTransactional: boolean;
  readonly holds = new Set<string>();
  /** The last write that was staged went into this change set. */
  changeSet: number | undefined;
  readonly #db: Database;
  readonly #entries = new Map<McpCallRecord, LoggedCall>();
  readonly #unreported = new Map<McpCallRecord, () => void>();
  #result: 'committed' | 'rolledBack' | undefined;

  constructor(db: Database, isTransactional: boolean) {
    this.#db = db;
    this.isTransactional = isTransactional;
  }

  /** Call it inside the change's transaction. */
  noteChange(record: McpCallRecord, change: DocumentChange): void {
    const { changes } = this.#entry(record);
    changes.add(change);
    this.#db.current?.onRollback.push(() => changes.delete(change));
  }

  /** In a transaction the report waits, so that the audit entry can say whether the call was undone. */
  recordCall(record: McpCallRecord, mayHaveWritten: boolean, report: () => void): void {
    if (mayHaveWritten && record.outcome === 'ok') this.#entry(record).hasSucceeded = true;
    this.#unreported.set(record, report);
    if (!this.isTransactional || this.#result) this.#report();
  }

  /** Call it outside the transaction, once that has ended. */
  close(result: 'committed' | 'rolledBack'): void {
    this.#result = result;
    this.#report();
  }

  /** Forgets an attempt that was rolled back and will run again. */
  restart(): void {
    this.#entries.clear();
    this.#unreported.clear();
  }

  written(caller: Caller): WrittenCall[] {
    const entries = [...this.#entries.values()].filter(({ changes, hasSucceeded }) => hasSucceeded || changes.size > 0);
    return entries.map(({ record, changes }) => {
      const documents = [...changes].flatMap((change) => change.shownTo(caller) ?? []);
      return { tool: record.name, ...(documents.length > 0 && { documents }) };
    });
  }

  #entry(record: McpCallRecord): LoggedCall {
    return remember(this.#entries, record, () => ({ record, changes: new Set(), hasSucceeded: false }));
  }

  #report(): void {
    for (const [record, report] of this.#unreported) {
      if (this.#result === 'rolledBack') record.detail = { ...record.detail, rolledBack: true };
      if (this.#result === 'rolledBack' && record.outcome === 'ok') record.notApplied ??= 'rolled_back';
      // The rolled-back transaction refuses statements, so the report runs outside it.
      if (this.#result) this.#db.detached(report);
      else report();
    }
    this.#unreported.clear();
  }
}

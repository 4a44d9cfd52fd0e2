import type { McpCallRecord } from '../types/index.ts';

/** Sums up the calls that one call has made, so that a gateway which passed on a held call or a dry run is logged as one. */
export class NestedCalls {
  #isLastHeld = false;
  #hasDryRun = false;
  #mayHaveWritten = false;

  add({ notApplied }: McpCallRecord, mayHaveWritten: boolean): void {
    this.#isLastHeld = notApplied === 'held';
    this.#hasDryRun ||= notApplied === 'dry_run';
    this.#mayHaveWritten ||= mayHaveWritten && notApplied === undefined;
  }

  notApplied(hasFinished: boolean): McpCallRecord['notApplied'] {
    if (!hasFinished) return this.#isLastHeld ? 'held' : undefined;
    return this.#hasDryRun && !this.#mayHaveWritten ? 'dry_run' : undefined;
  }
}

import type { Database } from '../database.ts';
import type { SqlValue } from '../driver.ts';
import { DAY_MS, errors, messageOf, outsideChangeSet, redactText, runAs, SECOND_MS } from '../../utils/index.ts';
import type { Definition } from './definitions.ts';
import { groupOf, nameOf, toJson, toShortText, type JobRow } from './table.ts';
import type { RunningJob } from './types.ts';

/** A claim lasts this long unless its node renews it. */
export const LEASE_MS = 8 * SECOND_MS;
/** A job that ends its process each time must not do so for ever. */
const MAX_STALLS = 10;
export const SERVER_STOPPED = 'The server stopped while the job was running.';

/** Runs a job that this node has claimed. Each write tests the claim, so a node that has lost it changes nothing. */
export class Attempt {
  readonly row: JobRow;
  /** This is the progress as JSON, which the worker stores about once a second. */
  progress: string | null;
  storedProgress: string | null;
  renewedAt: number = Date.now();
  failure: { cause: unknown } | undefined;
  readonly #db: Database;
  readonly #definition: Definition;
  readonly #controller = new AbortController();

  constructor(db: Database, definition: Definition, row: JobRow) {
    this.#db = db;
    this.#definition = definition;
    this.row = row;
    this.progress = this.storedProgress = row.progress;
  }

  /** Tells the job to stop, since it is no longer this node's. */
  abandon(): void {
    this.#controller.abort(new errors.ConflictError('The job was cancelled, or another server has taken it over.'));
  }

  interrupt(): void {
    this.#controller.abort(new errors.UnavailableError('The server is stopping. The job will go on when one runs.'));
  }

  /** Resolves once the outcome is stored. */
  async run(): Promise<void> {
    const { row } = this;
    if (row.stalls > (this.#definition.resumes ? MAX_STALLS : 0))
      return this.#finish('failed', { error: SERVER_STOPPED });
    let output: string;
    try {
      const actor = { via: 'code', name: nameOf(row.queue) } as const;
      output = toJson(await runAs(actor, () => this.#definition.run(this.#context())), 'output');
    } catch (error) {
      this.failure = { cause: error };
      return this.#controller.signal.aborted ? this.release() : this.#fail(error);
    }
    return this.#finish('done', { output, error: null });
  }

  /** Hands the job back, so that any node can go on with it at once. */
  async release(): Promise<void> {
    if (this.#definition.resumes) await this.#update({ state: 'waiting', claim: null, due_at: Date.now() });
    else await this.#finish('failed', { error: SERVER_STOPPED });
  }

  #context(): RunningJob {
    const { id, queue, input, checkpoint, attempts, failures } = this.row;
    const { signal } = this.#controller;
    return {
      id,
      group: groupOf(queue),
      input: JSON.parse(input),
      attempt: attempts,
      isLastAttempt: failures >= this.#definition.retryAfter.length,
      checkpoint: checkpoint === null ? undefined : JSON.parse(checkpoint),
      signal,
      progress: (done, total, message) => {
        this.progress = JSON.stringify({
          done: Number(done) || 0,
          total: Number(total) || undefined,
          message: message && toShortText(String(message)),
        });
      },
      saveCheckpoint: async (value) => {
        const changes = { checkpoint: toJson(value, 'checkpoint'), stalls: 0, due_at: Date.now() + LEASE_MS };
        if (!(await outsideChangeSet(() => this.#update(changes)))) this.abandon();
        signal.throwIfAborted();
      },
    };
  }

  async #fail(cause: unknown): Promise<void> {
    const { id, queue, failures, attempts, title } = this.row;
    const { log } = this.#db;
    const error = toShortText(redactText(messageOf(cause)));
    const delay = this.#definition.retryAfter[failures];
    const label = [
      this.#definition.title ?? nameOf(queue),
      title && `"${title}"`,
      groupOf(queue) && `for ${groupOf(queue)}`,
    ];
    const failure = `${label.filter(Boolean).join(' ')} failed on attempt ${attempts} of job ${id}`;
    if (delay === undefined) {
      log.error(`${failure}, and will not be tried again`, cause);
      return this.#finish('failed', { error });
    }
    log.warn(`${failure}: ${error}`);
    await this.#update({ state: 'waiting', claim: null, due_at: Date.now() + delay, failures: failures + 1, error });
  }

  async #finish(state: 'done' | 'failed', outcome: Record<string, SqlValue>): Promise<void> {
    const { every, keepDays } = this.#definition;
    const next =
      every === undefined
        ? { state, due_at: null, expires_at: Math.round(Date.now() + keepDays * DAY_MS) }
        : { state: 'waiting', due_at: Date.now() + every, failures: 0, stalls: 0, attempts: 0 };
    await this.#update({ claim: null, checkpoint: state === 'done' ? null : undefined, ...next, ...outcome });
  }

  async #update(changes: Record<string, SqlValue | undefined>): Promise<boolean> {
    const all = { progress: this.progress, updated_at: Date.now(), ...changes };
    const entries = Object.entries(all).filter(([, value]) => value !== undefined);
    const rows = await this.#db.write(
      `update mortise_jobs set ${entries.map(([column]) => `${column} = ?`).join(', ')} where id = ? and claim = ? returning id`,
      [...entries.map(([, value]) => value), this.row.id, this.row.claim],
    );
    return rows.length > 0;
  }
}

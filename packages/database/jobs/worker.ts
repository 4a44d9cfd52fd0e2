import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../database.ts';
import { repeat, SECOND_MS, type Repeating } from '../../utils/index.ts';
import { Attempt } from './attempt.ts';
import { claimJobs, renewClaims } from './claims.ts';
import type { Definition, Definitions } from './definitions.ts';
import { distinctQueues, groupOf, nameOf } from './table.ts';

const POLL_MS = SECOND_MS;
/** A server that stops waits this long for its jobs, and then hands them back. */
const STOP_WAIT_MS = 10 * SECOND_MS;

const NEXT_DUE = `${distinctQueues('due_at is not null')}
  select queue, (select min(due_at) from mortise_jobs j where j.queue = queues.queue and due_at is not null) as due
  from queues where queue is not null`;

/** Holds what this node is doing for one queue. Queues share no slots, so none can starve another. */
interface Lane {
  running: Map<Attempt, Promise<void>>;
  mayHaveMore: boolean;
  claiming?: Promise<void>;
}

/** Claims the jobs that are due and runs them. While there are none, it costs one small read a second. */
export class Worker {
  readonly #db: Database;
  readonly #definitions: Definitions;
  readonly #lanes = new Map<string, Lane>();
  readonly #batches = new Map<string, Promise<void>>();
  readonly #stopping = new AbortController();
  readonly #loops: Repeating[];
  /** A job must not inherit the actor, request or change set of the call that woke the worker. */
  readonly #inOwnContext = AsyncLocalStorage.snapshot();

  constructor(db: Database, definitions: Definitions) {
    this.#db = db;
    this.#definitions = definitions;
    this.#loops = [
      repeat(db.log, 'Looking for jobs', POLL_MS, () => this.#poll()),
      repeat(db.log, 'Renewing the claims on jobs', POLL_MS, () => renewClaims(db, this.#attempts())),
    ];
  }

  /** Says that a queue may have a job that is due. */
  wake(queue: string): void {
    const definition = this.#definitions.single.get(nameOf(queue));
    if (!definition || this.#stopping.signal.aborted) return;
    const lane: Lane = this.#lanes.get(queue) ?? { running: new Map(), mayHaveMore: true };
    this.#lanes.set(queue, lane);
    lane.mayHaveMore = true;
    this.#advance(queue, lane, definition);
  }

  abandon(id: number): void {
    for (const attempt of this.#attempts()) if (attempt.row.id === id) attempt.abandon();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all([...this.#lanes.values()].flatMap(({ claiming }) => claiming ?? []));
    for (const attempt of this.#attempts()) attempt.interrupt();
    const work = [
      ...this.#batches.values(),
      ...[...this.#lanes.values()].flatMap(({ running }) => [...running.values()]),
    ];
    await Promise.race([Promise.all(work), sleep(STOP_WAIT_MS, undefined, { ref: false })]);
    await Promise.all(this.#loops.map((loop) => loop.stop()));
    await Promise.all(this.#attempts().map((attempt) => attempt.release()));
  }

  #attempts(): Attempt[] {
    return [...this.#lanes.values()].flatMap(({ running }) => [...running.keys()]);
  }

  async #poll(): Promise<void> {
    for (const { queue, due } of await this.#db.select<{ queue: string; due: number }>(NEXT_DUE)) {
      const wait = due - Date.now();
      if (this.#definitions.batched.has(nameOf(queue))) this.#runBatch(nameOf(queue));
      else if (wait <= 0) this.wake(queue);
      else if (wait < POLL_MS) setTimeout(() => this.wake(queue), wait + 1).unref();
    }
  }

  #runBatch(name: string): void {
    const { signal } = this.#stopping;
    if (signal.aborted || this.#batches.has(name)) return;
    const batch = this.#definitions.batched.get(name)!(signal);
    const settled = batch.catch((error: unknown) => this.#db.log.warn(`The jobs "${name}" failed`, error));
    this.#batches.set(
      name,
      settled.finally(() => this.#batches.delete(name)),
    );
  }

  /** Fills a lane's free slots, with one claim at a time, and forgets a lane that has nothing to do. */
  #advance(queue: string, lane: Lane, definition: Definition): void {
    if (lane.claiming || lane.running.size >= definition.concurrency) return;
    if (!lane.mayHaveMore || this.#stopping.signal.aborted) {
      if (lane.running.size === 0) this.#lanes.delete(queue);
      return;
    }
    lane.mayHaveMore = false;
    lane.claiming = this.#inOwnContext(() =>
      this.#claim(queue, lane, definition)
        .catch((error: unknown) => this.#db.log.warn(`Claiming jobs of "${nameOf(queue)}" failed`, error))
        .finally(() => {
          lane.claiming = undefined;
          this.#advance(queue, lane, definition);
        }),
    );
  }

  async #claim(queue: string, lane: Lane, definition: Definition): Promise<void> {
    const db = this.#db;
    if (await definition.isPaused?.(groupOf(queue))) return;
    const count = definition.concurrency - lane.running.size;
    // A job that still runs here is left out, although a long transaction may have kept its lease from being renewed.
    const own = db.dialect.list([...lane.running.keys()].map(({ row }) => row.id));
    const due = `select id from mortise_jobs where queue = ? and due_at <= ? and not (${db.dialect.inList('id')})
      order by due_at, id limit ?`;
    if ((await db.select(due, [queue, Date.now(), own, 1])).length === 0) return;
    const rows = await claimJobs(db, due, (now) => [queue, now, own, count]);
    if (rows.length === count) lane.mayHaveMore = true;
    for (const row of rows.sort((a, b) => a.id - b.id)) {
      const attempt = new Attempt(db, definition, row);
      const ended = attempt
        .run()
        .catch((error: unknown) => db.log.warn(`Storing the outcome of job ${row.id} failed`, error))
        .finally(() => {
          lane.running.delete(attempt);
          this.#advance(queue, lane, definition);
        });
      lane.running.set(attempt, ended);
    }
  }
}

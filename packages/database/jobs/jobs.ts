import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../database.ts';
import type { SqlValue } from '../driver.ts';
import {
  currentChangeSet,
  errors,
  MINUTE_MS,
  outsideChangeSet,
  repeat,
  suggest,
  toArray,
  toId,
  type Repeating,
} from '../../utils/index.ts';
import { Batches } from './batches.ts';
import { Definitions } from './definitions.ts';
import { ERASED, prepareErasure, type ErasedDocument } from './erase.ts';
import { pruneJobs } from './prune.ts';
import { ensureRepeating, hasten, runRepeating } from './repeating.ts';
import { queueOf, SUMMARY_COLUMNS, toJob, toJson, toShortText, toSummary, type JobRow } from './table.ts';
import type {
  BatchRunner,
  EnqueueOptions,
  Job,
  JobDefinition,
  JobFilter,
  JobPage,
  JobSummary,
  RunningJob,
} from './types.ts';
import { JOB_STATES } from './types.ts';
import { Worker } from './worker.ts';

const MAX_LIST = 1000;
const FIRST_LOOK_MS = 10;
const LONGEST_LOOK_MS = 500;
const MAX_KEY_LENGTH = 500;

/** Finished and unfinished jobs have an index each, so a query reads each half that its filter can reach. */
function halvesOf({ state = JOB_STATES }: JobFilter): string[] {
  const halves = toArray(state).map(
    (each) => `due_at is ${each === 'waiting' || each === 'running' ? 'not null' : 'null'}`,
  );
  return halves.length > 0 ? [...new Set(halves)] : ['false'];
}

/** `strapi.jobs` is the queue of background work, which all nodes share. Every write joins the caller's transaction. */
export class Jobs {
  readonly #db: Database;
  readonly #definitions = new Definitions();
  #worker: Worker | undefined;
  #pruning: Repeating | undefined;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Says how jobs of this name run, and gives a function that takes the definition back. */
  define<Input = unknown, Checkpoint = unknown>(
    name: string,
    definition: JobDefinition<Input, Checkpoint>,
  ): () => void {
    this.#definitions.add(name, definition as JobDefinition);
    if (this.#worker && definition.every) this.#db.afterCommit(() => ensureRepeating(this.#db, name));
    return () => void this.#definitions.single.delete(name);
  }

  /** Adds a job and gives its id. In a dry run or a change set, the job is never stored. */
  async enqueue(name: string, input?: unknown, options: EnqueueOptions = {}): Promise<number> {
    const { single } = this.#definitions;
    // A job gives null for a key or title that it lacks, and all such jobs must not share the key "null".
    const [at, key, group] = [options.at, options.key ?? undefined, options.group ?? ''];
    if (!single.has(name))
      throw new errors.ValidationError(`Call jobs.define() for "${name}" first. ${suggest(name, [...single.keys()])}`);
    const dueAt = new Date(at ?? Date.now()).getTime();
    if (Number.isNaN(dueAt)) throw new errors.ValidationError(`The job's "at" must be a date. It got "${String(at)}".`);
    if (`${key ?? ''}`.length > MAX_KEY_LENGTH || `${group}`.length > MAX_KEY_LENGTH)
      throw new errors.ValidationError(`A job's key and group may have at most ${MAX_KEY_LENGTH} characters each.`);
    const store = (): Promise<number> => this.#store(name, toJson(input, 'input'), dueAt, { ...options, key, group });
    const id = await this.#change(key === undefined ? store : () => this.#db.transaction(store, { short: true }));
    if (this.#worker && dueAt <= Date.now()) this.#db.afterCommit(() => this.#worker?.wake(queueOf(name, group)));
    return id;
  }

  async get<Input = unknown, Output = unknown>(id: number | string): Promise<Job<Input, Output> | null> {
    const [row] = await this.#db.select<JobRow>(`select * from mortise_jobs where id = ? and state <> 'batched'`, [
      toId(id),
    ]);
    return row ? (toJob(row) as Job<Input, Output>) : null;
  }

  /** Gives a job once it has finished, or as it is when the time is up or the signal aborts. */
  async waitFor<Input = unknown, Output = unknown>(
    id: number | string,
    { timeout = MINUTE_MS, signal }: { timeout?: number; signal?: AbortSignal } = {},
  ): Promise<Job<Input, Output> | null> {
    const db = this.#db;
    // Inside a transaction nothing would change, and on SQLite the job could not even write.
    const deadline = db.inTransaction() ? 0 : Date.now() + timeout;
    for (
      let pause = FIRST_LOOK_MS;
      Date.now() < deadline && !signal?.aborted;
      pause = Math.min(2 * pause, LONGEST_LOOK_MS)
    ) {
      if ((await db.select('select 1 from mortise_jobs where id = ? and due_at is not null', [toId(id)])).length === 0)
        break;
      await sleep(Math.min(pause, deadline - Date.now()));
    }
    return this.get(id);
  }

  /** Lists jobs, the newest first. */
  async list({ before = Number.MAX_SAFE_INTEGER, limit = 100, ...filter }: JobPage = {}): Promise<JobSummary[]> {
    const { sql, params } = this.#where(filter);
    const count = Math.max(0, Math.min(Math.trunc(limit) || 0, MAX_LIST));
    const halves = halvesOf(filter).map(
      (half) =>
        `select * from (select ${SUMMARY_COLUMNS} from mortise_jobs where ${half} and ${sql} and id < ? order by id desc limit ?) half`,
    );
    const rows = await this.#db.select<JobRow>(`${halves.join(' union all ')} order by id desc limit ?`, [
      ...halves.flatMap(() => [...params, toId(before) || Number.MAX_SAFE_INTEGER, count]),
      count,
    ]);
    return rows.map(toSummary);
  }

  async count(filter: JobFilter = {}): Promise<number> {
    const { sql, params } = this.#where(filter);
    const halves = halvesOf(filter).map((half) => `(select count(*) from mortise_jobs where ${half} and ${sql})`);
    const [row] = await this.#db.select<{ count: number }>(
      `select ${halves.join(' + ')} as count`,
      halves.flatMap(() => params),
    );
    return row!.count;
  }

  /** Cancels a job, or all that match a filter, unless they have finished. Gives whether there was any. */
  async cancel(which: number | string | (JobFilter & { name: string })): Promise<boolean> {
    const db = this.#db;
    const { sql, params } = this.#whereOne(which);
    const name = typeof which === 'object' ? which.name : ((await this.get(which))?.name ?? '');
    const rows = await this.#write(
      `update mortise_jobs set state = 'cancelled', due_at = null, claim = null, expires_at = ?, updated_at = ?
       where due_at is not null and ${sql} returning id`,
      [this.#definitions.expiryOf(name), Date.now(), ...params],
    );
    db.afterCommit(() => rows.forEach(({ id }) => this.#worker?.abandon(id)));
    return rows.length > 0;
  }

  /** Starts a job that failed or was cancelled again, from its checkpoint. One that waits for a retry starts now. */
  async retry(id: number | string): Promise<boolean> {
    const [row] = await this.#write(
      `update mortise_jobs set state = 'waiting', due_at = ?, updated_at = ?, expires_at = null, failures = 0, stalls = 0
       where id = ? and (state in ('failed', 'cancelled') or (state = 'waiting' and error is not null))
         and coalesce(error, '') <> ? returning queue`,
      [Date.now(), Date.now(), toId(id), ERASED],
    );
    if (row) this.#db.afterCommit(() => this.#worker?.wake(row.queue));
    return row !== undefined;
  }

  /** Deletes a job, or all that match a filter, in whatever state they are. */
  async remove(which: number | string | (JobFilter & { name: string })): Promise<void> {
    const { sql, params } = this.#whereOne(which);
    for (const half of halvesOf({})) await this.#write(`delete from mortise_jobs where ${half} and ${sql}`, params);
  }

  /** @internal Gives what an unfinished, failed or cancelled job saved last. */
  async checkpointOf<Checkpoint>(id: number): Promise<Checkpoint | null> {
    const [row] = await this.#db.select<JobRow>('select checkpoint from mortise_jobs where id = ?', [id]);
    return JSON.parse(row?.checkpoint ?? 'null') as Checkpoint | null;
  }

  /** @internal Stores how far an attempt had come when it was cancelled, which `saveCheckpoint` refuses by then. */
  async saveLastCheckpoint({ id, attempt }: RunningJob, value: unknown): Promise<void> {
    await this.#write(
      `update mortise_jobs set checkpoint = ?
       where id = ? and state = 'cancelled' and attempts = ? and coalesce(error, '') <> ? returning id`,
      [toJson(value, 'checkpoint'), id, attempt, ERASED],
    );
  }

  /** @internal */
  get definitions(): ReadonlyMap<string, JobDefinition> {
    return this.#definitions.single;
  }

  /** @internal */
  defineBatched(name: string, run: BatchRunner): Batches {
    this.#definitions.batched.set(name, run);
    return new Batches(this.#db, name);
  }

  /** @internal */
  prepareErasure(erased: ErasedDocument): Promise<() => Promise<void>> {
    return prepareErasure(this.#db, this.#definitions, erased);
  }

  /** @internal Only a server calls this, so a command adds jobs and runs none. */
  start(): void {
    const db = this.#db;
    if (this.#worker) return;
    const worker = (this.#worker = new Worker(db, this.#definitions));
    const started = new Set<string>();
    this.#pruning = repeat(db.log, 'Removing old jobs', MINUTE_MS, async () => {
      for (const [name, { every }] of this.#definitions.single) {
        if (!every) continue;
        await ensureRepeating(db, name);
        if (!started.has(name)) await hasten(db, name);
        started.add(name);
        worker.wake(queueOf(name));
      }
      await pruneJobs(db);
    });
  }

  /** @internal Runs a job that has `every` now, in this process, which may be a command's. */
  runNow(name: string): Promise<void> {
    return outsideChangeSet(() => runRepeating(this.#db, name, this.#definitions.single.get(name)!));
  }

  /** @internal */
  async stop(): Promise<void> {
    await Promise.all([this.#pruning?.stop(), this.#worker?.stop()]);
    this.#worker = undefined;
  }

  /** Nothing inside a change set may reach the live site, so there the change is only rehearsed. */
  #change<Result>(work: () => Promise<Result>): Promise<Result> {
    return currentChangeSet() ? this.#db.rehearse(work) : work();
  }

  #write(sql: string, params: SqlValue[]): Promise<JobRow[]> {
    return this.#change(() => this.#db.write<JobRow>(sql, params));
  }

  async #store(name: string, input: string, dueAt: number, { key, group, title }: EnqueueOptions): Promise<number> {
    const db = this.#db;
    const queue = queueOf(name, group);
    const values = [queue, title == null ? null : toShortText(String(title)), dueAt, Date.now(), input];
    if (key !== undefined) {
      db.lock(`job:${name}:${key}`);
      const { sql, params } = this.#where({ name, key, state: 'waiting' });
      const [waiting] = await db.write<JobRow>(
        `update mortise_jobs set queue = ?, title = ?, due_at = ?, updated_at = ?, input = ?, failures = 0, stalls = 0,
           checkpoint = null, progress = null, error = null where ${sql} returning id`,
        [...values, ...params],
      );
      if (waiting) return waiting.id;
    }
    const [added] = await db.write<JobRow>(
      'insert into mortise_jobs (queue, title, due_at, created_at, input, key) values (?, ?, ?, ?, ?, ?) returning id',
      [...values, key === undefined ? null : String(key)],
    );
    return added!.id;
  }

  #whereOne(which: number | string | JobFilter): { sql: string; params: SqlValue[] } {
    if (typeof which !== 'object') return { sql: `id = ? and state <> 'batched'`, params: [toId(which)] };
    // A key or group that is undefined by mistake must not reach every job of the name.
    if (which?.name && !Object.values(which).includes(undefined)) return this.#where(which);
    throw new errors.ValidationError("Give a job's id, or a filter that has a name and no undefined value.");
  }

  #where({ name, group, key, state, hasError, createdBefore }: JobFilter): { sql: string; params: SqlValue[] } {
    const { dialect } = this.#db;
    const tests: [string, SqlValue][] = [['state <> ?', 'batched']];
    if (name !== undefined && group !== undefined) tests.push(['queue = ?', queueOf(name, group)]);
    else if (name !== undefined) tests.push([`${dialect.position('queue', '?')} = 1`, queueOf(name)]);
    else if (group !== undefined) tests.push([`substr(queue, ${dialect.position('queue', "' '")} + 1) = ?`, group]);
    if (key !== undefined) tests.push(['key = ?', String(key)]);
    if (state !== undefined) tests.push([dialect.inList('state'), dialect.list(toArray(state))]);
    if (hasError) tests.push(['error <> ?', '']);
    if (createdBefore) tests.push(['created_at < ?', createdBefore.getTime()]);
    return { sql: tests.map(([sql]) => sql).join(' and '), params: tests.map(([, value]) => value) };
  }
}

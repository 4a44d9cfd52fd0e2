import { errors } from '../utils/index.ts';
import type { QueryResult, Statement, DriverContext } from './driver.ts';

/** A read that has run for this long may be stopped, and started again later, to make room for a quicker one. */
const SHORTEST_RUN_MS = 150;
const REVIEW_EVERY_MS = 25;

export const CHEAPER_READ_ADVICE =
  'Filter on indexed fields, use fewer text comparisons and relations in filters and sort, or populate less.';

export interface RunningRead {
  result: Promise<QueryResult>;
  /** Makes the database stop working on the read, after which `result` is ignored. */
  stop(): void;
}

interface Job {
  statement: Statement;
  resolve(result: QueryResult): void;
  reject(error: unknown): void;
  running?: RunningRead;
  startedAt: number;
  /** The longest that it ran before it was stopped to make room. */
  triedMs: number;
  limitTimer?: NodeJS.Timeout;
}

const runTimeOf = ({ running, startedAt }: Job): number => (running ? performance.now() - startedAt : 0);

/**
 * Runs the reads that proved too slow to share a thread or a connection, a few at a time and within the time limit. The
 * statement that has taken the least time so far goes first, so a few very slow ones cannot keep the others waiting.
 */
export class SlowReads {
  readonly #slots: number;
  readonly #start: (statement: Statement) => RunningRead;
  readonly #context: DriverContext;
  #waiting: Job[] = [];
  #running: Job[] = [];
  #review: NodeJS.Timeout | undefined;

  constructor(slots: number, start: (statement: Statement) => RunningRead, context: DriverContext) {
    this.#slots = slots;
    this.#start = start;
    this.#context = context;
  }

  get size(): number {
    return this.#waiting.length + this.#running.length;
  }

  run(statement: Statement): Promise<QueryResult> {
    const { limits, outages } = this.#context;
    return new Promise((resolve, reject) => {
      const job: Job = { statement, resolve, reject, startedAt: 0, triedMs: 0 };
      if (outages.isServing) job.limitTimer = setTimeout(() => this.#expire(job), limits.statementTimeout);
      this.#waiting.push(job);
      this.#dispatch();
    });
  }

  close(): void {
    for (const job of [...this.#waiting.splice(0), ...this.#running]) {
      job.running?.stop();
      this.#finish(job).reject(new errors.UnavailableError('The server is shutting down. Try again shortly.'));
    }
  }

  /** Gives the least time that a job is known to need. Jobs with the same SQL count as equally slow. */
  #knownCosts(): (job: Job) => number {
    const costs = new Map<string, number>();
    for (const job of [...this.#running, ...this.#waiting])
      costs.set(job.statement.sql, Math.max(costs.get(job.statement.sql) ?? 0, job.triedMs, runTimeOf(job)));
    return ({ statement }) => costs.get(statement.sql)!;
  }

  #dispatch(): void {
    clearTimeout(this.#review);
    while (this.#waiting.length > 0) {
      const costOf = this.#knownCosts();
      const next = this.#waiting.reduce((best, job) => (costOf(job) < costOf(best) ? job : best));
      if (this.#running.length === this.#slots) {
        // The oldest is never stopped, so that a long report finishes even on a busy server.
        const [slowest] = this.#running
          .slice(1)
          .filter((job) => runTimeOf(job) > SHORTEST_RUN_MS && costOf(job) > 2 * costOf(next))
          .sort((a, b) => costOf(b) - costOf(a));
        if (!slowest) return void (this.#review = setTimeout(() => this.#dispatch(), REVIEW_EVERY_MS));
        slowest.triedMs = costOf(slowest);
        slowest.running!.stop();
        this.#remove(slowest);
        this.#waiting.unshift(slowest);
      }
      this.#launch(next);
    }
  }

  #launch(job: Job): void {
    this.#remove(job);
    this.#running.push(job);
    job.startedAt = performance.now();
    const running = (job.running = this.#start(job.statement));
    running.result.then(
      (result) => job.running === running && this.#finish(job).resolve(result),
      (error: unknown) => job.running === running && this.#finish(job).reject(error),
    );
  }

  #expire(job: Job): void {
    const limit = this.#context.limits.statementTimeout;
    const isTooSlow = this.#knownCosts()(job) > limit / 4;
    job.running?.stop();
    const stopped = `A read was stopped at the limit of ${limit} ms (statementTimeout in config/database).`;
    this.#finish(job).reject(
      isTooSlow
        ? new errors.ValidationError(`${stopped} ${CHEAPER_READ_ADVICE}`)
        : new errors.UnavailableError(`${stopped} It was waiting for other slow reads. Try again shortly.`),
    );
  }

  #finish(job: Job): Job {
    clearTimeout(job.limitTimer);
    this.#remove(job);
    this.#dispatch();
    return job;
  }

  #remove(job: Job): void {
    job.running = undefined;
    this.#waiting = this.#waiting.filter((other) => other !== job);
    this.#running = this.#running.filter((other) => other !== job);
  }
}

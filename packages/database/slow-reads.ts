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

interface Read {
  statement: Statement;
  resolve(result: QueryResult): void;
  reject(error: unknown): void;
  running?: RunningRead;
  startedAt: number;
  /** The longest that it ran before it was stopped to make room. */
  triedMs: number;
  limitTimer?: NodeJS.Timeout;
}

const runTimeOf = ({ running, startedAt }: Read): number => (running ? performance.now() - startedAt : 0);

/**
 * Runs the reads that proved too slow to share a thread or a connection, a few at a time and within the time limit. The
 * statement that has taken the least time so far goes first, so a few very slow ones cannot keep the others waiting.
 */
export class SlowReads {
  readonly #slots: number;
  readonly #start: (statement: Statement) => RunningRead;
  readonly #context: DriverContext;
  #waiting: Read[] = [];
  #running: Read[] = [];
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
      const read: Read = { statement, resolve, reject, startedAt: 0, triedMs: 0 };
      if (outages.isServing) read.limitTimer = setTimeout(() => this.#expire(read), limits.statementTimeout);
      this.#waiting.push(read);
      this.#dispatch();
    });
  }

  close(): void {
    for (const read of [...this.#waiting.splice(0), ...this.#running]) {
      read.running?.stop();
      this.#finish(read).reject(new errors.UnavailableError('The server is shutting down. Try again shortly.'));
    }
  }

  /** Gives the least time that a read is known to need. Reads with the same SQL count as equally slow. */
  #knownCosts(): (read: Read) => number {
    const costs = new Map<string, number>();
    for (const read of [...this.#running, ...this.#waiting])
      costs.set(read.statement.sql, Math.max(costs.get(read.statement.sql) ?? 0, read.triedMs, runTimeOf(read)));
    return ({ statement }) => costs.get(statement.sql)!;
  }

  #dispatch(): void {
    clearTimeout(this.#review);
    while (this.#waiting.length > 0) {
      const costOf = this.#knownCosts();
      const next = this.#waiting.reduce((best, read) => (costOf(read) < costOf(best) ? read : best));
      if (this.#running.length === this.#slots) {
        // The oldest is never stopped, so that a long report finishes even on a busy server.
        const [slowest] = this.#running
          .slice(1)
          .filter((read) => runTimeOf(read) > SHORTEST_RUN_MS && costOf(read) > 2 * costOf(next))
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

  #launch(read: Read): void {
    this.#remove(read);
    this.#running.push(read);
    read.startedAt = performance.now();
    const running = (read.running = this.#start(read.statement));
    running.result.then(
      (result) => read.running === running && this.#finish(read).resolve(result),
      (error: unknown) => read.running === running && this.#finish(read).reject(error),
    );
  }

  #expire(read: Read): void {
    const limit = this.#context.limits.statementTimeout;
    const isTooSlow = this.#knownCosts()(read) > limit / 4;
    read.running?.stop();
    const stopped = `A read was stopped at the limit of ${limit} ms (statementTimeout in config/database).`;
    this.#finish(read).reject(
      isTooSlow
        ? new errors.ValidationError(`${stopped} ${CHEAPER_READ_ADVICE}`)
        : new errors.UnavailableError(`${stopped} It was waiting for other slow reads. Try again shortly.`),
    );
  }

  #finish(read: Read): Read {
    clearTimeout(read.limitTimer);
    this.#remove(read);
    this.#dispatch();
    return read;
  }

  #remove(read: Read): void {
    read.running = undefined;
    this.#waiting = this.#waiting.filter((other) => other !== read);
    this.#running = this.#running.filter((other) => other !== read);
  }
}

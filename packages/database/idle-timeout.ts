import { errors, type Logger } from '../utils/index.ts';
import type { Outcome, Statement, Writer } from './driver.ts';

/** Idleness is counted in rounds and not by the clock, so that a blocked event loop ends no transaction. */
const ROUNDS = 10;

/** Once ended, it refuses every statement, so that code which wakes up late writes nothing. */
class WatchedWriter implements Writer {
  readonly guardsCommit: boolean | undefined;
  readonly #writer: Writer;
  readonly #fail: (error: Error) => void;
  #pending = 0;
  #idleRounds = 0;
  #ended: Error | undefined;

  constructor(writer: Writer, fail: (error: Error) => void) {
    this.guardsCommit = writer.guardsCommit;
    this.#writer = writer;
    this.#fail = fail;
  }

  run(statement: Statement): Promise<Outcome> {
    if (this.#ended) return Promise.reject(this.#ended);
    this.#pending++;
    const outcome = this.#writer.run(statement);
    outcome.then(this.#answered, this.#answered);
    return outcome;
  }

  commit(): Promise<void> {
    this.#pending++;
    return this.#ended ? Promise.reject(this.#ended) : this.#writer.commit();
  }

  async rollback(): Promise<void> {
    this.#pending++;
    if (!this.#ended) await this.#writer.rollback();
  }

  staysIdle(): boolean {
    return this.#pending === 0 && ++this.#idleRounds > ROUNDS;
  }

  end(error: Error): void {
    void this.rollback();
    this.#ended = error;
    this.#fail(error);
  }

  readonly #answered = (): void => {
    this.#pending--;
    this.#idleRounds = 0;
  };
}

/** Rolls back transactions whose code has stopped sending statements, which would hold their locks for ever. */
export class Watchdog {
  /** No Set: its outgrown tables would keep each finished request alive until a full collection. */
  #open: WatchedWriter[] = [];
  readonly #timer: NodeJS.Timeout;

  constructor(idleMs: number, log: Logger) {
    const message = `A transaction sent no statement for ${idleMs / 1000} seconds, and was rolled back.`;
    this.#timer = setInterval(() => {
      for (const writer of this.#open) {
        if (!writer.staysIdle()) continue;
        log.error(`${message} Move slow work out of it, or raise idleTransactionTimeout in config/database.`);
        this.#forget(writer);
        writer.end(new errors.UnavailableError(`${message} Nothing in it was saved.`));
      }
    }, idleMs / ROUNDS).unref();
  }

  watch<Result>(writer: Writer, work: (writer: Writer) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const watched = new WatchedWriter(writer, reject);
      this.#open.push(watched);
      void work(watched)
        .then(resolve, reject)
        .then(() => this.#forget(watched));
    });
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #forget(writer: WatchedWriter): void {
    this.#open = this.#open.filter((other) => other !== writer);
  }
}

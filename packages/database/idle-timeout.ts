import { errors, type Logger } from '../utils/index.ts';
import type { QueryResult, Statement, Connection } from './driver.ts';

/** Idleness is counted in rounds and not by the clock, so that a blocked event loop ends no transaction. */
const ROUNDS = 10;

/** Once ended, it refuses every statement, so that code which wakes up late writes nothing. */
class WatchedConnection implements Connection {
  readonly abortsOnError: boolean | undefined;
  readonly #connection: Connection;
  readonly #fail: (error: Error) => void;
  #pending = 0;
  #idleRounds = 0;
  #ended: Error | undefined;

  constructor(connection: Connection, fail: (error: Error) => void) {
    this.abortsOnError = connection.abortsOnError;
    this.#connection = connection;
    this.#fail = fail;
  }

  run(statement: Statement): Promise<QueryResult> {
    if (this.#ended) return Promise.reject(this.#ended);
    this.#pending++;
    const result = this.#connection.run(statement);
    result.then(this.#answered, this.#answered);
    return result;
  }

  commit(): Promise<void> {
    this.#pending++;
    return this.#ended ? Promise.reject(this.#ended) : this.#connection.commit();
  }

  async rollback(): Promise<void> {
    this.#pending++;
    if (!this.#ended) await this.#connection.rollback();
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
export class IdleTimeout {
  /** A Set would keep each finished request alive until a full garbage collection. */
  #open: WatchedConnection[] = [];
  readonly #timer: NodeJS.Timeout;

  constructor(idleMs: number, log: Logger) {
    const message = `A transaction sent no statement for ${idleMs / 1000} seconds, and was rolled back.`;
    this.#timer = setInterval(() => {
      for (const connection of this.#open) {
        if (!connection.staysIdle()) continue;
        log.error(`${message} Move slow work out of it, or raise idleTransactionTimeout in config/database.`);
        this.#forget(connection);
        connection.end(new errors.UnavailableError(`${message} Nothing in it was saved.`));
      }
    }, idleMs / ROUNDS).unref();
  }

  watch<Result>(connection: Connection, work: (connection: Connection) => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      const watched = new WatchedConnection(connection, reject);
      this.#open.push(watched);
      void work(watched)
        .then(resolve, reject)
        .then(() => this.#forget(watched));
    });
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #forget(connection: WatchedConnection): void {
    this.#open = this.#open.filter((other) => other !== connection);
  }
}

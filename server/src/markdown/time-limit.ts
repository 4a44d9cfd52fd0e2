import { createContext, Script } from 'node:vm';

const LIMIT_MS = 2_000;

const job = new Script('work()');
let context: { work?: () => unknown } | undefined;

/** Time that several jobs share. Some text makes the lexer's patterns backtrack for minutes. */
export class TimeLimit {
  #leftMs: number = LIMIT_MS;

  /** Gives undefined if `work` had to be stopped. Only a script's timeout can interrupt a pattern. */
  run<Result>(work: () => Result): Result | undefined {
    if (this.#leftMs <= 0) return undefined;
    context ??= createContext({});
    context.work = work;
    const start = performance.now();
    try {
      return job.runInContext(context, { timeout: Math.ceil(this.#leftMs) }) as Result;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      this.#leftMs = 0;
      return undefined;
    } finally {
      this.#leftMs -= performance.now() - start;
      context.work = undefined;
    }
  }
}

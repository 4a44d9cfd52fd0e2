import { createContext, Script } from 'node:vm';

const job = new Script('work()');
let context: { work?: () => unknown } | undefined;

/** Several jobs share one time limit, because some text makes the lexer's patterns backtrack for minutes. */
export class TimeLimit {
  /** Some work was stopped, or not begun. */
  wasReached: boolean = false;
  #leftMs: number;

  constructor(milliseconds: number) {
    this.#leftMs = milliseconds;
  }

  /** Gives undefined if `work` had to be stopped. Only a script's timeout can interrupt a pattern. */
  run<Result>(work: () => Result): Result | undefined {
    if ((this.wasReached ||= this.#leftMs <= 0)) return undefined;
    context ??= createContext({});
    context.work = work;
    const start = performance.now();
    try {
      return job.runInContext(context, { timeout: Math.ceil(this.#leftMs) }) as Result;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
      this.wasReached = true;
      return undefined;
    } finally {
      this.#leftMs -= performance.now() - start;
      context.work = undefined;
    }
  }
}

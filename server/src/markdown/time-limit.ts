import { createContext, Script } from 'node:vm';

const LIMIT_MS = 2_000;

const job = new Script('work()');
let context: { work?: () => unknown } | undefined;

/**
 * Gives undefined if `work` had to be stopped. Some text makes the lexer's patterns backtrack for minutes, and only a
 * script's timeout can interrupt a pattern.
 */
export function withinTimeLimit<Result>(work: () => Result): Result | undefined {
  context ??= createContext({});
  context.work = work;
  try {
    return job.runInContext(context, { timeout: LIMIT_MS }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    return undefined;
  } finally {
    context.work = undefined;
  }
}

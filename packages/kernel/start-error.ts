import { relative, sep } from 'node:path';
import { messageOf } from '../utils/index.ts';
import type { Owner } from './types.ts';

/** The message of this error already names the file or plugin that failed. */
export class StartError extends Error {
  override name: string = 'StartError';
}

/** Hands `onError` whatever `work` throws or rejects with. */
export function catchErrors<Result>(work: () => Result, onError: (error: unknown) => void): Result | undefined {
  try {
    const result = work();
    return result instanceof Promise ? (result.catch(onError) as Result) : result;
  } catch (error) {
    onError(error);
    return undefined;
  }
}

/** Runs `work`, and puts `place` (a file, a route) in front of the message of whatever it throws. */
export const withLocation = <Result>(place: string, work: () => Result): Result =>
  catchErrors(work, (error) => {
    throw error instanceof StartError ? error : new StartError(`${place}: ${messageOf(error)}`, { cause: error });
  }) as Result;

/** Finds the first "file:line" of an error's stack that lies in `dir`, outside its dependencies. */
export function locationInStack(error: unknown, dir: string | undefined, appDir: string): string | undefined {
  if (!(error instanceof Error) || !dir) return undefined;
  for (const line of error.stack?.split('\n') ?? []) {
    const start = line.indexOf(dir + sep);
    const place = start < 0 ? undefined : /^(.+?:\d+)(:\d+)?\)?$/.exec(line.slice(start))?.[1];
    if (place && !place.slice(dir.length).includes('node_modules')) return relative(appDir, place);
  }
  return undefined;
}

export function startErrorOf(owner: Owner, phase: string, error: unknown, appDir: string): StartError {
  const who = owner.kind === 'app' ? 'The app' : `The plugin "${owner.name}"`;
  const entry = owner.file && relative(appDir, owner.file);
  const place = error instanceof StartError ? undefined : (locationInStack(error, owner.dir, appDir) ?? entry);
  const cause = error instanceof StartError ? error.cause : error;
  return new StartError(`${who} failed during ${phase}: ${place ? `${place}: ` : ''}${messageOf(error)}`, { cause });
}

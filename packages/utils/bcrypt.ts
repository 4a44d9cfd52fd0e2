import { availableParallelism } from 'node:os';
import type { BcryptJob } from './bcrypt-worker.ts';
import { createWorkerPool } from './worker-pool.ts';

const DEFAULT_ROUNDS = 10;
/** Each round doubles the work, so a hash with more than 19 would occupy a thread for minutes or days. */
const HASH = /^\$2[aby]?\$(0[4-9]|1\d)\$[./A-Za-z0-9]{53}$/;

/** One core is left for the thread that serves requests. */
const threads = Math.min(4, Math.max(1, availableParallelism() - 1));
const run = createWorkerPool<BcryptJob, string | boolean>('packages/utils/bcrypt-worker.js', threads);

export const isBcryptHash = (value: unknown): value is string => typeof value === 'string' && HASH.test(value);

export const bcryptHash = (password: string, rounds: number = DEFAULT_ROUNDS): Promise<string> =>
  run({ password, rounds }) as Promise<string>;

/** Takes as long without a hash as with one, so that timing does not tell which accounts exist. */
export async function bcryptCompare(password: string, hash: unknown): Promise<boolean> {
  if (isBcryptHash(hash)) return run({ password, hash }) as Promise<boolean>;
  await bcryptHash(password);
  return false;
}

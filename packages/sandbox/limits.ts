import { LONGEST_TIMEOUT_MS, MEGABYTE, MINUTE_MS } from '../utils/index.ts';
import type { Failure } from './types.ts';

export interface Limits {
  /** This counts only the time spent in the script itself. */
  computeMs: number;
  /** This also counts the time spent waiting for calls. */
  totalMs: number;
  /** The interpreter can have from 16 MiB to 2 GiB. */
  memoryBytes: number;
  maxCalls: number;
  /** Further calls wait their turn. */
  parallelCalls: number;
  maxCodeBytes: number;
  maxArgumentBytes: number;
  maxResultBytes: number;
  /** Console output past this is left out. */
  maxLogBytes: number;
}

export const DEFAULT_LIMITS: Readonly<Limits> = {
  computeMs: 10_000,
  totalMs: MINUTE_MS,
  memoryBytes: 64 * MEGABYTE,
  maxCalls: 1000,
  parallelCalls: 16,
  maxCodeBytes: 200_000,
  maxArgumentBytes: 8 * MEGABYTE,
  maxResultBytes: 35_000,
  maxLogBytes: 10_000,
};

/** A timer can wait at most this many milliseconds, and the interpreter can address as many bytes. */
const MAX_LIMIT = LONGEST_TIMEOUT_MS;

export function completeLimits(given: Partial<Limits> = {}): Limits {
  const limits = { ...DEFAULT_LIMITS };
  for (const name of Object.keys(limits) as (keyof Limits)[]) {
    const [value, lowest] = [given[name] ?? limits[name], name === 'memoryBytes' ? 16 * MEGABYTE : 1];
    if (!(value >= lowest && value <= MAX_LIMIT))
      throw new RangeError(`The sandbox limit "${name}" must be between ${lowest} and ${MAX_LIMIT}.`);
    limits[name] = value;
  }
  return limits;
}

const seconds = (ms: number): string => `${Number((ms / 1000).toFixed(2))} s`;

const MESSAGES = {
  compute: ({ computeMs }: Limits) =>
    `The script computed for more than ${seconds(computeMs)}. Look for an endless loop, or do less in one run.`,
  time: ({ totalMs, parallelCalls }: Limits) =>
    `The script ran for more than ${seconds(totalMs)}. ${parallelCalls > 1 ? 'Make calls in parallel, or do' : 'Do'} less in one run.`,
  memory: ({ memoryBytes }: Limits) =>
    `The script needed more than ${Math.round(memoryBytes / MEGABYTE)} MiB of memory. Keep less data at a time.`,
  stack: () => 'The script nests too deeply. Look for endless recursion, or use a loop.',
  calls: ({ maxCalls }: Limits) => `The script made more than ${maxCalls} calls. Do less in one run.`,
  aborted: () => 'The script was cancelled.',
};

export type LimitKind = keyof typeof MESSAGES;

export const limitExceeded = (kind: LimitKind, limits: Limits): Failure => ({ kind, message: MESSAGES[kind](limits) });

export const tooLarge = (what: string, bytes: number, limit: number, advice: string): Failure => ({
  kind: 'size',
  message: `${what} has ${bytes} bytes, and the limit is ${limit}. ${advice}`,
});

import { LONGEST_TIMEOUT_MS, MEGABYTE, MINUTE_MS } from '../utils/index.ts';

export interface Limits {
  /** Time spent in the script itself. */
  computeMs: number;
  /** That, and the time spent waiting for calls. */
  totalMs: number;
  /** All of the interpreter's memory: at least 16 MiB, and at most 2 GiB. */
  memoryBytes: number;
  maxCalls: number;
  /** Further calls wait their turn. */
  parallelCalls: number;
  maxCodeBytes: number;
  /** As JSON, for one call. */
  maxArgumentBytes: number;
  /** As JSON. */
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

/** It is also the most memory that the interpreter can address. */
const HIGHEST = LONGEST_TIMEOUT_MS;

export function completeLimits(given: Partial<Limits> = {}): Limits {
  const limits = { ...DEFAULT_LIMITS };
  for (const name of Object.keys(limits) as (keyof Limits)[]) {
    const [value, lowest] = [given[name] ?? limits[name], name === 'memoryBytes' ? 16 * MEGABYTE : 1];
    if (!(value >= lowest && value <= HIGHEST))
      throw new RangeError(`The sandbox limit "${name}" must be between ${lowest} and ${HIGHEST}.`);
    limits[name] = value;
  }
  return limits;
}

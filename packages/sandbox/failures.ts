import { MEGABYTE } from '../utils/index.ts';
import type { Limits } from './limits.ts';
import type { Failure } from './types.ts';

const seconds = (ms: number): string => `${Number((ms / 1000).toFixed(2))} s`;

const MESSAGES = {
  compute: ({ computeMs }: Limits) =>
    `The script computed for more than ${seconds(computeMs)}. Look for an endless loop, or do less in one run.`,
  time: ({ totalMs }: Limits) =>
    `The script ran for more than ${seconds(totalMs)}. Make calls in parallel, or do less in one run.`,
  memory: ({ memoryBytes }: Limits) =>
    `The script needed more than ${Math.round(memoryBytes / MEGABYTE)} MiB of memory. Keep less data at a time.`,
  stack: () => 'The script nests too deeply. Look for endless recursion, or use a loop.',
  calls: ({ maxCalls }: Limits) => `The script made more than ${maxCalls} calls. Do less in one run.`,
  aborted: () => 'The script was cancelled.',
};

export type Overrun = keyof typeof MESSAGES;

export const overrun = (kind: Overrun, limits: Limits): Failure => ({ kind, message: MESSAGES[kind](limits) });

export const tooLarge = (what: string, bytes: number, limit: number, advice: string): Failure => ({
  kind: 'size',
  message: `${what} has ${bytes} bytes, and the limit is ${limit}. ${advice}`,
});

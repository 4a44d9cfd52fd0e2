import { z } from 'zod';
import { DAY_MS, errors, MINUTE_MS, SECOND_MS } from '../../utils/index.ts';
import type { BatchRunner, JobDefinition } from './types.ts';

const DEFAULT_KEEP_DAYS = 7;

const callback = z.custom((value) => typeof value === 'function', 'Give a function.');
const definitionSchema = z.strictObject({
  run: callback,
  title: z.string().optional(),
  retryAfter: z.array(z.int().min(0)).default([SECOND_MS, 10 * SECOND_MS, MINUTE_MS, 10 * MINUTE_MS]),
  concurrency: z.int().min(1).max(100).default(1),
  resumes: z.boolean().default(true),
  keepDays: z.number().min(0).max(36_500).default(DEFAULT_KEEP_DAYS),
  every: z.int().min(SECOND_MS).optional(),
  isPaused: callback.optional(),
  onStop: callback.optional(),
  onErase: callback.optional(),
});

export type Definition = JobDefinition & Required<Pick<JobDefinition, 'retryAfter' | 'concurrency' | 'keepDays'>>;

/** Holds the kinds of job that this node knows. It leaves all others to the nodes that know them. */
export class Definitions {
  readonly single = new Map<string, Definition>();
  readonly batched = new Map<string, BatchRunner>();

  add(name: string, definition: JobDefinition): void {
    if (typeof name !== 'string' || !/^\S{1,500}$/.test(name))
      throw new errors.ValidationError(`A job needs a name without spaces, such as "shop.sync". It got "${name}".`);
    if (this.single.has(name) || this.batched.has(name))
      throw new errors.ValidationError(`The job "${name}" is already defined.`);
    const result = definitionSchema.safeParse(definition);
    if (result.error)
      throw new errors.ValidationError(`The job "${name}" is invalid. ${z.prettifyError(result.error)}`);
    this.single.set(name, result.data as Definition);
  }

  /** Gives the time at which a job that finishes now is removed. */
  expiryOf(name: string): number {
    return Math.round(Date.now() + (this.single.get(name)?.keepDays ?? DEFAULT_KEEP_DAYS) * DAY_MS);
  }
}

import { z } from 'zod';
import { errors, suggest } from '../utils/index.ts';

/** Checks what a caller passed. `what` starts the message, as in "Invalid token". */
export function parse<Schema extends z.ZodType>(what: string, schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const issues = result.error.issues.map(({ path, message }) => ({ path: path.map(String), message }));
  const messages = issues.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  throw new errors.ValidationError(`Invalid ${what}. ${messages.join('; ')}`, { errors: issues });
}

export const unknownName = (what: string, given: string, valid: Iterable<string>): Error =>
  new errors.ValidationError(`Unknown ${what} "${given}". ${suggest(given, [...valid])}`);

export const line = z
  .string()
  .trim()
  .max(255)
  .regex(/^\P{Cc}*$/u, 'must be one line of text');
export const label = line.min(1, 'must not be empty');
export const description = z
  .string()
  .max(2000)
  .refine((text) => !text.includes('\0'), 'must not hold a NUL character');

export type Id = number | string;

export type Where = Record<string, string | number | boolean | null>;

const whereSchema = z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()], 'must be a value'));

/** The few users and roles are filtered in memory, by equal values alone. */
export function filterWhere<Item extends object>(items: readonly Item[], where: Where = {}): Item[] {
  const wanted = Object.entries(parse('filter', whereSchema, where));
  return items.filter((item) => wanted.every(([key, value]) => String(item[key as keyof Item]) === String(value)));
}

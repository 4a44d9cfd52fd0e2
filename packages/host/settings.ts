import { z } from 'zod';
import type { Strapi } from './strapi.ts';

export const retentionDays = z.coerce.number().positive().max(36_500).default(90);

/** `place` is where a person would mend them. */
export function readSettings<Schema extends z.ZodType>(
  { config }: Strapi,
  path: string,
  schema: Schema,
  place: string,
): z.output<Schema> {
  const { data, error } = schema.safeParse(config.get(path, {}));
  if (error) throw new Error(`${place} is invalid. ${z.prettifyError(error)}`);
  return data;
}

import { z } from 'zod';

/** `place` is where a person would mend them. */
export function readSettings<Schema extends z.ZodType>(
  { config }: { config: { get(path: string, fallback: object): unknown } },
  path: string,
  schema: Schema,
  place: string,
): z.output<Schema> {
  const { data, error } = schema.safeParse(config.get(path, {}));
  if (error) throw new Error(`${place} is invalid. ${z.prettifyError(error)}`);
  return data;
}

import { z } from 'zod';

/** Reads and checks the settings at `path`. An error names `place` as the file to correct. */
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

import { errors, z } from 'mortise-cms/internal';

export const rowId = z
  .union([
    z.int(),
    z
      .string()
      .regex(/^\d{1,15}$/)
      .transform(Number),
  ])
  .pipe(z.int().min(1));

export const fileName = z
  .string()
  .max(255)
  .refine((name) => !/\p{Cc}/u.test(name), 'must not hold control characters');
export const description = z.string().max(10_000);

const percent = z.coerce.number().min(0).max(100);

export const focalPoint = z.object({ x: percent, y: percent });

export const fileInfoSchema = z.object({
  name: fileName.nullish(),
  alternativeText: description.nullish(),
  /** These are the translations to change, by locale. An empty text removes one. */
  alternativeTexts: z.record(z.string(), description).nullish(),
  caption: description.nullish(),
  focalPoint: focalPoint.nullish(),
  /** Null is the root. */
  folder: rowId.nullish(),
});

export type FileInfo = z.input<typeof fileInfoSchema>;

export function parseInput<Schema extends z.ZodType>(name: string, schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) => `${[name, ...path].join('.')}: ${message}`);
  throw new errors.ValidationError(problems.join('; '));
}

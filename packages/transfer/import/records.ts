// These schemas check an archive's lines, as far as an import reads them.
import { z } from 'zod';
import { damaged } from '../archive/limits.ts';
import type { Line } from '../archive/read.ts';

const name = z
  .string()
  .max(500)
  .regex(/^\P{Cc}*$/u);
const id = z.int().positive();

const attribute = z.object({
  type: name,
  relation: name.optional(),
  target: name.optional(),
  mappedBy: name.optional(),
  multiple: z.boolean().optional(),
  repeatable: z.boolean().optional(),
  component: name.optional(),
  components: z.array(name).optional(),
});

export const schemaLine = z.object({
  uid: name,
  options: z.object({ draftAndPublish: z.boolean().optional() }).optional(),
  pluginOptions: z.object({ i18n: z.object({ localized: z.boolean().optional() }).optional() }).optional(),
  attributes: z.record(name, attribute),
});

export const entityLine = z.object({
  type: name,
  id,
  data: z.object({ documentId: name.nullish(), locale: name.nullish(), publishedAt: z.unknown().optional() }),
  translatedFrom: z.array(z.object({ sourceLocale: name, text: z.record(z.string(), z.unknown()) })).optional(),
});

export const outsideEntityLine = z.object({ type: name, id, documentId: name, locale: name, draft: z.int() });

export const metadataFile = z.object({ mortise: z.object({ contentTypes: z.array(name) }).optional() });

/** Strapi exports the rows of its link tables as they are, also those whose entry is gone and whose end is empty. */
const linkEnd = z.object({
  type: name.nullish(),
  ref: z.union([z.number(), name]).nullish(),
  field: name.nullish(),
  pos: z.number().nullish(),
});

export const linkLine = z.object({ left: linkEnd, right: linkEnd });

export const configurationLine = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('core-store'),
    value: z.object({
      key: name.min(1),
      environment: name.nullish(),
      tag: name.nullish(),
      value: z.unknown().optional(),
    }),
  }),
  z.object({
    type: z.literal('webhook'),
    value: z.object({
      name: z.string().nullish(),
      url: z.string(),
      headers: z.record(z.string(), z.string()).nullish(),
      events: z.array(name).nullish(),
      contentTypeEvents: z.record(name, z.array(name)).nullish(),
      enabled: z.boolean().nullish(),
    }),
  }),
]);

export type ArchivedAttribute = z.infer<typeof attribute>;
export type ArchivedSchema = z.infer<typeof schemaLine>;
export type Configuration = z.infer<typeof configurationLine>;

export function parseLine<Shape extends z.ZodType>(shape: Shape, { value, place }: Line): z.infer<Shape> {
  const parsed = shape.safeParse(value);
  if (parsed.success) return parsed.data;
  throw damaged(`${place} has no valid "${parsed.error.issues[0]!.path.join('.').slice(0, 200) || 'record'}"`);
}

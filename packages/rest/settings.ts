import { z } from 'zod';
import { readSettings, type Kernel } from '../kernel/index.ts';

const settingsSchema = z.object({
  defaultLimit: z.coerce.number().int().positive().default(25),
  /** As in Strapi, null, 0 and -1 all mean that there is no limit. */
  maxLimit: z.coerce
    .number()
    .int()
    .default(0)
    .transform((limit) => (limit > 0 ? limit : Infinity)),
  withCount: z.union([z.boolean(), z.stringbool()]).default(true),
  strictParams: z.union([z.boolean(), z.stringbool()]).default(false),
});

export type Settings = z.output<typeof settingsSchema>;

export const restSettings = (strapi: Kernel): Settings =>
  readSettings(strapi, 'api.rest', settingsSchema, 'rest in config/api');

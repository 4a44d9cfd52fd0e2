import { z, type Core } from 'mortise-cms/internal';
import { allowedHostsSchema } from '../../shared/outbound/allowed-hosts.ts';

const count = z.coerce.number().int().positive();
const options = z.record(z.string(), z.unknown());

const configSchema = z.looseObject({
  provider: z.string().min(1).default('local'),
  providerOptions: options.default({}),
  actionOptions: options.default({}),
  sizeLimit: count.default(1_000_000_000),
  breakpoints: z.record(z.string().regex(/^[\w-]+$/), count).default({ large: 1000, medium: 750, small: 500 }),
  sharp: z.looseObject({ limitInputPixels: z.union([z.boolean(), z.int().min(0)]).default(120_000_000) }).prefault({}),
  security: z
    .looseObject({ allowedTypes: z.array(z.string()).optional(), deniedTypes: z.array(z.string()).default([]) })
    .prefault({}),
  download: z
    .strictObject({
      allowedHosts: allowedHostsSchema,
      sizeLimit: count.default(200_000_000),
      timeoutMs: count.default(60_000),
    })
    .prefault({}),
});

export type UploadConfig = z.output<typeof configSchema>;

export function parseConfig(given: unknown): UploadConfig {
  const parsed = configSchema.safeParse(given);
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  return parsed.data;
}

/** The config has its defaults from the register phase on. */
export const configOf = (strapi: Core.Strapi): UploadConfig => strapi.config.get('plugin::upload');

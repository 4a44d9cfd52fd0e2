import { z, type Core } from 'mortise-cms/internal';
import { allowedHostsSchema } from '../../shared/outbound/allowed-hosts.ts';

const count = z.coerce.number().int().positive();
const options = z.record(z.string(), z.unknown());

/** These are round numbers, the sizes of social cards, and those that Next.js and Nuxt ask for. */
const SIZES = [
  16, 24, 32, 40, 48, 50, 60, 64, 80, 96, 100, 120, 128, 150, 160, 180, 200, 240, 250, 256, 300, 320, 360, 384, 400,
  450, 480, 500, 512, 600, 630, 640, 700, 720, 750, 768, 800, 828, 900, 960, 1000, 1024, 1080, 1200, 1280, 1400, 1440,
  1536, 1600, 1920, 2000, 2048, 2560, 3072, 3840,
];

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
  images: z
    .strictObject({
      sizes: z.array(count).default(SIZES),
      quality: count.max(100).default(80),
      maxPerFile: count.default(100),
      concurrency: count.default(2),
    })
    .prefault({}),
  privateFiles: z.strictObject({ keepHours: z.coerce.number().positive().default(72) }).prefault({}),
  signedUrlSeconds: count.default(900),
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

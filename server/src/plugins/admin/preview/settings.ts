import { readSettings, z, type Core } from 'mortise-cms/internal';

export type PreviewParams = Core.Config.PreviewParams;

type Handler = (uid: string, params: PreviewParams) => unknown;

const schema = z.object({
  enabled: z.boolean().default(true),
  config: z
    .object({
      handler: z.custom<Handler>((value) => typeof value === 'function', 'must be a function').nullish(),
      // A list often holds an environment variable that is not set.
      allowedOrigins: z.union([z.string(), z.array(z.string().nullish())]).nullish(),
    })
    .nullish(),
});

/** Reads `admin.preview`. A preview that is off has no handler and no origins. */
export function previewSettings(strapi: Core.Strapi): { handler?: Handler; origins: string[] } {
  const { enabled, config } = readSettings(strapi, 'admin.preview', schema, 'preview in config/admin');
  if (!enabled || !config) return { origins: [] };
  const origins = [config.allowedOrigins].flat().flatMap((given) => given?.match(/[^\s,;]+/g) ?? []);
  return { handler: config.handler ?? undefined, origins };
}

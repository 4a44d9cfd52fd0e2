import { readSettings, remember, z, type Core } from 'mortise-cms/internal';

const schema = z.strictObject({
  // Common clients cut a result near 40,000 characters. The ids of a full page must always fit.
  maxResultBytes: z.coerce.number().int().min(20_000).default(35_000),
});

export type Settings = z.output<typeof schema>;

const known = new WeakMap<Core.Strapi, Settings>();

export const settingsOf = (strapi: Core.Strapi): Settings =>
  remember(known, strapi, () =>
    readSettings(strapi, 'plugin::content-manager', schema, 'The config of "content-manager" in config/plugins'),
  );

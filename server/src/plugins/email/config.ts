import { isIP } from 'node:net';
import { z, type Core } from 'mortise-cms/internal';

export interface EmailConfig {
  provider?: string | null;
  providerOptions?: unknown;
  settings: { defaultFrom?: unknown; defaultReplyTo?: unknown };
}

/** The options and the form of an address are the provider's to check. */
export function checkConfig(given: unknown): void {
  const { error } = z
    .object({ provider: z.string().nullish(), settings: z.object({}).nullish() })
    .nullable()
    .safeParse(given);
  if (error) throw new Error(z.prettifyError(error));
}

export const configOf = (strapi: Core.Strapi): EmailConfig => strapi.config.get('plugin::email');

function defaultSender(strapi: Core.Strapi): string {
  const host = URL.parse(strapi.config.get('server.absoluteUrl'))?.hostname;
  return `no-reply@${!host || isIP(host) || host.startsWith('[') ? 'localhost' : host}`;
}

/** An app may give null for the whole config, where its environment names no provider. */
export function applyDefaults(strapi: Core.Strapi): void {
  const given = strapi.config.get<Partial<EmailConfig> | null>('plugin::email');
  const settings = { ...given?.settings, defaultFrom: given?.settings?.defaultFrom || defaultSender(strapi) };
  strapi.config.set('plugin::email', { provider: 'sendmail', providerOptions: {}, ...given, settings });
}

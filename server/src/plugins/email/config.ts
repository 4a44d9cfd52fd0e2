import { isIP } from 'node:net';
import { z, type Core } from 'mortise-cms/internal';

export interface EmailConfig {
  provider?: string | null;
  providerOptions?: unknown;
  settings: { defaultFrom?: unknown; defaultReplyTo?: unknown };
}

/** The options and the form of an address are the provider's to check. */
export function checkConfig(given: unknown): void {
  const { error } = z.object({ provider: z.string().nullish(), settings: z.object({}) }).safeParse(given);
  if (error) throw new Error(z.prettifyError(error));
}

export const configOf = (strapi: Core.Strapi): EmailConfig => strapi.config.get('plugin::email');

export function defaultSender(strapi: Core.Strapi): string {
  const host = URL.parse(strapi.config.get('server.absoluteUrl'))?.hostname;
  return `no-reply@${!host || isIP(host) || host.startsWith('[') ? 'localhost' : host}`;
}

import { errors, isRecord, SECOND_MS, type Core } from 'mortise-cms/internal';
import type { Transporter } from 'nodemailer';
import type { EmailMessage, EmailProvider } from '../../shared/email.ts';
import { findProviderPackage } from '../../shared/provider-package.ts';
import { configOf, type EmailConfig } from './config.ts';

export const NOT_CONFIGURED =
  'No email provider is configured, so no mail is sent. Set "email.config.provider" in config/plugins, such as "smtp".';

// By default nodemailer waits for minutes, and a request that sends mail waits with it.
const TIMEOUTS = { connectionTimeout: 15 * SECOND_MS, socketTimeout: 60 * SECOND_MS };

interface ProviderPackage {
  init?(options: unknown, settings: unknown): EmailProvider | Promise<EmailProvider>;
}

const withSender = (message: EmailMessage, { settings }: EmailConfig): EmailMessage => ({
  ...message,
  from: message.from || settings.defaultFrom,
  replyTo: message.replyTo || settings.defaultReplyTo,
});

function smtpProvider(config: EmailConfig): EmailProvider & { verify(): Promise<unknown> } {
  const given = config.providerOptions;
  const options = { ...TIMEOUTS, ...(isRecord(given) ? given : { url: given }) };
  let transport: Promise<Transporter> | undefined;
  const open = (): Promise<Transporter> =>
    (transport ??= import('nodemailer').then(({ createTransport }) => createTransport(options as never)));
  return {
    send: async (message) => (await open()).sendMail(withSender(message, config) as never),
    verify: async () => (await open()).verify(),
    close: async () => (await transport)?.close(),
  };
}

/** Mail holds links that sign a person in, so it is logged only on a developer's machine. */
function fallbackProvider(strapi: Core.Strapi): EmailProvider {
  if (!['development', 'test'].includes(strapi.config.get('environment')))
    return { fallback: 'refused', send: () => Promise.reject(new errors.ApplicationError(NOT_CONFIGURED)) };
  return {
    fallback: 'logged',
    async send({ to, subject = '', text, html }) {
      const heading = 'No email provider is configured, so this mail is only logged.';
      strapi.log.info(`${heading}\nTo: ${JSON.stringify(to)}\nSubject: ${subject}\n\n${text || html || ''}`);
    },
  };
}

/** Says which provider the config asks for, without loading it, and throws if its package is missing. */
export function findProvider(strapi: Core.Strapi): 'none' | 'smtp' | { file: string } {
  const given = configOf(strapi).provider || 'sendmail';
  const name = given.toLowerCase();
  if (name === 'smtp') return 'smtp';
  // Strapi's default connects to each recipient's own server, so it is used only where the app names it.
  if (name === 'sendmail' && !strapi.config.get('plugins.email.config.provider')) return 'none';
  const file = findProviderPackage(strapi, 'email', given);
  if (file) return { file };
  if (name === 'sendmail') return 'none';
  if (name === 'nodemailer' || name === '@strapi/provider-email-nodemailer') return 'smtp';
  throw new Error(`The email provider "${name}" of config/plugins is not installed. Add its package to the app.`);
}

export async function loadProvider(strapi: Core.Strapi): Promise<EmailProvider> {
  const [config, found] = [configOf(strapi), findProvider(strapi)];
  if (found === 'none') return fallbackProvider(strapi);
  if (found === 'smtp') return smtpProvider(config);
  const loaded = (await strapi.importFile(found.file)) as ProviderPackage;
  const provider = await loaded.init?.(config.providerOptions, config.settings);
  if (typeof provider?.send !== 'function')
    throw new Error(`The email provider "${config.provider}" needs an init() that returns send().`);
  return provider;
}

import type { Core } from 'mortise-cms/internal';

/** A provider may take more keys than these, such as `attachments`. */
export interface EmailMessage {
  from?: unknown;
  to?: unknown;
  cc?: unknown;
  bcc?: unknown;
  replyTo?: unknown;
  subject?: string;
  text?: string;
  html?: string;
  [key: string]: unknown;
}

/** Says whether a message would be sent, only written to the log, or refused. */
export type Delivery = 'sent' | 'logged' | 'refused';

export interface EmailProvider {
  send(message: EmailMessage): unknown;
  close?(): unknown;
  /** Only the provider that stands in while none is configured has this. */
  fallback?: Delivery;
}

/** An extension may replace the whole service, so built-in plugins rely on nothing but `send`. */
interface EmailService {
  send: ((message: EmailMessage) => Promise<unknown>) & { isBuiltIn?: true };
}

export const emailPlugin = (strapi: Core.Strapi): Core.Strapi['plugins'][string] & { provider: EmailProvider } =>
  strapi.plugin('email') as never;

export const sendEmail = async (strapi: Core.Strapi, message: EmailMessage): Promise<unknown> =>
  emailPlugin(strapi).service<EmailService>('email').send(message);

/** An app that replaces the service's `send`, or the plugin's `provider`, has its own way to deliver mail. */
export function emailDelivery(strapi: Core.Strapi): Delivery {
  const plugin = emailPlugin(strapi);
  // An app's own plugin of this name takes the place of the built-in one, and may lack the service.
  const send = plugin?.service<Partial<EmailService> | undefined>('email')?.send;
  if (!send) return 'refused';
  return (send.isBuiltIn && plugin.provider?.fallback) || 'sent';
}

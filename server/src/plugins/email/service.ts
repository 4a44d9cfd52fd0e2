import { errors, type Core } from 'mortise-cms/internal';
import { fillTemplate } from '../../shared/email-template.ts';
import { emailPlugin, type EmailMessage } from '../../shared/email.ts';
import { configOf } from './config.ts';

const PARTS = ['subject', 'text', 'html'] as const;
const HEADER_KEYS = ['from', 'sender', 'to', 'cc', 'bcc', 'replyTo', 'inReplyTo', 'references', 'messageId', 'headers'];

type Template = Partial<Record<(typeof PARTS)[number], string>>;

function hasLineBreak(value: unknown): boolean {
  if (typeof value === 'string') return /[\r\n]/.test(value);
  return typeof value === 'object' && value !== null && Object.entries(value).flat().some(hasLineBreak);
}

/** A line break would start a new header, and not every provider package removes them. */
function withSafeHeaders(message: EmailMessage): EmailMessage {
  const key = HEADER_KEYS.find((name) => hasLineBreak(message[name]));
  if (key) throw new errors.ValidationError(`The "${key}" of an email cannot hold a line break.`);
  const { subject } = message;
  return typeof subject === 'string' ? { ...message, subject: subject.replace(/[\r\n]+/g, ' ') } : message;
}

export function emailService({ strapi }: { strapi: Core.Strapi }): object {
  const send = async (message: EmailMessage): Promise<unknown> =>
    emailPlugin(strapi).provider.send(withSafeHeaders(message));

  return {
    getProviderSettings: () => configOf(strapi),
    send: Object.assign(send, { isBuiltIn: true }),

    async sendTemplatedEmail(options: EmailMessage, template: Template, data: unknown): Promise<unknown> {
      const missing = PARTS.filter((part) => !(part in template));
      if (missing.length > 0) throw new Error(`An email template needs these keys too: ${missing.join(', ')}.`);
      const filled = PARTS.flatMap((part) => (template[part] ? [[part, fillTemplate(template[part], data)]] : []));
      return send({ ...options, ...Object.fromEntries(filled) });
    },
  };
}

import { errors, z, type Core } from 'mortise-cms/internal';
import { sendEmail, type EmailMessage } from '../../shared/email.ts';

/** Providers read a file or a URL where a part has `path` or `href`, so a caller may only give the content itself. */
function parseMessage(body: unknown): EmailMessage {
  const text = z.string().optional();
  const addresses = z.union([z.string(), z.array(z.string())]);
  const attachment = z.strictObject({
    content: z.string(),
    ...Object.fromEntries(
      ['filename', 'encoding', 'contentType', 'type', 'disposition', 'cid'].map((key) => [key, text]),
    ),
  });
  const { data, error } = z
    .strictObject({
      from: text,
      to: addresses,
      cc: addresses.optional(),
      bcc: addresses.optional(),
      replyTo: text,
      subject: text,
      text,
      html: text,
      attachments: z.array(attachment).optional(),
    })
    .safeParse(body);
  if (error) throw new errors.ValidationError(z.prettifyError(error));
  return data;
}

export const emailController = ({ strapi }: { strapi: Core.Strapi }): object => ({
  async send(ctx: Core.Context): Promise<void> {
    try {
      await sendEmail(strapi, parseMessage(ctx.request.body));
    } catch (error) {
      const { statusCode, code, message } = error as Error & { statusCode?: number; code?: string };
      if (statusCode === 400 || code === 'EENVELOPE') throw new errors.ApplicationError(message);
      if (error instanceof errors.ApplicationError) throw error;
      // A provider's own status, such as 401 for a wrong key, must not become the answer to the caller.
      throw new Error(`The email was not sent: ${message}`, { cause: error });
    }
    ctx.body = {};
  },
});

import type { Core } from 'mortise-cms/internal';
import { escapeHtml } from '../../shared/email-template.ts';
import { sendEmail } from '../../shared/email.ts';
import { serviceOf, USER, type Member } from './names.ts';
import { settingOf, type Settings } from './settings.ts';

function senderOf({ name, email }: { name?: string; email?: string } = {}): string | undefined {
  if (!email) return undefined;
  return name ? `${name} <${email}>` : email;
}

/** Sends one of the stored templates. `values` are added to those that every template can use. */
export async function sendTemplate(
  strapi: Core.Strapi,
  name: keyof Settings['email'],
  member: Member,
  values: Record<string, string | null>,
): Promise<void> {
  const { from, response_email, object, message } = (await settingOf(strapi, 'email'))[name].options;
  const shown: Record<string, unknown> = await strapi.contentAPI.sanitize.output(member, strapi.contentType(USER));
  const escaped = Object.entries(shown).map(([key, value]) => [
    key,
    typeof value === 'string' ? escapeHtml(value) : value,
  ]);
  const urls = {
    SERVER_URL: strapi.config.get('server.absoluteUrl'),
    ADMIN_URL: strapi.config.get('admin.absoluteUrl'),
  };
  const fill = async (layout: string, user: object): Promise<string> =>
    serviceOf(strapi, 'users-permissions').template(layout, { ...urls, ...values, USER: user });
  await sendEmail(strapi, {
    to: member.email,
    from: senderOf(from),
    replyTo: response_email || undefined,
    subject: await fill(object, shown),
    text: await fill(message, shown),
    html: await fill(message, Object.fromEntries(escaped)),
  });
}

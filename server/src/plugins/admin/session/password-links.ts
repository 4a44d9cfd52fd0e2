// An invitation and a password reset are the same kind of link: it sets one admin's password, once.
import { hash, randomBytes } from 'node:crypto';
import { DAY_MS, errors, HOUR_MS, MINUTE_MS, SECOND_MS, type Core, type User } from 'mortise-cms/internal';
import { escapeHtml, fillTemplate } from '../../../shared/email-template.ts';
import { emailDelivery, sendEmail } from '../../../shared/email.ts';
import { panelAddress } from '../address.ts';

const TABLE = 'mortise_password_links';
const UNITS: Record<string, number> = { '': SECOND_MS, s: SECOND_MS, m: MINUTE_MS, h: HOUR_MS, d: DAY_MS };

interface Template {
  subject: string;
  text: string;
  html?: string;
}

/** This is `admin.forgotPassword`, as in Strapi. */
interface ResetConfig {
  from?: string;
  replyTo?: string;
  expiresIn?: number | string;
  emailTemplate?: Partial<Template>;
}

const INVITATION: Template = {
  subject: 'You are invited to manage <%= site %>',
  text: 'An admin account at <%= site %> has been made for you. Choose your password here:\n\n<%= url %>\n\nThe link works once, for 7 days.',
};

const RESET: Template = {
  subject: 'Reset your password for <%= site %>',
  text: 'Choose a new password for your admin account at <%= site %> here:\n\n<%= url %>\n\nThe link works once, and expires soon. If you did not ask for it, ignore this mail and your password stays as it is.',
};

const resetConfig = (strapi: Core.Strapi): ResetConfig => strapi.config.get('admin.forgotPassword') ?? {};

function resetLifetime({ expiresIn }: ResetConfig): number {
  const [, count, unit = ''] = /^(\d+)\s*([smhd]?)$/.exec(String(expiresIn)) ?? [];
  return Number(count) * UNITS[unit]! || HOUR_MS;
}

/** A link holds this digest, so a new password or address ends it, however that change was made. */
async function credentialsOf({ db }: Core.Strapi, userId: number): Promise<string> {
  const rows = await db.select('select document_id, email, password_hash from mortise_users where id = ?', [userId]);
  return hash('sha256', JSON.stringify(rows));
}

async function sendLink(strapi: Core.Strapi, user: User, template: Template, lifetimeMs: number): Promise<void> {
  const secret = randomBytes(32).toString('base64url');
  await strapi.db.write(`delete from ${TABLE} where expires_at <= ?`, [Date.now()]);
  await strapi.db.write(`insert into ${TABLE} (secret_hash, user_id, credentials, expires_at) values (?, ?, ?, ?)`, [
    hash('sha256', secret),
    user.id,
    await credentialsOf(strapi, user.id),
    Date.now() + lifetimeMs,
  ]);
  // The address comes from the config, since a request's Host header is its sender's to choose.
  const panel = panelAddress(strapi).url;
  const { email, firstname, lastname, username } = user;
  const data = {
    site: new URL(panel).host,
    url: `${panel}/set-password#${secret}`,
    user: { email, firstname, lastname, username },
  };
  const { from, replyTo } = resetConfig(strapi);
  await sendEmail(strapi, {
    to: email,
    from,
    replyTo,
    subject: fillTemplate(template.subject, data),
    text: fillTemplate(template.text, data),
    ...(template.html && { html: fillTemplate(template.html, data, escapeHtml) }),
  });
}

const maySignIn = ({ isActive, blocked }: User): boolean => isActive && !blocked;

export async function sendInvitation(strapi: Core.Strapi, user: User): Promise<void> {
  if (emailDelivery(strapi) === 'refused')
    throw new errors.ValidationError('This site cannot send email. Set a password for them instead.');
  if (!maySignIn(user)) throw new errors.ValidationError(`${user.email} is blocked. Unblock them first.`);
  if ((await strapi.access.users.idsWithPassword()).includes(user.id))
    throw new errors.ValidationError(`${user.email} has a password already, and can reset it on the sign-in page.`);
  try {
    await sendLink(strapi, user, INVITATION, 7 * DAY_MS);
  } catch (error) {
    strapi.log.error(`An invitation was not sent: ${(error as Error).message}`);
    throw new errors.ApplicationError("The invitation was not sent. Check the address, or the server's log.");
  }
}

/** A user without a password only owns tokens or is still invited, and a reset must not let them in. */
export async function sendReset(strapi: Core.Strapi, address: string): Promise<void> {
  const { users } = strapi.access;
  const user = await users.findOneByEmail(address);
  if (!user || !maySignIn(user) || !(await users.idsWithPassword()).includes(user.id)) return;
  const config = resetConfig(strapi);
  await sendLink(strapi, user, { ...RESET, ...config.emailTemplate }, resetLifetime(config));
}

/** Uses up the link, and gives its user if it was still valid. */
export async function redeemLink(strapi: Core.Strapi, secret: string): Promise<User | undefined> {
  const [link] = await strapi.db.write<{ user_id: number; credentials: string }>(
    `delete from ${TABLE} where secret_hash = ? and expires_at > ? returning user_id, credentials`,
    [hash('sha256', secret), Date.now()],
  );
  if (!link || link.credentials !== (await credentialsOf(strapi, link.user_id))) return undefined;
  const user = await strapi.access.users.findOne(link.user_id);
  return user && maySignIn(user) ? user : undefined;
}

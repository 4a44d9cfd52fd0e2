import { errors, type Core } from 'mortise-cms/internal';
import { countAttempt } from '../../../shared/throttle.ts';
import { findByCode } from '../codes.ts';
import { configOf } from '../config.ts';
import { ROLE, serviceOf, USER, type Member } from '../names.ts';
import { accountLimits, exclusively } from '../rate-limit.ts';
import { sanitizeMember, signIn } from '../sessions/sign-in.ts';
import { settingOf, type Settings } from '../settings.ts';
import { anyText, bodyOf, emailAddress, newPassword, validate } from './validation.ts';

export async function defaultRoleId({ db }: Core.Strapi, { default_role }: Settings['advanced']): Promise<number> {
  const role = await db.query(ROLE).findOne({ where: { type: default_role ?? '' } });
  if (!role) throw new errors.ApplicationError('Impossible to find the default role');
  return role.id;
}

async function addMember(strapi: Core.Strapi, ctx: Core.Context, settings: Settings['advanced']): Promise<Member> {
  const body = bodyOf(ctx);
  const allowed = ['username', 'password', 'email', ...[configOf(strapi).register?.allowedFields ?? []].flat()];
  const others = Object.keys(body).filter((key) => !allowed.includes(key));
  if (others.length > 0) throw new errors.ValidationError(`Invalid parameters: ${others.join(', ').slice(0, 500)}`);
  const given = await validate(body, { email: emailAddress, username: anyText, password: newPassword(strapi) });
  const email = given.email.toLowerCase();
  const role = await defaultRoleId(strapi, settings);

  // A member signs in with either, so a name must not be another member's address.
  const names = [email, given.username];
  const where = {
    $or: [{ email: { $in: [email, given.username.toLowerCase()] } }, { username: { $in: names } }],
    ...(!settings.unique_email && { provider: 'local' }),
  };
  const taken = new errors.ApplicationError('Email or Username are already taken');
  return exclusively(strapi, `register ${email}`, taken, async () => {
    if ((await strapi.db.query(USER).count({ where })) > 0) throw taken;
    return serviceOf(strapi, 'user').add({
      ...body,
      provider: 'local',
      role,
      email,
      confirmed: !settings.email_confirmation,
    });
  });
}

export const registrationActions = (strapi: Core.Strapi): Core.Controller => ({
  async register(ctx) {
    const settings = await settingOf(strapi, 'advanced');
    if (!settings.allow_register) throw new errors.ApplicationError('Register action is currently disabled');
    const member = await addMember(strapi, ctx, settings);
    if (!settings.email_confirmation) return signIn(strapi, ctx, member);
    const user = await sanitizeMember(strapi, ctx, member);
    try {
      // An app may have made the address private, which leaves it out of `user`.
      await serviceOf(strapi, 'user').sendConfirmationEmail({ ...user, email: member.email });
    } catch (error) {
      strapi.log.error("A member's confirmation email was not sent", error);
      throw new errors.ApplicationError('Error sending confirmation email');
    }
    ctx.send({ user });
  },

  /** An app's own controller passes `returnsMember` to sign the member in, in place of the redirect. */
  async emailConfirmation(ctx, _next, returnsMember: boolean = false) {
    const { confirmation } = await validate(ctx.query, { confirmation: anyText });
    const found = await findByCode(strapi, 'confirmationToken', confirmation);
    if (!found) throw new errors.ValidationError('Invalid token');
    await serviceOf(strapi, 'user').edit(found.id, { confirmed: true, confirmationToken: null });
    if (returnsMember) return signIn(strapi, ctx, { ...found, confirmed: true });
    ctx.redirect((await settingOf(strapi, 'advanced')).email_confirmation_redirection || '/');
  },

  async sendEmailConfirmation(ctx) {
    const { email } = await validate(bodyOf(ctx), { email: emailAddress });
    for (const limit of accountLimits(strapi, 'mail', email)) await countAttempt(strapi.db, limit);
    const member = await strapi.db.query(USER).findOne({ where: { email: email.toLowerCase() } });
    if (member?.confirmed) throw new errors.ApplicationError('Already confirmed');
    if (member?.blocked) throw new errors.ApplicationError('User blocked');
    if (member) await serviceOf(strapi, 'user').sendConfirmationEmail(member);
    ctx.send({ email: member?.email ?? email, sent: true });
  },
});

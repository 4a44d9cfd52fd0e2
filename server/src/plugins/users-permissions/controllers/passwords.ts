import { errors, type Core } from 'mortise-cms/internal';
import { countAttempt, limitFailures } from '../../../shared/throttle.ts';
import { findByCode, issueCode } from '../codes.ts';
import { sendTemplate } from '../mail.ts';
import { serviceOf, USER, type Member } from '../names.ts';
import { accountLimits, exclusively } from '../rate-limit.ts';
import { signIn } from '../sessions/sign-in.ts';
import { settingOf } from '../settings.ts';
import { anyText, bodyOf, emailAddress, newPassword, sameAsPassword, validate } from './validation.ts';

const STRICT = { noOthers: true };

/** The new password ends the member's sessions and any reset code, so the caller gets a new session. */
async function setPassword(strapi: Core.Strapi, ctx: Core.Context, member: Member, password: string): Promise<void> {
  await serviceOf(strapi, 'user').edit(member.id, { password, resetPasswordToken: null });
  await signIn(strapi, ctx, member);
}

export const passwordActions = (strapi: Core.Strapi): Core.Controller => ({
  async changePassword(ctx) {
    if (!ctx.state.user) throw new errors.ApplicationError('You must be authenticated to reset your password');
    const rules = { password: newPassword(strapi), passwordConfirmation: sameAsPassword, currentPassword: anyText };
    const { currentPassword, password } = await validate(bodyOf(ctx), rules, STRICT);
    const busy = new errors.ValidationError('Your password is already being changed');
    await exclusively(strapi, `change ${ctx.state.user.id}`, busy, async () => {
      const member = await strapi.db.query(USER).findOne({ where: { id: ctx.state.user.id } });
      const isRight = await limitFailures(
        strapi.db,
        accountLimits(strapi, 'password', String(member?.email)),
        async () => serviceOf(strapi, 'user').validatePassword(currentPassword, member?.password ?? ''),
      );
      if (!member || !isRight) throw new errors.ValidationError('The provided current password is invalid');
      if (currentPassword === password)
        throw new errors.ValidationError('Your new password must be different than your current password');
      await setPassword(strapi, ctx, member, password);
    });
  },

  async forgotPassword(ctx) {
    const { email } = await validate(bodyOf(ctx), { email: emailAddress }, STRICT);
    for (const limit of accountLimits(strapi, 'mail', email)) await countAttempt(strapi.db, limit);
    const member = await strapi.db.query(USER).findOne({ where: { email: email.toLowerCase() } });
    if (member && !member.blocked) {
      const { email_reset_password: url } = await settingOf(strapi, 'advanced');
      const code = await issueCode(strapi, member, 'resetPasswordToken');
      await sendTemplate(strapi, 'reset_password', member, { URL: url ?? '', TOKEN: code });
    }
    ctx.send({ ok: true });
  },

  async resetPassword(ctx) {
    const rules = { password: newPassword(strapi), passwordConfirmation: sameAsPassword, code: anyText };
    const { code, password } = await validate(bodyOf(ctx), rules, STRICT);
    const incorrect = new errors.ValidationError('Incorrect code provided');
    await exclusively(strapi, `reset ${code}`, incorrect, async () => {
      const member = await findByCode(strapi, 'resetPasswordToken', code);
      if (!member) throw incorrect;
      await setPassword(strapi, ctx, member, password);
    });
  },
});

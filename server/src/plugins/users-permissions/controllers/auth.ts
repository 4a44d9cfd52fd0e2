import { errors, type Core } from 'mortise-cms/internal';
import { limitFailures } from '../../../shared/throttle.ts';
import { serviceOf, USER, type Member } from '../names.ts';
import { connect, signInWithProvider } from '../providers/flow.ts';
import { accountLimits } from '../rate-limit.ts';
import { signIn } from '../sessions/sign-in.ts';
import { settingOf } from '../settings.ts';
import { passwordActions } from './passwords.ts';
import { registrationActions } from './registration.ts';
import { sessionActions } from './sessions.ts';
import { anyText, bodyOf, validate } from './validation.ts';

async function findByPassword(strapi: Core.Strapi, identifier: string, password: string): Promise<Member | null> {
  const member = await strapi.db.query(USER).findOne({
    where: { provider: 'local', $or: [{ email: identifier.toLowerCase() }, { username: identifier }] },
  });
  // This runs without a member too, so that the time taken does not tell who has an account.
  return (await serviceOf(strapi, 'user').validatePassword(password, member?.password ?? '')) ? member : null;
}

async function signInWithPassword(strapi: Core.Strapi, ctx: Core.Context): Promise<void> {
  if (!(await settingOf(strapi, 'grant')).email?.enabled)
    throw new errors.ApplicationError('This provider is disabled');
  const { identifier, password } = await validate(bodyOf(ctx), { identifier: anyText, password: anyText });
  const limits = accountLimits(strapi, 'password', identifier);
  const member = await limitFailures(strapi.db, limits, () => findByPassword(strapi, identifier, password));
  if (!member) throw new errors.ValidationError('Invalid identifier or password');
  if (!member.confirmed && (await settingOf(strapi, 'advanced')).email_confirmation)
    throw new errors.ApplicationError('Your account email is not confirmed');
  if (member.blocked) throw new errors.ApplicationError('Your account has been blocked by an administrator');
  await signIn(strapi, ctx, member, member.password);
}

export const authController = ({ strapi }: { strapi: Core.Strapi }): Core.Controller => ({
  callback: (ctx) =>
    ctx.params.provider ? signInWithProvider(strapi, ctx, ctx.params.provider) : signInWithPassword(strapi, ctx),
  connect: (ctx) => connect(strapi, ctx),
  ...registrationActions(strapi),
  ...passwordActions(strapi),
  ...sessionActions(strapi),
});

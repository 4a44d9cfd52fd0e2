import { errors, MINUTE_MS, networkOf, z } from 'mortise-cms/internal';
import { emailDelivery } from '../../../shared/email.ts';
import { countAttempt, limitFailures } from '../../../shared/throttle.ts';
import { publicRoute } from '../route.ts';
import { startSession } from '../session/cookie.ts';
import { redeemLink, sendReset } from '../session/password-links.ts';

const windowMs = 15 * MINUTE_MS;
const text = z.string().max(1024);

export const passwordResetRoutes = [
  publicRoute({
    method: 'GET',
    path: '/password-reset',
    handle: ({ strapi }) => ({ delivery: emailDelivery(strapi) }),
  }),
  publicRoute({
    method: 'POST',
    path: '/password-reset',
    audit: 'account.request-reset',
    input: z.object({ email: text.trim().toLowerCase() }),
    async handle({ strapi, ctx, input: { email }, addAuditDetail }) {
      if (emailDelivery(strapi) === 'refused')
        throw new errors.ValidationError('This site cannot send email. Run "mortise admin:reset-user-password".');
      addAuditDetail({ ip: ctx.ip });
      await countAttempt(strapi.db, { of: ['admin-reset', null, networkOf(ctx.ip)], limit: 20, windowMs });
      await countAttempt(strapi.db, { of: ['admin-reset', email, null], limit: 3, windowMs });
      // The address is looked up after the answer, so that neither it nor its timing tells who has an account.
      ctx.res.once('close', () => {
        sendReset(strapi, email).catch((error: Error) =>
          strapi.log.error(`A password reset was not sent: ${error.message}`),
        );
      });
    },
  }),
  publicRoute({
    method: 'PUT',
    path: '/password-reset',
    audit: 'account.set-password',
    // The length is checked here too, so that a short password does not use up the link.
    input: z.object({ secret: text, password: text.min(8, 'must have at least 8 characters') }),
    async handle({ strapi, ctx, input: { secret, password }, addAuditDetail }) {
      addAuditDetail({ ip: ctx.ip });
      const limit = { of: ['admin-link', null, networkOf(ctx.ip)], limit: 20, windowMs };
      const user = await limitFailures(strapi.db, [limit], () => redeemLink(strapi, secret));
      if (!user) throw new errors.ForbiddenError('This link has been used, or has expired.');
      await startSession(strapi, ctx, await strapi.access.users.updateById(user.id, { password }));
    },
  }),
];

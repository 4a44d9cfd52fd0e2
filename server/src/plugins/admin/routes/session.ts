import { errors, z, type Caller, type Core } from 'mortise-cms/internal';
import { publicRoute, route } from '../route.ts';
import { endSession, sessionCaller, startSession } from '../session/cookie.ts';
import { createFirstAdmin, needsSetup } from '../session/first-run.ts';
import { checkPassword } from '../session/throttle.ts';
import { unlessStale, versionOf } from '../stale-saves.ts';

const text = z.string().max(1024);
const names = { firstname: text.optional(), lastname: text.optional() };

const namesOf = (user: Pick<Caller['user'], 'firstname' | 'lastname'> | null): unknown => [
  user?.firstname,
  user?.lastname,
];

/** Lists the actions that the admin holds on at least one subject. */
const heldActions = ({ access }: Core.Strapi, { ability }: Caller): string[] =>
  access.actions
    .values()
    .filter(({ actionId, subjects = ['all'] }) => subjects.some((subject) => ability.can(actionId, subject)))
    .map(({ actionId }) => actionId);

export const sessionRoutes = [
  publicRoute({
    method: 'GET',
    path: '/session',
    async handle({ strapi, ctx }) {
      const caller = await sessionCaller(strapi, ctx);
      if (!caller) return { admin: null, needsSetup: await needsSetup(strapi) };
      const version = versionOf(namesOf(caller.user));
      return { admin: { ...caller.user, actions: heldActions(strapi, caller), version }, needsSetup: false };
    },
  }),
  publicRoute({
    method: 'POST',
    path: '/session',
    audit: 'session.sign-in',
    input: z.object({ email: text, password: text }),
    async handle({ strapi, ctx, input, addAuditDetail }) {
      addAuditDetail({ ip: ctx.ip });
      const user = await checkPassword(strapi, ctx, input.email, input.password);
      if (!user) throw new errors.UnauthorizedError('The email address or the password is wrong.');
      await startSession(strapi, ctx, user);
    },
  }),
  route({
    method: 'DELETE',
    path: '/session',
    permission: null,
    audit: 'session.sign-out',
    handle: ({ strapi, ctx }) => endSession(strapi, ctx),
  }),
  publicRoute({
    method: 'POST',
    path: '/setup',
    audit: 'user.create-first',
    input: z.object({ secret: text, email: text, password: text, ...names }),
    handle: async ({ strapi, ctx, input: { secret, ...details } }) =>
      startSession(strapi, ctx, await createFirstAdmin(strapi, secret, details)),
  }),
  route({
    method: 'PUT',
    path: '/account',
    permission: null,
    audit: 'account.update',
    input: z.object(names),
    handle(request) {
      const { users } = request.strapi.access;
      const { id } = request.caller.user;
      return unlessStale(request, {
        read: async () => namesOf(await users.findOne(id)),
        write: () => users.updateById(id, request.input),
      });
    },
  }),
  route({
    method: 'PUT',
    path: '/account/password',
    permission: null,
    audit: 'account.change-password',
    input: z.object({ currentPassword: text, password: text }),
    async handle({ strapi, ctx, caller: { user }, input: { currentPassword, password } }) {
      if (!(await checkPassword(strapi, ctx, user.email, currentPassword)))
        throw new errors.ValidationError('The current password is wrong.');
      // The change ends every session, so this browser gets a new one.
      await startSession(strapi, ctx, await strapi.access.users.updateById(user.id, { password }));
    },
  }),
];

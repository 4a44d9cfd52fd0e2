import { errors, z } from 'mortise-cms/internal';
import { emailDelivery } from '../../../shared/email.ts';
import { route, type PanelRequest } from '../route.ts';
import { sendInvitation } from '../session/password-links.ts';
import { unlessStale, withVersion } from '../stale-saves.ts';
import { permissionsSchema } from './tokens.ts';

const userSchema = z.object({
  email: z.string(),
  firstname: z.string().optional(),
  lastname: z.string().optional(),
  password: z.string().optional(),
  isActive: z.boolean().optional(),
  blocked: z.boolean().optional(),
  roles: z.array(z.int()),
});

const roleSchema = z.object({ name: z.string(), description: z.string().nullish(), permissions: permissionsSchema });

function saveRole({ strapi, caller, params, input }: PanelRequest<z.output<typeof roleSchema>>): Promise<object> {
  const { roles } = strapi.access;
  const { permissions, ...details } = input;
  return strapi.db.transaction(async () => {
    const { id } = await (params.id ? roles.update({ id: params.id }, details) : roles.create(details));
    await roles.assignPermissions(id, permissions, caller.user);
    return roles.get(id);
  });
}

export const userRoutes = [
  route({
    method: 'GET',
    path: '/users',
    permission: 'admin::users.read',
    async handle({ strapi }) {
      const { access } = strapi;
      const withPassword = new Set(await access.users.idsWithPassword());
      return {
        users: (await access.users.findMany()).map((user) => ({
          ...withVersion(user),
          hasPassword: withPassword.has(user.id),
        })),
        roles: (await access.roles.find()).map(({ id, name }) => ({ id, name })),
        delivery: emailDelivery(strapi),
      };
    },
  }),
  route({
    method: 'POST',
    path: '/users',
    permission: 'admin::users.create',
    audit: 'user.create',
    input: userSchema.extend({ invite: z.boolean().optional() }),
    async handle({ strapi, caller, input: { invite, ...details } }) {
      const user = await strapi.access.users.create({ isActive: true, ...details }, caller.user);
      try {
        if (invite) await sendInvitation(strapi, user);
      } catch (error) {
        // No transaction waits for a mail server, so the user is removed instead of rolled back.
        await strapi.access.users.deleteById(user.id);
        throw error;
      }
      return user;
    },
  }),
  route({
    method: 'POST',
    path: '/users/:id(\\d+)/invitation',
    permission: 'admin::users.update',
    audit: 'user.invite',
    // The empty update checks that the caller holds every permission of that user.
    handle: async ({ strapi, caller, params }) =>
      sendInvitation(strapi, await strapi.access.users.updateById(params.id!, {}, caller.user)),
  }),
  route({
    method: 'PUT',
    path: '/users/:id(\\d+)',
    permission: 'admin::users.update',
    audit: 'user.update',
    input: userSchema.partial(),
    handle(request) {
      const { strapi, caller, params, input } = request;
      if (input.password !== undefined && Number(params.id) === caller.user.id)
        throw new errors.ValidationError(
          'Change your own password under "Your account", which asks for the current one.',
        );
      return unlessStale(request, {
        read: () => strapi.access.users.findOne(params.id!),
        write: () => strapi.access.users.updateById(params.id!, input, caller.user),
        hashesPassword: input.password !== undefined,
      });
    },
  }),
  route({
    method: 'DELETE',
    path: '/users/:id(\\d+)',
    permission: 'admin::users.delete',
    audit: 'user.delete',
    handle: async ({ strapi, caller, params, addAuditDetail }) =>
      addAuditDetail({ email: (await strapi.access.users.deleteById(params.id!, caller.user)).email }),
  }),
  route({
    method: 'GET',
    path: '/roles',
    permission: 'admin::roles.read',
    handle: async ({ strapi: { access } }) =>
      Promise.all(
        (await access.roles.find()).map(async (role) => ({
          ...withVersion(role),
          users: await access.roles.getUsersCount(role.id),
        })),
      ),
  }),
  route({
    method: 'POST',
    path: '/roles',
    permission: 'admin::roles.create',
    audit: 'role.create',
    input: roleSchema,
    handle: saveRole,
  }),
  route({
    method: 'PUT',
    path: '/roles/:id(\\d+)',
    permission: 'admin::roles.update',
    audit: 'role.update',
    input: roleSchema,
    handle: (request) =>
      unlessStale(request, {
        read: () => request.strapi.access.roles.get(request.params.id!),
        write: () => saveRole(request),
      }),
  }),
  route({
    method: 'DELETE',
    path: '/roles/:id(\\d+)',
    permission: 'admin::roles.delete',
    audit: 'role.delete',
    handle: async ({ strapi, caller, params, addAuditDetail }) =>
      addAuditDetail({ name: (await strapi.access.roles.deleteByIds([params.id!], caller.user))[0]!.name }),
  }),
];

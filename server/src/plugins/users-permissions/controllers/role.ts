import { errors, type Content, type Core } from 'mortise-cms/internal';
import { PLUGIN, serviceOf } from '../names.ts';
import { publicRoleId } from '../roles/role-cache.ts';
import type { RoleInput } from '../services/role.ts';
import { bodyOf } from './validation.ts';

const withoutLocale = ({ locale: _locale, ...role }: Content.Document): object => role;

function inputOf(ctx: Core.Context): RoleInput {
  const body = bodyOf(ctx);
  if (Object.keys(body).length === 0) throw new errors.ValidationError('Request body cannot be empty');
  return body;
}

export const roleController = (strapi: Core.Strapi): Core.Controller => ({
  find: async (ctx) => ctx.send({ roles: (await serviceOf(strapi, 'role').find()).map(withoutLocale) }),
  findOne: async (ctx) => ctx.send({ role: withoutLocale(await serviceOf(strapi, 'role').findOne(ctx.params.id!)) }),

  async createRole(ctx) {
    await serviceOf(strapi, 'role').createRole(inputOf(ctx));
    ctx.send({ ok: true });
  },

  async updateRole(ctx) {
    await serviceOf(strapi, 'role').updateRole(ctx.params.role!, inputOf(ctx));
    ctx.send({ ok: true });
  },

  async deleteRole(ctx) {
    const publicId = await publicRoleId(strapi);
    if (Number(ctx.params.role) === publicId) throw new errors.ApplicationError('Cannot delete public role');
    await serviceOf(strapi, 'role').deleteRole(ctx.params.role!, publicId);
    ctx.send({ ok: true });
  },
});

export const permissionsController = (strapi: Core.Strapi): Core.Controller => ({
  getPermissions: async (ctx) => ctx.send({ permissions: serviceOf(strapi, 'users-permissions').getActions() }),
  getPolicies: async (ctx) => ctx.send({ policies: Object.keys(strapi.plugin(PLUGIN).policies) }),
  getRoutes: async (ctx) => ctx.send({ routes: await serviceOf(strapi, 'users-permissions').getRoutes() }),
});

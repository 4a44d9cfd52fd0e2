import { errors, type Core } from 'mortise-cms/internal';
import { fillTemplate } from '../../../shared/email-template.ts';
import { PERMISSION, PLUGIN, ROLE, serviceOf, USER, type Id, type Member } from '../names.ts';
import { setAction, type ActionTree } from '../roles/action-tree.ts';

const DEFAULT_ROLES = [
  {
    data: { name: 'Authenticated', description: 'Default role given to authenticated user.', type: 'authenticated' },
    actions: ['auth.logout', 'auth.getSessions', 'auth.revokeSession', 'user.me', 'auth.changePassword'],
  },
  {
    data: { name: 'Public', description: 'Default role given to unauthenticated user.', type: 'public' },
    actions: `callback connect forgotPassword resetPassword register emailConfirmation sendEmailConfirmation refresh`
      .split(' ')
      .map((name) => `auth.${name}`),
  },
];

export interface UsersPermissionsService {
  getActions(options?: { defaultEnable?: boolean }): ActionTree;
  /** Lists the Content API's routes by module, with their whole paths. */
  getRoutes(): Promise<Record<string, object[]>>;
  /** Creates the two default roles and their permissions, if there is no role. */
  initialize(): Promise<void>;
  /** Creates the default permissions, if there is none. A permission whose route is gone stays, for a rolling restart. */
  syncPermissions(): Promise<void>;
  updateUserRole(member: { id: Id }, role: Id): Promise<Member | null>;
  template(layout: string, data: object): string;
}

export const usersPermissionsService = ({ strapi }: { strapi: Core.Strapi }): UsersPermissionsService => ({
  getActions({ defaultEnable = false } = {}) {
    const tree: ActionTree = {};
    for (const scope of strapi.access.contentApi.scopes.list()) {
      const draftsOf = /^(.+)\.readDrafts$/.exec(scope)?.[1];
      if (draftsOf === undefined || strapi.contentType(draftsOf)?.options.draftAndPublish)
        setAction(tree, scope, { enabled: defaultEnable, policy: '' });
    }
    return tree;
  },

  async getRoutes() {
    const byModule: Record<string, object[]> = {};
    for (const { method, path, handler, config, info } of strapi.server.listRoutes()) {
      const { type, apiName, pluginName } = info;
      if (type !== 'content-api' || !(apiName ?? pluginName)) continue;
      const prefix = config.prefix ?? (pluginName ? `/${pluginName}` : '');
      const whole = `${strapi.config.get('api.rest.prefix')}${prefix}${path}`;
      const module = pluginName ? `plugin::${pluginName}` : `api::${apiName}`;
      (byModule[module] ??= []).push({ method, path: whole, handler, config, info });
    }
    return byModule;
  },

  initialize: () =>
    strapi.db.transaction(async () => {
      strapi.db.lock(PLUGIN);
      if ((await strapi.db.query(ROLE).count()) > 0) return;
      for (const { data } of DEFAULT_ROLES) await strapi.db.query(ROLE).create({ data });
      await serviceOf(strapi, 'users-permissions').syncPermissions();
    }),

  async syncPermissions() {
    if ((await strapi.db.query(PERMISSION).count()) > 0) return;
    for (const { data, actions } of DEFAULT_ROLES) {
      const role = await strapi.db.query(ROLE).findOne({ where: { type: data.type } });
      for (const action of role ? actions : [])
        await strapi.db.query(PERMISSION).create({ data: { action: `plugin::${PLUGIN}.${action}`, role: role!.id } });
    }
  },

  updateUserRole: ({ id }, role) => strapi.db.query(USER).update({ where: { id }, data: { role } }),

  template(layout, data) {
    try {
      return fillTemplate(layout, data);
    } catch (error) {
      strapi.log.error('An email template for members cannot be used', error);
      throw new errors.ApplicationError('Invalid email template');
    }
  },
});

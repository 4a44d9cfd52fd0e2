import type { ActionAttributes, Core } from 'mortise-cms/internal';
import type { MembersPlugin } from '../../shared/members.ts';
import { addPanelRoutes } from '../admin/mount.ts';
import { codeLookups } from './codes.ts';
import { config, ensureJwtSecret } from './config.ts';
import { completeSchemas, contentTypes } from './content-types.ts';
import { authController } from './controllers/auth.ts';
import { permissionsController, roleController } from './controllers/role.ts';
import { userController } from './controllers/user.ts';
import { applyMemberRules } from './member-rules.ts';
import { PLUGIN, serviceOf } from './names.ts';
import { providersRegistry, storeProviderSettings } from './providers/registry.ts';
import { providersService } from './providers/service.ts';
import { rateLimit } from './rate-limit.ts';
import { RoleCache, usePublicRole } from './roles/role-cache.ts';
import { routes } from './routes.ts';
import { jwtService } from './services/jwt.ts';
import { permissionService } from './services/permission.ts';
import { roleService } from './services/role.ts';
import { userService } from './services/user.ts';
import { usersPermissionsService } from './services/users-permissions.ts';
import { MemberCache } from './sessions/member-cache.ts';
import { storeDefaultSettings } from './settings.ts';
import { addSessionManager, packageModules, warnOfPanelControllers } from './strapi-compat.ts';
import { memberStrategy } from './strategy.ts';
import { migrations } from './tables.ts';

const adminActions = (area: string, title: string, verbs: string[]): ActionAttributes[] =>
  verbs.map((verb) => ({
    uid: `${area}.${verb}`,
    pluginName: PLUGIN,
    subCategory: area,
    displayName: `${title}: ${verb}`,
  }));

const ADMIN_ACTIONS = [
  { uid: 'members.read', pluginName: PLUGIN, subCategory: 'members', displayName: 'Open the list of members' },
  ...adminActions('roles', "Members' roles", ['create', 'read', 'update', 'delete']),
  ...adminActions('providers', 'Sign-in providers', ['read', 'update']),
  ...adminActions('email-templates', "Members' email templates", ['read', 'update']),
  ...adminActions('advanced-settings', "Members' settings", ['read', 'update']),
];

/** Extensions change a definition in place, so each host gets its own. What is a factory in Strapi is one here. */
const definition = (strapi: Core.Strapi): Core.PluginDefinition => ({
  config: { ...config },
  contentTypes: contentTypes(),
  routes: routes(),
  middlewares: { rateLimit },
  controllers: {
    auth: authController,
    user: userController(strapi),
    role: roleController(strapi),
    permissions: permissionsController(strapi),
    settings: {},
    contentmanageruser: {},
  },
  services: {
    jwt: jwtService,
    permission: permissionService,
    providers: providersService,
    'providers-registry': providersRegistry,
    role: roleService,
    user: userService,
    'users-permissions': usersPermissionsService,
  },

  register() {
    strapi.auth.register('content-api', memberStrategy(strapi));
  },

  /** Extensions for Strapi replace `register` and `bootstrap`, so what keeps members safe is here. */
  async afterRegister() {
    completeSchemas(strapi);
    await strapi.db.migrate(PLUGIN, migrations);
    await ensureJwtSecret(strapi);
    await strapi.access.actions.registerMany(ADMIN_ACTIONS);
    const [roles, members] = [new RoleCache(strapi), new MemberCache(strapi)];
    strapi.add(`${PLUGIN}.roles`, roles).add(`${PLUGIN}.members`, members);
    (strapi.plugin(PLUGIN) as MembersPlugin).applyMemberRules = (write) => applyMemberRules(strapi, write);
    // Who may sign in, and what they may do, is no part of a change set.
    for (const name of ['user', 'role', 'permission'])
      strapi.content.unstagedTypes.add(`plugin::users-permissions.${name}`);
    strapi.content.onChange((change) => roles.onChange(change));
    strapi.content.onChange((change) => members.onChange(change));
    strapi.db.lifecycles.subscribe(codeLookups);
    usePublicRole(strapi);
    addSessionManager(strapi);
    warnOfPanelControllers(strapi);
    if (strapi.config.get('admin.serveAdminPanel', true))
      addPanelRoutes(strapi, async () => (await import('./panel/routes.ts')).panelRoutes);
  },

  async bootstrap() {
    await storeDefaultSettings(strapi);
    await storeProviderSettings(strapi);
    await serviceOf(strapi, 'users-permissions').initialize();
    await strapi.access.contentApi.moveAnonymousGrantsToRole();
  },
});

/** This plugin gives a site members, who sign in to the Content API. It is loaded only for an app that asks for it. */
export const usersPermissions = (strapi: Core.Strapi): Core.OptionalPlugin => ({
  definition: definition(strapi),
  modules: packageModules(strapi, () => definition(strapi)),
});

import type { Content, Core } from 'mortise-cms/internal';
import type { ProvidersRegistry } from './providers/registry.ts';
import type { ProvidersService } from './providers/service.ts';
import type { JwtService } from './services/jwt.ts';
import type { PermissionService } from './services/permission.ts';
import type { RoleService } from './services/role.ts';
import type { UserService } from './services/user.ts';
import type { UsersPermissionsService } from './services/users-permissions.ts';

export const PLUGIN = 'users-permissions';
export const USER = 'plugin::users-permissions.user';
export const ROLE = 'plugin::users-permissions.role';
export const PERMISSION = 'plugin::users-permissions.permission';

/** A member is a document of the user type. "User" alone means an admin elsewhere in Mortise. */
export type Member = Content.Document;
export type Id = number | string;

interface Services {
  jwt: JwtService;
  permission: PermissionService;
  providers: ProvidersService;
  'providers-registry': ProvidersRegistry;
  role: RoleService;
  user: UserService;
  'users-permissions': UsersPermissionsService;
}

/** Services are looked up for each use, since an app may replace them. */
export const serviceOf = <Name extends keyof Services>(strapi: Core.Strapi, name: Name): Services[Name] =>
  strapi.plugin(PLUGIN).service(name);

export const storeOf = (strapi: Core.Strapi): ReturnType<Core.Strapi['store']> =>
  strapi.store({ type: 'plugin', name: PLUGIN });

/** Gives the public address of a path of the Content API. */
export const apiUrlOf = ({ config }: Core.Strapi, path: string): string =>
  config.get<string>('server.absoluteUrl').replace(/\/$/, '') +
  `/${config.get('api.rest.prefix')}/${path}`.replace(/\/+/g, '/');

/** Marks a method of a service, so that an app's replacement for it can be told apart. */
export const builtIn = <Method extends object>(method: Method): Method => Object.assign(method, { isBuiltIn: true });

export const isBuiltIn = (method: object): boolean => 'isBuiltIn' in method;

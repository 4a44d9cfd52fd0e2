import type { Core } from 'mortise-cms/internal';

function route(line: string, config?: Core.Route['config']): Core.Route {
  const [method, path, handler] = line.split(' ') as [string, string, string];
  return { method, path, handler, ...(config && { config }) };
}

const unprefixed = (line: string): Core.Route => route(line, { prefix: '' });
const limited = (line: string): Core.Route =>
  route(line, { middlewares: ['plugin::users-permissions.rateLimit'], prefix: '' });

const contentApiRoutes = (): Core.Route[] => [
  limited('GET /connect/(.*) auth.connect'),
  limited('POST /auth/local auth.callback'),
  limited('POST /auth/local/register auth.register'),
  unprefixed('GET /auth/:provider/callback auth.callback'),
  limited('POST /auth/forgot-password auth.forgotPassword'),
  limited('POST /auth/reset-password auth.resetPassword'),
  unprefixed('GET /auth/email-confirmation auth.emailConfirmation'),
  limited('POST /auth/send-email-confirmation auth.sendEmailConfirmation'),
  limited('POST /auth/change-password auth.changePassword'),
  unprefixed('POST /auth/refresh auth.refresh'),
  unprefixed('POST /auth/logout auth.logout'),
  unprefixed('GET /auth/sessions auth.getSessions'),
  unprefixed('DELETE /auth/sessions/:sessionId auth.revokeSession'),
  unprefixed('GET /users/count user.count'),
  unprefixed('GET /users user.find'),
  unprefixed('GET /users/me user.me'),
  unprefixed('GET /users/:id user.findOne'),
  unprefixed('POST /users user.create'),
  unprefixed('PUT /users/:id user.update'),
  unprefixed('DELETE /users/:id user.destroy'),
  route('GET /roles/:id role.findOne'),
  route('GET /roles role.find'),
  route('POST /roles role.createRole'),
  route('PUT /roles/:role role.updateRole'),
  route('DELETE /roles/:role role.deleteRole'),
  route('GET /permissions permissions.getPermissions'),
];

export function routes(): Core.PluginDefinition['routes'] {
  // As in Strapi, an extension may call this group or change its `routes`.
  const group: Core.RouterConfig & (() => Core.RouterConfig) = Object.assign(
    () => ({ type: 'content-api', routes: group.routes }),
    { type: 'content-api', routes: contentApiRoutes() },
  );
  return { 'content-api': group, admin: { type: 'admin', routes: [] } };
}

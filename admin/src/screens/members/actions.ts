/** Each area has a `read` action, which opens its tab, and most have others for changing it. */
export const AREAS = {
  members: 'plugin::users-permissions.members',
  roles: 'plugin::users-permissions.roles',
  settings: 'plugin::users-permissions.advanced-settings',
  templates: 'plugin::users-permissions.email-templates',
  providers: 'plugin::users-permissions.providers',
};

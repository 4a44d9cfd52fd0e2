import { Access } from '../../access/index.ts';
import type { Subsystem, Service } from '../../kernel/index.ts';
import { adminPolicies, adminServices, adminTokenStrategy } from '../strapi-compat/admin-auth.ts';
import type { Strapi } from '../strapi.ts';

export interface AccessMembers {
  readonly access: Access;
  /** `strapi.admin.services.permission` is `strapi.service('admin::permission')`, as older plugins spell it. */
  readonly admin: { readonly services: Record<string, Service> };
}

export async function accessSubsystem(strapi: Strapi): Promise<Subsystem<AccessMembers>> {
  // Strapi falls back on this variable when the config has no salt.
  const salt = (): string | undefined =>
    strapi.config.get<string | undefined>('admin.apiToken.salt') || process.env.API_TOKEN_SALT;
  const access = new Access(strapi.db, strapi, salt);
  await access.migrate();
  const services = adminServices(access);
  for (const [name, service] of Object.entries(services)) strapi.get('services').set(`admin::${name}`, service);
  for (const [uid, policy] of Object.entries(adminPolicies)) strapi.get('policies').set(uid, policy);
  strapi.auth.register('admin', adminTokenStrategy(access));
  return { members: { access, admin: { services } }, start: () => access.checkDefaultGrants() };
}

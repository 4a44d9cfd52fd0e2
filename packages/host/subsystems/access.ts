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
  const access = new Access(strapi.db, strapi);
  await access.migrate();
  const services = adminServices(access);
  for (const [name, service] of Object.entries(services)) strapi.get('services').set(`admin::${name}`, service);
  for (const [uid, policy] of Object.entries(adminPolicies)) strapi.get('policies').set(uid, policy);
  strapi.auth.register('admin', adminTokenStrategy(access));
  return { members: { access, admin: { services } }, start: () => access.checkDefaultGrants() };
}

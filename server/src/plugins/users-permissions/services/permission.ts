import type { Content, Core } from 'mortise-cms/internal';
import { builtIn, PERMISSION, type Id } from '../names.ts';

export interface PermissionService {
  findRolePermissions: (roleId: Id) => Promise<Content.Document[]>;
  findPublicPermissions: () => Promise<Content.Document[]>;
  toContentAPIPermission(permission: { action: string }): { action: string };
}

export const permissionService = ({ strapi }: { strapi: Core.Strapi }): PermissionService => ({
  findRolePermissions: builtIn((id) => strapi.db.query(PERMISSION).findMany({ where: { role: { id } } })),
  findPublicPermissions: builtIn(() => strapi.db.query(PERMISSION).findMany({ where: { role: { type: 'public' } } })),
  toContentAPIPermission: ({ action }) => ({ action }),
});

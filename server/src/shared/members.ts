import type { Content, Core } from 'mortise-cms/internal';

const MEMBER_UID = 'plugin::users-permissions.user';

export interface AdminWrite {
  uid: string;
  guard: Content.Guard;
  /** This is undefined for a new document. */
  documentId: string | undefined;
  data: Content.Values;
}

/** The built-in plugin has this method, and an app's own plugin of the same name does not. */
export interface MembersPlugin {
  applyMemberRules?(write: AdminWrite): Promise<Content.Values>;
}

/** Gives the data that an admin or a tool saves. A member's data must also meet the rules on which signing in relies. */
export function withMemberRules(strapi: Core.Strapi, write: AdminWrite): Content.Values | Promise<Content.Values> {
  if (write.uid !== MEMBER_UID) return write.data;
  return (strapi.plugin('users-permissions') as MembersPlugin).applyMemberRules?.(write) ?? write.data;
}

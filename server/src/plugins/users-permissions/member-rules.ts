import type { Content, Core } from 'mortise-cms/internal';
import type { AdminWrite } from '../../shared/members.ts';
import { refuseTaken } from './controllers/user.ts';
import { newPassword, validate } from './controllers/validation.ts';
import { USER } from './names.ts';

/**
 * Signing in finds a member by the provider "local" and an address in lower case. Fields that the caller may not write
 * are left for the write to refuse, so that no check tells the caller about other members.
 */
export async function applyMemberRules(
  strapi: Core.Strapi,
  { guard, documentId, data }: AdminWrite,
): Promise<Content.Values> {
  const { mask } = strapi.content.access(USER, documentId ? 'update' : 'create', guard);
  const mayWrite = (name: string): boolean => mask === true || mask.has(name);
  const checked = { ...data };
  if (data.password && mayWrite('password')) await validate(data, { password: newPassword(strapi) });
  if (typeof data.email === 'string') checked.email = data.email.toLowerCase();
  // A name that is no address can only clash with another name, which the write itself refuses.
  const names = ['username', 'email'].filter(
    (name) => typeof checked[name] === 'string' && checked[name].includes('@') && mayWrite(name),
  );
  const stored =
    documentId && names.length > 0 ? await strapi.db.query(USER).findOne({ where: { documentId } }) : undefined;
  const changed = names.filter((name) => checked[name] !== stored?.[name]).map((name) => [name, checked[name]]);
  if (stored !== null) await refuseTaken(strapi, Object.fromEntries(changed), stored?.id);
  if (!documentId && !data.provider && mayWrite('provider')) checked.provider = 'local';
  return checked;
}

import { ALWAYS } from '../query/tree.ts';
import type { Field } from '../schema/model.ts';
import type { Access, CompiledGrant } from './access.ts';
import { allowsPath } from './mask.ts';

/**
 * Whether a field is certain to be allowed on a row of this locale, without looking at the row. An empty path asks about
 * the row itself, and `all` about every field. `isRowAllowed` says that the row is known to meet one of the grants.
 */
export function surelyAllows(
  access: Access,
  path: readonly Field[] | 'all',
  locale: string | undefined,
  isRowAllowed: boolean = false,
): boolean {
  const allows = ({ mask }: CompiledGrant): boolean => (path === 'all' ? mask === true : allowsPath(mask, path));
  const grants = access.grants.filter(({ locales }) => !locales || (locale !== undefined && locales.includes(locale)));
  if (grants.some((grant) => grant.condition === ALWAYS && allows(grant))) return true;
  return isRowAllowed && grants.length > 0 && grants.every(allows);
}

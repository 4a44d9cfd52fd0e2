import { networkOf, type Core, type User } from 'mortise-cms/internal';
import { limitFailures } from '../../../shared/throttle.ts';

/** The narrowest limit comes first, so that one address cannot use up the attempts of an account. */
export function checkPassword(
  { db, access }: Core.Strapi,
  { ip }: Core.Context,
  email: string,
  password: string,
): Promise<User | null> {
  const account = email.trim().toLowerCase();
  const limits = [
    { of: [account, networkOf(ip)], limit: 5 },
    { of: [null, networkOf(ip)], limit: 50 },
    { of: [account, null], limit: 25 },
  ];
  return limitFailures(db, limits, () => access.users.checkCredentials(account, password));
}

import { hash, randomBytes } from 'node:crypto';
import { DAY_MS, errors, type Core, type User } from 'mortise-cms/internal';
import { panelAddress } from '../address.ts';

const VALID_MS = DAY_MS;

export interface FirstAdmin {
  email: string;
  password: string;
  firstname?: string;
  lastname?: string;
}

/** A user without a password only owns tokens, and so does not count as an admin. */
export const needsSetup = async ({ access }: Core.Strapi): Promise<boolean> =>
  (await access.users.idsWithPassword()).length === 0;

/** Says where the panel is, with a link that makes the first admin while nobody can sign in. */
export async function printPanelUrl(strapi: Core.Strapi): Promise<void> {
  const { url } = panelAddress(strapi);
  if (!(await needsSetup(strapi))) return strapi.log.info(`The admin panel is at ${url}`);
  const secret = randomBytes(24).toString('base64url');
  await strapi.db.write('delete from mortise_setup_links where expires_at < ?', [Date.now()]);
  await strapi.db.write('insert into mortise_setup_links (secret_hash, expires_at) values (?, ?)', [
    hash('sha256', secret),
    Date.now() + VALID_MS,
  ]);
  // The link bypasses the log, which is often collected and kept. The secret is a fragment, which proxies never see.
  console.log(`\nCreate your admin account with this link, which works once:\n\n  ${url}/setup#${secret}\n`);
}

export function createFirstAdmin(strapi: Core.Strapi, secret: string, details: FirstAdmin): Promise<User> {
  const { db, access } = strapi;
  return db.transaction(async () => {
    db.lock('mortise:setup');
    if (!(await needsSetup(strapi))) throw new errors.ForbiddenError('An admin exists already. Sign in instead.');
    const [link] = await db.select('select 1 from mortise_setup_links where secret_hash = ? and expires_at > ?', [
      hash('sha256', secret),
      Date.now(),
    ]);
    if (!link) throw new errors.ForbiddenError('This link is not valid. Restart the server to get a new one.');
    await db.write('delete from mortise_setup_links');
    const user = { ...details, isActive: true, blocked: false, roles: ['super-admin'] };
    const existing = await access.users.findOneByEmail(details.email);
    return existing ? access.users.updateById(existing.id, user) : access.users.create(user);
  });
}

import { randomInt } from 'node:crypto';
import { errors, type Core } from 'mortise-cms/internal';
import { defaultRoleId } from '../controllers/registration.ts';
import { apiUrlOf, serviceOf, USER, type Member } from '../names.ts';
import { exclusively } from '../rate-limit.ts';
import { settingOf } from '../settings.ts';
import type { Profile, Tokens } from './types.ts';

export interface ProvidersService {
  /** Finds or adds the member that the tokens belong to. Pass `grantResponse` only for tokens that the server fetched. */
  connect(provider: string, tokens: Tokens, options?: { grantResponse?: Tokens }): Promise<Member>;
  /** Gives the address to register with the provider. */
  buildRedirectUri(provider?: string): string;
}

/** A member signs in with a name or an address, so a name must not be another member's address either. */
async function freeUsername(strapi: Core.Strapi, wanted: string): Promise<string> {
  const minLength = Number(strapi.contentType(USER)!.attributes.username?.minLength ?? 3);
  for (let username = wanted; ; username = `${wanted}${randomInt(1000, 1_000_000)}`) {
    const where = { $or: [{ username }, { email: username.toLowerCase() }] };
    const isTooShort = username === wanted && wanted.length < minLength;
    if (!isTooShort && !(await strapi.db.query(USER).count({ where }))) return username;
  }
}

async function findOrAdd(strapi: Core.Strapi, provider: string, profile: Profile, email: string): Promise<Member> {
  const members = strapi.db.query(USER);
  const member = await members.findOne({ where: { email, provider } });
  if (member) return member;
  const settings = await settingOf(strapi, 'advanced');
  if (!settings.allow_register) throw new errors.ApplicationError('Register action is actually not available.');
  const taken = new errors.ApplicationError('Email is already taken.');
  return exclusively(strapi, `register ${email}`, taken, async () => {
    if (await members.count({ where: settings.unique_email ? { email } : { email, provider } })) throw taken;
    const username = await freeUsername(strapi, profile.username?.trim() || email.split('@')[0]!);
    const role = await defaultRoleId(strapi, settings);
    return members.create({ data: { ...profile, username, email, provider, role, confirmed: true } });
  });
}

export const providersService = ({ strapi }: { strapi: Core.Strapi }): ProvidersService => ({
  async connect(provider, query, { grantResponse } = {}) {
    const accessToken = [query.access_token, query.code, query.oauth_token].find((token) => typeof token === 'string');
    if (!accessToken && !query.id_token) throw new errors.ApplicationError('No access_token.');
    const providers = await settingOf(strapi, 'grant');
    const request = { provider, accessToken, query, providers, grantResponse };
    const profile = await serviceOf(strapi, 'providers-registry').run(request);
    if (typeof profile?.email !== 'string' || !profile.email)
      throw new errors.ApplicationError('Email was not available.');
    // toLowerCase would also turn the Kelvin sign into "k", and so one person's address into another's.
    const email = profile.email.replace(/[^\u212a]+/g, (part) => part.toLowerCase());
    return findOrAdd(strapi, provider, profile, email);
  },

  buildRedirectUri: (provider = '') => apiUrlOf(strapi, `connect/${provider}/callback`),
});

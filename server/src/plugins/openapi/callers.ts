import {
  contentApiStrategy,
  errors,
  suggest,
  type AuthState,
  type ContentApiCaller,
  type Core,
} from 'mortise-cms/internal';

/** Names a Content API token or a members' role. With neither, the caller is one who may do everything. */
export interface CallerChoice {
  token?: string;
  role?: string;
}

const MEMBERS = 'users-permissions';

/** A route may accept only some strategies, which it names. */
const authOf = (name: string, ability: ContentApiCaller): AuthState => ({
  strategy: { name, authenticate: () => undefined, ...contentApiStrategy },
  credentials: ability.token ?? null,
  ability,
});

export const anonymousAuth = async (strapi: Core.Strapi): Promise<AuthState> =>
  authOf(strapi.plugin(MEMBERS) ? MEMBERS : 'anonymous', (await strapi.access.contentApi.authenticate())!);

async function tokenAuth({ access }: Core.Strapi, reference: string): Promise<AuthState> {
  const suggested = (await access.allTokens()).filter((each) => 'type' in each);
  const token = await access.getToken(reference, suggested);
  if (!('type' in token) || token.revokedAt)
    throw new errors.ValidationError(
      'That token cannot call the Content API. Make one with "mortise token create NAME --content-api".',
    );
  return authOf('content-api-token', access.contentApi.callerFor(token));
}

async function roleAuth(strapi: Core.Strapi, name: string): Promise<AuthState> {
  const wanted = name.toLowerCase();
  if (wanted === 'public' || wanted === 'anonymous') return anonymousAuth(strapi);
  const roles = strapi.plugin(MEMBERS) ? await strapi.db.query(`plugin::${MEMBERS}.role`).findMany() : [];
  const role = roles.find(({ type }) => type === wanted) ?? roles.find((one) => one.name?.toLowerCase() === wanted);
  if (!role) {
    const known = new Set<string>(['public', ...roles.map((one) => one.type ?? one.name)]);
    throw new errors.ValidationError(`Members have no role "${name}". ${suggest(name, [...known])}`);
  }
  const callers = strapi.get<{ callerOf(id: number): Promise<ContentApiCaller> }>(`${MEMBERS}.roles`);
  return authOf(MEMBERS, await callers.callerOf(role.id));
}

export async function authFor(strapi: Core.Strapi, { token, role }: CallerChoice): Promise<AuthState | undefined> {
  if (token !== undefined && role !== undefined) throw new errors.ValidationError('Give a token or a role, not both.');
  if (token !== undefined) return tokenAuth(strapi, token);
  return role === undefined ? undefined : roleAuth(strapi, role);
}

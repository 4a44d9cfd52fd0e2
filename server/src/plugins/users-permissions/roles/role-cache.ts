import { errors, remember, type Content, type ContentApiCaller, type Core } from 'mortise-cms/internal';
import { isBuiltIn, PERMISSION, PLUGIN, ROLE, serviceOf } from '../names.ts';
import { checkOwnedBy } from './ownership.ts';

/** All the members of a role share one caller, so that its guards are compiled once. */
export interface RoleCaller extends ContentApiCaller {
  /** Maps each action that is limited to a member's own documents to the relation that says whose they are. */
  readonly ownedBy: ReadonlyMap<string, string>;
}

type Callers = Map<number | 'anonymous', Promise<RoleCaller>>;

function createCaller(permissions: readonly Content.Document[], isMember: boolean): RoleCaller {
  const ownedBy = new Map<string, string>(
    permissions.flatMap((one) => (one.ownedBy ? [[one.action, one.ownedBy]] : [])),
  );
  // An anonymous caller owns nothing.
  const granted = new Set<string>(
    permissions.map(({ action }) => action).filter((one) => isMember || !ownedBy.has(one)),
  );
  const can = (scope: string): boolean => granted.has(scope);
  return { token: undefined, isMember, ownedBy, can };
}

/** Keeps what each role may do until a role or a permission changes on any node. */
export class RoleCache {
  readonly #strapi: Core.Strapi;
  readonly #callers: { get(): Promise<Callers>; invalidate(): Promise<void> };

  constructor(strapi: Core.Strapi) {
    this.#strapi = strapi;
    this.#callers = strapi.db.cache<Callers>(`${PLUGIN} roles`, () => new Map());
  }

  /** Gives an object that stays the same until a role or a permission changes. */
  version(): Promise<object> {
    return this.#callers.get();
  }

  async callerOf(role: number | 'anonymous'): Promise<RoleCaller> {
    const service = serviceOf(this.#strapi, 'permission');
    const isMember = role !== 'anonymous';
    const load = async (): Promise<RoleCaller> =>
      createCaller(await (isMember ? service.findRolePermissions(role) : service.findPublicPermissions()), isMember);
    const isReplaced = !isBuiltIn(isMember ? service.findRolePermissions : service.findPublicPermissions);
    if (isReplaced || this.#strapi.db.inTransaction()) return load();
    const callers = await this.#callers.get();
    return remember(callers, role, () => {
      const loading = load();
      loading.catch(() => callers.delete(role));
      return loading;
    });
  }

  onChange({ model, action, after }: Content.Change): Promise<void> | undefined {
    if (model.uid !== ROLE && model.uid !== PERMISSION) return undefined;
    if (model.uid === PERMISSION && after?.ownedBy && action !== 'import')
      checkOwnedBy(this.#strapi, String(after.action), after.ownedBy as string);
    return this.#callers.invalidate();
  }
}

export const roleCacheOf = (strapi: Core.Strapi): RoleCache => strapi.get<RoleCache>(`${PLUGIN}.roles`);

export async function publicRoleId(strapi: Core.Strapi): Promise<number> {
  const role = await strapi.db.query(ROLE).findOne({ where: { type: 'public' }, select: 'id' });
  if (!role) throw new errors.ApplicationError('There is no Public role. Create a role with the type "public".');
  return role.id;
}

/** Makes the Public role's permissions the grants that `mortise anonymous` and the panel list and change. */
export function usePublicRole(strapi: Core.Strapi): void {
  const permissions = (): Content.EntityQuery => strapi.db.query(PERMISSION);
  const ofPublic = { role: { type: 'public' } };
  strapi.access.contentApi.useAnonymousRole({
    caller: () => roleCacheOf(strapi).callerOf('anonymous'),
    list: async () => [...new Set((await permissions().findMany({ where: ofPublic })).map(({ action }) => action))],
    async add(action) {
      if ((await permissions().count({ where: { action, ...ofPublic } })) === 0)
        await permissions().create({ data: { action, role: await publicRoleId(strapi) } });
    },
    async remove(action) {
      await permissions().deleteMany({ where: { action, ...ofPublic } });
    },
  });
}
